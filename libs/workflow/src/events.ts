import type { AgentEvent, JsonValue } from '../../protocol/src/index.js';
import type { ExecutionResult, Failure, HistoryEntry, StepOutputs, TaskStatus, TryMarks } from './results.js';

interface OfSubtask extends TryMarks {
  readonly step: string;
  readonly subtaskIndex: number;
  readonly agent: string;
  readonly taskId: string;
}

/** A local subtask that waits for `WorkflowRunner.resume`. */
export interface Suspension {
  /** What `resume` names the wait by. */
  readonly key: string;
  /** What the person is asked. */
  readonly prompt: JsonValue;
  /** The step that waits. */
  readonly step: string;
  /** When the wait times out, in milliseconds since the epoch. */
  readonly expiresAt: number;
}

type AgentEventData = {
  [E in AgentEvent as E['type']]: Omit<E, 'type'> & OfSubtask & { readonly logicalTaskId: string };
};

type Outputs = Pick<ExecutionResult, 'history' | 'stepOutputs' | 'undo'>;

interface EventData extends AgentEventData {
  start: { readonly workflow: string; readonly steps: number; readonly retry?: number };
  step_start: { readonly step: string };
  task_request: OfSubtask & { readonly task: string; readonly itemCount?: number };
  task_suspended: OfSubtask & Suspension;
  task_status_changed: OfSubtask & {
    readonly status: TaskStatus;
    readonly state: TaskStatus;
    readonly wakesAt?: number;
  };
  task_response: HistoryEntry & { readonly success: boolean; readonly retryInMs?: number };
  step_complete: { readonly step: string; readonly results: StepOutputs };
  route_decision: {
    readonly step: string;
    readonly next: string;
    readonly condition: string;
    readonly conditional: boolean;
    readonly allowed: boolean;
    readonly reason: string;
  };
  error: Failure &
    Partial<Outputs> & {
      readonly step?: string;
      readonly next?: string;
      readonly results?: StepOutputs;
      readonly handled?: true;
    };
  workflow_complete: { readonly success: boolean };
  complete: Outputs;
  close: unknown;
}

/** The `type` of a `WorkflowEvent`. */
export type WorkflowEventType = keyof EventData;

/** The types of a run's events, by the Java engine's names. */
export const EventType = {
  /** The run began, or a retry of it did, which `retry` counts. `workflow` is its name, and `steps` their number. */
  START: 'start',
  /** A step began. */
  STEP_START: 'step_start',
  /** A try began. `task` is the subtask's description. */
  TASK_REQUEST: 'task_request',
  /** A subtask waits for a person. */
  TASK_SUSPENDED: 'task_suspended',
  /** A message goes to an agent. Each send has one. */
  AGENT_REQUEST: 'agent_request',
  /** The agent's task changed its state, or reported progress. */
  AGENT_STATUS_UPDATE: 'agent_status_update',
  /** The agent sent an artifact, or a chunk of one. */
  AGENT_ARTIFACT_UPDATE: 'agent_artifact_update',
  /** The agent answered with a bare message. */
  AGENT_MESSAGE_EVENT: 'agent_message_event',
  /** The agent sent a Propose. */
  NEGOTIATION_REQUEST: 'negotiation_request',
  /** `onNegotiation` replied. */
  NEGOTIATION_RESOLVED: 'negotiation_resolved',
  /** The negotiation ended without a reply. */
  NEGOTIATION_FAILED: 'negotiation_failed',
  /** The call to the agent ended. */
  AGENT_RESPONSE: 'agent_response',
  /** A try reached its final state, or is `pending` while it sleeps until `wakesAt`. `state` repeats `status`. */
  TASK_STATUS_CHANGED: 'task_status_changed',
  /** A try ended, with its history entry. `retryInMs` is set where another follows. */
  TASK_RESPONSE: 'task_response',
  /** A step succeeded. */
  STEP_COMPLETE: 'step_complete',
  /** An edge was taken or not. Every edge has one, conditional or not. */
  ROUTE_DECISION: 'route_decision',
  /**
   * A step failed (`step` and `results`, and `handled` where it has a failure edge), a decision did (`step` and
   * `next`), or the run did (`history`).
   */
  ERROR: 'error',
  /** The run's steps have ended, with or without success. */
  WORKFLOW_COMPLETE: 'workflow_complete',
  /** The run succeeded. */
  COMPLETE: 'complete',
  /** The last event, once cancels have gone out. */
  CLOSE: 'close',
} as const satisfies { [T in WorkflowEventType as Uppercase<T>]: T };

/** An event before it has a time. */
export type EventDraft = {
  [T in WorkflowEventType]: { readonly type: T; readonly data: EventData[T] & { readonly executionId: string } };
}[WorkflowEventType];

/**
 * `{ type, data, timestamp }`, where `type` decides the type of `data`, and `timestamp` is in seconds since the epoch.
 */
export type WorkflowEvent = EventDraft & { readonly timestamp: number };
