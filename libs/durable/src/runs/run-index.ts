import { type ListedRun, type RunFilter, type RunState, type RunSummary } from '../../../engine/src/index.js';
import { logError, type A2atLogger } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { isUnavailable, type Database } from '../database/index.js';
import type { Segment } from './run-claims.js';
import { keyOf, LISTING, listingAt, listingOf } from './run-listing.js';
import { runsWhere } from './run-pages.js';
import { specOfText, type StoredSpec } from './stored-forms.js';

export const scopeOf = ({ tenant = '', id }: Caller) => keyOf([tenant, id]);

const PAGE = 100;

/** Lists runs from their rows alone. A run's owner keeps its row current. */
export class RunIndex {
  constructor(
    private readonly database: Database,
    private readonly logger: A2atLogger,
  ) {}

  async list({ state, waiting, workflow, caller, since, text, before, limit }: RunFilter): Promise<ListedRun[]> {
    const values: unknown[] = [];
    const value = (of: unknown) => `$${values.push(of)}`;
    const conditions = [
      'run_id IS NOT NULL AND started_at IS NOT NULL',
      state && `state = ${value(state)}`,
      waiting !== undefined && (waiting ? 'waits' : 'NOT waits'),
      workflow !== undefined && `workflow = ${value(keyOf(workflow))}`,
      caller && `scope = ${value(scopeOf(caller))}`,
      since !== undefined && `started_at >= ${value(since)}`,
      text && `strpos(search, ${value(text)}) > 0`,
      before && `(started_at, sequence) < (${value(before.startedAt)}, ${value(before.sequence)})`,
    ];
    const { rows } = await this.database.query<{ summary: string; sequence: string }>(
      `SELECT summary, sequence FROM a2at.runs WHERE ${conditions.filter(Boolean).join(' AND ')}
       ORDER BY started_at DESC, sequence DESC LIMIT ${value(limit)}`,
      values,
    );
    return rows.map((row) => ({ summary: JSON.parse(row.summary) as RunSummary, sequence: Number(row.sequence) }));
  }

  /** Adds the runs of format 1 to the list, replaying each to learn its state. One that cannot be read is logged. */
  async addUnlisted(rebuild: (last: Segment, spec: StoredSpec) => Promise<RunState>, signal: AbortSignal) {
    for await (const { spec, ...last } of runsWhere(this.database, 'summary IS NULL', PAGE)) {
      signal.throwIfAborted();
      try {
        await this.database.query(
          `UPDATE a2at.runs SET (${LISTING}) = (${listingAt(2)}) WHERE execution_id = $1 AND summary IS NULL`,
          [last.executionId, ...listingOf(await rebuild(last, specOfText(spec)))],
        );
      } catch (error) {
        if (isUnavailable(error) || signal.aborted) throw error;
        logError(this.logger, 'RUN_NOT_LISTED', error, { executionId: last.executionId });
      }
    }
  }
}
