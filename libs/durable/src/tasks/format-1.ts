import { Task } from '@a2a-js/sdk';
import { decodeJson } from '../../../protocol/src/index.js';
import { TaskRecord } from '../../../server/src/index.js';
import type { Queryable } from '../database/index.js';
import { columns, decodeEvent, EventRows, wholeArtifact, type Payload } from './event-rows.js';

/**
 * Converts a task of format 1, a snapshot and its later events, into events alone, numbered below 0. This happens when
 * the task is first read, not in a migration: SQL cannot parse every JSON text, and a large table would hold up the
 * start.
 */
export async function upgradeTask(sql: Queryable, id: string): Promise<void> {
  const { rows } = await sql.query<{ snapshot: string; artifacts: string; events: string[] }>(
    `SELECT snapshot, artifacts, to_json(ARRAY(
       SELECT event FROM a2at.task_events WHERE task_id = t.id AND seq > t.snapshot_seq ORDER BY seq)) AS events
     FROM a2at.tasks t WHERE id = $1 AND snapshot IS NOT NULL`,
    [id],
  );
  if (!rows[0]) return;
  const { snapshot, artifacts, events } = rows[0];
  const json = { ...(JSON.parse(snapshot) as object), artifacts: JSON.parse(artifacts) as unknown };
  const record = new TaskRecord(decodeJson(Task, json));
  for (const event of events) record.apply(decodeEvent(event));
  const task = record.snapshot();
  const { contextId, status, metadata } = task;
  const payloads: Payload[] = [
    ...task.history.map((value) => ({ $case: 'message' as const, value })),
    ...task.artifacts.map((artifact) => wholeArtifact(task, artifact)),
    { $case: 'statusUpdate', value: { taskId: id, contextId, status, metadata: undefined } },
  ];
  const parts = new EventRows().of(payloads, -payloads.length - 1);
  await sql.query(
    `WITH task AS (
       UPDATE a2at.tasks SET snapshot = NULL, artifacts = NULL, status_seq = -1, metadata = $2
       WHERE id = $1 AND snapshot IS NOT NULL RETURNING id
     ), dropped AS (
       DELETE FROM a2at.task_events WHERE task_id IN (SELECT id FROM task)
     )
     INSERT INTO a2at.task_events (task_id, seq, event, in_history, artifact)
     SELECT id, seq, event, in_history AND seq < -1, artifact
     FROM task, unnest($3::bigint[], $4::text[], $5::boolean[], $6::integer[]) AS part (seq, event, in_history, artifact)`,
    [id, metadata && JSON.stringify(metadata), ...columns(parts, 'seq', 'event', 'inHistory', 'artifact')],
  );
}
