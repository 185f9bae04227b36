import { Holding, SMALL_BYTES, weigh } from '../../../platform/src/index.js';
import type { WorkflowEvent } from '../../../workflow/src/index.js';

/** @limit The agents' events that a run keeps in memory for a late subscriber. */
const MAX_BYTES = 8 * 1024 * 1024;

// A run handle is never closed, so its share of the memory budget is released when it is garbage-collected.
const letGo = new FinalizationRegistry<Holding>((holding) => holding.release());

/**
 * Keeps a run's latest events, up to a number. Events from agents are also bounded in bytes, and dropped when memory is
 * short. The run's own events need no such bound, since they only point to what its result holds anyway.
 */
export class RecentEvents {
  private readonly ring: (WorkflowEvent | undefined)[] = [];
  private readonly weights: number[] = [];
  private count = 0;
  private bytes = 0;
  /** The agents' events before this position have been dropped. */
  private shedCount = 0;
  private memory: { readonly holding: Holding; readonly evict: () => void } | undefined;

  constructor(private readonly limit: number) {}

  add(event: WorkflowEvent): void {
    const slot = this.count++ % this.limit;
    const weight = event.type.startsWith('agent_') ? weigh(event.data) : 0;
    this.bytes += weight - (this.weights[slot] ?? 0);
    this.ring[slot] = event;
    this.weights[slot] = weight;
    if (this.bytes > MAX_BYTES) this.shed(MAX_BYTES);
    if (this.bytes > SMALL_BYTES) this.memory ??= RecentEvents.memoryOf(new WeakRef(this));
    this.memory?.holding.retire(this.bytes, this.memory.evict);
  }

  /** Oldest first. */
  toArray(): WorkflowEvent[] {
    const oldest = this.count > this.limit ? this.count % this.limit : 0;
    return [...this.ring.slice(oldest), ...this.ring.slice(0, oldest)].filter((event) => event !== undefined);
  }

  private shed(toBytes: number): void {
    this.shedCount = Math.max(this.shedCount, this.count - this.limit);
    while (this.bytes > toBytes) {
      const slot = this.shedCount++ % this.limit;
      if (!this.weights[slot]) continue;
      this.bytes -= this.weights[slot];
      this.weights[slot] = 0;
      this.ring[slot] = undefined;
    }
  }

  private static memoryOf(events: WeakRef<RecentEvents>) {
    const holding = new Holding();
    letGo.register(events.deref()!, holding);
    return { holding, evict: () => events.deref()?.shed(0) };
  }
}
