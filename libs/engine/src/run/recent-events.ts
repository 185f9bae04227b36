import type { WorkflowEvent } from '../../../workflow/src/index.js';

/** The latest events of a run, up to a bound. */
export class RecentEvents {
  private readonly ring: WorkflowEvent[] = [];
  private count = 0;

  constructor(private readonly limit: number) {}

  add(event: WorkflowEvent): void {
    this.ring[this.count++ % this.limit] = event;
  }

  /** Oldest first. */
  toArray(): WorkflowEvent[] {
    const oldest = this.count > this.limit ? this.count % this.limit : 0;
    return [...this.ring.slice(oldest), ...this.ring.slice(0, oldest)];
  }
}
