import { randomUUID } from 'node:crypto';
import { log, logError, type A2atLogger } from '../../../platform/src/index.js';
import { endingEvent } from '../../../server/src/index.js';
import { isUnavailable, Repeater, type Database } from '../database/index.js';
import { ENDED } from './migrations.js';
import { BATCH, cancelRunsOf, lockIf, ORPHANED, reasonToEnd } from './task-sweeper.js';
import { interrupt } from './task-writes.js';

export interface UnservedTasksOptions {
  readonly database: Database;
  readonly logger: A2atLogger;
  /** The agents of this replica. */
  readonly servedNames: () => string[];
  readonly cancelRuns: (taskId: string) => Promise<unknown>;
}

/** Ends the orphaned tasks of agents that nobody serves, as after a renaming, once their own agent would have. */
export class UnservedTasks {
  private readonly origin = randomUUID();
  private readonly sweeps: Repeater;
  /** The tasks that the last sweep found, and whether each has been logged. */
  private seen = new Map<string, boolean>();
  /** The same, for the agents whose pushes are due. */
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
    // A replica that has the agent gets a lease to come first.
    for (const { id, agent, resumption, ended } of rows.filter(({ id }) => before.has(id))) {
      if (!ended && !before.get(id)) log(logger, 'warn', 'TASK_UNSERVED', { agent, taskId: id });
      const work = async () => {
        if (ended || (reasonToEnd(resumption) && (await this.end(id)))) await cancelRunsOf(database, id, cancelRuns);
      };
      await work().catch((error) => this.report(error));
    }
    await this.logUnsentPushes();
  }

  /** Only an agent's own settings say which webhooks it may call, so no other sends for it. */
  private async logUnsentPushes(): Promise<void> {
    const { database, logger, servedNames } = this.options;
    const { rows } = await database.query<{ agent: string; tasks: number }>(
      `SELECT agent, count(*)::integer AS tasks FROM a2at.due_pushes d JOIN a2at.tasks t ON t.id = d.task_id
       WHERE agent <> ALL($1) AND NOT EXISTS (SELECT FROM a2at.replicas r WHERE r.id = d.replica) GROUP BY agent`,
      [servedNames()],
    );
    const before = this.owing;
    this.owing = new Map(rows.map(({ agent }) => [agent, before.has(agent)]));
    for (const row of rows) if (before.get(row.agent) === false) log(logger, 'warn', 'PUSH_UNSERVED', row);
  }

  private end(id: string): Promise<boolean> {
    const { database } = this.options;
    return database.transaction(async (transaction) => {
      const found = await lockIf(transaction, id, ORPHANED, null);
      const reason = found && reasonToEnd(found.resumption);
      if (!found || !reason) return false;
      const events = [endingEvent(found.task.record, reason)];
      await interrupt(transaction, found.task, { database, origin: this.origin }, { events, owner: null });
      // A replica that has the agent adopts only the pushes that no live one owes.
      const disown = `UPDATE a2at.due_pushes SET replica = '' WHERE task_id = $1 AND replica = $2`;
      await transaction.query(disown, [id, database.replicaId]);
      return true;
    });
  }

  private report(error: unknown): void {
    if (!isUnavailable(error)) logError(this.options.logger, 'TASK_STORE_FAILED', error);
  }
}
