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

/** Which of a handler's calls began a run: its number among those under a name, for one message of its task. */
export interface RunOrigin {
  readonly messageId: string;
  readonly name: string;
  readonly ordinal: number;
}

export interface RunBinding {
  readonly origin: RunOrigin;
  /** The stored task's turn. Once that has passed, the handler is another replica's, and this one starts no run. */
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
  /** The task's runs, oldest first. Only a driver whose runs outlive the process has it. */
  runsOf?(taskId: string): Promise<TaskRun[]>;
  /** The runs with this run id or execution id: the caller's, or anybody's. Two are enough to show a clash. */
  find(id: string, caller: Caller | undefined): Promise<DrivenRun[]>;
  /** Newest first. */
  list(filter: RunFilter): Promise<ListedRun[]>;
  /** Lets runs go on for the grace period, then stops them or hands them over. */
  close(graceMs: number): Promise<void>;
}

/** How a follower leaves a run that its store has parked, so that neither is in memory. */
export interface Leaving {
  isWilling(): boolean;
  /** If it returns true, the following rejects with `app.handover`. */
  leave(executionId: string): boolean;
}

export interface DrivenRun {
  readonly info: RunInfo;
  /** Gives past events and then live ones. The signal ends the following, never the run. */
  follow(listener: EventListener, signal: AbortSignal, leaving?: Leaving): Promise<ExecutionResult>;
  /** `onPast` is first given the events so far; in memory, the latest of them. */
  status(onPast?: EventListener): Promise<RunStatus>;
  /** Does nothing to a run that has ended. */
  cancel(reason: Cancellation): Promise<void>;
  resume(key: string, answer: Answer): Promise<void>;
  /** From then on, `follow` gives the retry's result. */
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
