import {
  isTaskJob,
  marksOf,
  type ExecutionResult,
  type HistoryEntry,
  type RunPhase,
  type Suspension,
  type TryMarks,
} from '../../../workflow/src/index.js';
import { endStateOf } from './audit-trail.js';
import { infoOf, type RunInfo } from './run-facts.js';
import type { OpenJob, RunState } from './run-state.js';

/** A piece of a run that is in progress. Times are in milliseconds since the epoch. */
export interface ActiveJob extends TryMarks {
  /** The step that it belongs to. */
  readonly step: string;
  /** `wait` is for a person, and `timer` is a sleep or the pause after a try. */
  readonly kind: 'remote' | 'local' | 'undo' | 'route' | 'items' | 'timer' | 'wait';
  /** The subtask's agent. */
  readonly agent?: string;
  /** The engine's id for the try. */
  readonly taskId?: string;
  /** The agent's id for its task, once that is known. */
  readonly remoteTaskId?: string;
  /** When it began. */
  readonly startedAt: number;
  /** When a timer or a wait ends. */
  readonly wakesAt?: number;
}

/** What a run is doing, or how it ended. */
export interface RunStatus extends RunInfo {
  /** `suspended` means that everything left waits for a person, or sleeps. */
  readonly state: 'running' | 'suspended' | 'succeeded' | 'failed' | 'cancelled';
  /** The waits for a person. */
  readonly waiting: readonly Suspension[];
  /** Set once the run has ended. */
  readonly result?: ExecutionResult;
  /** The run's `intent`. */
  readonly intent?: string;
  /** `undoing` while a failed or cancelled run takes its work back. */
  readonly phase?: RunPhase;
  /** The work in progress. */
  readonly active?: readonly ActiveJob[];
  /** The tries and undos that may or may not have done their work. `retry` takes their `taskId` in `resend`. */
  readonly unknown?: readonly HistoryEntry[];
  /** Such as `change (version 2)`, while no replica has the version that began the run. The run waits for one. */
  readonly missingControlPoint?: string;
  /** How often the run has been retried. */
  readonly retries?: number;
}

export function statusOf(run: RunState): RunStatus {
  const { result, phase, retries } = run.scheduler;
  const jobs = [...run.jobs.values()].filter(({ cancelled }) => !cancelled);
  return {
    ...infoOf(run.spec),
    state: stateOf(run, result),
    intent: run.spec.runtimeIntent,
    waiting: run.waiting,
    result,
    phase,
    active: jobs.map(activeJobOf),
    unknown: run.scheduler.unknownOutcomes(),
    retries,
  };
}

export function stateOf({ idleUntil, jobs }: RunState, result: ExecutionResult | undefined): RunStatus['state'] {
  if (result) return endStateOf(result);
  const isSuspended = idleUntil !== undefined && [...jobs.values()].every(({ job }) => job.kind !== 'timer');
  return isSuspended ? 'suspended' : 'running';
}

function activeJobOf({ job, startedAt, remoteTaskId, suspension, wakesAt }: OpenJob): ActiveJob {
  const tried = job.kind === 'timer' ? job.after : isTaskJob(job) ? job : undefined;
  return {
    step: job.step.name,
    kind: suspension ? 'wait' : wakesAt === undefined ? job.kind : 'timer',
    ...(tried && { agent: tried.agent, taskId: tried.taskId, attempt: tried.attempt, ...marksOf(tried) }),
    ...(remoteTaskId !== undefined && { remoteTaskId }),
    startedAt,
    ...(wakesAt !== undefined && { wakesAt }),
  };
}
