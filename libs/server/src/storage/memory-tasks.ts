/* eslint-disable @typescript-eslint/require-await -- a refusal must be a rejection, and nothing here may yield. */
import { TaskState, type ListTasksResponse, type Task, type TaskPushNotificationConfig } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { isInterruptedState, isTerminalState } from '../../../protocol/src/index.js';
import { scopeOf } from '../call-context.js';
import { OrderedList } from './ordered-list.js';
import type { TaskEvent } from './task-events.js';
import { TaskIndex, type IndexEntry } from './task-index.js';
import { TaskRecord } from './task-record.js';
import {
  busyError,
  cancelEvent,
  cancelledError,
  followUpEvents,
  inputTimeoutEvent,
  newTask,
  Revocation,
  supersededError,
  taskNotFound,
  tooManyPushConfigs,
  type Admission,
  type Admitted,
  type TaskHost,
  type TaskQuery,
  type TaskRepository,
  type TaskWatcher,
  type TurnWriter,
} from './task-repository.js';

class Entry extends TaskRecord implements IndexEntry {
  order = 0;
  changedAt = 0;
  listedState = TaskState.TASK_STATE_UNSPECIFIED;
  messageKeys: string[] = [];
  watchers: Set<TaskWatcher> | undefined;
  writer: Writer | undefined;
  inputTimer: NodeJS.Timeout | undefined;
  pushConfigs: TaskPushNotificationConfig[] | undefined;

  constructor(
    task: Task,
    readonly scope: string,
  ) {
    super(task);
  }
}

type Commit = (entry: Entry, event: TaskEvent, discard?: boolean) => void;

class Writer extends Revocation implements TurnWriter {
  constructor(
    private readonly entry: Entry,
    private readonly commit: Commit,
  ) {
    super();
  }

  get bytes(): number {
    return this.entry.bytes;
  }

  append(event: TaskEvent): undefined {
    if (this.entry.writer === this) this.commit(this.entry, event);
  }

  finish(event: TaskEvent | undefined, discard?: boolean): undefined {
    if (this.entry.writer !== this) return;
    this.entry.writer = undefined;
    if (event) this.commit(this.entry, event, discard);
  }
}

/** Tasks in this process. Live ones are bounded by refusing new ones, and ended ones by forgetting the oldest. */
export class MemoryTasks implements TaskRepository {
  private readonly entries = new Map<string, Entry>();
  private readonly byMessageKey = new Map<string, Entry>();
  private readonly indexes = new Map<string, TaskIndex<Entry>>();
  private readonly ended = new OrderedList<{ order: number; entry: Entry }>();
  private endedBytes = 0;
  private allBytes = 0;

  constructor(private readonly host: TaskHost) {}

  async admit(admission: Admission, watcher: TaskWatcher): Promise<Admitted> {
    const { key, message, pushConfig } = admission;
    const repeated = key === undefined ? undefined : this.byMessageKey.get(key);
    if (repeated) return { unwatch: this.attach(repeated, watcher) };

    let entry = admission.isFollowUp ? this.find(admission.context, message.taskId) : undefined;
    if (admission.isFollowUp && !entry) throw taskNotFound(message.taskId);
    const previousStatus = entry?.status;
    const events = entry ? followUpEvents(admission, entry.snapshot({ includeArtifacts: false })) : [];
    entry ??= this.create(admission);
    if (pushConfig) this.setPushConfig(entry, pushConfig);
    if (key !== undefined) {
      entry.messageKeys = [...entry.messageKeys, key];
      this.byMessageKey.set(key, entry);
    }
    const previous = entry.writer;
    const writer = (entry.writer = new Writer(entry, this.commit));
    previous?.revoke(supersededError());
    for (const event of events) this.commit(entry, event);
    const task = entry.snapshot();
    return { unwatch: this.attach(entry, watcher, task), turn: { task, writer, previousStatus } };
  }

  async get(context: ServerCallContext, id: string): Promise<Task | undefined> {
    return this.find(context, id)?.snapshot();
  }

  async list(context: ServerCallContext, query: TaskQuery): Promise<ListTasksResponse> {
    const index = this.indexes.get(scopeOf(context)) ?? new TaskIndex<Entry>();
    const { entries, totalSize, nextPageToken } = index.page(query);
    return { tasks: entries.map((entry) => entry.snapshot(query)), nextPageToken, pageSize: query.pageSize, totalSize };
  }

  async watch(context: ServerCallContext, id: string, watcher: TaskWatcher): Promise<(() => void) | undefined> {
    const entry = this.find(context, id);
    return entry && this.attach(entry, watcher);
  }

  async cancel(context: ServerCallContext, id: string): Promise<Task | undefined> {
    const entry = this.find(context, id);
    if (entry && !isTerminalState(entry.state)) this.end(entry, cancelEvent(entry));
    return entry?.snapshot();
  }

  async putPushConfig(config: TaskPushNotificationConfig): Promise<void> {
    const entry = this.entries.get(config.taskId);
    if (entry) this.setPushConfig(entry, config);
  }

  async pushConfigs(taskId: string): Promise<TaskPushNotificationConfig[]> {
    return this.entries.get(taskId)?.pushConfigs ?? [];
  }

  async deletePushConfig(taskId: string, id: string): Promise<void> {
    const entry = this.entries.get(taskId);
    if (entry) entry.pushConfigs = entry.pushConfigs?.filter((config) => config.id !== id);
  }

  async close(): Promise<void> {
    for (const entry of this.entries.values()) clearTimeout(entry.inputTimer);
  }

  /** The task with the id, whoever's it is. */
  peek(id: string): TaskRecord | undefined {
    return this.entries.get(id);
  }

  /** Takes in a live task that was kept elsewhere, unless its id is known. */
  restore(context: ServerCallContext, task: Task): void {
    if (!this.entries.has(task.id)) this.insert(new Entry(task, scopeOf(context)));
  }

  private find(context: ServerCallContext, id: string): Entry | undefined {
    const entry = this.entries.get(id);
    return entry?.scope === scopeOf(context) ? entry : undefined;
  }

  private create(admission: Admission): Entry {
    const { maxLiveTasks, maxLiveBytes } = this.host.settings;
    if (this.entries.size - this.ended.size >= maxLiveTasks) throw busyError('live tasks', maxLiveTasks);
    if (this.allBytes - this.endedBytes >= maxLiveBytes) throw busyError('bytes of live tasks', maxLiveBytes);
    const entry = new Entry(newTask(admission), scopeOf(admission.context));
    this.insert(entry);
    return entry;
  }

  private insert(entry: Entry): void {
    this.entries.set(entry.id, entry);
    this.allBytes += entry.bytes;
    if (!this.indexes.has(entry.scope)) this.indexes.set(entry.scope, new TaskIndex());
    this.noteStatus(entry);
  }

  private attach(entry: Entry, watcher: TaskWatcher, task = entry.snapshot()): () => void {
    if (!isTerminalState(entry.state)) (entry.watchers ??= new Set()).add(watcher);
    watcher.start(task);
    return () => void entry.watchers?.delete(watcher);
  }

  private end(entry: Entry, event: TaskEvent): void {
    const { writer } = entry;
    entry.writer = undefined;
    this.commit(entry, event);
    writer?.revoke(cancelledError());
  }

  private readonly commit: Commit = (entry, event, discard) => {
    this.allBytes -= entry.bytes;
    entry.apply(event);
    this.allBytes += entry.bytes;
    if (event.payload.$case === 'statusUpdate') this.noteStatus(entry);
    this.host.stored(entry.id, event);
    if (entry.watchers) for (const watcher of entry.watchers) watcher.event(event);
    if (!isTerminalState(entry.state)) return;
    entry.watchers = undefined;
    if (discard) this.forget(entry);
    else this.retire(entry);
  };

  private noteStatus(entry: Entry): void {
    const changedAt = Date.parse(entry.status.timestamp ?? '') || Date.now();
    this.indexes.get(entry.scope)?.put(entry, entry.state, changedAt);
    clearTimeout(entry.inputTimer);
    entry.inputTimer = undefined;
    const { inputTimeoutSeconds } = this.host.settings;
    if (inputTimeoutSeconds > 0 && isInterruptedState(entry.state)) {
      const left = Math.max(0, changedAt + inputTimeoutSeconds * 1000 - Date.now());
      entry.inputTimer = setTimeout(() => this.end(entry, inputTimeoutEvent(entry)), left).unref();
    }
  }

  // The newest task stays whatever its size, so that a caller who polls can still read it.
  private retire(entry: Entry): void {
    const { maxStoredTasks, maxStoredBytes } = this.host.settings;
    this.endedBytes += entry.bytes;
    this.ended.push({ order: (this.ended.last?.order ?? 0) + 1, entry });
    for (let oldest = this.ended.first; oldest && this.ended.size > 1; oldest = this.ended.first) {
      if (this.ended.size <= maxStoredTasks && this.endedBytes <= maxStoredBytes) break;
      this.ended.remove(oldest);
      this.endedBytes -= oldest.entry.bytes;
      this.forget(oldest.entry);
    }
  }

  private forget(entry: Entry): void {
    this.entries.delete(entry.id);
    this.allBytes -= entry.bytes;
    for (const key of entry.messageKeys) this.byMessageKey.delete(key);
    const index = this.indexes.get(entry.scope);
    index?.remove(entry);
    if (index?.size === 0) this.indexes.delete(entry.scope);
  }

  private setPushConfig(entry: Entry, config: TaskPushNotificationConfig): void {
    const { maxConfigsPerTask } = this.host.settings.pushNotifications;
    const others = entry.pushConfigs?.filter(({ id }) => id !== config.id) ?? [];
    if (others.length >= maxConfigsPerTask) throw tooManyPushConfigs(maxConfigsPerTask);
    entry.pushConfigs = [...others, config].sort((a, b) => (a.id < b.id ? -1 : 1));
  }
}
