import { Backoff } from '../../platform/src/index.js';
import { hasCode } from '../../protocol/src/index.js';

const PAUSES = { firstMs: 250, maxMs: 500 };

/** Repeats a call to the store, which must be safe to repeat, until the store is back or the signal aborts. */
export async function throughOutages<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (const backoff = new Backoff(PAUSES); ;) {
    try {
      return await call();
    } catch (error) {
      if (!hasCode(error, 'server.unavailable')) throw error;
    }
    await backoff.wait(signal);
  }
}
