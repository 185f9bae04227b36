import { randomUUID } from 'node:crypto';
import type { ListTasksResponse, Task, TaskPushNotificationConfig, TaskStatus } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { AbortScope } from '../../../platform/src/index.js';
import { A2atError, AbortCode, isTerminalState } from '../../../protocol/src/index.js';
import {
  cancelEvent,
  cancelledError,
  followUpEvents,
  holderOf,
  newTask,
  scopeKeyOf,
  taskNotFound,
  TaskRecord,
  type Admission,
  type Admitted,
  type PushRepository,
  type StartedTurn,
  type TaskEvent,
  type TaskHost,
  type TaskQuery,
  type TaskView,
  type TaskWatcher,
} from '../../../server/src/index.js';
import { isUnavailable, logUnlessOutage, Repeater, UNAVAILABLE, type Database } from '../database/index.js';
import { ENDED } from './migrations.js';
import { InterruptedTaskCache } from './interrupted-task-cache.js';
import { SharedStatement } from './shared-statement.js';
import { TaskFeeds } from './task-feeds.js';
import {
  listTasks,
  lockTask,
  readHeads,
  readTask,
  readTaskWithinBudget,
  type StoredTask,
  type TaskHead,
} from './task-reads.js';
import { TaskSweeper, type SweeperHome } from './task-sweeper.js';
import {
  CHANNEL,
  insertTasks,
  writeFromOutside,
  writeChanges,
  type NewTaskRow,
  type Notice,
  type PreparedChange,
} from './task-writes.js';
import { PostgresTurnWriter, type WriterHome } from './turn-writer.js';
import { PostgresPushOutbox, PushConfigs } from './webhooks.js';

export interface PostgresTasksOptions extends Pick<SweeperHome, 'database' | 'retentionSeconds' | 'cancelRuns'> {
  readonly encryptionKey: string | undefined;
}

/** One agent's tasks, shared by all its replicas. */
export class PostgresTasks implements PushRepository {
  readonly outbox: PostgresPushOutbox;
  private readonly database: Database;
  private readonly configs: PushConfigs;
  private readonly interrupted = new InterruptedTaskCache();
  private readonly inserts = new SharedStatement<NewTaskRow>((rows) => insertTasks(this.database, rows));
  private readonly changes = new SharedStatement<PreparedChange>((changes) => writeChanges(this.database, changes));
  private readonly origin = randomUUID();
  private readonly life = new AbortScope();
  private readonly writers = new Map<string, PostgresTurnWriter>();
  private readonly feeds: TaskFeeds;
  private readonly home: WriterHome;
  private readonly polls: Repeater;
  private readonly sweeps: Repeater;
  private readonly stops: (() => void)[];
  private isStarted = false;

  constructor(
    private readonly host: TaskHost,
    options: PostgresTasksOptions,
    onClosed: () => void,
  ) {
    const database = (this.database = options.database);
    this.feeds = new TaskFeeds(database, (error) => this.report(error));
    this.outbox = new PostgresPushOutbox(database, host.name);
    this.configs = new PushConfigs(database, host.settings.pushNotifications.maxConfigsPerTask, options.encryptionKey);
    this.home = {
      database,
      origin: this.origin,
      closing: this.life.signal,
      write: (change, bytes) => this.changes.add(change, bytes),
      cache: (task) => this.interrupted.keep(task),
      learn: (head, events) => this.learn(head, events),
      report: (error) => this.report(error),
      retire: (writer) => void (this.writers.get(writer.id) === writer && this.writers.delete(writer.id)),
    };
    const sweeper = new TaskSweeper({
      ...options,
      ...this.home,
      host,
      outbox: this.outbox,
      runningIds: () => [...this.writers.keys()],
      isRunning: (id) => this.writers.has(id) || this.feeds.isHeld(id),
      announce: ({ head, events }) => this.learn(head, events),
      resume: (task, resumption) => host.resume({ ...this.startTurn(task, true), ...resumption }),
    });
    this.polls = new Repeater(database.lease.durationMs, () => this.poll().catch((error) => this.report(error)));
    this.sweeps = new Repeater(database.lease.durationMs, () => sweeper.sweep());
    const tick = () => {
      this.polls.trigger();
      this.sweep();
    };
    this.stops = [database.listen(CHANNEL, (text) => this.hear(text), tick), database.lease.onRenewed(tick), onClosed];
  }

  start(): void {
    this.isStarted = true;
    this.sweep();
  }

  async admit(admission: Admission, watcher: TaskWatcher): Promise<Admitted> {
    const { context, key, message, isFollowUp } = admission;
    let refusal: unknown = new A2atError(UNAVAILABLE, 'An earlier sending of the message has only just been answered');
    try {
      const started = await this.feeds.hold(message.taskId, () =>
        isFollowUp ? this.followUp(admission, watcher) : this.create(admission, watcher),
      );
      if (started) return started;
    } catch (error) {
      if (isUnavailable(error)) throw error;
      refusal = error;
    }
    // Whatever the reason for the refusal, the message may be a repeat of one that was accepted.
    const repeated = key === undefined ? undefined : await this.taskOfMessage(key);
    const unwatch = repeated === undefined ? undefined : await this.watch(context, repeated, watcher);
    if (!unwatch) throw refusal;
    return { unwatch };
  }

  async get(context: ServerCallContext, id: string, view?: TaskView): Promise<Task | undefined> {
    const read = { ...view, scope: this.scopeOf(context) };
    // Only a caller's read has a view and is held to the budget. The server's own reads serve work that is under way.
    const stored = view
      ? readTaskWithinBudget(this.database, id, read, holderOf(context))
      : readTask(this.database, id, read);
    return (await stored)?.record.snapshot();
  }

  list(context: ServerCallContext, query: TaskQuery): Promise<ListTasksResponse> {
    return listTasks(this.database, this.scopeOf(context), query);
  }

  watch(context: ServerCallContext, id: string, watcher: TaskWatcher): Promise<(() => void) | undefined> {
    const scope = this.scopeOf(context);
    return this.feeds.hold(id, async () => {
      const mark = `UPDATE a2at.tasks SET watched = true WHERE id = $1 AND scope = $2 AND NOT watched AND NOT ${ENDED}`;
      await this.database.query(mark, [id, scope]);
      const stored = await readTask(this.database, id, { scope });
      return stored && this.attach(stored.head, stored.record.snapshot(), watcher);
    });
  }

  async cancel(context: ServerCallContext, id: string): Promise<Task | undefined> {
    const result = await this.database.transaction(async (transaction) => {
      const stored = await lockTask(transaction, id, this.scopeOf(context));
      if (!stored || isTerminalState(stored.record.state)) return stored && { ...stored, events: [] };
      return writeFromOutside(transaction, stored, this.home, { events: [cancelEvent(stored.record)], owner: null });
    });
    if (result) this.learn(result.head, result.events);
    return result?.record.snapshot();
  }

  putPushConfig(config: TaskPushNotificationConfig): Promise<void> {
    return this.database.transaction((transaction) => this.configs.put(transaction, config));
  }

  pushConfigs(taskId: string): Promise<TaskPushNotificationConfig[]> {
    return this.configs.of(taskId);
  }

  deletePushConfig(taskId: string, id: string): Promise<void> {
    return this.configs.delete(taskId, id);
  }

  async close(): Promise<void> {
    this.life.abort(new A2atError(AbortCode.shutdown, 'The agent shut down'));
    await Promise.all([this.polls.stop(), this.sweeps.stop()]);
    for (const stop of this.stops) stop();
    this.interrupted.clear();
  }

  private async create(admission: Admission, watcher: TaskWatcher): Promise<Admitted | undefined> {
    const { context, key, pushConfig } = admission;
    const task = newTask(admission);
    const row = { task, agent: this.host.name, scope: this.scopeOf(context), key, owner: this.database.replicaId };
    const webhook = { webhookId: pushConfig?.id, webhook: pushConfig && this.configs.encode(pushConfig) };
    const record = new TaskRecord(task);
    if (!(await this.inserts.add({ ...row, ...webhook }, record.bytes))) return undefined;
    return this.admitted({ head: { id: task.id, seq: 0, turn: 1, state: record.state }, record }, watcher);
  }

  private async followUp(admission: Admission, watcher: TaskWatcher): Promise<Admitted | undefined> {
    const { context, key, message, pushConfig } = admission;
    const result = await this.database.transaction(async (transaction) => {
      const stored = await lockTask(
        transaction,
        message.taskId,
        this.scopeOf(context),
        this.interrupted.take(message.taskId),
      );
      if (!stored) throw taskNotFound(message.taskId);
      if (key !== undefined) {
        const insert = 'INSERT INTO a2at.task_messages VALUES ($1, $2, $3) ON CONFLICT DO NOTHING';
        if ((await transaction.query(insert, [this.host.name, key, message.taskId])).rowCount === 0) return undefined;
      }
      const previousStatus = stored.record.status;
      const events = followUpEvents(admission, stored.record.snapshot({ includeArtifacts: false }));
      if (pushConfig) await this.configs.put(transaction, pushConfig);
      const owner = this.database.replicaId;
      return { previousStatus, ...(await writeFromOutside(transaction, stored, this.home, { events, owner })) };
    });
    if (!result) return undefined;
    this.learn(result.head, result.events);
    return this.admitted(result, watcher, result.previousStatus);
  }

  private admitted(stored: StoredTask, watcher: TaskWatcher, previousStatus?: TaskStatus): Admitted {
    const turn = { ...this.startTurn(stored, false), previousStatus };
    return { turn, unwatch: this.attach(stored.head, turn.task, watcher) };
  }

  private startTurn(stored: StoredTask, isResumed: boolean): StartedTurn {
    const writer = new PostgresTurnWriter(this.home, stored, isResumed);
    this.writers.set(writer.id, writer);
    return { task: stored.record.snapshot(), writer };
  }

  private attach(head: TaskHead, task: Task, watcher: TaskWatcher): () => void {
    watcher.start(task);
    return this.feeds.join(head, watcher);
  }

  private async taskOfMessage(key: string): Promise<string | undefined> {
    const text = 'SELECT task_id FROM a2at.task_messages WHERE agent = $1 AND key = $2';
    return (await this.database.query<{ task_id: string }>(text, [this.host.name, key])).rows[0]?.task_id;
  }

  private hear(text: string): void {
    const { origin, head, isHandedOver } = JSON.parse(text) as Notice;
    if (origin === this.origin) return;
    this.learn(head);
    if (isHandedOver) this.sweep();
  }

  private learn(head: TaskHead, events: readonly TaskEvent[] = []): void {
    for (const event of events) this.host.stored(head.id, event);
    this.feeds.advance(head, events);
    this.writers.get(head.id)?.compare(head);
  }

  /** Makes up for notifications that were lost, or that a connection pooler never passed on. */
  private async poll(): Promise<void> {
    const watched = this.feeds.ids.filter((id) => !this.feeds.isHeld(id));
    const missing = new Set([...watched, ...this.writers.keys()]);
    if (missing.size === 0) return;
    for (const head of await readHeads(this.database, [...missing])) {
      missing.delete(head.id);
      this.learn(head);
    }
    for (const id of missing) {
      this.feeds.end(id);
      this.writers.get(id)?.revoke(cancelledError());
    }
  }

  private sweep(): void {
    if (this.isStarted) this.sweeps.trigger();
  }

  private scopeOf(context: ServerCallContext): string {
    return scopeKeyOf(context, this.host.name);
  }

  private report(error: unknown): void {
    /** @log The database refused a statement about a task. */
    logUnlessOutage(this.host.logger, 'TASK_STORE_FAILED', error, { agent: this.host.name });
  }
}
