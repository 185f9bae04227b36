import { randomUUID } from 'node:crypto';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { endingEvent } from '../../../server/src/index.js';
import { logUnlessOutage, Repeater, type Database } from '../database/index.js';
import { ENDED } from './migrations.js';
import { BATCH, cancelRunsOf, lockIf, ORPHANED, reasonToEnd } from './task-sweeper.js';
import { writeFromOutside } from './task-writes.js';

export interface UnservedTasksOptions {
  readonly database: Database;
  readonly logger: A2atLogger;
  /** The agents of this replica. */
  readonly servedNames: () => string[];
  readonly cancelRuns: (taskId: string) => Promise<unknown>;
}

/**
 * Looks after the orphaned tasks of agents that no replica serves, as after an agent was renamed. It ends such a task
 * only where the agent's own sweeper would have ended it.
 */
export class UnservedTasks {
  private readonly origin = randomUUID();
  private readonly sweeps: Repeater;
  /** The tasks that the last sweep found, and whether each has been logged. */
  private seen = new Map<string, boolean>();
  /** The agents with unsent pushes that the last sweep found, and whether each has been logged. */
  private owing = new Map<string, boolean>();

  constructor(private readonly options: UnservedTasksOptions) {
    this.sweeps = new Repeater(options.database.lease.durationMs, () => this.sweep().catch((e) => this.report(e)));
    this.sweeps.trigger();
  }

  close(): Promise<void> {
    return this.sweeps.stop();
  }

  private async sweep(): Promise<void> {
    const { database, logger, servedNames, cancelRuns } = this.options;
    const { rows } = await database.query<{ id: string; agent: string; resumption: string | null; ended: boolean }>(
      `SELECT id, agent, resumption, ${ENDED} AS ended FROM a2at.tasks t
       WHERE agent <> ALL($1) AND (${ORPHANED} OR resumption IS NOT NULL AND ${ENDED})
       ORDER BY ended DESC, changed_at LIMIT ${BATCH}`,
      [servedNames(), null],
    );
    const before = this.seen;
    this.seen = new Map(rows.map(({ id }) => [id, before.has(id)]));
    // Only tasks seen in two sweeps are handled, which gives a replica that has the agent one lease period to act
    // first.
    for (const { id, agent, resumption, ended } of rows.filter(({ id }) => before.has(id))) {
      /** @log No replica has the agent of a working task, as after the agent was renamed. */
      if (!ended && !before.get(id)) log(logger, 'warn', 'TASK_UNSERVED', { agent, taskId: id });
      const work = async () => {
        if (ended || (reasonToEnd(resumption) && (await this.end(id)))) await cancelRunsOf(database, id, cancelRuns);
      };
      await work().catch((error) => this.report(error));
    }
    await this.logUnsentPushes();
  }

  /** Unsent pushes are only logged, since only the agent's own settings say which webhooks may be called. */
  private async logUnsentPushes(): Promise<void> {
    const { database, logger, servedNames } = this.options;
    const { rows } = await database.query<{ agent: string; tasks: number }>(
      `SELECT agent, count(*)::integer AS tasks FROM a2at.due_pushes d JOIN a2at.tasks t ON t.id = d.task_id
       WHERE agent <> ALL($1) AND NOT EXISTS (SELECT FROM a2at.replicas r WHERE r.id = d.replica) GROUP BY agent`,
      [servedNames()],
    );
    const before = this.owing;
    this.owing = new Map(rows.map(({ agent }) => [agent, before.has(agent)]));
    /** @log No replica has the agent of pushes that are due. They wait for it, within the retention. */
    for (const row of rows) if (before.get(row.agent) === false) log(logger, 'warn', 'PUSH_UNSERVED', row);
  }

  private end(id: string): Promise<boolean> {
    const { database } = this.options;
    return database.transaction(async (transaction) => {
      const found = await lockIf(transaction, id, ORPHANED, null);
      const reason = found && reasonToEnd(found.resumption);
      if (!found || !reason) return false;
      const events = [endingEvent(found.task.record, reason)];
      await writeFromOutside(transaction, found.task, { database, origin: this.origin }, { events, owner: null });
      // The pushes are disowned, since a replica that has the agent adopts only those that no live replica owes.
      const disown = `UPDATE a2at.due_pushes SET replica = '' WHERE task_id = $1 AND replica = $2`;
      await transaction.query(disown, [id, database.replicaId]);
      return true;
    });
  }

  private report(error: unknown): void {
    logUnlessOutage(this.options.logger, 'TASK_STORE_FAILED', error);
  }
}
