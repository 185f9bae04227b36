import type {
  A2atErrorCode,
  Caller,
  JsonValue,
  MessageContent,
  NegotiationPrompt,
  NegotiationReply,
  QuestionPrompt,
} from '../../protocol/src/index.js';
import type { BusinessInput } from './model.js';
import type { RouteDecision, TaskExecutionResult, TaskResult } from './results.js';

/** What every callback is told of its run. */
export interface RunRequest {
  /** The engine's own id for the run, a random UUID. */
  readonly executionId: string;
  /** The id that `WorkflowRunner.find`, `cancel` and `resume` take. */
  readonly runId: string;
  /** The workflow that the run executes. */
  readonly workflow: { readonly id: string; readonly name: string };
  /** Who started the run. After a takeover or parking its `claims` are empty, since a run does not store them. */
  readonly caller: Caller;
  /** The host's own JSON, as given when the run was started. */
  readonly context: JsonValue | undefined;
  /** Aborts when the answer is no longer wanted. `signal.reason.code` says why. */
  readonly signal: AbortSignal;
}

/** What an earlier step produced. */
export interface UpstreamResult {
  /** The step's name. */
  readonly stepName: string;
  /** One for each subtask; in a `for_each` step, one for each item and subtask, in the items' order. */
  readonly taskResults: readonly TaskExecutionResult[];
  /** Why the step failed, where a failure edge led on from it. */
  readonly error?: string;
  /** The code of that failure. */
  readonly errorCode?: A2atErrorCode;
}

/** What a step has to work from. */
export interface WorkflowInput {
  /** The run's `intent`. */
  readonly runtimeIntent: string;
  /**
   * The results of the earlier steps that the step's `context_from` chooses. The engine never adds them to a message.
   */
  readonly upstreamResults: readonly UpstreamResult[];
}

/** What `onTask` and `onSelfTask` are told of one try of a subtask. */
export interface TaskRequest extends RunRequest {
  /**
   * The engine's id for this try, never the agent's task id. It is the same if the callback runs again after a
   * takeover, so it can key a side effect.
   */
  readonly taskId: string;
  /** The step that the subtask belongs to. */
  readonly stepName: string;
  /** The subtask's `agent`, or the one that its item names under `agent_from`. */
  readonly agentName: string;
  /** The subtask's `skill`, or empty. */
  readonly skill: string;
  /** The subtask's description. */
  readonly instruction: string;
  /** The run's `lang`. */
  readonly language: string;
  /** The subtask's `input`, or else its description as `text`. */
  readonly input: BusinessInput;
  /** The run's intent, and the results of earlier steps. */
  readonly workflowInput: WorkflowInput;
  /** In a `for_each` step, the item that this try is for. */
  readonly item?: JsonValue;
  /** That item's place in the list, from 0. */
  readonly itemIndex?: number;
  /** Which try this is, from 1. The engine always sets it. */
  readonly attempt?: number;
}

/** What `onItems` is told. */
export interface ItemsRequest extends RunRequest {
  /** The `for_each` step. */
  readonly stepName: string;
  /** The run's intent, and the results of earlier steps. */
  readonly workflowInput: WorkflowInput;
}

/** Names the subtask and the item to undo. `taskId` and `attempt` are the undo's own. */
export interface UndoRequest extends TaskRequest {
  /** `unknown` means that the work may or may not have been done. */
  readonly outcome: 'succeeded' | 'unknown';
  /** The outputs of the work that is to be undone. */
  readonly outputs: readonly JsonValue[];
}

/** What `onRoute` is told of one conditional edge. */
export interface RouteRequest extends RunRequest {
  /** The step that the edge leaves. */
  readonly stepName: string;
  /** The step that it leads to. */
  readonly nextStep: string;
  /** The edge's `condition`, as it is written. */
  readonly condition: string;
  /** The input of the step that the edge leaves. */
  readonly workflowInput: WorkflowInput;
  /** The results of that step. */
  readonly currentResults: readonly TaskExecutionResult[];
}

/** What `onNegotiation` is told of an agent's Propose. */
export interface NegotiationRequest extends RunRequest, NegotiationPrompt {
  /** The subtask whose agent proposes. */
  readonly task: TaskRequest;
}

/** What `onInputRequired` and `onAuthRequired` are told beside the text of an agent's question. */
export interface QuestionRequest extends RunRequest, QuestionPrompt {
  /** The subtask whose agent asks. */
  readonly task: TaskRequest;
}

/**
 * Writes a workflow's messages and makes its decisions. Each callback may be sync or async, and one that is missing
 * fails the work that needs it. Throw a `BusinessFailure` to fail with a code of your own.
 */
export interface ControlPoint {
  /** Writes the message for a remote subtask. The engine sends it as it is. */
  onTask?(request: TaskRequest): MessageContent | PromiseLike<MessageContent>;
  /** Does a subtask of a `SelfLoop` step. */
  onSelfTask?(request: TaskRequest): TaskResult | PromiseLike<TaskResult>;
  /**
   * Lists the items of a `for_each` step, as JSON values, which are stored with the run. An empty list is a success. A
   * list past the limits, or an item that names no agent, fails the step before any item starts.
   */
  onItems?(request: ItemsRequest): readonly unknown[] | PromiseLike<readonly unknown[]>;
  /**
   * Undoes one subtask or item of a step with `undo`. It returns a message for the same agent, or a `TaskResult` where
   * it did the undoing itself or nothing needs any. In a `SelfLoop` step it returns a `TaskResult`.
   */
  onUndo?(request: UndoRequest): MessageContent | TaskResult | PromiseLike<MessageContent | TaskResult>;
  /** Judges one conditional edge. */
  onRoute?(request: RouteRequest): RouteDecision | PromiseLike<RouteDecision>;
  /** Answers an agent's Propose. With a store, the reply is recorded before it goes out, and is sent once. */
  onNegotiation?(request: NegotiationRequest): NegotiationReply | PromiseLike<NegotiationReply>;
  /**
   * Answers an agent's question that is no Propose. With a store, the answer is recorded before it goes out, and is
   * sent once.
   */
  onInputRequired?(
    question: string,
    request: QuestionRequest,
  ): MessageContent | string | PromiseLike<MessageContent | string>;
  /**
   * Is told what an agent needs, such as a visit to a consent link. The engine then goes on following the task. It may
   * be called again after a takeover.
   */
  onAuthRequired?(question: string, request: QuestionRequest): unknown;
}
