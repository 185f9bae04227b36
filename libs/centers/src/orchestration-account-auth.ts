import { checkedOptions } from '../../config/src/checked-options.js';
import { orchestrationSection } from '../../config/src/sections/centers.js';
import {
  ClientTls,
  HttpAuthProvider,
  httpUrlOf,
  isBearerToken,
  LOGIN_LIMITS,
  mayBeSecret,
  requestText,
  TlsDispatcher,
  TokenCache,
  warnOfPlaintextLogin,
  type IssuedToken,
} from '../../net/src/index.js';
import { defaultLogger } from '../../platform/src/index.js';
import { A2atError, isRecord, jsonOf, type JsonObject } from '../../protocol/src/index.js';
import { baseUrlOf, checkLength, CODE_OPTIONS, hasDotSegment, policyOf, type CenterAddress } from './center-options.js';

export const ORCHESTRATION_CENTER = 'the orchestration center';

const MAX_EARLY_RENEWAL_MS = 30_000;

const LOGIN_HINTS: Readonly<Record<number, string>> = {
  401: '; check the user name and password',
  403: '; the account must change its password, or its role may not use the API',
  429: '; too many logins',
};

/** The center and the account of an `OrchestrationAccountAuth`. */
export interface OrchestrationAccountOptions extends CenterAddress {
  /** The account's name, of up to 64 characters. */
  readonly username: string;
  /** Its password, of up to 256 characters. */
  readonly password: string;
  /** @internal The TLS files that the owning client has loaded already. */
  readonly tls?: ClientTls;
}

/**
 * Logs in to an orchestration center with an account, on first use. Clients that share one instance share one session.
 * The token is renewed early by a tenth of its life, 30 s at most. Plain HTTP beyond loopback logs `PLAINTEXT_LOGIN`.
 */
export class OrchestrationAccountAuth extends HttpAuthProvider {
  private readonly baseUrl: string;
  private readonly dispatcher: TlsDispatcher;
  private readonly tokens: TokenCache;
  readonly #password: string;

  constructor(options: OrchestrationAccountOptions) {
    super();
    checkedOptions(orchestrationSection, options, [...CODE_OPTIONS, 'tls']);
    const { username, password, logger = defaultLogger } = options;
    checkLength(username, "The account's username", 64);
    checkLength(password, "The account's password", 256);
    this.#password = password;
    this.baseUrl = baseUrlOf(options.url, ORCHESTRATION_CENTER);
    this.dispatcher = new TlsDispatcher(
      options.tls ?? new ClientTls(policyOf(options), logger, ORCHESTRATION_CENTER, options.proxy),
    );
    this.tokens = new TokenCache((signal) => this.logIn(JSON.stringify({ username, password }), signal));
    const url = new URL(this.baseUrl);
    warnOfPlaintextLogin(logger, url, { center: url.origin });
  }

  /**
   * The session's Bearer header. It goes only to this center's `/api/v1/orchestrate/` and `/api/v1/execution-events`:
   * any other URL rejects with `auth.out_of_scope`, before any login.
   */
  async headers(
    url: URL | string,
    { signal }: { readonly signal?: AbortSignal } = {},
  ): Promise<Record<string, string>> {
    if (!this.covers(String(url))) {
      throw new A2atError('auth.out_of_scope', `The account's token goes only to the PSOP API of ${this.baseUrl}`);
    }
    return { Authorization: `Bearer ${await this.tokens.token(signal)}` };
  }

  /** Drops the token that was refused, so that the retry logs in again. */
  override onUnauthorized(url: URL | string, rejected: Readonly<Record<string, string>>): boolean {
    if (!this.covers(String(url))) return false;
    this.tokens.forget(new Headers(rejected).get('authorization')?.slice('Bearer '.length) ?? '');
    return true;
  }

  /** @internal */
  override loginSecrets(): readonly string[] {
    return mayBeSecret('password', this.#password) ? [this.#password] : [];
  }

  /** Closes the connections that logins use. */
  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private covers(text: string): boolean {
    const url = httpUrlOf(text);
    const decoded = text.replace(/%2e/gi, '.').replace(/%2f|%5c/gi, '/');
    if (!url || /[?#]/.test(text) || hasDotSegment(decoded)) return false;
    const api = `${this.baseUrl}/api/v1`;
    return url.href.startsWith(`${api}/orchestrate/`) || url.href === `${api}/execution-events`;
  }

  /** An error from here carries neither the response's body nor a cause, since either may hold a credential. */
  private async logIn(body: string, signal: AbortSignal): Promise<IssuedToken> {
    const failure = (problem: string, details?: JsonObject) =>
      new A2atError('auth.login_failed', `The login to ${ORCHESTRATION_CENTER} failed: ${problem}`, { details });
    const { status, text } = await requestText(this.dispatcher, {
      peer: ORCHESTRATION_CENTER,
      url: new URL(`${this.baseUrl}/api/v1/auth/token`),
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json' },
      body,
      signal,
      ...LOGIN_LIMITS,
    }).catch((error: A2atError) => {
      throw failure(error.message, { ...error.details, networkCode: error.code });
    });
    if (status !== 200) throw failure(`HTTP ${status}${LOGIN_HINTS[status] ?? ''}`, { httpStatus: status });

    const answer = jsonOf(text);
    const { access_token: token, token_type: type, expires_in: seconds } = isRecord(answer) ? answer : {};
    if (!isBearerToken(token)) throw failure('the answer has no usable access_token');
    if (typeof type !== 'string' || type.toLowerCase() !== 'bearer') throw failure('token_type is not Bearer');
    if (typeof seconds !== 'number' || !Number.isInteger(seconds) || seconds <= 0) {
      throw failure('expires_in is not a positive whole number');
    }
    const lifetimeMs = seconds * 1000;
    return { token, usableMs: lifetimeMs - Math.min(lifetimeMs / 10, MAX_EARLY_RENEWAL_MS) };
  }
}
