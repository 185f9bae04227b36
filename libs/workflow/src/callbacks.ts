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
  readonly executionId: string;
  /** The id that `WorkflowRunner.find`, `cancel` and `resume` take. */
  readonly runId: string;
  readonly workflow: { readonly id: string; readonly name: string };
  readonly caller: Caller;
  /** The host's own JSON, as given when the run was started. */
  readonly context: JsonValue | undefined;
  /** Aborts when the answer is no longer wanted. `signal.reason.code` says why. */
  readonly signal: AbortSignal;
}

export interface UpstreamResult {
  readonly stepName: string;
  readonly taskResults: readonly TaskExecutionResult[];
  /** Where the step failed, and a failure edge led on. */
  readonly error?: string;
  readonly errorCode?: A2atErrorCode;
}

export interface WorkflowInput {
  readonly runtimeIntent: string;
  /** Chosen by the step's `contextFrom`. The engine never adds them to a message. */
  readonly upstreamResults: readonly UpstreamResult[];
}

export interface TaskRequest extends RunRequest {
  /** The engine's id for the subtask. It is the same if the callback runs again after a takeover. */
  readonly taskId: string;
  readonly stepName: string;
  readonly agentName: string;
  readonly skill: string;
  /** The subtask's description. */
  readonly instruction: string;
  readonly language: string;
  readonly input: BusinessInput;
  readonly workflowInput: WorkflowInput;
  /** In a `for_each` step. */
  readonly item?: JsonValue;
  readonly itemIndex?: number;
  /** Which try this is, from 1. The engine always sets it. */
  readonly attempt?: number;
}

export interface ItemsRequest extends RunRequest {
  readonly stepName: string;
  readonly workflowInput: WorkflowInput;
}

/** Names the subtask and the item to undo. `taskId` and `attempt` are the undo's own. */
export interface UndoRequest extends TaskRequest {
  /** `unknown` means that the work may or may not have been done. */
  readonly outcome: 'succeeded' | 'unknown';
  readonly outputs: readonly JsonValue[];
}

export interface RouteRequest extends RunRequest {
  readonly stepName: string;
  readonly nextStep: string;
  readonly condition: string;
  /** That of the step which the edge leaves. */
  readonly workflowInput: WorkflowInput;
  readonly currentResults: readonly TaskExecutionResult[];
}

export interface NegotiationRequest extends RunRequest, NegotiationPrompt {
  readonly task: TaskRequest;
}

export interface QuestionRequest extends RunRequest, QuestionPrompt {
  readonly task: TaskRequest;
}

/** The host's content and decisions. A callback that is missing fails the work that needs it. */
export interface ControlPoint {
  /** Writes the message for a remote subtask. The engine sends it as it is. */
  onTask?(request: TaskRequest): MessageContent | PromiseLike<MessageContent>;
  /** Does a subtask of a `SelfLoop` step. */
  onSelfTask?(request: TaskRequest): TaskResult | PromiseLike<TaskResult>;
  /** Lists the items of a `for_each` step, as JSON values. */
  onItems?(request: ItemsRequest): readonly unknown[] | PromiseLike<readonly unknown[]>;
  /** Undoes one subtask of a step with `undo`: by a message for the same agent, or by itself. */
  onUndo?(request: UndoRequest): MessageContent | TaskResult | PromiseLike<MessageContent | TaskResult>;
  /** Judges one conditional edge. */
  onRoute?(request: RouteRequest): RouteDecision | PromiseLike<RouteDecision>;
  /** Answers an agent's Propose. */
  onNegotiation?(request: NegotiationRequest): NegotiationReply | PromiseLike<NegotiationReply>;
  /** Answers an agent's question that is no Propose. */
  onInputRequired?(
    question: string,
    request: QuestionRequest,
  ): MessageContent | string | PromiseLike<MessageContent | string>;
  /** Is told what an agent needs, such as a visit to a consent link. The engine then goes on following the task. */
  onAuthRequired?(question: string, request: QuestionRequest): unknown;
}
