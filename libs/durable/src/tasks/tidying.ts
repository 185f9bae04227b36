import { TaskRecord } from '../../../server/src/index.js';
import type { Database, Queryable } from '../database/index.js';
import { decodeEvent, encodePayload, wholeArtifact } from './event-rows.js';
import { RUNNING } from './migrations.js';

const EVENTS = 20_000;
const ARTIFACTS = 500;
/**
 * Subscribers on other replicas read the events as they came.
 * @limit How long a task's events stay as they came, unless a webhook is still owed them. Then progress and replaced
 * artifacts are dropped, and the chunks of a task that is not running are joined.
 */
const EVENT_SECONDS = 300;

const PASSED_ON = `FROM a2at.task_events e JOIN a2at.tasks t ON t.id = e.task_id
  WHERE t.agent = $1 AND e.is_loose AND e.stored_at < now() - make_interval(secs => ${EVENT_SECONDS})
    AND NOT EXISTS (SELECT FROM a2at.due_pushes d WHERE d.task_id = e.task_id AND d.sent_seq < e.seq)`;

interface Chunks {
  readonly id: string;
  readonly artifact: number;
  readonly last: string;
}

/** Drops old progress and replaced artifacts, joins old chunks, and sums up the counts. False if more is left to do. */
export async function tidy(database: Database, agent: string, closing: AbortSignal): Promise<boolean> {
  await database.query(
    `WITH shares AS (
       DELETE FROM a2at.task_counts WHERE (scope, state, backend) IN (
         SELECT scope, state, backend FROM a2at.task_counts
         WHERE (backend <> 0 OR tasks = 0) AND (SELECT pg_try_advisory_xact_lock(hashtext('a2at_task_counts')))
         FOR UPDATE SKIP LOCKED
       ) RETURNING *
     )
     INSERT INTO a2at.task_counts AS c SELECT scope, state, 0, sum(tasks) FROM shares GROUP BY 1, 2 HAVING sum(tasks) <> 0
     ON CONFLICT (scope, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks`,
  );
  const dropped = await database.query(
    `DELETE FROM a2at.task_events WHERE (task_id, seq) IN (
       SELECT e.task_id, e.seq ${PASSED_ON} AND e.artifact IS NULL AND e.seq <> t.status_seq
       LIMIT ${EVENTS} FOR UPDATE OF e SKIP LOCKED)`,
    [agent],
  );
  const { rows } = await database.query<Chunks>(
    `SELECT t.id, e.artifact, max(e.seq) AS last ${PASSED_ON} AND e.artifact IS NOT NULL AND NOT ${RUNNING}
     GROUP BY 1, 2 LIMIT ${ARTIFACTS}`,
    [agent],
  );
  for (const chunks of rows) if (!closing.aborted) await database.transaction((sql) => join(sql, chunks));
  return dropped.rowCount < EVENTS && rows.length < ARTIFACTS;
}

/**
 * Joins an artifact's chunks into one event. That takes the last chunk's number, so a reader that has the earlier
 * chunks ends up with the same artifact.
 */
async function join(transaction: Queryable, { id, artifact, last }: Chunks): Promise<void> {
  const lock = 'SELECT context_id AS "contextId" FROM a2at.tasks WHERE id = $1 FOR UPDATE SKIP LOCKED';
  const [locked] = (await transaction.query<{ contextId: string }>(lock, [id])).rows;
  if (!locked) return;
  const [chunks, values] = ['task_id = $1 AND artifact = $2 AND seq', [id, artifact, last]];
  const { rows } = await transaction.query<{ event: string }>(
    `SELECT event FROM a2at.task_events WHERE ${chunks} <= $3 ORDER BY seq`,
    values,
  );
  const record = new TaskRecord({ id, ...locked, status: undefined, history: [], artifacts: [], metadata: undefined });
  for (const { event } of rows) record.apply(decodeEvent(event));
  const [whole] = record.snapshot().artifacts;
  if (!whole) return;
  await transaction.query(
    `WITH joined AS (DELETE FROM a2at.task_events WHERE ${chunks} < $3)
     UPDATE a2at.task_events SET event = $4, is_loose = false WHERE ${chunks} = $3`,
    [...values, encodePayload(wholeArtifact(record, whole))],
  );
}
