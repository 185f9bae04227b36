import type { Dispatcher } from 'undici';
import { jsonOf, requestText, type IssuedToken, type TextRequest, type TextResponse } from '../../../net/src/index.js';
import { A2atError, isRecord, type A2atErrorOptions } from '../../../protocol/src/index.js';
import type { LoginEntry } from './credential-entries.js';

const LOGIN_TIMEOUT_MS = 30_000;
const MAX_LOGIN_ANSWER_BYTES = 64 * 1024;
const RENEW_EARLY_SECONDS = 60;
const DEFAULT_TTL_SECONDS = 3600;
const USUAL_TOKEN_FIELDS = ['accessSession', 'access_session', 'access_token', 'token'];

/** The requests of one login to one agent. Whatever goes wrong is `auth.login_failed`. */
export class LoginAttempt {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly agent: string,
    private readonly signal: AbortSignal,
  ) {}

  send(request: Pick<TextRequest, 'url' | 'method' | 'headers' | 'body'>): Promise<TextResponse> {
    const limits = { signal: this.signal, timeoutMs: LOGIN_TIMEOUT_MS, maxBytes: MAX_LOGIN_ANSWER_BYTES };
    return requestText(this.dispatcher, { peer: 'its login service', ...request, ...limits }).catch(
      (cause: A2atError) => {
        throw this.failure(cause.message, { cause, details: cause.details });
      },
    );
  }

  failure(problem: string, options?: A2atErrorOptions): A2atError {
    return new A2atError('auth.login_failed', `The login to ${JSON.stringify(this.agent)} failed: ${problem}`, options);
  }
}

/** Logs in at a `login_url`. Neither body reaches an error: a password may travel under any name. */
export async function logIn(attempt: LoginAttempt, entry: LoginEntry): Promise<IssuedToken> {
  const { status, text } = await attempt.send({
    url: new URL(entry.loginUrl),
    method: entry.method,
    headers: { 'content-type': entry.contentType, accept: 'application/json' },
    body: bodyOf(entry),
  });
  if (status < 200 || status > 299) throw attempt.failure(`HTTP ${status}`, { details: { httpStatus: status } });

  const answer = jsonOf(text);
  const token = [entry.tokenField, ...USUAL_TOKEN_FIELDS]
    .map((path) => valueAt(answer, path))
    .find((value): value is string => typeof value === 'string' && value.trim() !== '');
  if (!token) throw attempt.failure(`the answer is not JSON with a token at "${entry.tokenField}"; check token_field`);
  const besideToken = entry.tokenField.replace(/[^.]*$/, 'expires_in');
  const expiresIn = Number(valueAt(answer, besideToken) ?? valueAt(answer, 'expires_in'));
  // No standard binds this answer, so a large number may be milliseconds or a date.
  return issued(token.trim(), entry.tokenTtlSeconds, Math.min(expiresIn, DEFAULT_TTL_SECONDS));
}

/** A token that lasts for `token_ttl`, else for the answer's `expires_in`, else for an hour, and is renewed early. */
export function issued(token: string, ttlSeconds: number | undefined, expiresIn = 0): IssuedToken {
  const seconds = ttlSeconds ?? (expiresIn > 0 ? expiresIn : DEFAULT_TTL_SECONDS);
  // A lifetime of a minute or less would otherwise mean a login for every request.
  return { token, usableMs: (seconds - Math.min(RENEW_EARLY_SECONDS, seconds / 2)) * 1000 };
}

function bodyOf({ contentType, fields }: LoginEntry): string {
  if (/^application\/json/i.test(contentType)) return JSON.stringify(fields);
  const pairs = Object.entries(fields).map(([name, value]): [string, string] => [
    name,
    typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value),
  ]);
  return new URLSearchParams(pairs).toString();
}

function valueAt(answer: unknown, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    isRecord(value) ? value[key] : Array.isArray(value) ? value[Number(key)] : undefined;
  return step(answer, path) ?? path.split('.').reduce(step, answer);
}
