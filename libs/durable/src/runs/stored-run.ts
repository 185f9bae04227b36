import { AsyncResource } from 'node:async_hooks';
import {
  infoOf,
  isVersioned,
  notWaiting,
  runNotFound,
  RunState,
  type DrivenRun,
  type EventListener,
  type Leaving,
  type RunInfo,
  type RunSpec,
  type RunStatus,
} from '../../../engine/src/index.js';
import { abortable } from '../../../platform/src/index.js';
import { A2atError, AbortCode, type JsonValue } from '../../../protocol/src/index.js';
import type { ExecutionResult, Failure } from '../../../workflow/src/index.js';
import type { RunLogs } from './run-logs.js';
import type { RunTable } from './run-table.js';
import { batchApplier, type FactBatch } from './stored-forms.js';

export interface ThisReplica {
  /** True if no replica has this version of a control point. */
  isMissing(version: string): Promise<boolean>;
  /** These two spare a run that is steered from here the wait for a notification. */
  cancel(reason: Failure): void;
  attend(): void;
}

/** A run as any replica sees it: rebuilt from its stored facts, and steered through the database. */
export class StoredRun implements DrivenRun {
  readonly info: RunInfo;

  constructor(
    private readonly spec: RunSpec,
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
          if (state.result) resolve(state.result);
        } catch (error) {
          reject(error as Error);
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
    const status = (await this.rebuild(onPast)).status();
    const { controlPoint } = this.spec;
    const isStranded = isVersioned(controlPoint) && !status.result && (await this.here.isMissing(controlPoint));
    return isStranded ? { ...status, missingControlPoint: controlPoint } : status;
  }

  async cancel(reason: Failure): Promise<void> {
    this.here.cancel(reason);
    await this.table.cancel('execution_id', this.spec.executionId, reason);
    this.here.attend();
  }

  async resume(key: string, value: JsonValue): Promise<void> {
    const waiting = (await this.rebuild()).waitingFor(key);
    const isInTime = waiting !== undefined && Date.now() < waiting.suspension!.expiresAt;
    if (!isInTime || !(await this.table.answer(this.spec.executionId, waiting.job.ref, { value })))
      throw notWaiting(key);
    this.here.attend();
  }

  private async rebuild(onEvent?: EventListener): Promise<RunState> {
    const { executionId, runId } = this.spec;
    const head = (await this.table.heads([executionId])).get(executionId);
    if (!head) throw runNotFound(runId);
    return rebuilt(this.spec, await this.logs.replay(head), onEvent);
  }
}

export function rebuilt(
  spec: RunSpec,
  batches: readonly FactBatch[],
  onEvent: EventListener = () => undefined,
): RunState {
  const state = new RunState(spec, { onEvent });
  state.begin();
  batches.forEach(batchApplier(state));
  return state;
}
