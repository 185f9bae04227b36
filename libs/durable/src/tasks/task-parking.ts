import type { Queryable } from '../database/index.js';
import { CHANNEL } from './task-writes.js';

export interface TaskParking {
  readonly executionId: string;
  readonly deadlineAt: number | undefined;
}

/**
 * Parks the task with its run. Resolves with false if the run has woken meanwhile; the lock makes any later waking see
 * the parked task.
 */
export async function parkTask(sql: Queryable, id: string, turn: number, parking: TaskParking): Promise<boolean> {
  const { rowCount } = await sql.query(
    `UPDATE a2at.tasks SET owner = NULL, wake_at = coalesce(to_timestamp($4::float8 / 1000), 'infinity')
     WHERE id = $1 AND turn = $2
       AND EXISTS (SELECT FROM a2at.runs r WHERE execution_id = $3 AND task_id = $1 AND r.wake_at IS NOT NULL FOR SHARE)`,
    [id, turn, parking.executionId, parking.deadlineAt],
  );
  return rowCount === 1;
}

/** Makes the parked ones among these tasks free for any replica to take over. */
export async function wakeTasks(sql: Queryable, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await sql.query(
    `UPDATE a2at.tasks SET wake_at = '-infinity' WHERE id = ANY($1) AND wake_at > now()
     RETURNING pg_notify('${CHANNEL}', json_build_object('origin', '', 'isHandedOver', true,
       'head', json_build_object('id', id, 'seq', seq, 'turn', turn, 'state', state))::text)`,
    [ids],
  );
}
