import {
  A2atError,
  snapshot,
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
  readonly errorCode: string;
  readonly errorDetails: JsonObject;
}

export interface SuspendOptions {
  /** Names this wait in `WorkflowRunner.resume`. */
  readonly key: string;
  /** What the person is asked. */
  readonly prompt?: unknown;
  /** How long to wait before the subtask fails with `workflow.timeout`. One day by default. */
  readonly timeoutMs?: number;
}

export interface SuspendRequest {
  readonly key: string;
  readonly prompt: JsonValue;
  readonly timeoutMs: number;
}

export interface TaskResult extends SubtaskOutcome {
  readonly suspend?: SuspendRequest;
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
  suspend({ key, prompt, timeoutMs = DAY_MS }: SuspendOptions): TaskResult {
    if (typeof key !== 'string' || !key.trim() || key.length > MAX_KEY_LENGTH) {
      throw invalid(`TaskResult.suspend needs a key of 1 to ${MAX_KEY_LENGTH} characters`);
    }
    if (!(timeoutMs > 0 && timeoutMs <= MAX_WAIT_MS)) {
      throw invalid('TaskResult.suspend needs a timeoutMs above 0 and of at most 365 days');
    }
    const suspend = Object.freeze({ key, prompt: snapshot(prompt, 'A prompt'), timeoutMs });
    return Object.freeze({ ...TaskResult.success(), success: false, suspend });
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
}

export interface HistoryEntry {
  readonly step: string;
  readonly subtaskIndex: number;
  /** The subtask's description. */
  readonly task: string;
  readonly agent: string;
  readonly status: TaskStatus;
  readonly taskId: string;
  readonly outputs: readonly JsonValue[];
  readonly error: string;
  readonly errorCode: string;
  readonly errorDetails: JsonObject;
  /** What the agent sent, where its task failed. */
  readonly receivedMessages?: readonly ReceivedMessage[];
}

/** A step's outputs by subtask description. A repeated description becomes `<description> [<agent>#<index>]`. */
export type StepOutputs = Readonly<Record<string, readonly JsonValue[]>>;

export interface ExecutionResult {
  readonly executionId: string;
  readonly success: boolean;
  /** By step name; failed steps too. */
  readonly stepOutputs: Readonly<Record<string, StepOutputs>>;
  /** One entry per finished subtask, in the order in which they finished. */
  readonly history: readonly HistoryEntry[];
  readonly error?: string;
  readonly errorCode?: string;
}

/** Why a run or a route decision failed. */
export interface Failure {
  readonly error: string;
  readonly errorCode: string;
}
