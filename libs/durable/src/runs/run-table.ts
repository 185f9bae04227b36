import { hash } from 'node:crypto';
import type { RunBinding, RunOrigin, RunSpec, TaskRun } from '../../../engine/src/index.js';
import { traceHeaders } from '../../../platform/src/index.js';
import { A2atError, AbortCode, type Caller, type JsonValue } from '../../../protocol/src/index.js';
import type { Failure } from '../../../workflow/src/index.js';
import type { Migrations, Queryable } from '../database/index.js';
import { DBOS_SCHEMA } from './dbos-runtime.js';
import { NO_FACTS, specOfText, specToText, type FactBatch, type StoredSpec } from './stored-forms.js';

// JSON is kept as text, since jsonb reorders keys and refuses \u0000.
export const runMigrations: Migrations = {
  feature: 'runs',
  steps: [
    `CREATE TABLE a2at.runs (
       execution_id text PRIMARY KEY,
       run_id text,
       scope text NOT NULL,
       task_id text,
       spec text NOT NULL,
       cancellation text,
       adopt_after timestamptz NOT NULL,
       claimed_from text,
       ended_at timestamptz,
       UNIQUE (run_id, scope)
     );
     COMMENT ON COLUMN a2at.runs.run_id IS 'Null once the run has expired and waits to be deleted';
     CREATE INDEX runs_live ON a2at.runs (task_id) WHERE ended_at IS NULL;
     CREATE INDEX runs_ended ON a2at.runs (ended_at) WHERE ended_at IS NOT NULL;
     CREATE TABLE a2at.run_answers (
       execution_id text NOT NULL REFERENCES a2at.runs ON DELETE CASCADE,
       job text NOT NULL,
       answer text,
       PRIMARY KEY (execution_id, job)
     );
     COMMENT ON COLUMN a2at.run_answers.answer IS 'Null if the wait expired first'`,
    `ALTER TABLE a2at.runs ADD origin text;
     CREATE INDEX runs_by_task ON a2at.runs (task_id) WHERE task_id IS NOT NULL`,
  ],
};

/** The payload of each is an execution id. */
export const CANCEL_CHANNEL = 'a2at_run_cancel';
export const ANSWER_CHANNEL = 'a2at_run_answer';

const PAGE = 500;

export interface LogCursor {
  readonly executionId: string;
  /** How many batches the reader has. */
  readonly position: number;
}

const scopeOf = ({ tenant = '', id }: Caller) => hash('sha256', JSON.stringify([tenant, id]), 'base64url');

/** Every statement about runs. It reads two of DBOS's tables and writes to neither. */
export class RunTable {
  constructor(
    private readonly database: Queryable,
    private readonly leaseMs: number,
  ) {}

  /** False if the caller already has a run under the run id. */
  async insert(spec: RunSpec, { origin, turn }: Partial<RunBinding> = {}): Promise<boolean> {
    const { executionId, runId, caller, taskId } = spec;
    const text = specToText(spec, traceHeaders().traceparent);
    const values = [executionId, runId, scopeOf(caller), taskId, text, this.leaseMs, origin && JSON.stringify(origin)];
    // The lock holds a takeover back until the run is there for the next handler to see.
    const inTurn = turn === undefined ? 'SELECT' : 'SELECT FROM a2at.tasks WHERE id = $4 AND turn = $8 FOR SHARE';
    const { rows } = await this.database.query<{ inserted: boolean }>(
      `WITH in_turn AS (${inTurn}), run AS (
         INSERT INTO a2at.runs (execution_id, run_id, scope, task_id, spec, adopt_after, origin)
         SELECT $1, $2, $3, $4, $5, now() + $6 * interval '1 ms', $7 FROM in_turn ON CONFLICT DO NOTHING RETURNING 1
       ) SELECT EXISTS (SELECT FROM run) AS inserted FROM in_turn`,
      turn === undefined ? values : [...values, turn],
    );
    if (!rows[0]) throw new A2atError(AbortCode.handover, 'The task has ended, or another replica goes on with it');
    return rows[0].inserted;
  }

  /** Oldest first. */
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

  async find(id: string, caller: Caller | undefined): Promise<StoredSpec[]> {
    const { rows } = await this.database.query<{ spec: string }>(
      `SELECT spec FROM a2at.runs
       WHERE (run_id = $1 OR execution_id = $1) AND run_id IS NOT NULL AND scope = coalesce($2, scope) LIMIT 2`,
      [id, caller && scopeOf(caller)],
    );
    return rows.map(({ spec }) => specOfText(spec));
  }

  async load(executionId: string): Promise<StoredSpec | undefined> {
    const { rows } = await this.database.query<{ spec: string }>('SELECT spec FROM a2at.runs WHERE execution_id = $1', [
      executionId,
    ]);
    return rows[0] && specOfText(rows[0].spec);
  }

  async *liveSpecs(): AsyncGenerator<StoredSpec> {
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: { execution_id: string; spec: string }[] = (
        await this.database.query<{ execution_id: string; spec: string }>(
          'SELECT execution_id, spec FROM a2at.runs WHERE ended_at IS NULL AND execution_id > $1 ORDER BY 1 LIMIT $2',
          [after, PAGE],
        )
      ).rows;
      for (const { spec } of page) yield specOfText(spec);
      after = page[PAGE - 1]?.execution_id;
    }
  }

  /** Per cursor, the batches that follow it; undefined where the run has been deleted. */
  async batchesAfter(cursors: readonly LogCursor[]): Promise<(FactBatch[] | undefined)[]> {
    const { rows } = await this.database.query<{ cursor: number; step: number | null; output: string | null }>(
      `SELECT c.n::integer - 1 AS cursor, o.function_id AS step, o.output
       FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY c (id, position, n)
       JOIN a2at.runs r ON r.execution_id = c.id AND r.run_id IS NOT NULL
       LEFT JOIN ${DBOS_SCHEMA}.operation_outputs o ON o.workflow_uuid = c.id AND o.function_id >= c.position
       ORDER BY c.n, o.function_id`,
      [cursors.map(({ executionId }) => executionId), cursors.map(({ position }) => position)],
    );
    const found: (FactBatch[] | undefined)[] = cursors.map(() => undefined);
    for (const { cursor, step, output } of rows) {
      const batches = (found[cursor] ??= []);
      if (step !== null) batches.push(output === null ? NO_FACTS : (JSON.parse(output) as FactBatch));
    }
    return found;
  }

  async isFailedStep({ executionId, position }: LogCursor): Promise<boolean> {
    const { rowCount } = await this.database.query(
      `SELECT FROM ${DBOS_SCHEMA}.operation_outputs WHERE workflow_uuid = $1 AND function_id = $2 AND output IS NULL`,
      [executionId, position],
    );
    return rowCount === 1;
  }

  async markEnded(executionId: string): Promise<void> {
    await this.database.query('UPDATE a2at.runs SET ended_at = now() WHERE execution_id = $1 AND ended_at IS NULL', [
      executionId,
    ]);
  }

  /** Kept apart from DBOS's own cancel, which a resumption would undo. */
  async cancel(column: 'execution_id' | 'task_id', id: string, reason: Failure): Promise<void> {
    await this.database.query(
      `UPDATE a2at.runs SET cancellation = $2 WHERE ${column} = $1 AND ended_at IS NULL AND cancellation IS NULL
       RETURNING pg_notify('${CANCEL_CHANNEL}', execution_id)`,
      [id, JSON.stringify(reason)],
    );
  }

  /** Those of one live run, or of all. */
  async cancellations(executionId?: string): Promise<{ executionId: string; reason: Failure }[]> {
    const { rows } = await this.database.query<{ execution_id: string; cancellation: string }>(
      `SELECT execution_id, cancellation FROM a2at.runs
       WHERE ended_at IS NULL AND cancellation IS NOT NULL AND ($1::text IS NULL OR execution_id = $1)`,
      [executionId],
    );
    return rows.map((row) => ({ executionId: row.execution_id, reason: JSON.parse(row.cancellation) as Failure }));
  }

  /** The first answer stands, and an expiry, which has no value, counts as one. */
  async answer(executionId: string, job: string, answer: { value: JsonValue } | undefined): Promise<boolean> {
    const { rowCount } = await this.database.query(
      `INSERT INTO a2at.run_answers VALUES ($1, $2, $3) ON CONFLICT DO NOTHING
       RETURNING pg_notify('${ANSWER_CHANNEL}', execution_id)`,
      [executionId, job, answer && JSON.stringify(answer.value)],
    );
    return rowCount === 1;
  }

  async answerTo(executionId: string, job: string): Promise<{ value: JsonValue } | 'expired' | undefined> {
    const { rows } = await this.database.query<{ answer: string | null }>(
      'SELECT answer FROM a2at.run_answers WHERE execution_id = $1 AND job = $2',
      [executionId, job],
    );
    const answer = rows[0]?.answer;
    return answer === undefined ? undefined : answer === null ? 'expired' : { value: JSON.parse(answer) as JsonValue };
  }

  /** The live runs that DBOS takes to be executing on the replica. */
  async assignedTo(replicaId: string): Promise<string[]> {
    const { rows } = await this.database.query<{ execution_id: string }>(
      `SELECT r.execution_id FROM a2at.runs r JOIN ${DBOS_SCHEMA}.workflow_status w ON w.workflow_uuid = r.execution_id
       WHERE r.ended_at IS NULL AND w.status = 'PENDING' AND w.executor_id = $1`,
      [replicaId],
    );
    return rows.map((row) => row.execution_id);
  }

  /**
   * Claims, for one lease, live runs that nobody executes: those of dead replicas, those given as `stalled`, and those
   * whose replica died before it told DBOS of them.
   */
  async claimOrphans(stalled: readonly string[]): Promise<{ executionId: string; isKnownToDbos: boolean }[]> {
    const { rows } = await this.database.query<{ executionId: string; isKnownToDbos: boolean }>(
      `WITH orphans AS (
         SELECT r.execution_id, w.executor_id, w.status IS NOT NULL AS known
         FROM a2at.runs r LEFT JOIN ${DBOS_SCHEMA}.workflow_status w ON w.workflow_uuid = r.execution_id
         WHERE r.ended_at IS NULL AND CASE
           WHEN w.status IS NULL OR r.execution_id = ANY($1) THEN r.adopt_after < now()
           WHEN w.status <> 'PENDING' OR EXISTS (SELECT FROM a2at.replicas WHERE id = w.executor_id) THEN false
           ELSE r.adopt_after < now() OR r.claimed_from IS DISTINCT FROM w.executor_id END
         LIMIT $3 FOR UPDATE OF r SKIP LOCKED
       )
       UPDATE a2at.runs r SET adopt_after = now() + $2 * interval '1 ms', claimed_from = orphans.executor_id
       FROM orphans WHERE r.execution_id = orphans.execution_id
       RETURNING r.execution_id AS "executionId", orphans.known AS "isKnownToDbos"`,
      [stalled, this.leaseMs, PAGE],
    );
    return rows;
  }

  /** Hides a page of the runs that ended before the retention, frees their run ids, and returns their execution ids. */
  async expire(retentionSeconds: number, exceptOfTasks: readonly string[]): Promise<string[]> {
    const { rows } = await this.database.query<{ execution_id: string }>(
      `UPDATE a2at.runs SET run_id = NULL WHERE execution_id IN (
         SELECT execution_id FROM a2at.runs
         WHERE ended_at < now() - $1 * interval '1 s' AND (task_id IS NULL OR task_id <> ALL($3))
         LIMIT $2 FOR UPDATE SKIP LOCKED
       ) RETURNING execution_id`,
      [retentionSeconds, PAGE, exceptOfTasks],
    );
    return rows.map((row) => row.execution_id);
  }

  async delete(executionIds: readonly string[]): Promise<void> {
    await this.database.query('DELETE FROM a2at.runs WHERE execution_id = ANY($1)', [executionIds]);
  }
}
