import { setTimeout as delay } from 'node:timers/promises';
import type { Pool, PoolClient } from 'pg';
import { storeSection } from '../../../config/src/sections/store.js';
import { withDefaults, type OptionsOf } from '../../../config/src/setting.js';
import { defaultLogger, loadOptionalPeer, log, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, causesOf, messageOf } from '../../../protocol/src/index.js';
import { appMigrations, claimDatabase } from './app-name.js';
import { Connections } from './connections.js';
import { parseDatabaseUrl } from './database-url.js';
import { leaseMigrations, ReplicaLease } from './lease.js';
import { migrate, type Migrations } from './migrations.js';
import { ChannelListener } from './channel-listener.js';
import { OlderReplicas } from './older-replicas.js';
import { databaseError, queryable, type Queryable, type QueryResult } from './sql.js';
import type { WatchedClient } from './watched-client.js';

export interface DatabaseOptions extends OptionsOf<typeof storeSection> {
  readonly url: string;
  readonly migrations?: readonly Migrations[];
  readonly logger?: A2atLogger;
}

export const STORE_PACKAGES = 'pg @dbos-inc/dbos-sdk';

const WORK_TIMEOUTS = {
  /** @limit The wait for a connection. */
  connectMs: 10_000,
  /**
   * @limit One statement. Past it, its connection and all idle ones are closed, and the others get half a lease to
   * finish.
   */
  statementMs: 30_000,
};
/**
 * @limit The least time that the lease and notifications get to connect or to run a statement, unless the lease is
 * shorter. They get half a lease where that is longer.
 */
const MIN_LEASE_TIMEOUT_MS = 2000;
/** @limit One statement of a migration, or the wait for another replica's migration. */
const MIGRATION_TIMEOUT_MS = 600_000;
/** @limit The wait for another replica to migrate DBOS's tables. */
const LOCK_TIMEOUT_MS = 120_000;
const LOCK_RETRY_MS = 50;

/** One replica's access to the shared database: its connections and its lease. */
export class Database implements Queryable {
  readonly lease: ReplicaLease;
  /** DBOS has a pool of its own, so that runs and requests cannot starve each other. It connects only when used. */
  readonly dbosPool: Pool;
  private readonly pool: Pool;
  /** The lease has a connection of its own, so that a busy pool cannot cost the replica its lease. */
  private readonly leasePool: Pool;
  private readonly channels: ChannelListener;
  private readonly pooled: Queryable;
  private closed: Promise<void> | undefined;

  private constructor(connections: Connections, poolSize: number, leaseMs: number, logger: A2atLogger) {
    // A timeout of half a lease leaves time to renew the lease on a new connection.
    const timeoutMs = Math.min(leaseMs, Math.max(leaseMs / 2, MIN_LEASE_TIMEOUT_MS));
    const watchful = { connectMs: timeoutMs, statementMs: timeoutMs };
    this.pool = connections.newPool(poolSize, WORK_TIMEOUTS);
    this.dbosPool = connections.newPool(poolSize, WORK_TIMEOUTS, { isThrifty: true });
    this.leasePool = connections.newPool(1, watchful);
    this.pooled = queryable(this.pool);
    this.lease = new ReplicaLease(queryable(this.leasePool), leaseMs, logger, () =>
      connections.followFailover(timeoutMs),
    );
    this.channels = new ChannelListener(
      () => (connections.sharesSessions ? undefined : connections.newClient(watchful)),
      logger,
    );
  }

  /** Connects, brings the schema up to date, and takes a lease. */
  static async open(options: DatabaseOptions): Promise<Database> {
    const { default: pg } = await loadOptionalPeer('a2at.store.url', STORE_PACKAGES, () => import('pg'));
    const { migrations = [], appName, logger = defaultLogger } = options;
    const { poolSize, leaseSeconds } = withDefaults(storeSection, options);
    const leaseMs = Math.ceil(leaseSeconds * 1000);
    const url = parseDatabaseUrl(options.url);
    const database = new Database(await Connections.open(pg, url, leaseMs, logger), poolSize, leaseMs, logger);
    // The names are logged only after connecting, since in a malformed URL one of them could be part of the password.
    /** @log The URL has parameters that have no effect. */
    if (url.ignored.length > 0) log(logger, 'warn', 'STORE_URL_IGNORED', { parameters: url.ignored.join() });
    const older = new OlderReplicas(leaseMs, logger);
    const prepare = async (transaction: Queryable) => {
      const isMigrated = await migrate(transaction, [leaseMigrations, appMigrations, ...migrations], older);
      if (isMigrated) await claimDatabase(transaction, appName);
      return isMigrated;
    };
    try {
      while (!(await database.transaction(prepare, MIGRATION_TIMEOUT_MS))) await delay(LOCK_RETRY_MS);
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
  async transaction<T>(
    work: (transaction: Queryable) => Promise<T>,
    statementMs = WORK_TIMEOUTS.statementMs,
  ): Promise<T> {
    const client = await this.checkOut();
    client.limitMs = statementMs;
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
      client.limitMs = WORK_TIMEOUTS.statementMs;
      client.release(isBroken);
    }
  }

  /**
   * Runs the work while no other replica runs work under this name. The work may build indexes on other connections.
   */
  async exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
    // The lock is polled for, since CREATE INDEX CONCURRENTLY waits for every statement in progress, even one that
    // waits for this lock.
    for (const deadline = Date.now() + LOCK_TIMEOUT_MS; Date.now() < deadline; await delay(LOCK_RETRY_MS)) {
      const done = await this.transaction(async (transaction) => {
        const lock = await transaction.query('SELECT WHERE pg_try_advisory_xact_lock(hashtext($1))', [name]);
        if (lock.rowCount === 0) return undefined;
        // This statement also frees the snapshot of the one before, for which building an index would wait.
        await transaction.query(`SET LOCAL idle_in_transaction_session_timeout = ${LOCK_TIMEOUT_MS}`);
        return { result: await work() };
      });
      if (done) return done.result;
    }
    throw new A2atError('store.failed', `Another replica has held the lock ${name} too long`);
  }

  /**
   * Calls `onPayload` for each `pg_notify(channel, …)`, and returns the function that stops the calls. Whatever is sent
   * while the connection is down is lost, so `onReconnect` is called each time that listening begins, the first time
   * too; read the tables again then. Behind a pooler that passes no notifications on, `onReconnect` is called every
   * second.
   */
  listen(channel: string, onPayload: (payload: string) => void, onReconnect: () => void): () => void {
    return this.channels.listen(channel, onPayload, onReconnect);
  }

  /** Gives up the lease, so that the others take over at once, and closes every connection. */
  close(): Promise<void> {
    return (this.closed ??= this.disconnect());
  }

  private async checkOut(): Promise<PoolClient & WatchedClient> {
    try {
      return (await this.pool.connect()) as PoolClient & WatchedClient;
    } catch (error) {
      throw databaseError(error);
    }
  }

  private async disconnect(): Promise<void> {
    await Promise.all([this.lease.release(), this.channels.close()]);
    await Promise.all([this.pool.end(), this.dbosPool.end(), this.leasePool.end()]);
  }
}

function openingError(error: unknown): unknown {
  if (!A2atError.is(error) || error.cause === undefined) return error;
  const cause = causesOf(error).at(-1) as NodeJS.ErrnoException;
  const reason = messageOf(cause) || cause.code;
  return new A2atError(error.code, `The database at a2at.store.url cannot be opened: ${reason}`, { cause });
}
