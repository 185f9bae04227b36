import { AsyncResource } from 'node:async_hooks';
import {
  checkJoin,
  infoOf,
  isRetryNeeded,
  isVersioned,
  notWaiting,
  runNotFound,
  RunState,
  statusOf,
  type Answer,
  type AuditEntry,
  type Cancellation,
  type DrivenRun,
  type RetryFact,
  type EventListener,
  type Leaving,
  type RunInfo,
  type RunSpec,
  type RunStatus,
} from '../../../engine/src/index.js';
import { abortable } from '../../../platform/src/index.js';
import { A2atError, AbortCode } from '../../../protocol/src/index.js';
import type { ExecutionResult } from '../../../workflow/src/index.js';
import type { RunLogs } from './run-logs.js';
import type { RunTable } from './run-table.js';
import { batchApplier, rebuilt, type FactBatch } from './stored-forms.js';

export interface ThisReplica {
  /** True if no replica has this version of a control point. */
  isMissing(version: string): Promise<boolean>;
  /** `cancel` and `attend` reach this replica's own runs directly, which spares them the wait for a notification. */
  cancel(reason: Cancellation): void;
  attend(): void;
}

/** A run as any replica sees it: rebuilt from its stored facts, and steered through the database. */
export class StoredRun implements DrivenRun {
  readonly info: RunInfo;

  constructor(
    private readonly spec: RunSpec,
    /** How many retries had been asked for when the run was found. An earlier ending is not its result. */
    private retries: number,
    private readonly table: RunTable,
    private readonly logs: RunLogs,
    private readonly here: ThisReplica,
  ) {
    this.info = infoOf(spec);
  }

  async follow(onEvent: EventListener, signal: AbortSignal, leaving?: Leaving): Promise<ExecutionResult> {
    const state = new RunState(this.spec, { onEvent });
    state.begin();
    if (state.result) return state.result;
    const apply = batchApplier(state);
    let stop!: () => void;
    const ended = new Promise<ExecutionResult>((resolve, reject) => {
      const onBatches = (batches: readonly FactBatch[]) => {
        try {
          batches.forEach(apply);
          if (state.result && state.scheduler.retries >= this.retries) resolve(state.result);
        } catch (error) {
          const failure = error as Error;
          reject(failure);
        }
      };
      stop = this.logs.read(this.spec.executionId, {
        onBatches: AsyncResource.bind(onBatches),
        onParked: () => {
          if (leaving?.isWilling() && leaving.leave(this.spec.executionId))
            reject(new A2atError(AbortCode.handover, 'The run is parked'));
        },
        onDeleted: () => reject(runNotFound(this.spec.runId)),
        stays: () => !leaving?.isWilling(),
      });
    });
    return abortable(ended, signal).finally(stop);
  }

  async status(onPast?: EventListener): Promise<RunStatus> {
    const status = statusOf(await this.rebuild(onPast));
    const { controlPoint } = this.spec;
    const isStranded = isVersioned(controlPoint) && !status.result && (await this.here.isMissing(controlPoint));
    return isStranded ? { ...status, missingControlPoint: controlPoint } : status;
  }

  async cancel(reason: Cancellation): Promise<void> {
    this.here.cancel(reason);
    await this.table.cancel('execution_id', this.spec.executionId, reason);
    this.here.attend();
  }

  async resume(key: string, answer: Answer): Promise<void> {
    const waiting = (await this.rebuild()).waitingFor(key);
    const isInTime = waiting !== undefined && Date.now() < waiting.suspension!.expiresAt;
    if (!isInTime || !(await this.table.answer(this.spec.executionId, waiting.job.ref, answer))) throw notWaiting(key);
    this.here.attend();
  }

  async retry(fact: RetryFact): Promise<void> {
    const { executionId, runId } = this.spec;
    const state = await this.rebuild();
    if (isRetryNeeded(state, fact)) {
      state.apply(fact, Date.now());
      const first = (await this.table.retry(state, fact)) ? fact : await this.table.latestRetry(executionId);
      if (!first) throw runNotFound(runId);
      checkJoin(first, fact);
      this.here.attend();
    }
    this.retries = state.scheduler.retries;
  }

  async audit(): Promise<AuditEntry[]> {
    return (await this.rebuild()).audit.entries;
  }

  /**
   * Replays the run. A retry is included from the moment that it is asked for, even if no replica has taken it up yet.
   */
  private async rebuild(onEvent?: EventListener): Promise<RunState> {
    const { executionId, runId } = this.spec;
    const head = (await this.table.heads([executionId])).get(executionId);
    if (!head) throw runNotFound(runId);
    const state = rebuilt(this.spec, await this.logs.replay(head), onEvent);
    const retry = head.retries > state.scheduler.retries && (await this.table.latestRetry(executionId));
    if (retry) state.apply(retry, Date.now());
    return state;
  }
}
