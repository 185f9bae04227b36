import {
  TaskState,
  type ListTasksResponse,
  type Message,
  type Task,
  type TaskPushNotificationConfig,
  type TaskStatus,
} from '@a2a-js/sdk';
import { RequestMalformedError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { A2atLogger } from '../../../platform/src/index.js';
import { A2atError, AbortCode } from '../../../protocol/src/index.js';
import type { ServerSettings } from '../server-settings.js';
import { endingEvent, statusEvent, taskEvent, timestamp, type TaskEvent, type TaskIds } from './task-events.js';
import type { TaskView } from './task-record.js';

/** Where the tasks of an app's agents are kept. */
export interface TaskStorage {
  open(host: TaskHost): TaskRepository;
}

/** The server of one agent, as its repository sees it. */
export interface TaskHost {
  readonly name: string;
  readonly settings: ServerSettings;
  readonly logger: A2atLogger;
  /** Called once for each event, in the process that stored it. */
  stored(taskId: string, event: TaskEvent): void;
  /** How many more turns this process can run. */
  capacity(): number;
  /** Runs a turn that another replica began. */
  resume(turn: ResumedTurn): void;
}

/** The tasks of one agent. A method that takes a context sees only the tasks in that context's scope. */
export interface TaskRepository {
  /**
   * Atomically starts a turn for the message or, for a repeat, finds the task that it reached before. It also starts
   * the watcher.
   */
  admit(admission: Admission, watcher: TaskWatcher): Promise<Admitted>;
  /** The task. Whatever lies outside the view may be left out. */
  get(context: ServerCallContext, id: string, view?: TaskView): Promise<Task | undefined>;
  list(context: ServerCallContext, query: TaskQuery): Promise<ListTasksResponse>;
  /** Resolves with the function that stops watching, or with nothing where there is no such task. */
  watch(context: ServerCallContext, id: string, watcher: TaskWatcher): Promise<(() => void) | undefined>;
  /** Cancels the task unless it has ended, and resolves with it as it then is. */
  cancel(context: ServerCallContext, id: string): Promise<Task | undefined>;
  /** Adds the config, or replaces the one with its id. Throws past the limit on a task's configs. */
  putPushConfig(config: TaskPushNotificationConfig): Promise<void>;
  /** The task's push configs, in the order of their ids. */
  pushConfigs(taskId: string): Promise<TaskPushNotificationConfig[]>;
  deletePushConfig(taskId: string, id: string): Promise<void>;
  /** Begins the work that no request asks for, such as taking over from dead replicas. */
  start?(): void;
  close(): Promise<void>;
}

export interface Admission {
  readonly context: ServerCallContext;
  /** A key that is the same each time that one message is sent. Undefined where repeats are not looked for. */
  readonly key: string | undefined;
  /** The message, with the id of the task that it continues, or with the ids of the task to make. */
  readonly message: Message;
  readonly isFollowUp: boolean;
  readonly initialState: TaskState;
  readonly pushConfig: TaskPushNotificationConfig | undefined;
  /** Throws to refuse the message, unless that is a repeat. It is given the task that the message would continue. */
  check(task: Task | undefined): void;
}

export interface Admitted {
  readonly unwatch: () => void;
  /** Absent for a repeat. */
  readonly turn?: StartedTurn;
}

/** One call of the agent, for the last message in the task's history. */
export interface StartedTurn {
  readonly task: Task;
  readonly writer: TurnWriter;
  /** For a follow-up, the status that the task had before it. */
  readonly previousStatus?: TaskStatus;
}

export interface ResumedTurn extends StartedTurn {
  readonly context: ServerCallContext;
  readonly deadlineAt: number | undefined;
}

/** Gets the task as it is, then every later event, in order. */
export interface TaskWatcher {
  start(task: Task): void;
  event(event: TaskEvent): void;
  /** No more events will come, though the task may go on. */
  lost(): void;
}

/** The right to write a task's events, for one turn. Of its methods, only `markResumable` may reject. */
export interface TurnWriter {
  /** The task's size so far. */
  readonly bytes: number;
  /** Calls the listener, at once if need be, when the task is ended or taken over from outside. */
  onRevoked(listener: (reason: A2atError) => void): void;
  /** Returns a promise when the writer should wait before the next event. */
  append(event: TaskEvent): Promise<void> | undefined;
  /** Stores the turn's last event, if it has one. With `discard`, the task is then forgotten. */
  finish(event: TaskEvent | undefined, discard?: boolean): Promise<void> | undefined;
  /** Present where another replica could go on with the turn. */
  readonly resumption?: {
    /** The number of the stored turn, which rises whenever the right to write moves. */
    turn?(): number;
    markResumable(context: ServerCallContext, deadlineAt: number | undefined): Promise<void>;
    /**
     * Leaves the turn to another replica. With `parking`, none takes it until that run wakes or the deadline passes.
     */
    handOver(parking?: { readonly executionId: string; readonly deadlineAt: number | undefined }): Promise<void>;
  };
}

export interface TaskQuery extends TaskView {
  readonly contextId: string | undefined;
  readonly state: TaskState | undefined;
  /** The earliest status time to list, in milliseconds since 1970. */
  readonly since: number | undefined;
  readonly pageSize: number;
  readonly pageToken: string;
}

/** Tells a turn that it has lost its task, even if that happens before the turn listens. */
export class Revocation {
  reason: A2atError | undefined;
  private listener: ((reason: A2atError) => void) | undefined;

  onRevoked(listener: (reason: A2atError) => void): void {
    this.listener = listener;
    if (this.reason) listener(this.reason);
  }

  revoke(reason: A2atError): void {
    if (this.reason) return;
    this.reason = reason;
    this.listener?.(reason);
  }
}

export function newTask(admission: Admission): Task {
  const { message, initialState } = admission;
  admission.check(undefined);
  const status = { state: initialState, message: undefined, timestamp: timestamp() };
  return {
    id: message.taskId,
    contextId: message.contextId,
    status,
    artifacts: [],
    history: [message],
    metadata: undefined,
  };
}

export function followUpEvents(admission: Admission, task: Task): TaskEvent[] {
  admission.check(task);
  const value = { ...admission.message, contextId: task.contextId };
  return [taskEvent({ $case: 'message', value }), statusEvent(task, TaskState.TASK_STATE_WORKING)];
}

export const cancelledError = () => new A2atError(AbortCode.cancelled, 'The task was cancelled');
export const supersededError = () => new A2atError(AbortCode.handover, 'The task goes on elsewhere');
export const cancelEvent = (task: TaskIds) => statusEvent(task, TaskState.TASK_STATE_CANCELED);

export function inputTimeoutEvent(task: TaskIds): TaskEvent {
  return endingEvent(task, { code: 'server.input_timeout', message: 'The input that the task needs did not come' });
}

export function taskNotFound(id: string): Error {
  return new TaskNotFoundError(`Task not found: ${id.slice(0, 100)}`);
}

export function invalidPageToken(): Error {
  return new RequestMalformedError('pageToken is not one that this agent gave out');
}

export function tooManyPushConfigs(limit: number): Error {
  return new RequestMalformedError(`A task can have at most ${limit} push notification configs`);
}

/**
 * The setting that a log line names where the memory budget was the limit, since the budget follows the heap's size.
 */
export const HEAP_SETTING = '--max-old-space-size';
export const NO_MEMORY = 'The agent has no memory to spare for this caller; try again later';

export function shareError(what: string): A2atError {
  return new A2atError('server.busy', `The caller has its whole share of the agent's ${what}`);
}

export function busyError(what: string, limit: number): A2atError {
  return new A2atError('server.busy', `The agent is at its limit of ${limit} ${what}`);
}
