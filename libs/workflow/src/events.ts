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
  readonly key: string;
  readonly prompt: JsonValue;
  readonly step: string;
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
}

type AgentEventData = {
  [E in AgentEvent as E['type']]: Omit<E, 'type'> & OfSubtask & { readonly logicalTaskId: string };
};

type Outputs = Pick<ExecutionResult, 'history' | 'stepOutputs' | 'undo'>;

interface EventData extends AgentEventData {
  /** `retry` counts the retries of the run, each of which begins with this event. */
  start: { readonly workflow: string; readonly steps: number; readonly retry?: number };
  step_start: { readonly step: string };
  task_request: OfSubtask & { readonly task: string; readonly itemCount?: number };
  task_suspended: OfSubtask & Suspension;
  /** A final state, or `pending` for a subtask that sleeps until `wakesAt`. `state` repeats `status`. */
  task_status_changed: OfSubtask & {
    readonly status: TaskStatus;
    readonly state: TaskStatus;
    readonly wakesAt?: number;
  };
  /** `retryInMs` is set where another try follows. */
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
  /** A failed step has `step` and `results`; a failed decision `step` and `next`; the run's last error `history`. */
  error: Failure &
    Partial<Outputs> & {
      readonly step?: string;
      readonly next?: string;
      readonly results?: StepOutputs;
      /** The step has a failure edge to go on by. */
      readonly handled?: true;
    };
  workflow_complete: { readonly success: boolean };
  complete: Outputs;
  close: unknown;
}

export type WorkflowEventType = keyof EventData;

/** The types by the Java engine's names. */
export const EventType = {
  START: 'start',
  STEP_START: 'step_start',
  TASK_REQUEST: 'task_request',
  TASK_SUSPENDED: 'task_suspended',
  AGENT_REQUEST: 'agent_request',
  AGENT_STATUS_UPDATE: 'agent_status_update',
  AGENT_ARTIFACT_UPDATE: 'agent_artifact_update',
  AGENT_MESSAGE_EVENT: 'agent_message_event',
  NEGOTIATION_REQUEST: 'negotiation_request',
  NEGOTIATION_RESOLVED: 'negotiation_resolved',
  NEGOTIATION_FAILED: 'negotiation_failed',
  AGENT_RESPONSE: 'agent_response',
  TASK_STATUS_CHANGED: 'task_status_changed',
  TASK_RESPONSE: 'task_response',
  STEP_COMPLETE: 'step_complete',
  ROUTE_DECISION: 'route_decision',
  ERROR: 'error',
  WORKFLOW_COMPLETE: 'workflow_complete',
  COMPLETE: 'complete',
  CLOSE: 'close',
} as const satisfies { [T in WorkflowEventType as Uppercase<T>]: T };

/** An event before it has a time. */
export type EventDraft = {
  [T in WorkflowEventType]: { readonly type: T; readonly data: EventData[T] & { readonly executionId: string } };
}[WorkflowEventType];

/** `timestamp` is in seconds since the epoch. */
export type WorkflowEvent = EventDraft & { readonly timestamp: number };
