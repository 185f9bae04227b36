import { TaskState, type Task, type TaskPushNotificationConfig } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { Holding, weighTask } from '../../../platform/src/index.js';
import { isTerminalState } from '../../../protocol/src/index.js';
import { holderOf, scopeOf } from '../call-context.js';
import type { TaskEvent } from './task-events.js';
import type { IndexEntry } from './task-index.js';
import { TaskRecord } from './task-record.js';
import { Revocation, type TaskWatcher, type TurnWriter } from './task-repository.js';

/** About the memory that a task takes in the store's maps and indexes. */
const ENTRY_BYTES = 1024;

/** A task in the memory store, with its watchers, its writer and its place in the index. */
export class Entry extends TaskRecord implements IndexEntry {
  order = 0;
  changedAt = 0;
  listedState = TaskState.TASK_STATE_UNSPECIFIED;
  messageKeys: string[] = [];
  watchers: Set<TaskWatcher> | undefined;
  writer: Writer | undefined;
  inputTimer: NodeJS.Timeout | undefined;
  pushConfigs: TaskPushNotificationConfig[] | undefined;

  readonly scope: string;
  readonly holder: string | undefined;
  /** The task's share of the memory budget. It is empty during a turn, when `TurnMemory` counts the task. */
  readonly memory: Holding;

  constructor(task: Task, context: ServerCallContext) {
    super(task);
    this.scope = scopeOf(context);
    this.holder = holderOf(context);
    this.memory = new Holding(this.holder);
  }

  get weight(): number {
    return ENTRY_BYTES + weighTask(this.snapshot());
  }
}

export type Commit = (entry: Entry, event: TaskEvent, discard?: boolean) => void;

/** Writes one turn's events, for as long as it is the entry's writer. */
export class Writer extends Revocation implements TurnWriter {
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
    if (!this.entry.writer && !isTerminalState(this.entry.state)) this.entry.memory.set(this.entry.weight);
  }
}
