import { A2atError, type Caller } from '../../protocol/src/index.js';
import type { ExecutionResult } from '../../workflow/src/index.js';
import type { ListedRun, RunFilter } from './run-list.js';
import type { AuditEntry } from './run/audit-trail.js';
import type { EventListener, RunServices } from './run/execution.js';
import type { Answer, Cancellation, RetryFact, RunInfo, RunSpec } from './run/run-facts.js';
import type { RunStatus } from './run/run-status.js';

export interface RunLimits {
  readonly maxLiveRuns: number;
  readonly maxStoredRuns: number;
  readonly maxStoredBytes: number;
  readonly maxReplayedEvents: number;
}

/**
 * Says which call of a handler began a run: the task's message, the name asked for, and its number among such calls.
 */
export interface RunOrigin {
  readonly messageId: string;
  readonly name: string;
  readonly ordinal: number;
}

export interface RunBinding {
  readonly origin: RunOrigin;
  /**
   * The number of the stored task's turn. If the task has a later turn, another replica has it, and no run is started
   * here.
   */
  readonly turn: number | undefined;
}

export interface TaskRun {
  readonly run: DrivenRun;
  readonly spec: RunSpec;
  readonly origin: RunOrigin | undefined;
  readonly hasEnded: boolean;
}

/** Where runs are kept and executed: in this process's memory, or on a database that replicas share. */
export interface RunDriver {
  /** Called once, by the runner that owns the driver. */
  attach(services: RunServices, limits: RunLimits): void;
  /** A new run, or the one that the same caller started under the same run id. */
  start(spec: RunSpec, binding?: RunBinding): Promise<DrivenRun>;
  /** The task's runs, oldest first. Only a driver whose runs outlive the process has this method. */
  runsOf?(taskId: string): Promise<TaskRun[]>;
  /**
   * The caller's runs with this run id or execution id; without a caller, anybody's. Two are enough to show that the id
   * is ambiguous.
   */
  find(id: string, caller: Caller | undefined): Promise<DrivenRun[]>;
  /** The runs that match the filter, newest first. */
  list(filter: RunFilter): Promise<ListedRun[]>;
  /** Lets runs go on for the grace period, then stops them or hands them over. */
  close(graceMs: number): Promise<void>;
}

/** Lets a follower stop following a run that the store has parked, so that neither of them stays in memory. */
export interface Leaving {
  isWilling(): boolean;
  /** Called once the run is parked. If it returns true, `follow` rejects with `app.handover`. */
  leave(executionId: string): boolean;
}

export interface DrivenRun {
  readonly info: RunInfo;
  /**
   * Gives the listener past events and then live ones. The signal only stops the following, and never cancels the run.
   */
  follow(listener: EventListener, signal: AbortSignal, leaving?: Leaving): Promise<ExecutionResult>;
  /** `onPast` is given the run's events so far. The memory driver has only the latest of them. */
  status(onPast?: EventListener): Promise<RunStatus>;
  /** Does nothing to a run that has ended. */
  cancel(reason: Cancellation): Promise<void>;
  resume(key: string, answer: Answer): Promise<void>;
  /** Retries a failed run. From then on, `follow` gives the retry's result. */
  retry(fact: RetryFact): Promise<void>;
  audit(): Promise<AuditEntry[]>;
}

export function notWaiting(key: string): A2atError {
  return new A2atError('workflow.not_waiting', `Nothing in the run waits under the key ${JSON.stringify(key)}`);
}

export function tooManyRuns(limit: number): A2atError {
  return new A2atError('workflow.busy', `${limit} runs are in progress, which is the limit`);
}

export function runnerClosed(): A2atError {
  return new A2atError('workflow.closed', 'The workflow runner is closed');
}

export function runNotFound(runId: string): A2atError {
  return new A2atError('workflow.run_not_found', `There is no run ${JSON.stringify(runId)}`);
}
