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

/** An event before it has a time. */
export type EventDraft = {
  [T in WorkflowEventType]: { readonly type: T; readonly data: EventData[T] & { readonly executionId: string } };
}[WorkflowEventType];

/** `timestamp` is in seconds since the epoch. */
export type WorkflowEvent = EventDraft & { readonly timestamp: number };
