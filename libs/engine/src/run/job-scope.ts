import { MAX_TIMEOUT_MS } from '../../../platform/src/index.js';
import { A2atError, AbortCode } from '../../../protocol/src/index.js';

/**
 * The cancellation and the deadline of one job. The signal and the timer are made on first use: each costs more than
 * all the rest of a step whose callback answers at once.
 */
export class JobScope {
  private controller: AbortController | undefined;
  private timer: NodeJS.Timeout | undefined;
  private interrupt: ((reason: A2atError) => void) | undefined;
  private reason: A2atError | undefined;
  private timeoutError: (() => A2atError) | undefined;

  constructor(
    private timeoutMs: number,
    private since: number,
  ) {}

  get deadline(): number {
    return this.since + this.timeoutMs;
  }

  get isAborted(): boolean {
    return this.reason !== undefined;
  }

  /** Sets another deadline. No timer watches it until `watchDeadline` is called. */
  restart(timeoutMs: number, since = Date.now(), timeoutError?: () => A2atError): void {
    this.dispose();
    [this.timeoutMs, this.since, this.timeoutError, this.timer] = [timeoutMs, since, timeoutError, undefined];
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }

  abort(reason: A2atError): void {
    if (this.reason) return;
    this.reason = reason;
    this.dispose();
    this.interrupt?.(reason);
    this.controller?.abort(reason);
  }

  /** Throws once the job is cancelled or past its deadline. */
  check(): void {
    if (Date.now() >= this.deadline) this.expire();
    if (this.reason) throw this.reason;
  }

  /** Starts the deadline's timer. Call it before waiting for anything. */
  watchDeadline(): void {
    const left = this.deadline - Date.now();
    if (left <= 0) this.expire();
    if (!this.reason) this.timer ??= setTimeout(() => this.expire(), Math.min(left, MAX_TIMEOUT_MS));
  }

  /** A callback's answer, or a rejection as soon as the job aborts, whether or not the callback notices. */
  within<T>(answer: T | PromiseLike<T>): T | Promise<T> {
    if (typeof (answer as Partial<PromiseLike<T>> | undefined)?.then !== 'function') return answer as T;
    return new Promise<T>((resolve, reject) => {
      (answer as PromiseLike<T>).then(resolve, reject);
      this.interrupt = reject;
      if (this.reason) reject(this.reason);
      else this.watchDeadline();
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private expire(): void {
    if (this.reason) return;
    this.abort(this.timeoutError?.() ?? new A2atError(AbortCode.timeout, `Timed out after ${this.timeoutMs} ms`));
  }
}

/**
 * The base of a callback's request. `signal` is an own property, so that a spread of the request keeps it. All requests
 * share one getter, since a getter for each would double the time spent in garbage collection.
 */
class ScopedRequest {
  static readonly #signal: PropertyDescriptor = {
    enumerable: true,
    get(this: ScopedRequest) {
      return this.#scope.signal;
    },
  };

  declare readonly signal: AbortSignal;
  readonly #scope: JobScope;

  constructor(scope: JobScope) {
    this.#scope = scope;
    Object.defineProperty(this, 'signal', ScopedRequest.#signal);
  }
}

/** A frozen request for a callback, with the scope's signal. */
export function requestIn<T extends object, U = object>(
  scope: JobScope,
  fields: T,
  more?: U,
): T & U & { readonly signal: AbortSignal } {
  return Object.freeze(Object.assign(new ScopedRequest(scope), fields, more));
}
