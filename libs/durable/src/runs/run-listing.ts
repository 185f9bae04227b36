import { hash } from 'node:crypto';
import { searchTextOf, summaryOf, type RunState } from '../../../engine/src/index.js';

/** The columns of a run's row that `listingOf` fills. */
export const LISTING = 'started_at, workflow, state, waits, summary, search';

export function listingOf(run: RunState): unknown[] {
  const summary = summaryOf(run);
  const { startedAt, workflow, state, waitingCount } = summary;
  const search = searchTextOf(summary, run.spec.runtimeIntent);
  return [startedAt, keyOf(workflow.id), state, waitingCount > 0, JSON.stringify(summary), search];
}

/** The placeholders of a listing whose first value is parameter number `first`. */
export const listingAt = (first: number) =>
  LISTING.split(',')
    .map((_, index) => `$${first + index}`)
    .join();

/** A value as a key that fits an index, whatever its length or characters. */
export const keyOf = (value: unknown) => hash('sha256', JSON.stringify(value), 'base64url');
