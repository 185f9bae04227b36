import type { ListTasksResponse, Message, Task, TaskState, TaskStatus } from '@a2a-js/sdk';
import { Holding, memoryBudget, SMALL_BYTES } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import {
  invalidPageToken,
  NO_MEMORY,
  taskEvent,
  TaskRecord,
  type TaskEvent,
  type TaskQuery,
  type TaskView,
} from '../../../server/src/index.js';
import type { Queryable } from '../database/index.js';
import { decodeEvent, decodePayload, type Payload } from './event-rows.js';
import { upgradeTask } from './format-1.js';

/** @limit A page of `ListTasks`. It ends, with a `nextPageToken`, at the task that takes it past this. */
const MAX_PAGE_BYTES = 8 * 1024 * 1024;

/** How far a task has come: the numbers of its last event and of its turn, and its state. */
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

/** A whole task as it was at an event. */
export interface KnownTask {
  readonly seq: number;
  readonly task: Task;
}

export interface TaskRead extends TaskView {
  /** Without a scope, the task is read whichever caller it belongs to. */
  readonly scope?: string;
  /** A copy of the task that is at hand. Only the events after it are loaded. */
  readonly known?: KnownTask;
}

interface TaskRow extends TaskHead {
  readonly context_id: string;
  readonly changed_at: Date;
  readonly is_format_1: boolean;
  /** The task's content as JSON. Null for a task that did not fit in its page. */
  readonly content: string | null;
}

// float8, because the driver hands a bigint over as a string.
const HEAD = 'id, seq::float8 AS seq, turn, state';
const TASK = `${HEAD}, context_id, changed_at, snapshot IS NOT NULL AS is_format_1`;

// The fragments below take the values of `viewValues` as $1 to $3, and the task's row as `t`.
const EVENTS = `FROM a2at.task_events WHERE task_id = t.id`;
const NEWER = `SELECT seq, artifact, event ${EVENTS} AND ($1::bigint IS NULL OR seq > $1)`;
const PARTS = `((${NEWER} AND in_history ORDER BY seq DESC LIMIT $2) UNION ALL ${NEWER} AND $3 AND artifact IS NOT NULL) part`;
const STATUS = `(SELECT event ${EVENTS} AND seq = t.status_seq AND t.status_seq <> 0)`;
const CONTENT = `concat(
  '{"metadata":', coalesce(t.metadata, 'null'), ',"status":', coalesce(${STATUS}, 'null'),
  ',"parts":[', (SELECT string_agg(event, ',' ORDER BY artifact, seq) FROM ${PARTS}), ']}')`;
// PostgreSQL knows a text's length without reading the text, so this is cheap.
const BYTES = `coalesce(octet_length(t.metadata), 0) + coalesce(octet_length(${STATUS}), 0)
  + (SELECT coalesce(sum(octet_length(event)), 0) FROM ${PARTS})`;

const viewValues = ({ known, historyLength, includeArtifacts = true }: TaskRead) => [
  known?.seq,
  historyLength === undefined ? undefined : Math.min(historyLength, 2 ** 31),
  includeArtifacts,
];

export async function readTask(sql: Queryable, id: string, read: TaskRead = {}): Promise<StoredTask | undefined> {
  const { rows } = await sql.query<TaskRow>(
    `SELECT ${TASK}, ${CONTENT} AS content FROM a2at.tasks t WHERE id = $4 AND ($5::text IS NULL OR scope = $5)`,
    [...viewValues(read), id, read.scope],
  );
  if (!rows[0]?.is_format_1) return rows[0] && storedTask(rows[0], read.known?.task);
  await upgradeTask(sql, id);
  return readTask(sql, id, read);
}

/**
 * Like `readTask`, for a caller's request. A large task is loaded only where the memory budget has room for it, so that
 * such reads cannot take the whole pool.
 */
export async function readTaskWithinBudget(
  sql: Queryable,
  id: string,
  read: TaskRead & { readonly scope: string },
  holder: string | undefined,
): Promise<StoredTask | undefined> {
  const { rows } = await sql.query<TaskRow & { bytes: number }>(
    `SELECT ${TASK}, bytes::float8, CASE WHEN bytes <= ${SMALL_BYTES} THEN ${CONTENT} END AS content
     FROM (SELECT *, ${BYTES} AS bytes FROM a2at.tasks t WHERE id = $4 AND scope = $5 OFFSET 0) t`,
    [...viewValues(read), id, read.scope],
  );
  const [row] = rows;
  if (!row || (row.content !== null && !row.is_format_1)) return row && storedTask(row);
  const holding = new Holding(holder);
  // The task is held as text, and again once parsed. The cap ensures that any task can be read.
  if (!holding.carry(Math.min(4 * row.bytes, Math.floor(memoryBudget.limit / 8))))
    throw new A2atError('server.busy', NO_MEMORY);
  return readTask(sql, id, read).finally(() => holding.release());
}

/** Reads the whole task once no other transaction can write it. */
export async function lockTask(
  transaction: Queryable,
  id: string,
  scope: string,
  known?: KnownTask,
): Promise<StoredTask | undefined> {
  // The lock and the read are two statements, since one that waits for a lock does not see the events stored meanwhile.
  const locked = await transaction.query('SELECT FROM a2at.tasks WHERE id = $1 AND scope = $2 FOR UPDATE', [id, scope]);
  return locked.rowCount > 0 ? readTask(transaction, id, { known }) : undefined;
}

export async function readHeads(sql: Queryable, ids: readonly string[]): Promise<TaskHead[]> {
  return (await sql.query<TaskHead>(`SELECT ${HEAD} FROM a2at.tasks WHERE id = ANY($1)`, [ids])).rows;
}

/** A page of the events from number `after + 1` to `upTo`, or nothing if some of them are no longer kept. */
export async function readEvents(
  sql: Queryable,
  id: string,
  after: number,
  upTo: number,
): Promise<TaskEvent[] | undefined> {
  const { rows } = await sql.query<{ event: string | null }>(
    `SELECT CASE WHEN sum(octet_length(event)) OVER (ORDER BY seq) - octet_length(event) < ${MAX_PAGE_BYTES} THEN event END AS event
     FROM a2at.task_events WHERE task_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`,
    [id, after, upTo],
  );
  return rows.length === upTo - after ? rows.flatMap(({ event }) => (event ? decodeEvent(event) : [])) : undefined;
}

export async function listTasks(sql: Queryable, scope: string, query: TaskQuery): Promise<ListTasksResponse> {
  const { contextId, state, since, pageSize, pageToken, historyLength, includeArtifacts = false } = query;
  const filters = [scope, state, contextId, since === undefined ? undefined : new Date(since)];
  const [changedAt, id] = pageToken ? cursorIn(pageToken) : [];
  const [page, totalSize] = await Promise.all([
    sql.query<TaskRow>(
      `SELECT ${TASK}, CASE WHEN count(*) OVER before < $10
         AND coalesce(sum(bytes) OVER before, 0) < ${MAX_PAGE_BYTES} THEN ${CONTENT} END AS content
       FROM (
         SELECT *, ${BYTES} AS bytes FROM a2at.tasks t
         WHERE ${matches(4)} AND ($8::timestamptz IS NULL OR (changed_at, id) < ($8, $9))
         ORDER BY changed_at DESC, id DESC LIMIT $10 + 1
       ) t
       WINDOW before AS (ORDER BY changed_at DESC, id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
       ORDER BY changed_at DESC, id DESC`,
      [...viewValues({ historyLength, includeArtifacts }), ...filters, changedAt, id, pageSize],
    ),
    countTasks(sql, filters),
  ]);
  const rows = page.rows.filter(({ content }) => content !== null);
  const old = rows.filter((row) => row.is_format_1);
  for (const row of old) await upgradeTask(sql, row.id);
  if (old.length > 0) return listTasks(sql, scope, query);
  const last = page.rows.length > rows.length ? rows.at(-1) : undefined;
  return {
    tasks: rows.map((row) => storedTask(row).record.snapshot()),
    nextPageToken: last ? Buffer.from(`${last.changed_at.getTime()} ${last.id}`).toString('base64url') : '',
    pageSize,
    totalSize,
  };
}

/** The filter of a list. It takes a scope, a state, a context and a time as the parameters from number `n` on. */
function matches(n: number): string {
  return `scope = $${n} AND ($${n + 1}::smallint IS NULL OR state = $${n + 1})
    AND ($${n + 2}::text IS NULL OR context_id = $${n + 2}) AND ($${n + 3}::timestamptz IS NULL OR changed_at >= $${n + 3})`;
}

async function countTasks(sql: Queryable, filters: readonly unknown[]): Promise<number> {
  const [scope, state, contextId, since] = filters;
  const { rows } = await (contextId === undefined && since === undefined
    ? sql.query(
        'SELECT sum(tasks) AS count FROM a2at.task_counts WHERE scope = $1 AND ($2::smallint IS NULL OR state = $2)',
        [scope, state],
      )
    : sql.query(`SELECT count(*) FROM a2at.tasks WHERE ${matches(1)}`, filters));
  return Number(rows[0]?.count);
}

function cursorIn(pageToken: string): [changedAt: Date, id: string] {
  const [, time, id] = /^(\d{1,14}) ([\da-f-]{36})$/.exec(Buffer.from(pageToken, 'base64url').toString()) ?? [];
  if (!time || !id) throw invalidPageToken();
  return [new Date(Number(time)), id];
}

function storedTask(row: TaskRow, known?: Task): StoredTask {
  const { id, seq, turn, state } = row;
  const content = JSON.parse(row.content!) as { metadata: Task['metadata'] | null; status: unknown; parts: unknown[] };
  const parts = content.parts.map(decodePayload);
  const bareStatus = { state, message: undefined, timestamp: row.changed_at.toISOString() };
  const record = new TaskRecord({
    id,
    contextId: row.context_id,
    status: content.status ? statusIn(decodePayload(content.status)) : bareStatus,
    history: [...(known?.history ?? []), ...parts.flatMap(messagesIn)],
    artifacts: known?.artifacts ?? [],
    metadata: content.metadata ?? undefined,
  });
  for (const part of parts) if (part.$case === 'artifactUpdate') record.apply(taskEvent(part));
  return { head: { id, seq, turn, state }, record };
}

function statusIn(payload: Payload): TaskStatus | undefined {
  return payload.$case === 'statusUpdate' ? payload.value.status : undefined;
}

function messagesIn(payload: Payload): Message | Message[] {
  if (payload.$case === 'task') return payload.value.history;
  return payload.$case === 'message' ? payload.value : (statusIn(payload)?.message ?? []);
}
