import type { Cancellation, RunState } from '../../../engine/src/index.js';
import type { Database, Queryable } from '../database/index.js';
import { LISTING, listingAt, listingOf } from './run-listing.js';
import { parsed, specOfText, type StoredSpec } from './stored-forms.js';

/** One link of a run's chain of DBOS workflows. A replica begins one each time that it wakes the run or takes it over. */
export interface Segment {
  readonly executionId: string;
  readonly segment: number;
}

export interface ClaimedRun extends Segment {
  readonly spec: StoredSpec;
}

export interface Wanted {
  /** The runs that this replica owns but does not execute, as after an error or a lost reply from the database. */
  readonly stalled: readonly string[];
  /** How many parked runs this replica has room for. */
  readonly room: number;
  /** The versions of control points that this replica has. */
  readonly versions: readonly string[];
}

export interface Parking {
  /** In milliseconds since the epoch. */
  readonly until: number;
  readonly length: number;
  readonly openJobs: readonly string[];
  readonly knowsOfCancel: boolean;
}

export interface RunNews {
  readonly executionId: string;
  readonly cancellation: Cancellation | undefined;
  readonly answerCount: number;
}

/** What a new owner finds in the run's row. */
export interface Standing {
  readonly cancellation: Cancellation | undefined;
  readonly retries: number;
  /** The run's summary, as JSON. */
  readonly summary: string | null;
}

const PAGE = 100;

// Without its control point a run can still be cancelled, unless that would have to undo something.
const RUNNABLE = '(version IS NULL OR version = ANY($1) OR (cancellation IS NOT NULL AND NOT undoes))';
const ORPHANED = `owner IS NOT NULL AND ${RUNNABLE}
  AND (NOT EXISTS (SELECT FROM a2at.replicas WHERE id = owner) OR (owner = $2 AND execution_id = ANY($3)))`;
const STILL_OURS = 'execution_id = $1 AND segment = $2 AND owner = $3';

/**
 * Decides which replica executes which run. A live run has an owner, or else is parked until its `wake_at`, which an
 * answer or a cancel brings forward. Each of these changes locks the run's row, so a run is woken once and no wake is
 * lost.
 */
export class RunClaims {
  constructor(
    private readonly database: Database,
    /** Called within the claim's transaction, with the tasks of the runs that were claimed. */
    private readonly wakeTasks?: (transaction: Queryable, taskIds: string[]) => Promise<void>,
  ) {}

  /** In how many milliseconds there will be a run to claim, or undefined if none is in sight. */
  async nextIn({ stalled, room, versions }: Wanted): Promise<number | undefined> {
    const { rows } = await this.database.query<{ ms: number | null }>(
      `SELECT CASE WHEN EXISTS (SELECT FROM a2at.runs WHERE ${ORPHANED}) THEN 0 WHEN $4 THEN (
         SELECT extract(epoch FROM wake_at - now())::float8 * 1000 FROM a2at.runs
         WHERE wake_at IS NOT NULL AND ${RUNNABLE} ORDER BY wake_at LIMIT 1
       ) END AS ms`,
      [versions, this.database.replicaId, stalled, room > 0],
    );
    return rows[0]!.ms ?? undefined;
  }

  /**
   * Claims a page of orphaned runs and a page of due ones. `seal` must ensure that nothing more is stored in their last
   * segments.
   */
  claim(
    { stalled, room, versions }: Wanted,
    seal: (last: Segment[]) => Promise<void>,
  ): Promise<{ runs: ClaimedRun[]; orphanCount: number }> {
    const { replicaId } = this.database;
    return this.database.transaction(async (transaction) => {
      const lock = async (condition: string, values: readonly unknown[]) => {
        const text = `SELECT execution_id AS "executionId", segment, spec FROM a2at.runs WHERE ${condition}`;
        return (await transaction.query<Segment & { spec: string }>(`${text} FOR UPDATE SKIP LOCKED`, values)).rows;
      };
      const orphans = await lock(`${ORPHANED} LIMIT ${PAGE}`, [versions, replicaId, stalled]);
      const limit = Math.max(0, Math.min(PAGE, room - orphans.length));
      const due = await lock(`wake_at <= now() AND ${RUNNABLE} ORDER BY wake_at LIMIT $2`, [versions, limit]);
      const last = [...orphans, ...due];
      await seal(last);
      await transaction.query(
        'UPDATE a2at.runs SET owner = $2, wake_at = NULL, segment = segment + 1 WHERE execution_id = ANY($1)',
        [last.map(({ executionId }) => executionId), replicaId],
      );
      const runs = last.map((run) => ({ ...run, segment: run.segment + 1, spec: specOfText(run.spec) }));
      await this.wakeTasks?.(
        transaction,
        runs.flatMap(({ spec }) => spec.taskId ?? []),
      );
      return { runs, orphanCount: orphans.length };
    });
  }

  /**
   * Checks that this replica still owns the segment, and resolves with undefined if not. The lock waits for a claim
   * that is under way.
   */
  async confirm({ executionId, segment }: Segment): Promise<Standing | undefined> {
    const { rows } = await this.database.query<Omit<Standing, 'cancellation'> & { cancellation: string | null }>(
      `SELECT cancellation, retries, summary FROM a2at.runs WHERE ${STILL_OURS} FOR SHARE`,
      [executionId, segment, this.database.replicaId],
    );
    return rows[0] && { ...rows[0], cancellation: parsed<Cancellation>(rows[0].cancellation) };
  }

  /**
   * Parks the run. Resolves with false, and keeps the run, if it has an answer or a cancel that this replica has yet to
   * read.
   */
  park({ executionId, segment }: Segment, { until, length, openJobs, knowsOfCancel }: Parking): Promise<boolean> {
    const ours = [executionId, segment, this.database.replicaId];
    return this.database.transaction(async (transaction) => {
      const locked = await transaction.query(`SELECT FROM a2at.runs WHERE ${STILL_OURS} FOR UPDATE`, ours);
      if (locked.rowCount === 0) return true;
      const { rowCount } = await transaction.query(
        `UPDATE a2at.runs SET owner = NULL, wake_at = to_timestamp($2::float8 / 1000), length = $3
         WHERE execution_id = $1 AND ($4 OR cancellation IS NULL)
           AND NOT EXISTS (SELECT FROM a2at.run_answers WHERE execution_id = $1 AND job = ANY($5))`,
        [executionId, until, length, knowsOfCancel, openJobs],
      );
      return rowCount === 1;
    });
  }

  /** Brings the run's listing up to date, and gives the run up if it has ended. */
  async record({ executionId, segment }: Segment, run: RunState, length: number): Promise<void> {
    const ending = run.result ? 'ended_at = now(), owner = NULL,' : '';
    await this.database.query(
      `UPDATE a2at.runs SET ${ending} length = $4, (${LISTING}) = (${listingAt(5)}) WHERE ${STILL_OURS}`,
      [executionId, segment, this.database.replicaId, length, ...listingOf(run)],
    );
  }

  /** The execution ids of the runs that this replica should be executing. */
  async assigned(): Promise<string[]> {
    const text = 'SELECT execution_id AS id FROM a2at.runs WHERE owner = $1';
    return (await this.database.query<{ id: string }>(text, [this.database.replicaId])).rows.map(({ id }) => id);
  }

  /** Those of this replica's runs that have been cancelled or answered. */
  async news(): Promise<RunNews[]> {
    const { rows } = await this.database.query<{ id: string; cancellation: string | null; answers: number }>(
      `SELECT execution_id AS id, cancellation, count(job)::integer AS answers
       FROM a2at.runs LEFT JOIN a2at.run_answers USING (execution_id) WHERE owner = $1
       GROUP BY 1, 2 HAVING cancellation IS NOT NULL OR count(job) > 0`,
      [this.database.replicaId],
    );
    return rows.map(({ id, cancellation, answers }) => ({
      executionId: id,
      cancellation: parsed<Cancellation>(cancellation),
      answerCount: answers,
    }));
  }
}
