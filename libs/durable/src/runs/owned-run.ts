import {
  Execution,
  throughOutages,
  type RunFact,
  type RunHost,
  type RunServices,
  type RunSpec,
} from '../../../engine/src/index.js';
import { abortable, AbortScope } from '../../../platform/src/index.js';
import { A2atError, AbortCode, type JsonValue } from '../../../protocol/src/index.js';
import type { Failure, Suspension } from '../../../workflow/src/index.js';
import type { ReplicaLease } from '../database/index.js';
import type { DbosRuntime } from './dbos-runtime.js';
import { FactPacker } from './fact-packing.js';
import type { RunLogs } from './run-logs.js';
import type { RunTable } from './run-table.js';
import { batchApplier, NO_FACTS, type FactBatch } from './stored-forms.js';

/** Past this many of one subtask, its status, artifact and message events are dropped. Its result is whole regardless. */
export const MAX_STREAM_EVENTS = 1000;
const STREAM_EVENTS = ['agent_status_update', 'agent_artifact_update', 'agent_message_event'];
/** In case a notification was lost. */
const ANSWER_CHECK_MS = 60_000;

export interface OwnedRunParts {
  readonly dbos: DbosRuntime;
  readonly lease: ReplicaLease;
  readonly table: RunTable;
  readonly logs: RunLogs;
  readonly services: RunServices;
}

/** Runs work in the async context that the run's callbacks should see. */
export type RunContext = <T>(work: () => T) => T;

/**
 * A run that this replica executes, as one DBOS workflow. Jobs run outside DBOS. Each DBOS step stores the facts that
 * they have reported since the last, and only stored facts move the run on. So steps are strictly in sequence, a
 * failed job is a value like any other, and a replay starts no job: jobs are launched by the first step that has no stored value.
 */
export class OwnedRun implements RunHost {
  /** How many batches have been applied. */
  length = 0;
  /** False while stored batches are still being replayed. */
  isCaughtUp: boolean;
  private readonly execution: Execution;
  private readonly owned = new AbortScope();
  private readonly streamEventCounts = new Map<string, number>();
  private readonly answerWaits = new Set<() => void>();
  private facts: RunFact[] = [];
  private recorders: (() => void)[] = [];
  private isStepWanted = false;
  private isCancelled = false;
  private wake: (() => void) | undefined;

  constructor(
    private readonly spec: RunSpec,
    private readonly parts: OwnedRunParts,
    private readonly inContext: RunContext,
    isNew: boolean,
  ) {
    this.isCaughtUp = isNew;
    this.execution = inContext(() => new Execution(spec, parts.services, this));
  }

  get isAbandoned(): boolean {
    return this.owned.signal.aborted;
  }

  /** True if handing the run over now would interrupt nothing. */
  get isSuspended(): boolean {
    return this.execution.state.status().state === 'suspended';
  }

  /** The DBOS workflow's body. It never settles once the run is abandoned, or DBOS would store that as its end. */
  async execute(): Promise<void> {
    const { execution, spec } = this;
    const { dbos, lease, logs, table } = this.parts;
    const [packer, apply] = [new FactPacker(), batchApplier(execution.state)];
    this.inContext(() => execution.state.begin());
    while (!execution.state.result) {
      let recorders: (() => void)[] = [];
      let producedAt = 0;
      const step = dbos.step(async () => {
        await this.workUntilNews();
        const facts = this.facts.map((fact) => packer.pack(fact));
        [recorders, producedAt] = [this.recorders, performance.now()];
        [this.facts, this.recorders, this.isStepWanted] = [[], [], false];
        return { at: Date.now(), facts } satisfies FactBatch;
      });
      const batch = await step.catch((error: unknown) => this.skipFailedStep(error));
      if (this.isAbandoned) return never();
      this.inContext(() => apply(batch));
      logs.publish(spec.executionId, this.length++, batch);
      // A process that froze after storing may have lost the run since. It sends nothing until a further step is stored.
      if (lease.heldSince(producedAt)) for (const recorded of recorders) recorded();
      else if (recorders.length > 0) {
        this.recorders.push(...recorders);
        this.checkOwnership();
      }
    }
    this.inContext(() => execution.finish(execution.state.result!));
    await throughOutages(() => table.markEnded(spec.executionId), this.owned.signal);
  }

  /** Stores a step even without facts, which fails if another replica has the run. */
  checkOwnership(): void {
    this.isStepWanted = true;
    this.wake?.();
  }

  cancel(reason: Failure): void {
    if (!this.isCancelled) this.report({ kind: 'abort', reason });
    this.isCancelled = true;
  }

  /** Somebody may have answered one of the run's waits. */
  checkAnswers(): void {
    for (const wake of this.answerWaits) wake();
  }

  /** Leaves the run, and its remote tasks, to another replica. */
  abandon(): void {
    this.owned.abort(new A2atError(AbortCode.handover, 'Another replica goes on with this run'));
    this.execution.abandon();
  }

  report(fact: RunFact): void {
    if (fact.kind === 'agent' && STREAM_EVENTS.includes(fact.event.type)) {
      const count = (this.streamEventCounts.get(fact.job) ?? 0) + 1;
      this.streamEventCounts.set(fact.job, count);
      if (count > MAX_STREAM_EVENTS) return;
    }
    this.facts.push(fact);
    this.wake?.();
  }

  record(fact: RunFact): Promise<void> {
    this.report(fact);
    return abortable(new Promise<void>((recorded) => this.recorders.push(recorded)), this.owned.signal);
  }

  async awaitAnswer(
    job: string,
    { expiresAt }: Suspension,
    signal: AbortSignal,
  ): Promise<{ value: JsonValue } | undefined> {
    const { table } = this.parts;
    const { executionId } = this.spec;
    for (;;) {
      let wake!: () => void;
      const woken = new Promise<void>((resolve) => this.answerWaits.add((wake = resolve)));
      const left = expiresAt - Date.now();
      const timer = setTimeout(wake, Math.max(0, Math.min(left, ANSWER_CHECK_MS)));
      try {
        // An answer that came in time stands, however late this replica reads it.
        if (left <= 0) await throughOutages(() => table.answer(executionId, job, undefined), signal);
        const answer = await throughOutages(() => table.answerTo(executionId, job), signal);
        if (answer) return answer === 'expired' ? undefined : answer;
        await abortable(woken, signal);
      } finally {
        clearTimeout(timer);
        this.answerWaits.delete(wake);
      }
    }
  }

  /** A replay throws a stored error again, which would stop the run at that step for ever. */
  private async skipFailedStep(error: unknown): Promise<FactBatch> {
    const cursor = { executionId: this.spec.executionId, position: this.length };
    if (this.isCaughtUp || this.isAbandoned || !(await this.parts.table.isFailedStep(cursor))) throw error;
    return NO_FACTS;
  }

  private async workUntilNews(): Promise<void> {
    this.isCaughtUp = true;
    // A cancel that came while the run had no owner is stored before anything starts.
    if (!this.facts.some(({ kind }) => kind === 'abort')) this.inContext(() => this.execution.launch());
    if (this.facts.length === 0 && !this.isStepWanted) await new Promise<void>((wake) => (this.wake = wake));
    // Whatever else finishes in this turn of the event loop shares the step.
    await new Promise(setImmediate);
    if (this.isAbandoned) await never();
  }
}

export const never = () => new Promise<never>(() => undefined);
