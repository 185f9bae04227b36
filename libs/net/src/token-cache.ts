import { abortable } from '../../platform/src/index.js';
import { abortErrorOf } from '../../protocol/src/index.js';

export interface IssuedToken {
  readonly token: string;
  /** For how long the token may be used, counted from just before the login was sent. */
  readonly usableMs: number;
}

interface Login {
  readonly result: Promise<string>;
  readonly controller: AbortController;
  waiting: number;
}

/**
 * Caches one token. It is fetched on first use, by a login that all callers share. A failed login is not remembered.
 */
export class TokenCache {
  #cached: { readonly token: string; readonly renewAt: number } | undefined;
  #login: Login | undefined;

  /** The login's signal aborts once every caller that waited for it has left. */
  constructor(private readonly logIn: (signal: AbortSignal) => Promise<IssuedToken>) {}

  async token(signal?: AbortSignal): Promise<string> {
    if (signal?.aborted) throw abortErrorOf(signal);
    // This uses the wall clock, because a token also ages while the machine is suspended.
    if (this.#cached && Date.now() < this.#cached.renewAt) return this.#cached.token;
    const login = (this.#login ??= this.start());
    login.waiting++;
    try {
      return await (signal ? abortable(login.result, signal) : login.result);
    } finally {
      if (--login.waiting === 0 && this.#login === login) {
        this.#login = undefined;
        login.controller.abort();
      }
    }
  }

  /** Drops the token that a peer refused. A newer one, which another caller has fetched since, stays. */
  forget(rejected: string): void {
    if (this.#cached?.token === rejected) this.#cached = undefined;
  }

  private start(): Login {
    const controller = new AbortController();
    const startedAt = Date.now();
    const result = this.logIn(controller.signal)
      .then(({ token, usableMs }) => {
        this.#cached = { token, renewAt: startedAt + usableMs };
        return token;
      })
      .finally(() => {
        if (this.#login?.controller === controller) this.#login = undefined;
      });
    return { result, controller, waiting: 0 };
  }
}
