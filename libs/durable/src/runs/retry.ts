import { sleep } from '../../../platform/src/index.js';
import { isUnavailable } from '../database/index.js';

const RETRY_INTERVAL_MS = 500;

/** Repeats a statement that is safe to repeat until the database is back, or the signal aborts. */
export async function throughOutages<T>(statement: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await statement();
    } catch (error) {
      if (!isUnavailable(error)) throw error;
    }
    await sleep(RETRY_INTERVAL_MS, signal);
  }
}
