import { A2atError } from '../../protocol/src/index.js';
import { sleep } from './abort.js';

/** @limit The longest `Retry-After` that is honoured. */
const MAX_RETRY_AFTER_MS = 60 * 60_000;

interface BackoffOptions {
  /** The longest first pause. */
  readonly firstMs: number;
  /** How many times longer each further pause may be. By default 2. */
  readonly growth?: number;
  readonly maxMs: number;
  /** The most that a peer's `Retry-After` can ask for. By default an hour. */
  readonly maxRetryAfterMs?: number;
}

/** The wait that a `Retry-After` header asks for, in seconds or as a date. */
export function retryAfterMs(header: unknown): number | undefined {
  const text = typeof header === 'string' || typeof header === 'number' ? String(header).trim() : '';
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  // `Date.parse` finds a date in almost any text, so the text must begin with a day's name, as an HTTP date does.
  const date = /^[a-z]{3,9},/i.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(date - Date.now(), 0);
}

/**
 * The pause after this many failures in a row, counted from 1. It is a random time between half and all of the longest
 * pause so far, so that callers that failed together do not return together. It is never shorter than the error's
 * `details.retryAfter` asks.
 */
export function backoffMs(failures: number, options: BackoffOptions, error?: unknown): number {
  const { firstMs, growth = 2, maxMs, maxRetryAfterMs = MAX_RETRY_AFTER_MS } = options;
  const longestMs = Math.min(firstMs * growth ** Math.min(failures - 1, 64), maxMs);
  const details = A2atError.is(error) ? error.details : {};
  const askedMs = retryAfterMs(details.retryAfter ?? details.retryAfterSeconds) ?? 0;
  return Math.ceil(Math.max(longestMs * (0.5 + Math.random() / 2), Math.min(askedMs, maxRetryAfterMs)));
}

/** The pauses of one loop that tries again. */
export class Backoff {
  private failures = 0;

  constructor(private readonly options: BackoffOptions) {}

  nextMs(error?: unknown): number {
    return backoffMs(++this.failures, this.options, error);
  }

  /** Waits for the next pause, or rejects with the signal's coded reason. */
  wait(signal: AbortSignal, error?: unknown): Promise<void> {
    return sleep(this.nextMs(error), signal);
  }

  reset(): void {
    this.failures = 0;
  }
}
