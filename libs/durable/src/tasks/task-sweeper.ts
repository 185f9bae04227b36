import { log } from '../../../platform/src/index.js';
import { AbortCode } from '../../../protocol/src/index.js';
import { endingEvent, inputTimeoutEvent, type TaskEvent, type TaskHost } from '../../../server/src/index.js';
import type { Database, Queryable } from '../database/index.js';
import { ENDED, INTERRUPTED, RUNNING } from './migrations.js';
import { decodeResumption } from './resumption.js';
import { readTask, type StoredTask } from './task-reads.js';
import { writeFromOutside, type Written } from './task-writes.js';
import { tidy } from './tidying.js';
import type { PostgresPushOutbox } from './webhooks.js';

export const BATCH = 1000;
const PURGE_INTERVAL_SECONDS = 60;

const REPLICA_LOST = { code: 'server.replica_lost', message: 'The replica that ran the task was lost' };
const DEADLINE_PASSED = { code: AbortCode.timeout, message: 'The task ran past its deadline' };

// $2 is this replica's id. A task that it owns but does not run was lost to an error, and counts as orphaned too.
export const ORPHANED = `${RUNNING} AND wake_at <= now()
  AND (owner = $2 OR NOT EXISTS (SELECT FROM a2at.replicas r WHERE r.id = t.owner))`;
const OVERDUE = `${INTERRUPTED} AND changed_at < now() - make_interval(secs => $2)`;

export interface SweeperHome {
  readonly database: Database;
  readonly host: TaskHost;
  readonly origin: string;
  readonly outbox: PostgresPushOutbox;
  readonly closing: AbortSignal;
  readonly retentionSeconds: number;
  readonly cancelRuns: ((taskId: string) => Promise<unknown>) | undefined;
  runningIds(): string[];
  isRunning(id: string): boolean;
  announce(written: Written): void;
  resume(task: StoredTask, resumption: ReturnType<typeof decodeResumption>): void;
  report(error: unknown): void;
}

/** The work on one agent's tasks that no request asks for. Every replica does it, and row locks share it out. */
export class TaskSweeper {
  private purgedAt = -Infinity;

  constructor(private readonly home: SweeperHome) {}

  /** Never rejects. */
  async sweep(): Promise<void> {
    const duties = [
      () => this.takeOver(),
      () => this.home.outbox.sweep(),
      () => this.expireInterrupted(),
      () => this.cancelRuns(),
      () => this.purge(),
    ];
    for (const duty of duties) if (!this.home.closing.aborted) await duty().catch((error) => this.home.report(error));
  }

  private async takeOver(): Promise<void> {
    const { database, host } = this.home;
    const ids = await this.find(`${ORPHANED} AND id <> ALL($3) AND ($4 OR resumption IS NULL)`, [
      database.replicaId,
      this.home.runningIds(),
      host.capacity() > 0,
    ]);
    await this.each(ids, (id) => this.takeOverOne(id));
  }

  private async takeOverOne(id: string): Promise<void> {
    const { database, host } = this.home;
    const taken = await database.transaction(async (transaction) => {
      const found = await lockIf(transaction, id, ORPHANED, database.replicaId);
      if (!found || this.home.isRunning(id)) return undefined;
      const reason = reasonToEnd(found.resumption);
      if (reason) return { written: await this.end(transaction, found.task, endingEvent(found.task.record, reason)) };
      if (host.capacity() <= 0) return undefined;
      // The previous owner may only be frozen, with a caller still waiting on it for events.
      await transaction.query('UPDATE a2at.tasks SET watched = true WHERE id = $1', [id]);
      const written = await writeFromOutside(transaction, found.task, this.home, {
        events: [],
        owner: database.replicaId,
      });
      return { written, resumption: decodeResumption(found.resumption!) };
    });
    if (!taken) return;
    const fields = { agent: host.name, taskId: id };
    /** @log A task's replica has gone. This one calls its `handle` again, or fails the task if no run backs it. */
    log(host.logger, taken.resumption ? 'info' : 'warn', taken.resumption ? 'TASK_RESUMED' : 'TASK_LOST', fields);
    this.home.announce(taken.written);
    if (taken.resumption) this.home.resume(taken.written, taken.resumption);
  }

  private async expireInterrupted(): Promise<void> {
    const { inputTimeoutSeconds } = this.home.host.settings;
    if (inputTimeoutSeconds === 0) return;
    await this.each(await this.find(OVERDUE, [inputTimeoutSeconds]), async (id) => {
      const written = await this.home.database.transaction(async (transaction) => {
        const found = await lockIf(transaction, id, OVERDUE, inputTimeoutSeconds);
        return found && this.end(transaction, found.task, inputTimeoutEvent(found.task.record));
      });
      if (written) this.home.announce(written);
    });
  }

  // Cancels the runs of tasks that have ended. A task's signal does so sooner, but only if its replica lives to see the
  // ending.
  private async cancelRuns(): Promise<void> {
    await this.each(await this.find(`resumption IS NOT NULL AND ${ENDED}`, []), (id) =>
      cancelRunsOf(this.home.database, id, this.home.cancelRuns),
    );
  }

  private async purge(): Promise<void> {
    const { retentionSeconds } = this.home;
    if (performance.now() - this.purgedAt < Math.min(PURGE_INTERVAL_SECONDS, retentionSeconds) * 1000) return;
    const tasks = await this.home.database.query(
      `DELETE FROM a2at.tasks WHERE id IN (
         SELECT id FROM a2at.tasks WHERE ${ENDED} AND changed_at < now() - make_interval(secs => $1)
         LIMIT ${BATCH} FOR UPDATE SKIP LOCKED)`,
      [retentionSeconds],
    );
    const isTidy = await tidy(this.home.database, this.home.host.name, this.home.closing);
    // After a full batch, the next sweep goes on.
    if (tasks.rowCount < BATCH && isTidy) this.purgedAt = performance.now();
  }

  private end(transaction: Queryable, task: StoredTask, ending: TaskEvent): Promise<Written> {
    return writeFromOutside(transaction, task, this.home, { events: [ending], owner: null });
  }

  private async find(condition: string, values: readonly unknown[]): Promise<string[]> {
    const { rows } = await this.home.database.query<{ id: string }>(
      `SELECT id FROM a2at.tasks t WHERE agent = $1 AND ${condition} LIMIT ${BATCH}`,
      [this.home.host.name, ...values],
    );
    return rows.map(({ id }) => id);
  }

  /** Does the work for each task. A failure with one task does not hold up the others. */
  private async each(ids: readonly string[], work: (id: string) => Promise<void>): Promise<void> {
    for (const id of ids) if (!this.home.closing.aborted) await work(id).catch((error) => this.home.report(error));
  }
}

/** Why an orphaned task cannot go on, if it cannot. */
export function reasonToEnd(resumption: string | null): { code: string; message: string } | undefined {
  if (resumption === null) return REPLICA_LOST;
  return (decodeResumption(resumption).deadlineAt ?? Infinity) <= Date.now() ? DEADLINE_PASSED : undefined;
}

/** Cancels an ended task's runs, and then notes that it has none left. */
export async function cancelRunsOf(sql: Queryable, id: string, cancelRuns: SweeperHome['cancelRuns']): Promise<void> {
  await cancelRuns?.(id);
  await sql.query('UPDATE a2at.tasks SET resumption = NULL WHERE id = $1', [id]);
}

/**
 * Locks and reads the task if it still meets the condition, whose $2 is `value`. It skips a task that another has
 * locked.
 */
export async function lockIf(transaction: Queryable, id: string, condition: string, value: unknown) {
  const lock = await transaction.query('SELECT FROM a2at.tasks WHERE id = $1 FOR UPDATE SKIP LOCKED', [id]);
  if (lock.rowCount === 0) return undefined;
  const { rows } = await transaction.query<{ resumption: string | null }>(
    `SELECT resumption FROM a2at.tasks t WHERE id = $1 AND ${condition}`,
    [id, value],
  );
  const task = rows[0] && (await readTask(transaction, id));
  return rows[0] && task && { task, resumption: rows[0].resumption };
}
