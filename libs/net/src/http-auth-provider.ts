import { A2atError } from '../../protocol/src/index.js';

type MaybePromise<T> = T | Promise<T>;

/** Authenticates the requests to one center. Any object with `headers` will do. */
export abstract class HttpAuthProvider {
  /** Gives the headers of a request, and is called before each one. A throw stops the request. */
  abstract headers(url: URL, options: { readonly signal: AbortSignal }): MaybePromise<Readonly<Record<string, string>>>;

  /**
   * Called when the orchestration center answers 401, with the headers that `headers` gave.
   * True asks for one retry of a search or a load, with fresh headers.
   */
  onUnauthorized?(url: URL, rejected: Readonly<Record<string, string>>): MaybePromise<boolean>;

  /** @internal The secrets of the login, such as a password, which the center may repeat in a refusal. */
  loginSecrets?(): readonly string[];

  /** `Authorization: Bearer`, from a fixed token or from a function that is asked once for each request. */
  static bearer(token: string | (() => MaybePromise<string | undefined>)): HttpAuthProvider {
    return { headers: async () => bearerHeader(typeof token === 'function' ? await token() : token) };
  }

  /** For a center that allows anonymous calls, or knows us by our client certificate. */
  static none(): HttpAuthProvider {
    return { headers: () => ({}) };
  }
}

export const isBearerToken = (token: unknown): token is string =>
  typeof token === 'string' && /^[\x21-\x7e]+$/.test(token);

function bearerHeader(given: string | undefined): Record<string, string> {
  const token = typeof given === 'string' ? given.trim() : undefined;
  if (isBearerToken(token)) return { Authorization: `Bearer ${token}` };
  const problem = token ? 'holds spaces or characters that are not ASCII; give it without "Bearer "' : 'is missing';
  throw new A2atError('auth.invalid_token', `The Bearer token ${problem}`);
}
