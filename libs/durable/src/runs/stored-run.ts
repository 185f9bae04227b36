import { AsyncResource } from 'node:async_hooks';
import {
  infoOf,
  notWaiting,
  runNotFound,
  RunState,
  type DrivenRun,
  type EventListener,
  type RunInfo,
  type RunSpec,
  type RunStatus,
} from '../../../engine/src/index.js';
import { abortable } from '../../../platform/src/index.js';
import type { JsonValue } from '../../../protocol/src/index.js';
import type { ExecutionResult, Failure } from '../../../workflow/src/index.js';
import type { RunLogs } from './run-logs.js';
import type { RunTable } from './run-table.js';
import { batchApplier, type FactBatch } from './stored-forms.js';

/** A run as any replica sees it: rebuilt from its stored facts, and steered through the database. */
export class StoredRun implements DrivenRun {
  readonly info: RunInfo;

  constructor(
    private readonly spec: RunSpec,
    private readonly table: RunTable,
    private readonly logs: RunLogs,
    /** Stops the run at once if this replica executes it. */
    private readonly cancelHere: (reason: Failure) => void,
  ) {
    this.info = infoOf(spec);
  }

  async follow(onEvent: EventListener, signal: AbortSignal): Promise<ExecutionResult> {
    const state = new RunState(this.spec, { onEvent });
    state.begin();
    if (state.result) return state.result;
    const apply = batchApplier(state);
    let stop!: () => void;
    const ended = new Promise<ExecutionResult>((resolve, reject) => {
      const onBatch = (batch: FactBatch) => {
        apply(batch);
        if (state.result) resolve(state.result);
      };
      const onDeleted = () => reject(runNotFound(this.spec.runId));
      stop = this.logs.read(this.spec.executionId, { onBatch: AsyncResource.bind(onBatch), onDeleted });
    });
    return abortable(ended, signal).finally(stop);
  }

  async status(): Promise<RunStatus> {
    return (await this.rebuild()).status();
  }

  async cancel(reason: Failure): Promise<void> {
    this.cancelHere(reason);
    await this.table.cancel('execution_id', this.spec.executionId, reason);
  }

  async resume(key: string, value: JsonValue): Promise<void> {
    const waiting = (await this.rebuild()).waitingFor(key);
    const isInTime = waiting !== undefined && Date.now() < waiting.suspension!.expiresAt;
    if (!isInTime || !(await this.table.answer(this.spec.executionId, waiting.job.ref, { value })))
      throw notWaiting(key);
  }

  private async rebuild(): Promise<RunState> {
    const [batches] = await this.table.batchesAfter([{ executionId: this.spec.executionId, position: 0 }]);
    if (!batches) throw runNotFound(this.spec.runId);
    const state = new RunState(this.spec, { onEvent: () => undefined });
    state.begin();
    batches.forEach(batchApplier(state));
    return state;
  }
}
