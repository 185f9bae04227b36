import { randomUUID } from 'node:crypto';
import { callSafely, log, type A2atLogger } from '../../../platform/src/index.js';
import { causesOf, messageOf } from '../../../protocol/src/index.js';
import { FORMAT_VERSION, type Migrations } from './migrations.js';
import { Repeater } from './repeater.js';
import type { Queryable } from './sql.js';

export const leaseMigrations: Migrations = {
  feature: 'replicas',
  steps: [
    'CREATE TABLE a2at.replicas (id text PRIMARY KEY, expires_at timestamptz NOT NULL)',
    // A replica of format 1 that was only frozen cannot fill the new column, so it never gets a lease again.
    `DELETE FROM a2at.replicas;
     ALTER TABLE a2at.replicas ADD format_version integer NOT NULL, ADD agents text[]`,
  ],
};

const RENEWALS_PER_LEASE = 5;

/**
 * Decides who is dead, for tasks and runs alike: a replica is alive exactly while it has a row in `a2at.replicas`.
 * Each replica renews its own row and deletes expired ones, by the database's clock.
 */
export class ReplicaLease {
  readonly replicaId: string = randomUUID();
  private readonly repeater: Repeater;
  private readonly listeners = new Set<(wasLost: boolean) => void>();
  /**
   * The span in which the lease has been held without a gap, by the monotonic clock, which goes on while the process is
   * frozen.
   */
  private heldFrom = 0;
  private heldUntil = 0;
  /** Since when the database is known to have been reachable. */
  private reachableFrom = 0;
  private isFailing = false;
  private agents: readonly string[] | undefined;

  constructor(
    private readonly connection: Queryable,
    readonly durationMs: number,
    private readonly logger: A2atLogger,
    private readonly onFailure: () => void,
  ) {
    this.repeater = new Repeater(durationMs / RENEWALS_PER_LEASE, () => this.renewOrLog());
  }

  /** Whether the latest renewal reached the database. */
  get isReachable(): boolean {
    return !this.isFailing;
  }

  /** True if nobody can have taken this replica for dead from `time`, a `performance.now()`, until now. */
  heldSince(time: number): boolean {
    return this.heldFrom <= time && performance.now() < this.heldUntil;
  }

  /**
   * Calls the listener after each renewal, which is the time to look for orphaned work. `wasLost` says that the others
   * had taken this replica for dead, so its own work may have a new owner. Returns the function that stops the calls.
   */
  onRenewed(listener: (wasLost: boolean) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  async acquire(): Promise<void> {
    await this.renew();
    this.repeater.trigger();
  }

  /** Publishes the names of this replica's agents, and resolves with those of a live replica that has others. */
  async compareAgents(names: readonly string[]): Promise<string[] | undefined> {
    this.agents = names.toSorted();
    await this.connection.query('UPDATE a2at.replicas SET agents = $2 WHERE id = $1', [this.replicaId, this.agents]);
    const text = 'SELECT agents FROM a2at.replicas WHERE agents <> $1 AND expires_at > now() LIMIT 1';
    return (await this.connection.query<{ agents: string[] }>(text, [this.agents])).rows[0]?.agents;
  }

  /** Lets the others take over at once. If the database is away, the row simply expires. */
  async release(): Promise<void> {
    await this.repeater.stop();
    this.heldUntil = 0;
    await this.connection.query('DELETE FROM a2at.replicas WHERE id = $1', [this.replicaId]).catch(() => undefined);
  }

  private async renewOrLog(): Promise<void> {
    let wasLost: boolean;
    try {
      wasLost = await this.renew();
    } catch (error) {
      /** @log The database can no longer be reached. */
      if (!this.isFailing) log(this.logger, 'warn', 'STORE_UNAVAILABLE', { reason: messageOf(causesOf(error).at(-1)) });
      this.isFailing = true;
      this.onFailure();
      this.reachableFrom = performance.now();
      return;
    }
    /** @log The database can be reached again. */
    if (this.isFailing) log(this.logger, 'info', 'STORE_AVAILABLE');
    /** @log The others took this replica for dead. If it had only stalled, raise `store.lease-seconds`. */
    if (wasLost) log(this.logger, 'warn', 'LEASE_LOST', { replica: this.replicaId });
    this.isFailing = false;
    for (const listener of this.listeners) callSafely(this.logger, 'LISTENER_FAILED', listener, wasLost);
  }

  /** Resolves with true if the replica's row was missing, and had to be made again. */
  private async renew(): Promise<boolean> {
    const startedAt = performance.now();
    const values = [this.replicaId, `${this.durationMs} milliseconds`];
    const renewed = await this.connection.query(
      'UPDATE a2at.replicas SET expires_at = now() + $2::interval WHERE id = $1',
      values,
    );
    if (renewed.rowCount === 0)
      await this.connection.query(
        `INSERT INTO a2at.replicas VALUES ($1, now() + $2::interval, ${FORMAT_VERSION}, $3)`,
        [...values, this.agents],
      );
    // A gap, or the time before the start, may have been an outage that this replica never saw.
    if (performance.now() >= this.heldUntil) this.heldFrom = this.reachableFrom = performance.now();
    this.heldUntil = startedAt + this.durationMs;
    // An outage lets every lease run out, so after one the other replicas get a whole lease period to come back.
    if (startedAt - this.reachableFrom >= this.durationMs) {
      await this.connection.query(
        `DELETE FROM a2at.replicas
         WHERE id <> $1 AND expires_at < now() AND pg_postmaster_start_time() < now() - $2::interval`,
        values,
      );
    }
    return renewed.rowCount === 0;
  }
}
