import { TaskState, type ListTasksResponse, type Task, type TaskPushNotificationConfig } from '@a2a-js/sdk';
import { A2AError } from '@a2a-js/sdk/errors';
import type { ServerCallContext, TaskStore } from '@a2a-js/sdk/server';
import { logError, withAbortScope, abortable } from '../../../platform/src/index.js';
import { A2atError, isInterruptedState, isTerminalState } from '../../../protocol/src/index.js';
import { scopeKeyOf, scopeOf } from '../call-context.js';
import { MemoryTasks } from './memory-tasks.js';
import type { TaskEvent } from './task-events.js';
import { TaskRecord, viewOf } from './task-record.js';
import type {
  Admission,
  Admitted,
  TaskHost,
  TaskQuery,
  TaskRepository,
  TaskWatcher,
  TurnWriter,
} from './task-repository.js';

/** The metadata key under which a saved task names its agent and caller, since a store may ignore its context. */
const OWNER_KEY = 'a2at.owner';
const SAVE_DELAY_MS = 100;
const RETRY_DELAY_MS = 1000;
/** @limit One call to a `TASK_STORE`. Past it, a read gets 503. */
const STORE_TIMEOUT_MS = 10_000;

interface Tracked {
  readonly record: TaskRecord;
  readonly context: ServerCallContext;
  /** The turn's last event, which is saved before anybody sees it. */
  ending?: TaskEvent;
  isDirty: boolean;
  wasSaved: boolean;
  timer?: NodeJS.Timeout;
  saving: Promise<void>;
}

/**
 * Tasks in a store of the SDK's kind, which can only save a task whole. Live tasks run in memory, and are saved
 * when a turn ends and at most every SAVE_DELAY_MS before that.
 */
export class UserStoreTasks implements TaskRepository {
  private readonly memory: MemoryTasks;
  private readonly tracked = new Map<string, Tracked>();
  private isClosed = false;

  constructor(
    private readonly store: TaskStore,
    private readonly host: TaskHost,
  ) {
    const stored = (taskId: string, event: TaskEvent) => {
      const task = this.tracked.get(taskId);
      if (task && task.ending !== event) this.saveLater(task, SAVE_DELAY_MS);
      host.stored(taskId, event);
    };
    this.memory = new MemoryTasks({ ...host, stored });
  }

  async admit(admission: Admission, watcher: TaskWatcher): Promise<Admitted> {
    const { context, message, isFollowUp } = admission;
    const ended = isFollowUp ? await this.restore(context, message.taskId) : undefined;
    if (ended) admission.check(ended);
    // Tasks that cannot be saved would otherwise pile up here.
    if (this.tracked.size >= 2 * this.host.settings.maxLiveTasks) throw unavailable();
    const { unwatch, turn } = await this.memory.admit(admission, watcher);
    if (!turn) return { unwatch };
    const task = this.track(context, turn.task.id, isFollowUp);
    if (task) this.saveLater(task, SAVE_DELAY_MS);
    return { unwatch, turn: task ? { ...turn, writer: this.saving(turn.writer, task) } : turn };
  }

  async get(context: ServerCallContext, id: string): Promise<Task | undefined> {
    return (this.tracked.has(id) ? await this.memory.get(context, id) : undefined) ?? this.load(context, id);
  }

  async list(context: ServerCallContext, query: TaskQuery): Promise<ListTasksResponse> {
    const scope = scopeOf(context);
    const own = [...this.tracked.values()].filter((task) => task.isDirty && scopeOf(task.context) === scope);
    await Promise.all(own.map((task) => this.save(task)));
    const request = {
      tenant: context.tenant ?? '',
      contextId: query.contextId ?? '',
      status: query.state ?? TaskState.TASK_STATE_UNSPECIFIED,
      statusTimestampAfter: query.since === undefined ? undefined : new Date(query.since).toISOString(),
      pageSize: query.pageSize,
      pageToken: query.pageToken,
      historyLength: query.historyLength,
      includeArtifacts: query.includeArtifacts,
    };
    const page = await this.ask(() => this.store.list(request, context));
    const tasks = page.tasks.flatMap((task) => this.ownedBy(context, task) ?? []).map((task) => viewOf(task, query));
    return { ...page, tasks, totalSize: page.totalSize - (page.tasks.length - tasks.length) };
  }

  async watch(context: ServerCallContext, id: string, watcher: TaskWatcher): Promise<(() => void) | undefined> {
    const task = await this.get(context, id);
    if (!task) return undefined;
    if (this.memory.peek(id) || isInterruptedState(task.status?.state)) {
      this.memory.restore(context, task);
      if (!isTerminalState(task.status?.state)) this.track(context, id, true);
      return this.memory.watch(context, id, watcher);
    }
    // No turn in this process will change the task, so the watcher gets it once and no more.
    watcher.start(task);
    watcher.lost();
    return () => undefined;
  }

  async cancel(context: ServerCallContext, id: string): Promise<Task | undefined> {
    const cancelled = (await this.restore(context, id)) ?? (await this.memory.cancel(context, id));
    const task = this.tracked.get(id);
    if (cancelled && task) await this.save(task);
    return cancelled;
  }

  putPushConfig(config: TaskPushNotificationConfig): Promise<void> {
    return this.memory.putPushConfig(config);
  }

  pushConfigs(taskId: string): Promise<TaskPushNotificationConfig[]> {
    return this.memory.pushConfigs(taskId);
  }

  deletePushConfig(taskId: string, id: string): Promise<void> {
    return this.memory.deletePushConfig(taskId, id);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.memory.close();
    await Promise.all([...this.tracked.values()].map((task) => this.save(task)));
  }

  /** Brings a live task from the store into memory. A task that has ended is not brought in, but returned. */
  private async restore(context: ServerCallContext, id: string): Promise<Task | undefined> {
    if (this.memory.peek(id)) return undefined;
    const task = await this.load(context, id);
    if (!task || isTerminalState(task.status?.state)) return task;
    this.memory.restore(context, task);
    this.track(context, id, true);
    return undefined;
  }

  private track(context: ServerCallContext, id: string, wasSaved: boolean): Tracked | undefined {
    const record = this.memory.peek(id);
    if (record && !this.tracked.has(id)) {
      this.tracked.set(id, { record, context, isDirty: false, wasSaved, saving: Promise.resolve() });
    }
    return this.tracked.get(id);
  }

  private saving(writer: TurnWriter, task: Tracked): TurnWriter {
    return {
      get bytes() {
        return writer.bytes;
      },
      onRevoked: (listener) => writer.onRevoked(listener),
      append: (event) => writer.append(event),
      finish: async (event, discard) => {
        task.ending = event;
        task.isDirty = !discard || task.wasSaved;
        await this.save(task);
        const finished = writer.finish(event, discard);
        task.ending = undefined;
        await finished;
        this.release(task);
      },
    };
  }

  private saveLater(task: Tracked, delayMs: number): void {
    task.isDirty = true;
    if (!this.isClosed) task.timer ??= setTimeout(() => void this.save(task), delayMs);
  }

  /** Resolves once the store has been offered all that happened so far. A failure is logged, and tried again. */
  private save(task: Tracked): Promise<void> {
    clearTimeout(task.timer);
    task.timer = undefined;
    return (task.saving = task.saving.then(async () => {
      if (!task.isDirty) return;
      task.isDirty = false;
      task.wasSaved = true;
      await this.ask(() => this.store.save(this.copyToSave(task), task.context)).then(
        () => this.release(task),
        () => this.saveLater(task, RETRY_DELAY_MS),
      );
    }));
  }

  private release(task: Tracked): void {
    if (!task.isDirty && isTerminalState(task.record.state)) this.tracked.delete(task.record.id);
  }

  private copyToSave({ record, ending, context }: Tracked): Task {
    const copy = new TaskRecord(record.snapshot());
    if (ending && !isTerminalState(copy.state)) copy.apply(ending);
    const task = copy.snapshot();
    return { ...task, metadata: { ...task.metadata, [OWNER_KEY]: this.ownerOf(context) } };
  }

  private async load(context: ServerCallContext, id: string): Promise<Task | undefined> {
    const task = await this.ask(() => this.store.load(id, context));
    return task ? this.ownedBy(context, task) : undefined;
  }

  private ownedBy(context: ServerCallContext, task: Task): Task | undefined {
    const { [OWNER_KEY]: owner, ...rest } = (task.metadata ?? {}) as Record<string, unknown>;
    if (owner !== undefined && owner !== this.ownerOf(context)) return undefined;
    const metadata = Object.keys(rest).length > 0 ? rest : undefined;
    return { ...task, history: task.history ?? [], artifacts: task.artifacts ?? [], metadata };
  }

  private ownerOf(context: ServerCallContext): string {
    return scopeKeyOf(context, this.host.name);
  }

  private async ask<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await withAbortScope({ timeoutMs: STORE_TIMEOUT_MS }, (signal) => abortable(call(), signal));
    } catch (error) {
      if (error instanceof A2AError) throw error;
      logError(this.host.logger, 'TASK_STORE_FAILED', error, { agent: this.host.name });
      throw unavailable(error);
    }
  }
}

function unavailable(cause?: unknown): A2atError {
  return new A2atError('server.unavailable', 'The task store is not available', { cause });
}
