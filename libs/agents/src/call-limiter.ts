import { onAbort } from '../../platform/src/index.js';
import { abortErrorOf } from '../../protocol/src/index.js';

/** Lets a number of calls run at a time. The others wait in order of arrival, each until its own deadline. */
export class CallLimiter {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly limit: number) {}

  /** Each resolved `enter` needs one `leave`. */
  async enter(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.running < this.limit) return void this.running++;
    await new Promise<void>((resolve, reject) => {
      const admit = () => {
        stopWatching();
        resolve();
      };
      const stopWatching = onAbort(signal, () => {
        this.waiting.delete(admit);
        reject(abortErrorOf(signal));
      });
      this.waiting.add(admit);
    });
  }

  leave(): void {
    const [next] = this.waiting;
    if (!next) return void this.running--;
    this.waiting.delete(next);
    next();
  }
}
