import { sleep } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';

const RETRY_INTERVAL_MS = 500;

/** Repeats a call to the store, which must be safe to repeat, until the store is back or the signal aborts. */
export async function throughOutages<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!A2atError.is(error) || error.code !== 'server.unavailable') throw error;
    }
    await sleep(RETRY_INTERVAL_MS, signal);
  }
}
