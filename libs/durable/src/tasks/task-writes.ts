import { TaskState, type Task } from '@a2a-js/sdk';
import { isTerminalState } from '../../../protocol/src/index.js';
import { isSettledState, type TaskEvent, type TaskRecord } from '../../../server/src/index.js';
import type { Queryable } from '../database/index.js';
import { columns, encodePayload, EventRows, type EventRow } from './event-rows.js';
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

/** The repository that writes. */
export interface Author {
  readonly origin: string;
  readonly database: { readonly replicaId: string };
}

export interface NewTaskRow {
  readonly task: Task;
  readonly agent: string;
  readonly scope: string;
  readonly owner: string;
  readonly key: string | undefined;
  readonly webhookId: string | undefined;
  readonly webhook: string | undefined;
}

const INSERT_TASKS = `
  WITH given AS (
    SELECT * FROM unnest(
      $1::text[], $2::text[], $3::smallint[], $4::timestamptz[], $5::text[],
      $6::text[], $7::text[], $8::text[], $9::text[], $10::text[], $11::text[]
    ) WITH ORDINALITY AS given (id, context_id, state, changed_at, event, agent, scope, owner, key, webhook_id, webhook, n)
  ), message AS (
    INSERT INTO a2at.task_messages SELECT agent, key, id FROM given WHERE key IS NOT NULL ORDER BY key, n
    ON CONFLICT DO NOTHING RETURNING task_id
  ), fresh AS (
    SELECT * FROM given WHERE key IS NULL OR id IN (SELECT task_id FROM message)
  ), task AS (
    INSERT INTO a2at.tasks (id, agent, scope, context_id, state, changed_at, owner, has_webhooks)
    SELECT id, agent, scope, context_id, state, changed_at, owner, webhook IS NOT NULL FROM fresh
  ), event AS (
    INSERT INTO a2at.task_events (task_id, seq, event, in_history) SELECT id, 0, event, true FROM fresh
  ), webhook AS (
    INSERT INTO a2at.push_configs SELECT id, webhook_id, webhook FROM fresh WHERE webhook IS NOT NULL
  ), due AS (
    INSERT INTO a2at.due_pushes SELECT id, owner, -1, 0 FROM fresh WHERE webhook IS NOT NULL
  )
  SELECT n::integer FROM fresh`;

/** Stores new tasks. A row gives false, and is not stored, where its message key already has a task. */
export function insertTasks(sql: Queryable, rows: readonly NewTaskRow[]): Promise<boolean[]> {
  const tasks = rows.map(({ task }) => {
    const { id, contextId, status } = task;
    const event = encodePayload({ $case: 'task', value: task });
    return { id, contextId, state: status?.state, changedAt: status?.timestamp, event };
  });
  return whichWereStored(sql, rows, INSERT_TASKS, [
    ...columns(tasks, 'id', 'contextId', 'state', 'changedAt', 'event'),
    ...columns(rows, 'agent', 'scope', 'owner', 'key', 'webhookId', 'webhook'),
  ]);
}

export interface Change {
  /** The task's head before the events. Nothing is written unless the stored task still has this head. */
  readonly from: TaskHead;
  readonly events: readonly TaskEvent[];
  readonly rows: EventRows;
  /** The task with the events in it. */
  readonly record: TaskRecord;
  /** True for a write from outside the turn. It raises the turn's number, which fences the turn's writer. */
  readonly startsTurn: boolean;
  readonly owner: string | null;
  readonly discard?: boolean;
}

/** A change that is ready to be sent, as often as it takes. */
export interface PreparedChange {
  readonly head: TaskHead;
  readonly values: readonly unknown[];
  readonly discard: boolean;
  readonly rows: readonly EventRow[];
}

// NOTIFY takes a lock on the whole server at commit, so an owner sends it only for a task that is watched.
const WRITE_CHANGES = `
  WITH task AS (
    UPDATE a2at.tasks t SET seq = c.seq, turn = c.turn, state = c.state, changed_at = c.changed_at, owner = c.owner,
      resumption = CASE WHEN c.keeps_resumption THEN t.resumption END,
      scope = CASE WHEN NOT c.discard THEN t.scope END,
      status_seq = coalesce(c.status_seq, t.status_seq), metadata = coalesce(c.metadata, t.metadata)
    FROM unnest(
      $1::text[], $2::bigint[], $3::integer[], $4::bigint[], $5::integer[], $6::smallint[], $7::timestamptz[],
      $8::text[], $9::boolean[], $10::boolean[], $11::bigint[], $12::text[], $13::text[], $14::text[]
    ) WITH ORDINALITY AS c (id, from_seq, from_turn, seq, turn, state, changed_at,
      owner, keeps_resumption, discard, status_seq, metadata, replica, notice, n)
    WHERE t.id = c.id AND t.seq = c.from_seq AND t.turn = c.from_turn RETURNING c.*, t.watched, t.has_webhooks
  ), added AS (
    SELECT task.id, e.* FROM task JOIN unnest(
      $15::bigint[], $16::bigint[], $17::text[], $18::boolean[], $19::integer[], $20::boolean[], $21::boolean[]
    ) AS e (n, seq, event, in_history, artifact, is_loose, replaces) USING (n)
  ), events AS (
    INSERT INTO a2at.task_events (task_id, seq, event, in_history, artifact, is_loose)
    SELECT id, seq, event, in_history, artifact, is_loose FROM added
  ), due AS (
    INSERT INTO a2at.due_pushes SELECT id, replica, from_seq, seq FROM task WHERE has_webhooks AND seq > from_seq
    ON CONFLICT (task_id) DO UPDATE SET last_seq = excluded.last_seq
  )`;
const REPLACE_ARTIFACTS = `, replaced AS (
    UPDATE a2at.task_events e SET artifact = NULL, is_loose = true FROM added
    WHERE added.replaces AND e.task_id = added.id AND e.artifact = added.artifact
  )`;
const FORGET_MESSAGES = `, forgotten AS (
    DELETE FROM a2at.task_messages WHERE task_id = ANY(ARRAY(SELECT id FROM task WHERE discard))
  )`;
const NOTIFY = `
  SELECT n::integer, CASE WHEN watched OR turn <> from_turn THEN pg_notify('${CHANNEL}', notice) END FROM task`;

export function prepareChange({ origin, database }: Author, change: Change): PreparedChange {
  const { from, events, record, startsTurn, owner, discard = false } = change;
  const { id, state, status } = record;
  const head = { id, seq: from.seq + events.length, turn: from.turn + Number(startsTurn), state };
  // A task that ends other than by completing keeps its resumption until its runs have been cancelled.
  const keepsResumption =
    !isSettledState(state) || (isTerminalState(state) && state !== TaskState.TASK_STATE_COMPLETED);
  const payloads = events.map(({ payload }) => payload);
  const statusIndex = payloads.findLastIndex(({ $case }) => $case === 'statusUpdate');
  const statusSeq = statusIndex < 0 ? undefined : status.message ? from.seq + statusIndex + 1 : 0;
  const hasMetadata = payloads.some(({ $case, value }) => $case === 'statusUpdate' && value.metadata);
  const metadata = hasMetadata ? record.snapshot({ historyLength: 0, includeArtifacts: false }).metadata : undefined;
  const values = [
    ...[id, from.seq, from.turn, head.seq, head.turn, state, status.timestamp, owner, keepsResumption, discard],
    ...[statusSeq, JSON.stringify(metadata), database.replicaId, JSON.stringify({ origin, head } satisfies Notice)],
  ];
  return { head, values, discard, rows: change.rows.of(payloads, from.seq) };
}

/** Stores changes. A change gives false, and is not stored, where its task has moved on. */
export function writeChanges(sql: Queryable, changes: readonly PreparedChange[]): Promise<boolean[]> {
  const rows = changes.flatMap((change) => change.rows);
  // These clauses are rarely needed, and a statement without them is quicker to plan.
  const replace = rows.some(({ replaces }) => replaces) ? REPLACE_ARTIFACTS : '';
  const forget = changes.some(({ discard }) => discard) ? FORGET_MESSAGES : '';
  return whichWereStored(sql, changes, WRITE_CHANGES + replace + forget + NOTIFY, [
    ...changes[0]!.values.map((_, column) => changes.map(({ values }) => values[column])),
    changes.flatMap((change, index) => change.rows.map(() => index + 1)),
    ...columns(rows, 'seq', 'event', 'inHistory', 'artifact', 'isLoose', 'replaces'),
  ]);
}

async function whichWereStored(sql: Queryable, given: readonly unknown[], text: string, values: unknown[][]) {
  const stored = new Set((await sql.query<{ n: number }>(text, values)).rows.map(({ n }) => n));
  return given.map((_, index) => stored.has(index + 1));
}

/** What a transaction wrote, to be told to this process once it has committed. */
export interface Written extends StoredTask {
  readonly events: readonly TaskEvent[];
}

/**
 * Adds events to a locked task from outside its turn, fences the turn's writer, and sets the owner. No event may be an
 * artifact.
 */
export async function writeFromOutside(
  transaction: Queryable,
  { head: from, record }: StoredTask,
  author: Author,
  { events, owner }: Pick<Change, 'events' | 'owner'>,
): Promise<Written> {
  for (const event of events) record.apply(event);
  const change = prepareChange(author, { from, events, rows: new EventRows(), record, startsTurn: true, owner });
  await writeChanges(transaction, [change]);
  return { head: change.head, record, events };
}
