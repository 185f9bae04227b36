import { isRecord, type JsonValue } from '../../protocol/src/index.js';
import type { EventDraft } from './events.js';
import type { Subtask, WorkflowEdge, WorkflowStep } from './model.js';
import type { TryMarks, TryOutcome } from './results.js';
import { laterTryIdOf, subtaskIdOf } from './subtask-ids.js';

/** Stored facts name jobs by their `ref`, so its form must never change. */
interface JobOfStep {
  /**
   * `s0/t1` is subtask 1 of step 0, `s0/t1/i5/a2` its second try for item 5, and `s0/t1/undo` its undo. `s0/e2` is an
   * edge.
   */
  readonly ref: string;
  readonly step: WorkflowStep;
  readonly stepIndex: number;
}

/** One try of a subtask, or of its undo. A local try may turn into a wait, for a person or for a time. */
export interface SubtaskJob extends JobOfStep {
  readonly kind: 'remote' | 'local' | 'undo';
  readonly index: number;
  readonly subtask: Subtask;
  readonly agent: string;
  readonly item: Item | undefined;
  /** The number of the try, from 1. */
  readonly attempt: number;
  /**
   * The engine's id for this try, which no other item, try or undo shares. The ids sent to the agent derive from it.
   */
  readonly taskId: string;
  readonly undoes: Try | undefined;
}

export interface RouteJob extends JobOfStep {
  readonly kind: 'route';
  readonly index: number;
  readonly edge: WorkflowEdge;
}

export interface ItemsJob extends JobOfStep {
  readonly kind: 'items';
}

/** The pause between two tries. */
export interface TimerJob extends JobOfStep {
  readonly kind: 'timer';
  readonly after: SubtaskJob;
  readonly delayMs: number;
}

/** A piece of work that a driver does for the scheduler. */
export type Job = SubtaskJob | RouteJob | ItemsJob | TimerJob;

export interface Item {
  readonly value: JsonValue;
  readonly index: number;
  /** How many items the step has. */
  readonly count: number;
}

/** A try that has ended. */
export interface Try {
  readonly job: SubtaskJob;
  readonly outcome: TryOutcome;
}

/** What the scheduler asks for in answer to one input. */
export interface Effects {
  /** Each group is one step's or one item's subtasks, one step's conditional edges, or a single job. */
  readonly start: (readonly Job[])[];
  /** Jobs whose outcome the run has stopped waiting for. */
  readonly cancel: Job[];
  readonly events: EventDraft[];
}

export const isTaskJob = (job: Job): job is SubtaskJob => 'taskId' in job;

type Identity = Pick<SubtaskJob, 'step' | 'stepIndex' | 'index' | 'item' | 'attempt' | 'undoes'>;

export function subtaskJob(
  executionId: string,
  { step, stepIndex, index, item, attempt, undoes }: Identity,
): SubtaskJob {
  const subtask = step.subtasks[index]!;
  const first = undoes ? `${undoes.job.ref}/undo` : `s${stepIndex}/t${index}${item ? `/i${item.index}` : ''}`;
  const ref = attempt > 1 ? `${first}/a${attempt}` : first;
  const taskId =
    item || undoes || attempt > 1 ? laterTryIdOf(executionId, ref) : subtaskIdOf(executionId, step.name, index);
  const kind = undoes ? 'undo' : step.type === 'SelfLoop' ? 'local' : 'remote';
  const agent = (item && agentOfItem(step, item.value)) ?? subtask.agent;
  return { kind, ref, step, stepIndex, index, subtask, agent, item, attempt, taskId, undoes };
}

/**
 * The agent that an item names. Undefined where the step has no `agent_from`, or the item has no name in that field.
 */
export function agentOfItem({ policy }: WorkflowStep, item: JsonValue): string | undefined {
  const field = policy?.forEach?.agentFrom;
  const name = field !== undefined && isRecord(item) ? item[field] : undefined;
  return (typeof name === 'string' && name.trim()) || undefined;
}

/** What tells this try from the subtask's others. Undefined for the first try of a subtask that has no policy. */
export function marksOf({ step, item, attempt, undoes }: SubtaskJob): TryMarks | undefined {
  if (!step.policy && attempt === 1) return undefined;
  return { ...(item && { itemIndex: item.index }), attempt, ...(undoes && { undo: true }) };
}
