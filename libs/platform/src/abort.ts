import { AbortCode, A2atError, abortErrorOf } from '../../protocol/src/index.js';

/** The longest wait that Node's timers can hold. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const watchers = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls the listener once the signal has aborted, and returns the function that stops watching.
 * One DOM listener serves all watchers of a signal, since adding to an EventTarget costs more the more it has.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) {
    listener();
    return () => undefined;
  }
  const listeners = watchers.get(signal) ?? watch(signal);
  const entry = () => listener();
  listeners.add(entry);
  return () => void listeners.delete(entry);
}

function watch(signal: AbortSignal): Set<() => void> {
  const listeners = new Set<() => void>();
  watchers.set(signal, listeners);
  signal.addEventListener('abort', () => listeners.forEach((listener) => listener()), { once: true });
  return listeners;
}

interface AbortScopeOptions {
  readonly parents?: readonly (AbortSignal | undefined)[];
  readonly timeoutMs?: number;
  /** Makes the reason of the abort at the deadline. By default its code is `workflow.timeout`. */
  readonly timeoutError?: () => A2atError;
}

/**
 * A signal that aborts with its parents or at a deadline, always with an A2atError as its reason. `dispose` removes its
 * timer and its listeners.
 */
export class AbortScope {
  private readonly controller = new AbortController();
  private readonly stops: (() => void)[] = [];
  private readonly timer: NodeJS.Timeout | undefined;

  constructor({ parents = [], timeoutMs, timeoutError }: AbortScopeOptions = {}) {
    if (timeoutMs !== undefined) {
      const reason = timeoutError ?? (() => new A2atError(AbortCode.timeout, `Timed out after ${timeoutMs} ms`));
      this.timer = setTimeout(() => this.abort(reason()), Math.min(timeoutMs, MAX_TIMEOUT_MS));
    }
    for (const parent of parents) if (parent) this.stops.push(onAbort(parent, () => this.abort(abortErrorOf(parent))));
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  abort(reason: A2atError): void {
    this.dispose();
    this.controller.abort(reason);
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const stop of this.stops.splice(0)) stop();
  }
}

/** Runs work in a scope of its own, and disposes of the scope afterwards. */
export async function withAbortScope<T>(
  options: AbortScopeOptions,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const scope = new AbortScope(options);
  try {
    return await work(scope.signal);
  } finally {
    scope.dispose();
  }
}

/** Settles as the work does, but rejects as soon as the signal aborts. It is for work that may ignore the signal. */
export function abortable<T>(work: T | PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const stop = onAbort(signal, () => reject(abortErrorOf(signal)));
    void Promise.resolve(work).then(resolve, reject).finally(stop);
  });
}

/**
 * Calls a callback of the host's and waits for it, until the signal aborts. An A2atError that it throws is passed on.
 * Any other error is replaced by the one that `wrap` makes, since the host's message may hold a secret.
 */
export async function callHost<T>(
  callback: () => T | PromiseLike<T>,
  signal: AbortSignal,
  wrap: (cause: unknown) => A2atError,
): Promise<T> {
  try {
    return await abortable(callback(), signal);
  } catch (cause) {
    if (signal.aborted) throw abortErrorOf(signal);
    throw A2atError.is(cause) ? cause : wrap(cause);
  }
}

/** Waits, or rejects with the signal's coded reason. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const waited = new Promise<void>((resolve) => (timer = setTimeout(resolve, Math.min(ms, MAX_TIMEOUT_MS))));
  return abortable(waited, signal).finally(() => clearTimeout(timer));
}

/** Waits for the work, but resolves with undefined once the time is up. The work itself goes on. */
export async function atMost<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      work,
      new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), ms))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}
