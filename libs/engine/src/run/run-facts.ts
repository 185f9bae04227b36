import type { AgentEvent, Caller, JsonObject, JsonValue, MessageContent } from '../../../protocol/src/index.js';
import type { Failure, RouteDecision, SuspendRequest, TryOutcome, Workflow } from '../../../workflow/src/index.js';

/** Which run this is, and of what. */
export interface RunInfo {
  /** The engine's own id for the run, a random UUID. */
  readonly executionId: string;
  /** The id that was given, or one of ours. */
  readonly runId: string;
  /** The definition as it was when the run began. It has no steps if the run was refused. */
  readonly workflow: Workflow;
  /** Who started the run. */
  readonly caller: Caller;
  /** The A2A task that the run is bound to. */
  readonly taskId?: string;
  /** When it began, in milliseconds since the epoch. */
  readonly startedAt: number;
  /** @internal Set where the task's caller gets the center's events. `proven` means that the center keeps the record. */
  readonly dispatch?: 'proven' | 'listed' | 'open' | 'refused';
}

/** All that is fixed when a run begins. With the run's facts, in order, it gives every event and the result. */
export interface RunSpec extends RunInfo {
  /** The version of the rules by which the run is replayed. Absent means version 1. */
  readonly rules?: number;
  /** When the calling task times out, in milliseconds since the epoch. */
  readonly taskDeadline?: number;
  /** Why the run fails before its first step. */
  readonly refusal?: Failure;
  readonly runtimeIntent: string;
  readonly language: string;
  readonly controlPoint?: string;
  readonly context?: JsonValue;
  readonly taskTimeoutMs: number;
  readonly timeoutMs?: number;
}

/** Something that happened to a run. The durable driver stores these as JSON. */
export type RunFact =
  | JobFact
  | { readonly kind: 'slice' }
  | { readonly kind: 'abort'; readonly reason: Failure; readonly actor?: string }
  | RetryFact;

/** Retries a failed run. `resend` has the ids of the tries of unknown outcome that may be sent again. */
export interface RetryFact {
  readonly kind: 'retry';
  readonly resend: readonly string[];
  readonly actor?: string;
}

/** A try of a subtask has ended. Its stored `kind` is `task`. */
export interface SubtaskFact {
  readonly kind: 'task';
  readonly job: string;
  readonly outcome: TryOutcome;
  /** Who answered the subtask's wait. */
  readonly actor?: string;
  /** Set where the subtask's wait expired without an answer. */
  readonly isUnanswered?: true;
}

/** What `resume` was given. */
export interface Answer {
  readonly value: JsonValue;
  readonly actor?: string;
}

export interface Cancellation extends Failure {
  readonly actor?: string;
}

export const abortFactOf = ({ actor, ...reason }: Cancellation): RunFact => ({ kind: 'abort', reason, actor });

/** A fact about one job, which `job` names by its `ref`. */
export type JobFact =
  | { readonly kind: 'items'; readonly job: string; readonly outcome: readonly JsonValue[] | Failure }
  | { readonly kind: 'timer'; readonly job: string }
  | { readonly kind: 'sleeping'; readonly job: string; readonly until: number }
  | SubtaskFact
  | { readonly kind: 'route'; readonly job: string; readonly outcome: RouteDecision | Failure }
  | { readonly kind: 'agent'; readonly job: string; readonly event: AgentEvent }
  | { readonly kind: 'suspended'; readonly job: string; readonly request: SuspendRequest }
  | {
      readonly kind: 'checkpoint';
      readonly job: string;
      readonly checkpoint: JsonObject;
      /** What `onTask` returned. Only the job's first checkpoint has it. */
      readonly content?: MessageContent;
    };

export function infoOf({ executionId, runId, workflow, caller, taskId, startedAt, dispatch }: RunSpec): RunInfo {
  return Object.freeze({ executionId, runId, workflow, caller, taskId, startedAt, ...(dispatch && { dispatch }) });
}
