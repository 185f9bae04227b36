import { callSafely, type A2atLogger } from '../../platform/src/index.js';
import type { WorkflowEvent } from '../../workflow/src/index.js';
import type { EventListener } from './run/execution.js';
import type { RunInfo } from './run/run-facts.js';

/**
 * Is told of each run that this process executes, and may return a listener for the run's events. `sequence` counts
 * them from 1. A replica that takes a run over gives its observers all of them again, with the same numbers and times.
 */
export type RunObserver = (run: RunInfo) => ((event: WorkflowEvent, sequence: number) => unknown) | undefined | void;

/** Calls observers after the run has moved on, never waits for them, and only logs what they throw. */
export class RunObservers {
  private readonly observers = new Set<RunObserver>();
  private pending: (() => unknown)[] = [];

  constructor(private readonly logger: A2atLogger) {}

  add(observer: RunObserver): () => void {
    this.observers.add(observer);
    return () => void this.observers.delete(observer);
  }

  announce(run: RunInfo): EventListener | undefined {
    if (this.observers.size === 0) return undefined;
    const watches = [...this.observers].map((observer) => {
      let listener: ReturnType<RunObserver>;
      this.later(() => (listener = observer(run)));
      return (event: WorkflowEvent, sequence: number) =>
        this.later(() => this.observers.has(observer) && listener?.(event, sequence));
    });
    let sequence = 0;
    return (event) => {
      sequence++;
      for (const watch of watches) watch(event, sequence);
    };
  }

  /** Makes the calls that are still due. */
  flush(): void {
    const calls = this.pending;
    this.pending = [];
    for (const call of calls) callSafely(this.logger, 'OBSERVER_FAILED', call, undefined);
  }

  private later(call: () => unknown): void {
    if (this.pending.push(call) === 1) setImmediate(() => this.flush());
  }
}
