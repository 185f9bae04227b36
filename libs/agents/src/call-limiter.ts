import { onAbort } from '../../platform/src/index.js';
import { abortErrorOf } from '../../protocol/src/index.js';

export interface Limiter {
  /** Each resolved `enter` needs one `leave`. */
  enter(signal: AbortSignal): Promise<void>;
  leave(): void;
}

export interface SlotRequest {
  readonly agent: string;
  readonly limit: number;
  /** Set for a job of a stored run, which may go on in another replica. */
  readonly job?: { readonly executionId: string; readonly taskId: string };
}

/** Counts the calls of all replicas together. */
export interface SharedSlots {
  /** Makes the limiter for one call. */
  limiterFor(request: SlotRequest): Limiter;
}

/** Lets a number of calls run at a time. The others wait in order of arrival, each until its own deadline. */
export class CallLimiter implements Limiter {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly limit: number) {}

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
