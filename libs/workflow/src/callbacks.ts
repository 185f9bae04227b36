import type {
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
