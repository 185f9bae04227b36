import type { Dispatcher } from 'undici';
import { log, type A2atLogger, type LogFields } from '../../platform/src/index.js';
import { A2atError, type A2atErrorOptions } from '../../protocol/src/index.js';
import { isLoopback, requestText, type TextRequest, type TextResponse } from './http-request.js';
import type { IssuedToken } from './token-cache.js';

export const LOGIN_LIMITS = {
  /** @limit A request of a login. */
  timeoutMs: 30_000,
  /** @limit The answer to a login. */
  maxBytes: 64 * 1024,
};
const RENEW_EARLY_SECONDS = 60;
export const DEFAULT_TTL_SECONDS = 3600;

/** Sends the requests of one login to one peer, and reports every failure as `auth.login_failed`. */
export class LoginAttempt {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly peer: string,
    private readonly signal: AbortSignal,
  ) {}

  send(request: Pick<TextRequest, 'url' | 'method' | 'headers' | 'body'>): Promise<TextResponse> {
    const limits = { signal: this.signal, ...LOGIN_LIMITS };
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

/**
 * A token with the time for which it is used. Its lifetime is `token_ttl`, or else the answer's `expires_in`, or else
 * an hour, and it is renewed a little early.
 */
export function issued(token: string, ttlSeconds: number | undefined, expiresIn = 0): IssuedToken {
  const seconds = ttlSeconds ?? (expiresIn > 0 ? expiresIn : DEFAULT_TTL_SECONDS);
  // Renewing a full minute early would mean a login for every request where the lifetime is a minute or less.
  return { token, usableMs: (seconds - Math.min(RENEW_EARLY_SECONDS, seconds / 2)) * 1000 };
}
