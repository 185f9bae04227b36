import { types } from 'node:util';
import {
  A2atError,
  snapshot,
  type A2atErrorCode,
  type JsonObject,
  type JsonValue,
  type ReceivedMessage,
} from '../../protocol/src/index.js';

/** The state of one try of a subtask. */
export type TaskStatus = 'pending' | 'running' | 'success' | 'failed' | 'cancelled';

/** How one subtask ended. */
export interface SubtaskOutcome {
  /** Whether the subtask succeeded. */
  readonly success: boolean;
  /**
   * For a remote subtask, the text and data of its artifacts' parts, one value a part. Appended text chunks are one
   * text.
   */
  readonly outputs: readonly JsonValue[];
  /** All that the agent sent, with its metadata. */
  readonly receivedMessages: readonly ReceivedMessage[];
  /** Why it failed. Empty on success. */
  readonly error: string;
  /** The failure's code. Empty on success. */
  readonly errorCode: A2atErrorCode;
  /** What else is known of the failure. `cause` may have a finer code. */
  readonly errorDetails: JsonObject;
}

/** How one try ended, with what a policy must know of a failure. */
export interface TryOutcome extends SubtaskOutcome {
  /** The work may have been done. */
  readonly outcomeUnknown?: boolean;
  /** Stands for `outcomeUnknown` under the first rules, whose facts and history do not have it. */
  readonly isUnproven?: boolean;
  /** The send made no task, for a reason that may pass. */
  readonly isRepeatable?: boolean;
  readonly retryAfterMs?: number;
  /** The code that the agent gave its failed task. */
  readonly agentCode?: string;
  /** The host's callback that failed, where the subtask was an agent's. */
  readonly callback?: string;
}

/** Tells the tries of a subtask apart. Only a step with a policy, or a run that was retried, has any. */
export interface TryMarks {
  /** In a `for_each` step, the item's place in the list, from 0. */
  readonly itemIndex?: number;
  /** Which try this is, from 1. An undo counts its own. */
  readonly attempt?: number;
  /** Set on a try that undoes work. */
  readonly undo?: true;
}

/** The options of `TaskResult.suspend`. */
export interface SuspendOptions {
  /**
   * Names this wait in `WorkflowRunner.resume`, in at most 256 characters. Two waits of a run cannot have one key at a
   * time, so in a `for_each` step give each item its own.
   */
  readonly key: string;
  /** What the person is asked, as JSON. The `task_suspended` event and `status().waiting` show it. */
  readonly prompt?: unknown;
  /** How long to wait before the subtask fails with `workflow.timeout`. One day by default, and at most 365. */
  readonly timeoutMs?: number;
  /** The output where nobody answers in time, in place of that failure, so that an edge can escalate. */
  readonly onTimeout?: unknown;
}

export interface SuspendRequest {
  readonly key: string;
  readonly prompt: JsonValue;
  readonly timeoutMs: number;
  readonly onTimeout?: JsonValue;
}

/** What `onSelfTask` returns. Make one with `TaskResult.success`, `failure`, `suspend` or `sleepUntil`. */
export interface TaskResult extends SubtaskOutcome {
  /** Set by `TaskResult.suspend`. */
  readonly suspend?: SuspendRequest;
  /** Set by `TaskResult.sleepUntil`. `until` is in milliseconds since the epoch. */
  readonly sleep?: { readonly until: number };
}

export const NONE: readonly never[] = Object.freeze([]);
export const NO_DETAILS: JsonObject = Object.freeze({});

const DAY_MS = 24 * 60 * 60 * 1000;
/** @limit A wait for a person, or a sleep. */
const MAX_WAIT_MS = 365 * DAY_MS;
/** @limit The key of a wait. */
const MAX_KEY_LENGTH = 256;

/** Makes the results of local subtasks. */
export const TaskResult = {
  /** Succeeds. Each output is one JSON value. */
  success(outputs: readonly unknown[] = NONE): TaskResult {
    if (!Array.isArray(outputs)) throw invalid('TaskResult.success takes an array of outputs');
    return Object.freeze({
      success: true,
      outputs: outputs.length === 0 ? NONE : snapshot<JsonValue[]>(outputs, 'A task output'),
      receivedMessages: NONE,
      error: '',
      errorCode: '',
      errorDetails: NO_DETAILS,
    });
  },

  /** Fails with a code of your own, which the history shows and `retry.on` can name. */
  failure(code: string, message: string = code, details: object = NO_DETAILS): TaskResult {
    if (typeof code !== 'string' || !code.trim()) throw invalid('TaskResult.failure needs a code');
    return Object.freeze({
      success: false,
      outputs: NONE,
      receivedMessages: NONE,
      error: String(message),
      errorCode: code,
      errorDetails: snapshot<JsonObject>(details, 'The details of a failure'),
    });
  },

  /**
   * Holds the branch until `WorkflowRunner.resume` gives a value, which becomes the subtask's one output. The first
   * value stands. The wait is cancelled if its step or the run fails elsewhere.
   */
  suspend({ key, prompt, timeoutMs = DAY_MS, onTimeout }: SuspendOptions): TaskResult {
    if (typeof key !== 'string' || !key.trim() || key.length > MAX_KEY_LENGTH) {
      throw invalid(`TaskResult.suspend needs a key of 1 to ${MAX_KEY_LENGTH} characters`);
    }
    if (!(timeoutMs > 0 && timeoutMs <= MAX_WAIT_MS)) {
      throw invalid('TaskResult.suspend needs a timeoutMs above 0 and of at most 365 days');
    }
    const fallback = onTimeout === undefined ? undefined : { onTimeout: snapshot(onTimeout, 'onTimeout') };
    const suspend = Object.freeze({ key, prompt: snapshot(prompt, 'A prompt'), timeoutMs, ...fallback });
    return Object.freeze({ ...TaskResult.success(), success: false, suspend });
  },

  /**
   * Holds the branch until then, at most 365 days, and succeeds with no output. A time that has passed holds nothing.
   * One past the run's or its task's deadline fails at once with `workflow.sleep_past_deadline`. The sleep is cancelled
   * if its step or the run fails elsewhere.
   */
  sleepUntil(date: Date | number): TaskResult {
    const until = typeof date === 'number' || types.isDate(date) ? new Date(date).getTime() : NaN;
    if (!(until - Date.now() <= MAX_WAIT_MS)) {
      throw invalid(
        'TaskResult.sleepUntil needs a valid Date, or milliseconds since the epoch, at most 365 days ahead',
      );
    }
    return Object.freeze({ ...TaskResult.success(), success: false, sleep: Object.freeze({ until }) });
  },
};

/** Tells by shape, so that a result made by a second copy of the package counts too. */
export function isTaskResult(value: unknown): value is TaskResult {
  const { success, outputs, receivedMessages, errorCode } = (value ?? {}) as Partial<TaskResult>;
  return (
    typeof success === 'boolean' &&
    typeof errorCode === 'string' &&
    Array.isArray(outputs) &&
    Array.isArray(receivedMessages)
  );
}

const invalid = (message: string) => new A2atError('workflow.invalid_result', message);

/** What `onRoute` returns. */
export interface RouteDecision {
  /** Whether the edge is taken. */
  readonly allowed: boolean;
  /** Shown in the `route_decision` event and the inspector. */
  readonly reason: string;
}

/** Makes the decisions of `onRoute`. */
export const RouteDecision = {
  /** Takes the edge. */
  allow: (reason = ''): RouteDecision => Object.freeze({ allowed: true, reason }),
  /** Does not take the edge. */
  deny: (reason = ''): RouteDecision => Object.freeze({ allowed: false, reason }),
};

/** A finished subtask, as later callbacks see it. */
export interface TaskExecutionResult extends Omit<SubtaskOutcome, 'success'> {
  /** The agent that did the subtask. */
  readonly agentName: string;
  /** The subtask's `skill`, or empty. */
  readonly skill: string;
  /** The engine's id for the subtask, never the agent's task id. */
  readonly taskId: string;
  /** The subtask's description. */
  readonly taskDescription: string;
  /** How it ended. */
  readonly status: TaskStatus;
  /** In a `for_each` step, the item. */
  readonly item?: JsonValue;
  /** That item's place in the list, from 0. */
  readonly itemIndex?: number;
}

/** One finished try of a subtask or of an undo. */
export interface HistoryEntry extends TryMarks {
  /** The step's name. */
  readonly step: string;
  /** The subtask's place in its step, from 0. */
  readonly subtaskIndex: number;
  /** The subtask's description. */
  readonly task: string;
  /** The agent that the try was for. */
  readonly agent: string;
  /** How it ended. */
  readonly status: TaskStatus;
  /** The engine's id for the try, never the agent's task id. */
  readonly taskId: string;
  /** What it produced. */
  readonly outputs: readonly JsonValue[];
  /** Why it failed. Empty on success. */
  readonly error: string;
  /** The failure's code: your own, the agent's refusal, or the engine's. Empty on success. */
  readonly errorCode: A2atErrorCode;
  /** What else is known of the failure. `cause` may have a finer code. */
  readonly errorDetails: JsonObject;
  /** What the agent sent, where its task failed. */
  readonly receivedMessages?: readonly ReceivedMessage[];
  /** The subtask failed, and yet its work may have been done. */
  readonly outcomeUnknown?: boolean;
  /** The callback that failed, such as `onTask`, where the fault is not the agent's. */
  readonly callback?: string;
}

/** The last try of each undo. */
export interface UndoResult {
  /** The undos that succeeded. */
  readonly done: readonly HistoryEntry[];
  /**
   * Those that did not, so the work may still be in force. The log names them under `UNDO_INCOMPLETE`, by step and item
   * index, in up to 2,000 characters.
   */
  readonly failed: readonly HistoryEntry[];
}

/**
 * A step's outputs by subtask description. A repeated description becomes `<description> [<agent>#<index>]`. In a
 * `for_each` step, a subtask's outputs for all items follow one another, in the items' order.
 */
export type StepOutputs = Readonly<Record<string, readonly JsonValue[]>>;

/** How a run ended. */
export interface ExecutionResult {
  /** The engine's own id for the run, a random UUID. */
  readonly executionId: string;
  /** False where the run failed, timed out, was cancelled or had an invalid definition. */
  readonly success: boolean;
  /** The outputs of each step that ran, failed ones too, by step name. */
  readonly stepOutputs: Readonly<Record<string, StepOutputs>>;
  /**
   * One entry for each finished try of a subtask or an undo, in the order in which they finished. A try that was
   * cancelled has none.
   */
  readonly history: readonly HistoryEntry[];
  /** Why the run failed. For a failed step it names the step, the agent or callback at fault, and the cause. */
  readonly error?: string;
  /** The failure's code, which is `workflow.step_failed` for a failed step. A failed undo does not change it. */
  readonly errorCode?: A2atErrorCode;
  /** What was undone, where the run did not succeed and a step has `undo`. */
  readonly undo?: UndoResult;
}

/** Why a run or a route decision failed. */
export interface Failure {
  readonly error: string;
  readonly errorCode: A2atErrorCode;
}
