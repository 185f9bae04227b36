import type {
  BacklogChanges,
  SubscriptionClaim,
  StoredEvent,
  SubscriptionStore,
} from '../../../agents/src/standing/index.js';
import type { Database, Migrations } from '../database/index.js';

export const subscriptionMigrations: Migrations = {
  feature: 'subscriptions',
  steps: [
    `CREATE TABLE a2at.subscriptions (name text PRIMARY KEY, replica_id text, task_id text);
     CREATE TABLE a2at.subscription_events (
       id text PRIMARY KEY,
       name text NOT NULL,
       position bigint GENERATED ALWAYS AS IDENTITY,
       received_at bigint NOT NULL,
       attempts integer NOT NULL,
       event text NOT NULL
     );
     CREATE INDEX ON a2at.subscription_events (name, position)`,
  ],
};

const RELEASED = 'a2at_subscription_released';

// Any replica may add and remove events, since one that was taken for dead may be the only one to have received an
// event.
const SYNC = `
  WITH held AS (
    INSERT INTO a2at.subscriptions AS old SELECT $1, id, $3 FROM a2at.replicas WHERE id = $2
    ON CONFLICT (name) DO UPDATE SET
      replica_id = $2, task_id = CASE WHEN old.replica_id = $2 THEN coalesce($3, old.task_id) ELSE old.task_id END
    WHERE old.replica_id = $2 OR NOT EXISTS (SELECT FROM a2at.replicas WHERE id = old.replica_id)
    RETURNING task_id
  ), added AS (
    INSERT INTO a2at.subscription_events (name, id, received_at, attempts, event)
    SELECT $1, * FROM unnest($4::text[], $5::bigint[], $6::integer[], $7::text[]) AS new (id) WHERE id <> ALL ($10)
    ON CONFLICT DO NOTHING
  ), tried AS (
    UPDATE a2at.subscription_events event SET attempts = try.attempts
    FROM unnest($8::text[], $9::integer[]) AS try (id, attempts), held WHERE event.id = try.id AND try.id <> ALL ($10)
  ), removed AS (
    DELETE FROM a2at.subscription_events WHERE id = ANY ($10::text[])
  )
  SELECT task_id AS "taskId", event.id, received_at::float8 AS "receivedAt", attempts, event AS json
  FROM held LEFT JOIN a2at.subscription_events event
    ON $11::text[] IS NOT NULL AND name = $1 AND id NOT IN (SELECT unnest($11::text[]))
  ORDER BY position`;

/** A subscription belongs to a replica for as long as that has its lease. */
export class PostgresSubscriptions implements SubscriptionStore {
  constructor(private readonly database: Database) {}

  async sync(
    name: string,
    { added, tried, removed, taskId, knownIds }: BacklogChanges,
  ): Promise<SubscriptionClaim | undefined> {
    const column = (events: readonly StoredEvent[], key: keyof StoredEvent) => events.map((event) => event[key]);
    const { rows } = await this.database.query<StoredEvent & { taskId: string | null }>(SYNC, [
      // The task id is stored as JSON, since an agent may choose characters that PostgreSQL's text cannot hold.
      ...[name, this.database.replicaId, taskId && JSON.stringify(taskId)],
      ...(['id', 'receivedAt', 'attempts', 'json'] as const).map((key) => column(added, key)),
      ...[column(tried, 'id'), column(tried, 'attempts'), column(removed, 'id'), knownIds],
    ]);
    const [first] = rows;
    if (!first) return undefined;
    return { taskId: first.taskId ? (JSON.parse(first.taskId) as string) : undefined, others: first.id ? rows : [] };
  }

  async release(name: string): Promise<void> {
    await this.database.query(
      `UPDATE a2at.subscriptions SET replica_id = NULL WHERE name = $1 AND replica_id = $2 RETURNING pg_notify($3, '')`,
      [name, this.database.replicaId, RELEASED],
    );
  }

  watch(listener: () => void): () => void {
    const stops = [this.database.lease.onRenewed(listener), this.database.listen(RELEASED, listener, listener)];
    return () => stops.forEach((stop) => stop());
  }

  /** The agents' tasks for the subscriptions that live replicas hold. */
  async heldTaskIds(): Promise<string[]> {
    const { rows } = await this.database.query<{ taskId: string }>(
      `SELECT task_id AS "taskId" FROM a2at.subscriptions JOIN a2at.replicas ON id = replica_id WHERE task_id IS NOT NULL`,
    );
    return rows.map(({ taskId }) => JSON.parse(taskId) as string);
  }

  /** The stored events that no live replica holds and that none of these subscriptions will take, counted by name. */
  async orphans(names: readonly string[]): Promise<{ name: string; events: number }[]> {
    const { rows } = await this.database.query<{ name: string; events: number }>(
      `SELECT name, count(*)::integer AS events FROM a2at.subscription_events JOIN a2at.subscriptions USING (name)
       WHERE name <> ALL ($1) AND NOT EXISTS (SELECT FROM a2at.replicas live WHERE live.id = replica_id) GROUP BY name`,
      [names],
    );
    return rows;
  }
}
