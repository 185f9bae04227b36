import type { AgentEvent, JsonValue } from '../../protocol/src/index.js';
import type { ExecutionResult, Failure, HistoryEntry, StepOutputs, TaskStatus } from './results.js';

interface OfSubtask {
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

type Outputs = Pick<ExecutionResult, 'history' | 'stepOutputs'>;

interface EventData extends AgentEventData {
  start: { readonly workflow: string; readonly steps: number };
  step_start: { readonly step: string };
  task_request: OfSubtask & { readonly task: string };
  task_suspended: OfSubtask & Suspension;
  /** Final states only. `state` repeats `status`. */
  task_status_changed: OfSubtask & { readonly status: TaskStatus; readonly state: TaskStatus };
  task_response: HistoryEntry & { readonly success: boolean };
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
    Partial<Outputs> & { readonly step?: string; readonly next?: string; readonly results?: StepOutputs };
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
