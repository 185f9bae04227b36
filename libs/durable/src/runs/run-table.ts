import {
  isVersioned,
  type Answer,
  type Cancellation,
  type RetryFact,
  type RunBinding,
  type RunOrigin,
  type RunSpec,
  type RunState,
  type TaskRun,
} from '../../../engine/src/index.js';
import { traceHeaders } from '../../../platform/src/index.js';
import { A2atError, AbortCode, type Caller, type JsonValue } from '../../../protocol/src/index.js';
import type { Database } from '../database/index.js';
import type { Segment } from './run-claims.js';
import { scopeOf } from './run-index.js';
import { LISTING, listingAt, listingOf } from './run-listing.js';
import { runsWhere } from './run-pages.js';
import { parsed, rebuilt, specOfText, specToText, type StoredSpec } from './stored-forms.js';

/** A run was answered, cancelled or made due. The payload is its execution id. */
export const RUN_CHANNEL = 'a2at_run';
/** A run's log has grown, or it was parked. The payload is its execution id. */
export const MOVED_CHANNEL = 'a2at_run_moved';

const PAGE = 500;

// Makes a parked run due. It writes to the row even if the run is not parked, so that it waits for a parking that is
// under way.
const WAKE = 'wake_at = CASE WHEN wake_at IS NOT NULL THEN least(wake_at, now()) END';

export interface RunHead extends Segment {
  readonly length: number;
  readonly isParked: boolean;
  readonly retries: number;
}

export interface FoundRun {
  readonly spec: StoredSpec;
  /** How many retries have been asked for. The last may not be among the run's facts yet. */
  readonly retries: number;
}

/** Stores, finds, steers and deletes runs. `RunClaims` says who executes them. */
export class RunTable {
  constructor(private readonly database: Database) {}

  /** Stores a new run. Resolves with false if the caller already has a run under the run id. */
  async insert(spec: RunSpec, { origin, turn }: Partial<RunBinding> = {}): Promise<boolean> {
    const { executionId, runId, caller, taskId } = spec;
    const text = specToText(spec, traceHeaders().traceparent);
    const version = isVersioned(spec.controlPoint) ? spec.controlPoint : undefined;
    const undoes = spec.workflow.steps.some(({ policy }) => policy?.undo);
    const values = [
      ...[executionId, runId, scopeOf(caller), taskId, text, this.database.replicaId],
      ...[origin && JSON.stringify(origin), version, undoes],
      ...listingOf(rebuilt(spec, [])),
    ];
    // The lock holds a takeover back until the run is there for the next handler to see.
    const inTurn = turn === undefined ? 'SELECT' : 'SELECT FROM a2at.tasks WHERE id = $4 AND turn = $16 FOR SHARE';
    const { rows } = await this.database.query<{ inserted: boolean }>(
      `WITH in_turn AS (${inTurn}), run AS (
         INSERT INTO a2at.runs (execution_id, run_id, scope, task_id, spec, owner, origin, version, undoes, ${LISTING})
         SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, ${listingAt(10)} FROM in_turn ON CONFLICT DO NOTHING RETURNING 1
       ) SELECT EXISTS (SELECT FROM run) AS inserted FROM in_turn`,
      turn === undefined ? values : [...values, turn],
    );
    if (!rows[0]) throw new A2atError(AbortCode.handover, 'The task has ended, or another replica goes on with it');
    return rows[0].inserted;
  }

  /** The task's runs, oldest first. */
  async ofTask(taskId: string): Promise<Omit<TaskRun, 'run'>[]> {
    const { rows } = await this.database.query<{ spec: string; origin: string | null; ended: boolean }>(
      'SELECT spec, origin, ended_at IS NOT NULL AS ended FROM a2at.runs WHERE task_id = $1 AND run_id IS NOT NULL',
      [taskId],
    );
    return rows
      .map(({ spec, origin, ended }) => ({
        spec: specOfText(spec),
        origin: origin === null ? undefined : (JSON.parse(origin) as RunOrigin),
        hasEnded: ended,
      }))
      .sort((a, b) => a.spec.startedAt - b.spec.startedAt);
  }

  async find(id: string, caller: Caller | undefined): Promise<FoundRun[]> {
    const { rows } = await this.database.query<{ spec: string; retries: number }>(
      `SELECT spec, retries FROM a2at.runs
       WHERE (run_id = $1 OR execution_id = $1) AND run_id IS NOT NULL AND scope = coalesce($2, scope) LIMIT 2`,
      [id, caller && scopeOf(caller)],
    );
    return rows.map(({ spec, retries }) => ({ spec: specOfText(spec), retries }));
  }

  /** The live runs that are not parked, and so may have remote tasks. */
  async *awake(): AsyncGenerator<Segment & { spec: StoredSpec }> {
    for await (const run of runsWhere(this.database, 'owner IS NOT NULL OR wake_at <= now()', PAGE)) {
      yield { ...run, spec: specOfText(run.spec) };
    }
  }

  /** The runs' heads, by execution id. A run that has been deleted has none. */
  async heads(executionIds: readonly string[]): Promise<Map<string, RunHead>> {
    const { rows } = await this.database.query<RunHead>(
      `SELECT execution_id AS "executionId", segment, length, retries, (wake_at > now()) IS TRUE AS "isParked"
       FROM a2at.runs WHERE execution_id = ANY($1) AND run_id IS NOT NULL`,
      [executionIds],
    );
    return new Map(rows.map((head) => [head.executionId, head]));
  }

  async announce(lengths: ReadonlyMap<string, number>): Promise<void> {
    await this.database.query(
      `UPDATE a2at.runs SET length = greatest(length, moved.to) FROM unnest($1::text[], $2::integer[]) moved (id, "to")
       WHERE execution_id = moved.id RETURNING pg_notify('${MOVED_CHANNEL}', execution_id)`,
      [[...lengths.keys()], [...lengths.values()]],
    );
  }

  async cancel(column: 'execution_id' | 'task_id', id: string, reason: Cancellation): Promise<void> {
    await this.database.query(
      `UPDATE a2at.runs SET cancellation = $2, ${WAKE} WHERE ${column} = $1 AND ended_at IS NULL AND cancellation IS NULL
       RETURNING pg_notify('${RUN_CHANNEL}', execution_id)`,
      [id, JSON.stringify(reason)],
    );
  }

  /**
   * Makes a failed run due, given its state with the retry applied. Resolves with false if another retry came first.
   * The count of retries decides that, since the last owner may not have marked the run as ended yet.
   */
  async retry(run: RunState, fact: RetryFact): Promise<boolean> {
    const { rowCount } = await this.database.query(
      `UPDATE a2at.runs SET retries = $2, retry = $3, ended_at = NULL, cancellation = NULL, owner = NULL, wake_at = now(),
         (${LISTING}) = (${listingAt(4)})
       WHERE execution_id = $1 AND retries = $2 - 1 AND run_id IS NOT NULL
       RETURNING pg_notify('${RUN_CHANNEL}', execution_id)`,
      [run.spec.executionId, run.scheduler.retries, JSON.stringify(fact), ...listingOf(run)],
    );
    return rowCount === 1;
  }

  async latestRetry(executionId: string): Promise<RetryFact | undefined> {
    const { rows } = await this.database.query<{ retry: string }>(
      'SELECT retry FROM a2at.runs WHERE execution_id = $1 AND run_id IS NOT NULL AND retry IS NOT NULL',
      [executionId],
    );
    return rows[0] && (JSON.parse(rows[0].retry) as RetryFact);
  }

  /** The first answer stands, and an expiry, which has no value, counts as one. */
  async answer(executionId: string, job: string, answer: Answer | undefined): Promise<boolean> {
    const { rowCount } = await this.database.query(
      `WITH answer AS (INSERT INTO a2at.run_answers VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING execution_id)
       UPDATE a2at.runs SET ${WAKE} WHERE execution_id = (SELECT execution_id FROM answer)
       RETURNING pg_notify('${RUN_CHANNEL}', execution_id)`,
      [executionId, job, answer && JSON.stringify(answer.value), JSON.stringify(answer?.actor)],
    );
    return rowCount === 1;
  }

  async answerTo(executionId: string, job: string): Promise<Answer | 'expired' | undefined> {
    const { rows } = await this.database.query<{ answer: string | null; actor: string | null }>(
      'SELECT answer, actor FROM a2at.run_answers WHERE execution_id = $1 AND job = $2',
      [executionId, job],
    );
    if (!rows[0]) return undefined;
    const { answer, actor } = rows[0];
    return answer === null ? 'expired' : { value: JSON.parse(answer) as JsonValue, actor: parsed<string>(actor) };
  }

  /** Hides a page of the runs that ended before the retention, frees their run ids, and returns their last segments. */
  async expire(retentionSeconds: number, exceptOfTasks: readonly string[]): Promise<Segment[]> {
    const { rows } = await this.database.query<Segment>(
      `UPDATE a2at.runs SET run_id = NULL WHERE execution_id IN (
         SELECT execution_id FROM a2at.runs
         WHERE ended_at < now() - $1 * interval '1 s' AND (task_id IS NULL OR task_id <> ALL($3))
         LIMIT $2 FOR UPDATE SKIP LOCKED
       ) RETURNING execution_id AS "executionId", segment`,
      [retentionSeconds, PAGE, exceptOfTasks],
    );
    return rows;
  }

  async delete(executionIds: readonly string[]): Promise<void> {
    await this.database.query('DELETE FROM a2at.runs WHERE execution_id = ANY($1)', [executionIds]);
  }
}
