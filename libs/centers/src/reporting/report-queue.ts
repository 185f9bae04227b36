import type { ExecutionEvent } from './execution-event.js';

/** Where events wait to be sent to the center. The reporter, and not the queue, limits their number. */
export interface ReportQueue {
  /** Whether the events outlive this process. */
  readonly isDurable: boolean;
  /** Adds events, which come in order for each run. An event that is already queued is not added again. */
  append(events: readonly ExecutionEvent[]): Promise<void>;
  /** The first events of the run that has waited longest, which stay queued. Empty if there are none. */
  peek(limit: number): Promise<ExecutionEvent[]>;
  /** Removes a run's events up to a number, or all of them. */
  remove(executionId: string, throughSeq?: number): Promise<void>;
  size(): Promise<number>;
}

export class MemoryReportQueue implements ReportQueue {
  readonly isDurable = false;
  private readonly runs = new Map<string, Map<number, ExecutionEvent>>();
  private count = 0;

  append(events: readonly ExecutionEvent[]): Promise<void> {
    for (const event of events) {
      const queued = this.runs.get(event.subject) ?? new Map<number, ExecutionEvent>();
      if (!queued.has(Number(event.seq))) this.count++;
      this.runs.set(event.subject, queued.set(Number(event.seq), event));
    }
    return Promise.resolve();
  }

  peek(limit: number): Promise<ExecutionEvent[]> {
    const [oldest] = this.runs.values();
    return Promise.resolve([...(oldest?.values() ?? [])].slice(0, limit));
  }

  remove(executionId: string, throughSeq = Infinity): Promise<void> {
    const queued = [...(this.runs.get(executionId) ?? [])];
    const rest = queued.filter(([seq]) => seq > throughSeq);
    this.count -= queued.length - rest.length;
    // The rest goes to the back, so that one busy run cannot hold up the others.
    this.runs.delete(executionId);
    if (rest.length > 0) this.runs.set(executionId, new Map(rest));
    return Promise.resolve();
  }

  size(): Promise<number> {
    return Promise.resolve(this.count);
  }
}
