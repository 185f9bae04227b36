import { StreamResponse, Task, type ListTasksResponse, type TaskState } from '@a2a-js/sdk';
import { decodeJson } from '../../../protocol/src/index.js';
import {
  invalidPageToken,
  taskEvent,
  TaskRecord,
  type TaskChange,
  type TaskEvent,
  type TaskQuery,
} from '../../../server/src/index.js';
import type { Queryable } from '../database/index.js';

/** How far a task has come. */
export interface TaskHead {
  readonly id: string;
  readonly seq: number;
  readonly turn: number;
  readonly state: TaskState;
}

export interface StoredTask {
  readonly head: TaskHead;
  readonly record: TaskRecord;
}

interface TaskRow extends TaskHead {
  readonly snapshot: string;
  readonly artifacts: string;
  readonly events: string[];
}

// float8, because the driver hands a bigint over as a string.
const HEAD = 'id, seq::float8 AS seq, turn, state';

function taskColumns(includeArtifacts: boolean): string {
  return `${HEAD}, snapshot, ${includeArtifacts ? 'artifacts' : `'[]' AS artifacts`}, ARRAY(
    SELECT event FROM a2at.task_events e
    WHERE e.task_id = t.id AND e.seq > t.snapshot_seq ${includeArtifacts ? '' : 'AND NOT is_artifact'}
    ORDER BY e.seq) AS events`;
}

/** Without a scope, the task whoever's it is. */
export async function readTask(sql: Queryable, id: string, scope?: string): Promise<StoredTask | undefined> {
  const { rows } = await sql.query<TaskRow>(
    `SELECT ${taskColumns(true)} FROM a2at.tasks t WHERE id = $1 AND ($2::text IS NULL OR scope = $2)`,
    [id, scope],
  );
  return rows[0] && storedTask(rows[0]);
}

/** Reads the task once no other transaction can write it. */
export async function lockTask(transaction: Queryable, id: string, scope: string): Promise<StoredTask | undefined> {
  // Two statements: the one that waits for the lock would not see the events stored in the meantime.
  const locked = await transaction.query('SELECT FROM a2at.tasks WHERE id = $1 AND scope = $2 FOR UPDATE', [id, scope]);
  return locked.rowCount > 0 ? readTask(transaction, id) : undefined;
}

export async function readHeads(sql: Queryable, ids: readonly string[]): Promise<TaskHead[]> {
  return (await sql.query<TaskHead>(`SELECT ${HEAD} FROM a2at.tasks WHERE id = ANY($1)`, [ids])).rows;
}

/** The events from number `after + 1` to `upTo`, or nothing if some of them are no longer kept. */
export async function readEvents(
  sql: Queryable,
  id: string,
  after: number,
  upTo: number,
): Promise<TaskEvent[] | undefined> {
  const { rows } = await sql.query<{ event: string }>(
    'SELECT event FROM a2at.task_events WHERE task_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq',
    [id, after, upTo],
  );
  return rows.length === upTo - after ? rows.map(({ event }) => decodeEvent(event)) : undefined;
}

export async function listTasks(sql: Queryable, scope: string, query: TaskQuery): Promise<ListTasksResponse> {
  const { contextId, state, since, pageSize, pageToken, includeArtifacts = false } = query;
  const matches = `scope = $1 AND ($2::text IS NULL OR context_id = $2) AND ($3::smallint IS NULL OR state = $3)
    AND ($4::timestamptz IS NULL OR changed_at >= $4)`;
  const filters = [scope, contextId, state, since === undefined ? undefined : new Date(since)];
  const [changedAt, id] = pageToken ? cursorIn(pageToken) : [];
  const [page, total] = await Promise.all([
    sql.query<TaskRow & { changed_at: Date }>(
      `SELECT ${taskColumns(includeArtifacts)}, changed_at FROM a2at.tasks t
       WHERE ${matches} AND ($5::timestamptz IS NULL OR (changed_at, id) < ($5, $6))
       ORDER BY changed_at DESC, id DESC LIMIT $7`,
      [...filters, changedAt, id, pageSize + 1],
    ),
    sql.query<{ count: string }>(`SELECT count(*) FROM a2at.tasks WHERE ${matches}`, filters),
  ]);
  const rows = page.rows.slice(0, pageSize);
  const last = page.rows.length > pageSize ? rows.at(-1) : undefined;
  return {
    tasks: rows.map((row) => storedTask(row).record.snapshot(query)),
    nextPageToken: last ? Buffer.from(`${last.changed_at.getTime()} ${last.id}`).toString('base64url') : '',
    pageSize,
    totalSize: Number(total.rows[0]?.count),
  };
}

function cursorIn(pageToken: string): [changedAt: Date, id: string] {
  const [, time, id] = /^(\d{1,14}) ([\da-f-]{36})$/.exec(Buffer.from(pageToken, 'base64url').toString()) ?? [];
  if (!time || !id) throw invalidPageToken();
  return [new Date(Number(time)), id];
}

function storedTask({ id, seq, turn, state, snapshot, artifacts, events }: TaskRow): StoredTask {
  const json = { ...(JSON.parse(snapshot) as object), artifacts: JSON.parse(artifacts) as unknown };
  const record = new TaskRecord(decodeJson(Task, json));
  for (const event of events) record.apply(decodeEvent(event));
  return { head: { id, seq, turn, state }, record };
}

function decodeEvent(text: string): TaskEvent {
  return taskEvent(decodeJson(StreamResponse, JSON.parse(text)).payload as TaskChange);
}
