/* eslint-disable @typescript-eslint/require-await -- a refusal must be a rejection, and nothing here may yield. */
import type { ListTasksResponse, Task, TaskPushNotificationConfig } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { isInterruptedState, isTerminalState } from '../../../protocol/src/index.js';
import { scopeOf } from '../call-context.js';
import { LiveTaskLimits } from './live-task-limits.js';
import { Entry, Writer, type Commit } from './memory-entry.js';
import { OrderedList } from './ordered-list.js';
import type { TaskEvent } from './task-events.js';
import { TaskIndex } from './task-index.js';
import { TaskRecord } from './task-record.js';
import {
  cancelEvent,
  cancelledError,
  followUpEvents,
  inputTimeoutEvent,
  newTask,
  supersededError,
  taskNotFound,
  tooManyPushConfigs,
  type Admission,
  type Admitted,
  type TaskHost,
  type TaskQuery,
  type TaskRepository,
  type TaskWatcher,
} from './task-repository.js';

/** @limit A page of ListTasks from memory. It ends early, with a `nextPageToken`, but has at least one task. */
const MAX_PAGE_BYTES = 16 * 1024 * 1024;

type Ended = { readonly order: number; readonly entry: Entry };

/** Tasks in this process. Live ones are bounded by refusing new ones, and ended ones by forgetting the oldest. */
export class MemoryTasks implements TaskRepository {
  private readonly entries = new Map<string, Entry>();
  private readonly byMessageKey = new Map<string, Entry>();
  private readonly indexes = new Map<string, TaskIndex<Entry>>();
  private readonly ended = new OrderedList<Ended>();
  private endedBytes = 0;
  private readonly live: LiveTaskLimits;
  private isClosed = false;

  constructor(private readonly host: TaskHost) {
    this.live = new LiveTaskLimits(host.settings);
  }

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
    entry.memory.release();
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
    const page = index.page(query);
    const pageSize = countWithinPage(page.entries, query);
    const { entries, totalSize, nextPageToken } =
      pageSize < page.entries.length ? index.page({ ...query, pageSize }) : page;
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
    this.isClosed = true;
    for (const entry of this.entries.values()) {
      clearTimeout(entry.inputTimer);
      entry.memory.release();
    }
  }

  /** The task with this id, whichever caller it belongs to. */
  peek(id: string): TaskRecord | undefined {
    return this.entries.get(id);
  }

  /** Takes in a live task that was kept elsewhere, unless its id is known. */
  restore(context: ServerCallContext, task: Task): void {
    if (this.entries.has(task.id)) return;
    const entry = new Entry(task, context);
    this.insert(entry);
    entry.memory.set(entry.weight);
  }

  private find(context: ServerCallContext, id: string): Entry | undefined {
    const entry = this.entries.get(id);
    return entry?.scope === scopeOf(context) ? entry : undefined;
  }

  private create(admission: Admission): Entry {
    this.live.checkRoom();
    const entry = new Entry(newTask(admission), admission.context);
    this.live.checkShare(entry.holder, entry.bytes);
    this.insert(entry);
    return entry;
  }

  private insert(entry: Entry): void {
    this.entries.set(entry.id, entry);
    this.live.add(entry.holder, 1, entry.bytes);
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
    const before = entry.bytes;
    entry.apply(event);
    this.live.add(entry.holder, 0, entry.bytes - before);
    if (event.payload.$case === 'statusUpdate') this.noteStatus(entry);
    this.host.stored(entry.id, event);
    if (entry.watchers) for (const watcher of entry.watchers) watcher.event(event);
    if (!isTerminalState(entry.state)) return;
    entry.watchers = undefined;
    this.live.add(entry.holder, -1, -entry.bytes);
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
    const place = { order: (this.ended.last?.order ?? 0) + 1, entry };
    this.ended.push(place);
    for (let oldest = this.ended.first; oldest && this.ended.size > 1; oldest = this.ended.first) {
      if (this.ended.size <= maxStoredTasks && this.endedBytes <= maxStoredBytes) break;
      this.evict(oldest);
    }
    if (!this.isClosed) entry.memory.retire(entry.weight, () => this.evict(place));
  }

  private evict(place: Ended): void {
    this.ended.remove(place);
    this.endedBytes -= place.entry.bytes;
    this.forget(place.entry);
  }

  private forget(entry: Entry): void {
    this.entries.delete(entry.id);
    entry.memory.release();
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

/** How many of the tasks fit one page; at least one. */
function countWithinPage(entries: readonly Entry[], query: TaskQuery): number {
  if (entries.reduce((bytes, entry) => bytes + entry.bytes, 0) <= MAX_PAGE_BYTES) return entries.length;
  let bytes = 0;
  const over = entries.findIndex((entry) => (bytes += new TaskRecord(entry.snapshot(query)).bytes) > MAX_PAGE_BYTES);
  return over < 0 ? entries.length : Math.max(1, over);
}
