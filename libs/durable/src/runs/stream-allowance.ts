import type { RunFact } from '../../../engine/src/index.js';
import { weigh } from '../../../platform/src/index.js';

/**
 * @limit The status, artifact and message events that are stored of one job. Further ones are dropped, but the job's
 * result is still whole.
 */
export const MAX_STREAM_EVENTS = 1000;
/**
 * Whoever reads a run loads all its facts, so its large events are also bounded together.
 * @limit Those of a run's stored events that are over 4 KiB, together.
 */
const MAX_LARGE_EVENT_BYTES = 8 * 1024 * 1024;
const SMALL_EVENT_BYTES = 4096;
const STREAM_EVENTS = ['agent_status_update', 'agent_artifact_update', 'agent_message_event'];

/** Limits how much of what a run's agents stream is stored. */
export class StreamAllowance {
  private readonly counts = new Map<string, number>();
  private largeBytes = 0;

  keeps(fact: RunFact): boolean {
    if (fact.kind !== 'agent' || !STREAM_EVENTS.includes(fact.event.type)) return true;
    const count = (this.counts.get(fact.job) ?? 0) + 1;
    this.counts.set(fact.job, count);
    if (count > MAX_STREAM_EVENTS) return false;
    const bytes = weigh(fact.event);
    return bytes <= SMALL_EVENT_BYTES || (this.largeBytes += bytes) <= MAX_LARGE_EVENT_BYTES;
  }
}
