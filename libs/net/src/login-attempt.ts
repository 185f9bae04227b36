import type { Dispatcher } from 'undici';
import { log, type A2atLogger, type LogFields } from '../../platform/src/index.js';
import { A2atError, type A2atErrorOptions } from '../../protocol/src/index.js';
import { isLoopback, requestText, type TextRequest, type TextResponse } from './http-request.js';
import type { IssuedToken } from './token-cache.js';

/** @limit A request of a login. */
const LOGIN_TIMEOUT_MS = 30_000;
/** @limit The answer to a login. */
const MAX_LOGIN_ANSWER_BYTES = 64 * 1024;
const RENEW_EARLY_SECONDS = 60;
export const DEFAULT_TTL_SECONDS = 3600;

/** The requests of one login to one peer. Whatever goes wrong is `auth.login_failed`. */
export class LoginAttempt {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly peer: string,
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
    return new A2atError('auth.login_failed', `The login to ${this.peer} failed: ${problem}`, options);
  }
}

/** Warns where a login at this URL would send its secret over the network without TLS. */
export function warnOfPlaintextLogin(logger: A2atLogger, url: URL, fields: LogFields): void {
  if (url.protocol === 'http:' && !isLoopback(url)) log(logger, 'warn', 'PLAINTEXT_LOGIN', fields);
}

/** A token that lasts for `token_ttl`, else for the answer's `expires_in`, else for an hour, and is renewed early. */
export function issued(token: string, ttlSeconds: number | undefined, expiresIn = 0): IssuedToken {
  const seconds = ttlSeconds ?? (expiresIn > 0 ? expiresIn : DEFAULT_TTL_SECONDS);
  // A lifetime of a minute or less would otherwise mean a login for every request.
  return { token, usableMs: (seconds - Math.min(RENEW_EARLY_SECONDS, seconds / 2)) * 1000 };
}
