import type { EventDraft } from './events.js';
import type { Subtask, WorkflowEdge, WorkflowStep } from './model.js';

interface JobOfStep {
  /** Such as `s0/t1` or `s0/e2`: the step's index, and the subtask's or the edge's. */
  readonly ref: string;
  readonly step: WorkflowStep;
  readonly stepIndex: number;
  readonly index: number;
}

export interface TaskJob extends JobOfStep {
  readonly kind: 'task';
  readonly subtask: Subtask;
  readonly taskId: string;
}

export interface RouteJob extends JobOfStep {
  readonly kind: 'route';
  readonly edge: WorkflowEdge;
}

/** A piece of work that a driver does for the scheduler. */
export type Job = TaskJob | RouteJob;

/** What the scheduler asks for in answer to one input. */
export interface Effects {
  /** Each group is one step's subtasks, or one step's conditional edges. */
  readonly start: (readonly Job[])[];
  /** Jobs whose outcome is no longer wanted. */
  readonly cancel: Job[];
  readonly events: EventDraft[];
}
