import { types } from 'node:util';
import {
  A2atError,
  snapshot,
  type A2atErrorCode,
  type JsonObject,
  type JsonValue,
  type ReceivedMessage,
} from '../../protocol/src/index.js';

export type TaskStatus = 'pending' | 'running' | 'success' | 'failed' | 'cancelled';

/** How one subtask ended. `error` and `errorCode` are empty on success. */
export interface SubtaskOutcome {
  readonly success: boolean;
  readonly outputs: readonly JsonValue[];
  readonly receivedMessages: readonly ReceivedMessage[];
  readonly error: string;
  readonly errorCode: A2atErrorCode;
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
  readonly itemIndex?: number;
  /** From 1. An undo counts its own. */
  readonly attempt?: number;
  readonly undo?: true;
}

export interface SuspendOptions {
  /** Names this wait in `WorkflowRunner.resume`. */
  readonly key: string;
  /** What the person is asked. */
  readonly prompt?: unknown;
  /** How long to wait before the subtask fails with `workflow.timeout`. One day by default. */
  readonly timeoutMs?: number;
  /** The output where nobody answers in time, in place of that failure. */
  readonly onTimeout?: unknown;
}

export interface SuspendRequest {
  readonly key: string;
  readonly prompt: JsonValue;
  readonly timeoutMs: number;
  readonly onTimeout?: JsonValue;
}

export interface TaskResult extends SubtaskOutcome {
  readonly suspend?: SuspendRequest;
  /** `until` is in milliseconds since the epoch. */
  readonly sleep?: { readonly until: number };
}

export const NONE: readonly never[] = Object.freeze([]);
export const NO_DETAILS: JsonObject = Object.freeze({});

const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_WAIT_MS = 365 * DAY_MS;
const MAX_KEY_LENGTH = 256;

export const TaskResult = {
  /** Each output is one JSON value. */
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

  /** Holds the branch until `WorkflowRunner.resume` gives a value, which becomes the subtask's one output. */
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

  /** Holds the branch until then, and succeeds with no output. A time that has passed holds nothing. */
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

export interface RouteDecision {
  readonly allowed: boolean;
  readonly reason: string;
}

export const RouteDecision = {
  allow: (reason = ''): RouteDecision => Object.freeze({ allowed: true, reason }),
  deny: (reason = ''): RouteDecision => Object.freeze({ allowed: false, reason }),
};

/** A finished subtask, as later callbacks see it. */
export interface TaskExecutionResult extends Omit<SubtaskOutcome, 'success'> {
  readonly agentName: string;
  readonly skill: string;
  /** The engine's id for the subtask, never the agent's task id. */
  readonly taskId: string;
  readonly taskDescription: string;
  readonly status: TaskStatus;
  /** In a `for_each` step. */
  readonly item?: JsonValue;
  readonly itemIndex?: number;
}

export interface HistoryEntry extends TryMarks {
  readonly step: string;
  readonly subtaskIndex: number;
  /** The subtask's description. */
  readonly task: string;
  readonly agent: string;
  readonly status: TaskStatus;
  readonly taskId: string;
  readonly outputs: readonly JsonValue[];
  readonly error: string;
  readonly errorCode: A2atErrorCode;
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
  readonly done: readonly HistoryEntry[];
  /** What these were to undo may still be in force. */
  readonly failed: readonly HistoryEntry[];
}

/** A step's outputs by subtask description. A repeated description becomes `<description> [<agent>#<index>]`. */
export type StepOutputs = Readonly<Record<string, readonly JsonValue[]>>;

export interface ExecutionResult {
  readonly executionId: string;
  readonly success: boolean;
  /** By step name; failed steps too. */
  readonly stepOutputs: Readonly<Record<string, StepOutputs>>;
  /** One entry per finished try of a subtask or an undo, in the order in which they finished. */
  readonly history: readonly HistoryEntry[];
  readonly error?: string;
  readonly errorCode?: A2atErrorCode;
  /** Where the run did not succeed, and a step has `undo`. */
  readonly undo?: UndoResult;
}

/** Why a run or a route decision failed. */
export interface Failure {
  readonly error: string;
  readonly errorCode: A2atErrorCode;
}
