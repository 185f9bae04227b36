import { Artifact, StreamResponse, Task, TaskPushNotificationConfig, TaskState } from '@a2a-js/sdk';
import { isTerminalState } from '../../../protocol/src/index.js';
import { isSettledState, tooManyPushConfigs, type TaskEvent, type TaskRecord } from '../../../server/src/index.js';
import type { Queryable } from '../database/index.js';
import type { StoredTask, TaskHead } from './task-reads.js';

export const CHANNEL = 'a2at_tasks';

/** The payload of a notification on CHANNEL. */
export interface Notice {
  /** The repository that wrote, which has no need of the notice. */
  readonly origin: string;
  readonly head: TaskHead;
  /** True when the task waits for another replica to take it over. */
  readonly isHandedOver?: boolean;
}

export interface NewTaskRow {
  readonly task: Task;
  readonly agent: string;
  readonly scope: string;
  readonly owner: string;
  readonly key: string | undefined;
  readonly pushConfig: TaskPushNotificationConfig | undefined;
}

/** False, with nothing stored, where the key has a task already. */
export async function insertTask(sql: Queryable, row: NewTaskRow): Promise<boolean> {
  const { task, agent, scope, owner, key, pushConfig } = row;
  const { rowCount } = await sql.query(
    `WITH message AS (
       INSERT INTO a2at.task_messages SELECT $2, $9, $1 WHERE $9::text IS NOT NULL ON CONFLICT DO NOTHING RETURNING key
     ), task AS (
       INSERT INTO a2at.tasks (id, agent, scope, context_id, state, changed_at, owner, snapshot)
       SELECT $1, $2, $3, $4, $5, $6, $7, $8 WHERE $9::text IS NULL OR EXISTS (SELECT FROM message) RETURNING id
     ), webhook AS (
       INSERT INTO a2at.push_configs SELECT id, $10, $11 FROM task WHERE $10::text IS NOT NULL
     )
     SELECT FROM task`,
    [
      ...[task.id, agent, scope, task.contextId, task.status?.state, task.status?.timestamp, owner],
      ...[JSON.stringify(Task.toJSON(task)), key, pushConfig?.id, pushConfig && encodeConfig(pushConfig)],
    ],
  );
  return rowCount > 0;
}

export interface Change {
  readonly origin: string;
  /** The task before the events. Nothing is written unless it is still there. */
  readonly from: TaskHead;
  readonly events: readonly TaskEvent[];
  /** The task with the events in it. */
  readonly record: TaskRecord;
  /** True for anyone but the turn's own writer, whom it fences. */
  readonly startsTurn: boolean;
  readonly owner: string | null;
  readonly withSnapshot: boolean;
  readonly discard?: boolean;
}

/** A change that is ready to be sent, as often as it takes. */
export interface PreparedChange {
  readonly head: TaskHead;
  /** False where the task had moved on. */
  write(sql: Queryable): Promise<boolean>;
}

// NOTIFY takes a lock on the whole server at commit, so an owner sends it only for a task that is watched.
const WRITE_EVENTS = `
  WITH task AS (
    UPDATE a2at.tasks SET seq = $4, turn = $5, state = $6, changed_at = $7, owner = $8,
      resumption = CASE WHEN $9 THEN resumption END,
      scope = CASE WHEN NOT $10 THEN scope END,
      snapshot = coalesce($11, snapshot), artifacts = coalesce($12, artifacts),
      snapshot_seq = CASE WHEN $11::text IS NULL THEN snapshot_seq ELSE $4 END
    WHERE id = $1 AND seq = $2 AND turn = $3 RETURNING id, watched
  ), events AS (
    INSERT INTO a2at.task_events (task_id, seq, is_artifact, event)
    SELECT id, $2 + position, is_artifact, event
    FROM task, unnest($13::boolean[], $14::text[]) WITH ORDINALITY AS added (is_artifact, event, position)
  ), forgotten AS (
    DELETE FROM a2at.task_messages WHERE $10 AND task_id IN (SELECT id FROM task)
  )
  SELECT CASE WHEN watched OR $5 <> $3 THEN pg_notify('${CHANNEL}', $15) END FROM task`;

export function prepareChange(change: Change): PreparedChange {
  const { origin, from, events, record, startsTurn, owner, withSnapshot, discard = false } = change;
  const { id, state } = record;
  const head = { id, seq: from.seq + events.length, turn: from.turn + Number(startsTurn), state };
  const task = withSnapshot ? record.snapshot() : undefined;
  // A task that ends badly keeps it until its runs have been cancelled.
  const keepsResumption =
    !isSettledState(state) || (isTerminalState(state) && state !== TaskState.TASK_STATE_COMPLETED);
  const values = [
    ...[id, from.seq, from.turn, head.seq, head.turn, state, record.status.timestamp, owner, keepsResumption, discard],
    task && JSON.stringify(Task.toJSON({ ...task, artifacts: [] })),
    task && JSON.stringify(task.artifacts.map((artifact) => Artifact.toJSON(artifact))),
    events.map(({ payload }) => payload.$case === 'artifactUpdate'),
    events.map(({ payload }) => JSON.stringify(StreamResponse.toJSON({ payload }))),
    JSON.stringify({ origin, head } satisfies Notice),
  ];
  return { head, write: async (sql) => (await sql.query(WRITE_EVENTS, values)).rowCount > 0 };
}

/** What a transaction wrote, to be told to this process once it has committed. */
export interface Written extends StoredTask {
  readonly events: readonly TaskEvent[];
}

/** Adds events to a locked task from outside its turn, and gives it to the owner. */
export async function interrupt(
  transaction: Queryable,
  { head: from, record }: StoredTask,
  { origin, events, owner }: Pick<Change, 'origin' | 'events' | 'owner'>,
): Promise<Written> {
  for (const event of events) record.apply(event);
  const withSnapshot = isTerminalState(record.state);
  const change = prepareChange({ origin, from, events, record, startsTurn: true, owner, withSnapshot });
  await change.write(transaction);
  return { head: change.head, record, events };
}

/** Call it with the task locked, so that the count holds. */
export async function putPushConfig(sql: Queryable, config: TaskPushNotificationConfig, limit: number): Promise<void> {
  const { rowCount } = await sql.query(
    `INSERT INTO a2at.push_configs SELECT $1, $2, $3
     WHERE (SELECT count(*) FROM a2at.push_configs WHERE task_id = $1 AND id <> $2) < $4
     ON CONFLICT (task_id, id) DO UPDATE SET config = excluded.config`,
    [config.taskId, config.id, encodeConfig(config), limit],
  );
  if (rowCount === 0) throw tooManyPushConfigs(limit);
}

/** It keeps the fields that the server has added to the protocol's. */
function encodeConfig(config: TaskPushNotificationConfig): string {
  return JSON.stringify({ ...config, ...(TaskPushNotificationConfig.toJSON(config) as object) });
}
