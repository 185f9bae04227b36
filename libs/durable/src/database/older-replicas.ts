import { log, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import type { Queryable } from './sql.js';

/** Tells whether the replicas of an earlier format have all gone, by watching their leases. */
export class OlderReplicas {
  private firstSeen: Set<string> | undefined;
  private readonly watchedEnoughAt: number;

  constructor(
    leaseMs: number,
    private readonly logger: A2atLogger,
  ) {
    // After an outage even a live replica's lease has run out, so it gets one lease period in which to renew it.
    this.watchedEnoughAt = performance.now() + leaseMs;
  }

  /**
   * Throws once an older replica proves to be alive. The lock keeps them from renewing or taking a lease until the
   * transaction ends.
   */
  async haveGone(transaction: Queryable, format: number): Promise<boolean> {
    await transaction.query('LOCK TABLE a2at.replicas');
    const { rows } = await transaction.query<{ lease: string; expired: boolean }>(
      'SELECT id || extract(epoch FROM expires_at) AS lease, expires_at < now() AS expired FROM a2at.replicas',
    );
    /** @log The migration waits for the leases of an earlier format's replicas to run out. */
    if (!this.firstSeen && rows.length > 0) log(this.logger, 'info', 'STORE_UPGRADE_WAITS', { leases: rows.length });
    const firstSeen = (this.firstSeen ??= new Set(rows.map(({ lease }) => lease)));
    if (rows.some(({ lease }) => !firstSeen.has(lease))) {
      const problem = `A replica of an earlier release is running on this database, in format version ${format}`;
      throw new A2atError('store.older_replica', `${problem}. Stop all such replicas, then start this release.`);
    }
    return rows.every(({ expired }) => expired && performance.now() >= this.watchedEnoughAt);
  }
}
