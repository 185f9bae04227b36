import { type ListedRun, type RunFilter, type RunState, type RunSummary } from '../../../engine/src/index.js';
import { logError, type A2atLogger } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { isUnavailable, type Database } from '../database/index.js';
import type { Segment } from './run-claims.js';
import { keyOf, LISTING, listingAt, listingOf } from './run-listing.js';
import { specOfText, type StoredSpec } from './stored-forms.js';

export const HISTORY_COLUMNS = `ALTER TABLE a2at.run_answers ADD actor text;
  ALTER TABLE a2at.runs
    ADD retries integer NOT NULL DEFAULT 0,
    ADD retry text,
    ADD sequence bigserial,
    ADD started_at bigint,
    ADD workflow text,
    ADD state text,
    ADD waits boolean,
    ADD summary text,
    ADD search text;
  COMMENT ON COLUMN a2at.runs.retry IS 'The latest retry, which its next owner stores as a fact';
  COMMENT ON COLUMN a2at.runs.workflow IS 'A hash of its id';
  COMMENT ON COLUMN a2at.runs.summary IS 'Null until a run of format 1 has been read';
  CREATE INDEX runs_listed ON a2at.runs (started_at, sequence);
  CREATE INDEX runs_listed_by_caller ON a2at.runs (scope, started_at, sequence);
  CREATE INDEX runs_listed_by_workflow ON a2at.runs (workflow, started_at, sequence);
  CREATE INDEX runs_listed_by_state ON a2at.runs (state, started_at, sequence);
  CREATE INDEX runs_listed_waiting ON a2at.runs (started_at, sequence) WHERE waits;
  CREATE INDEX runs_unlisted ON a2at.runs (execution_id) WHERE summary IS NULL`;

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

  /** Lists the runs of format 1, whose outcome only a replay tells. One that cannot be read is logged. */
  async addUnlisted(rebuild: (last: Segment, spec: StoredSpec) => Promise<RunState>, signal: AbortSignal) {
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: (Segment & { spec: string })[] = (
        await this.database.query<Segment & { spec: string }>(
          `SELECT execution_id AS "executionId", segment, spec FROM a2at.runs
           WHERE summary IS NULL AND execution_id > $1 ORDER BY 1 LIMIT ${PAGE}`,
          [after],
        )
      ).rows;
      for (const { spec, ...last } of page) {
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
      after = page[PAGE - 1]?.executionId;
    }
  }
}
