import { TaskPushNotificationConfig } from '@a2a-js/sdk';
import { decryptCredential, encryptCredential } from '../../../agents/src/index.js';
import { taskNotFound, tooManyPushConfigs, type DuePushes, type PushOutbox } from '../../../server/src/index.js';
import type { Database, Queryable } from '../database/index.js';
import { decodePayload } from './event-rows.js';

/** Tasks' push configs. With a key, each is encrypted whole, since a webhook's URL often holds its secret. */
export class PushConfigs {
  constructor(
    private readonly database: Database,
    private readonly limit: number,
    private readonly key = '',
  ) {}

  /** The config as it is stored, with the fields that the server has added to the protocol's. */
  encode(config: TaskPushNotificationConfig): string {
    const text = JSON.stringify({ ...config, ...(TaskPushNotificationConfig.toJSON(config) as object) });
    return this.key ? encryptCredential(text, this.key) : text;
  }

  async put(transaction: Queryable, config: TaskPushNotificationConfig): Promise<void> {
    // This also locks the task, so that the count below cannot change meanwhile.
    const task = await transaction.query('UPDATE a2at.tasks SET has_webhooks = true WHERE id = $1', [config.taskId]);
    if (task.rowCount === 0) throw taskNotFound(config.taskId);
    const { rowCount } = await transaction.query(
      `INSERT INTO a2at.push_configs SELECT $1, $2, $3
       WHERE (SELECT count(*) FROM a2at.push_configs WHERE task_id = $1 AND id <> $2) < $4
       ON CONFLICT (task_id, id) DO UPDATE SET config = excluded.config`,
      [config.taskId, config.id, this.encode(config), this.limit],
    );
    if (rowCount === 0) throw tooManyPushConfigs(this.limit);
  }

  async of(taskId: string): Promise<TaskPushNotificationConfig[]> {
    const text = 'SELECT config FROM a2at.push_configs WHERE task_id = $1';
    const { rows } = await this.database.query<{ config: string }>(text, [taskId]);
    const configs = rows
      .map(({ config }) => JSON.parse(decryptCredential(config, this.key)) as object)
      .map((json) => ({ ...json, ...TaskPushNotificationConfig.fromJSON(json) }));
    return configs.sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  async delete(taskId: string, id: string): Promise<void> {
    await this.database.query('DELETE FROM a2at.push_configs WHERE task_id = $1 AND id = $2', [taskId, id]);
  }
}

const MINE = 'd.task_id = $1 AND d.replica = $2';
const BATCH = 1000;

/**
 * The updates that webhooks are owed. The statement that stores an event also makes it due. Only one replica at a time
 * sends a task's updates, so they keep their order.
 */
export class PostgresPushOutbox implements PushOutbox {
  private listener: ((taskId: string) => void) | undefined;

  constructor(
    private readonly database: Database,
    private readonly agent: string,
  ) {}

  onDue(listener: (taskId: string) => void): void {
    this.listener = listener;
  }

  async due(taskId: string, maxBytes: number, roomBytes: number): Promise<DuePushes> {
    const { rows } = await this.database.query<{ seq: number; sent: number; bytes: number; event: string | null }>(
      `SELECT seq::float8, sent_seq::float8 AS sent, (sum(octet_length(event)) OVER ())::float8 AS bytes,
         CASE WHEN sum(octet_length(event)) OVER () <= $4 THEN event END AS event
       FROM (
         SELECT seq, sent_seq, event, sum(octet_length(event)) OVER (ORDER BY seq DESC) - octet_length(event) AS newer
         FROM a2at.due_pushes d JOIN a2at.task_events e ON e.task_id = d.task_id AND e.seq > d.sent_seq WHERE ${MINE}
       ) due WHERE newer <= $3 ORDER BY 1`,
      [taskId, this.database.replicaId, maxBytes, roomBytes],
    );
    return {
      bytes: rows[0]?.bytes ?? 0,
      updates: rows.flatMap(({ seq, event }) => (event ? { seq, payload: decodePayload(JSON.parse(event)) } : [])),
      dropped: rows[0] ? rows[0].seq - rows[0].sent - 1 : 0,
    };
  }

  async sent(taskId: string, seq: number): Promise<boolean> {
    const values = [taskId, this.database.replicaId, seq];
    const done = await this.database.query(`DELETE FROM a2at.due_pushes d WHERE ${MINE} AND last_seq <= $3`, values);
    if (done.rowCount > 0) return false;
    const advance = `UPDATE a2at.due_pushes d SET sent_seq = greatest(sent_seq, $3) WHERE ${MINE}`;
    return (await this.database.query(advance, values)).rowCount > 0;
  }

  /**
   * Adopts the pushes that dead replicas owed. It announces this replica's own again too, in case it has lost track of
   * any.
   */
  async sweep(): Promise<void> {
    if (!this.listener) return;
    const ofAgent = 'SELECT task_id FROM a2at.due_pushes d JOIN a2at.tasks t ON t.id = d.task_id WHERE t.agent = $1';
    const { rows } = await this.database.query<{ task_id: string }>(
      `WITH adopted AS (
         UPDATE a2at.due_pushes SET replica = $2 WHERE task_id IN (
           ${ofAgent} AND NOT EXISTS (SELECT FROM a2at.replicas r WHERE r.id = d.replica)
           LIMIT ${BATCH} FOR UPDATE OF d SKIP LOCKED
         ) RETURNING task_id
       )
       TABLE adopted UNION (${ofAgent} AND d.replica = $2 LIMIT ${BATCH})`,
      [this.agent, this.database.replicaId],
    );
    for (const row of rows) this.listener(row.task_id);
  }
}
