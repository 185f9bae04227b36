import { setTimeout as delay } from 'node:timers/promises';
import type { Client, ClientConfig, Pool, PoolClient, PoolConfig } from 'pg';
import { storeSection } from '../../../config/src/sections/store.js';
import { withDefaults, type OptionsOf } from '../../../config/src/setting.js';
import { defaultLogger, loadOptionalPeer, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, causesOf, messageOf } from '../../../protocol/src/index.js';
import { leaseMigrations, ReplicaLease } from './lease.js';
import { migrate, type Migrations } from './migrations.js';
import { Notifications } from './notifications.js';
import { OlderReplicas } from './older-replicas.js';
import { databaseError, queryable, type Queryable, type QueryResult } from './sql.js';

export interface DatabaseOptions extends OptionsOf<typeof storeSection> {
  readonly url: string;
  readonly migrations?: readonly Migrations[];
  readonly logger?: A2atLogger;
}

export const STORE_PACKAGES = 'pg @dbos-inc/dbos-sdk';

const CONNECT_TIMEOUT_MS = 10_000;
const QUERY_TIMEOUT_MS = 30_000;
const LOCK_TIMEOUT_MS = 120_000;
const LOCK_RETRY_MS = 50;

/** One replica's hold on the shared database: its connections and its lease. */
export class Database implements Queryable {
  readonly lease: ReplicaLease;
  private readonly notifications: Notifications;
  private readonly pooled: Queryable;
  private closed: Promise<void> | undefined;

  private constructor(
    private readonly pool: Pool,
    /** DBOS's, so that runs and requests cannot starve each other. It connects only when used. */
    readonly dbosPool: Pool,
    /** One connection, so that a busy pool cannot cost the replica its lease. */
    private readonly leasePool: Pool,
    newClient: () => Client,
    leaseMs: number,
    logger: A2atLogger,
  ) {
    this.pooled = queryable(pool);
    this.lease = new ReplicaLease(queryable(leasePool), leaseMs, logger);
    this.notifications = new Notifications(newClient, logger);
  }

  /** Connects, brings the schema up to date, and takes a lease. */
  static async open(options: DatabaseOptions): Promise<Database> {
    const { default: pg } = await loadOptionalPeer('a2at.store.url', STORE_PACKAGES, () => import('pg'));
    const { url, migrations = [], logger = defaultLogger } = options;
    const { poolSize, leaseSeconds } = withDefaults(storeSection, options);
    const leaseMs = Math.ceil(leaseSeconds * 1000);
    const config: ClientConfig = {
      connectionString: url,
      fallback_application_name: 'nestjs-a2at',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
    };
    const working: PoolConfig = {
      ...config,
      max: poolSize,
      // The locks of a frozen replica must not outlast its lease. PgBouncer refuses this as a start-up parameter.
      verify: (client, done) =>
        void client.query(`SET idle_in_transaction_session_timeout = ${leaseMs}`).then(() => done(), done),
    };
    const watchful = { ...config, connectionTimeoutMillis: leaseMs, query_timeout: leaseMs };
    const database = new Database(
      ignoringErrorEvents(new pg.Pool(working)),
      ignoringErrorEvents(new pg.Pool(working)),
      ignoringErrorEvents(new pg.Pool({ ...watchful, max: 1 })),
      () => new pg.Client(watchful),
      leaseMs,
      logger,
    );
    try {
      const [all, older] = [[leaseMigrations, ...migrations], new OlderReplicas(leaseMs)];
      while (!(await database.transaction((transaction) => migrate(transaction, all, older))))
        await delay(LOCK_RETRY_MS);
      await database.lease.acquire();
      return database;
    } catch (error) {
      await database.close();
      throw openingError(error);
    }
  }

  /** This replica's id. It is alive while `EXISTS (SELECT FROM a2at.replicas WHERE id = …)`. */
  get replicaId(): string {
    return this.lease.replicaId;
  }

  query<Row = Record<string, unknown>>(text: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    return this.pooled.query<Row>(text, values);
  }

  /** Commits if the work resolves, and otherwise rolls back and throws what it threw. */
  async transaction<T>(work: (transaction: Queryable) => Promise<T>): Promise<T> {
    const client = await this.checkOut();
    const transaction = queryable(client);
    let isBroken = false;
    try {
      await transaction.query('BEGIN');
      const result = await work(transaction);
      await transaction.query('COMMIT');
      return result;
    } catch (error) {
      await transaction.query('ROLLBACK').catch(() => (isBroken = true));
      throw error;
    } finally {
      client.release(isBroken);
    }
  }

  /** Runs work while no other replica runs any under this name. Unlike a transaction, it lets indexes be built meanwhile. */
  async exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
    const client = await this.checkOut();
    try {
      // It polls, since CREATE INDEX CONCURRENTLY waits for every statement in progress, a wait for this lock included.
      const tryLock = 'SELECT WHERE pg_try_advisory_lock(hashtext($1))';
      const deadline = Date.now() + LOCK_TIMEOUT_MS;
      while ((await queryable(client).query(tryLock, [name])).rowCount === 0) {
        if (Date.now() > deadline)
          throw new A2atError('store.failed', `Another replica has held the lock ${name} too long`);
        await delay(LOCK_RETRY_MS);
      }
      return await work();
    } finally {
      // The lock ends with its connection.
      client.release(true);
    }
  }

  /**
   * Gives each payload of `pg_notify(channel, …)`. Whatever is sent while the connection is down is lost, so
   * `onReconnect` is called each time that listening begins, the first too: read the tables again then.
   * Returns the function that stops the calls.
   */
  listen(channel: string, onPayload: (payload: string) => void, onReconnect: () => void): () => void {
    return this.notifications.listen(channel, onPayload, onReconnect);
  }

  /** Gives up the lease, so that the others take over at once, and closes every connection. */
  close(): Promise<void> {
    return (this.closed ??= this.disconnect());
  }

  private async checkOut(): Promise<PoolClient> {
    try {
      return await this.pool.connect();
    } catch (error) {
      throw databaseError(error);
    }
  }

  private async disconnect(): Promise<void> {
    await Promise.all([this.lease.release(), this.notifications.close()]);
    await Promise.all([this.pool.end(), this.dbosPool.end(), this.leasePool.end()]);
  }
}

/** A lost connection also fails its query, but an `error` event without a listener would end the process. */
function ignoringErrorEvents(pool: Pool): Pool {
  const ignore = () => undefined;
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}

function openingError(error: unknown): unknown {
  if (!A2atError.is(error) || error.cause === undefined) return error;
  const cause = causesOf(error).at(-1) as NodeJS.ErrnoException;
  // The error for a malformed URL may quote it, password and all.
  if (cause.code === 'ERR_INVALID_URL' || cause instanceof URIError) {
    return new A2atError('store.failed', 'a2at.store.url is not a valid URL; percent-encode its password');
  }
  const reason = messageOf(cause) || cause.code;
  return new A2atError(error.code, `The database at a2at.store.url cannot be opened: ${reason}`, { cause });
}
