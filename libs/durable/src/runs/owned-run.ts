import {
  abortFactOf,
  Execution,
  summaryOf,
  throughOutages,
  type Answer,
  type Cancellation,
  type RunFact,
  type RunHost,
  type RunServices,
  type RunSpec,
} from '../../../engine/src/index.js';
import { abortable, AbortScope, MAX_TIMEOUT_MS, onAbort } from '../../../platform/src/index.js';
import { A2atError, AbortCode } from '../../../protocol/src/index.js';
import { isTaskJob, type Suspension } from '../../../workflow/src/index.js';
import type { ReplicaLease } from '../database/index.js';
import type { AgentSlots } from './agent-slots.js';
import type { DbosRuntime } from './dbos-runtime.js';
import { FactPacker } from './fact-packing.js';
import type { RunClaims, RunNews, Segment, Standing } from './run-claims.js';
import type { RunLogs } from './run-logs.js';
import type { RunTable } from './run-table.js';
import { batchApplier, NO_FACTS, type FactBatch } from './stored-forms.js';
import { StreamAllowance } from './stream-allowance.js';

/** @limit How long a run that only waits stays in memory, in case its answer is quick. */
const PARK_AFTER_MS = 1000;
/**
 * Waking reads every segment, so the more a run has, the longer a wait must be for parking to pay.
 * @limit What must be left of a wait for it to be parked, for each time that a replica has taken the run up.
 */
const PARKED_PER_SEGMENT_MS = 1000;

export interface OwnedRunParts {
  readonly dbos: DbosRuntime;
  readonly lease: ReplicaLease;
  readonly table: RunTable;
  readonly claims: RunClaims;
  readonly logs: RunLogs;
  readonly slots: AgentSlots;
  readonly services: RunServices;
}

/** Runs work in the async context that the run's callbacks should see. */
export type RunContext = <T>(work: () => T) => T;

export interface RunTenure extends Segment {
  readonly spec: RunSpec;
  readonly inContext: RunContext;
  /** For a new run, the `performance.now()` from before it was stored. */
  readonly storedSince?: number;
}

/**
 * A run that this replica executes, as one DBOS workflow, until it ends or is parked. Jobs run outside DBOS. Each DBOS
 * step stores the facts that they have reported since the last, and only stored facts move the run on. So steps are
 * strictly in sequence, a failed job is a value like any other, and no job starts until earlier segments are replayed.
 */
export class OwnedRun implements RunHost {
  /** How many batches have been applied. */
  length = 0;
  /** False while stored batches are still being replayed. */
  isCaughtUp: boolean;
  /** False until DBOS has called `execute`. */
  hasBegun = false;
  parkedUntil: number | undefined;
  private readonly inContext: RunContext;
  private readonly execution: Execution;
  private readonly owned = new AbortScope();
  private readonly streamed = new StreamAllowance();
  private readonly answerWaits = new Set<() => void>();
  private facts: RunFact[] = [];
  private recorders: (() => void)[] = [];
  private isStepWanted = false;
  private isCancelled = false;
  private answerCount = 0;
  /** The summary that the run's row has, as JSON. */
  private listed: string | null = null;
  private wake: (() => void) | undefined;

  constructor(
    readonly tenure: RunTenure,
    private readonly parts: OwnedRunParts,
  ) {
    this.isCaughtUp = tenure.segment === 0;
    this.inContext = tenure.inContext;
    this.execution = this.inContext(() => new Execution(tenure.spec, parts.services, this));
  }

  get isAbandoned(): boolean {
    return this.owned.signal.aborted;
  }

  /** True if handing the run over now would interrupt nothing. */
  get isSuspended(): boolean {
    return this.execution.state.idleUntil !== undefined && !this.hasNews;
  }

  /** The DBOS workflow's body. It returns once the run has ended, is parked, or is another's. */
  async execute(onCaughtUp: () => void): Promise<void> {
    const { execution, tenure } = this;
    const { executionId, segment } = tenure;
    const { dbos, lease, logs, slots } = this.parts;
    const [packer, apply] = [new FactPacker(), batchApplier(execution.state)];
    const storeStep = dbos.stepWriter();
    this.hasBegun = true;
    const standing = await this.standing();
    if (!standing) return;
    if (standing.cancellation) this.cancel(standing.cancellation);
    const earlier = await this.persist(() => logs.replay({ executionId, segment: segment - 1 }));
    if (this.isAbandoned) return;
    this.inContext(() => {
      execution.state.begin();
      earlier.forEach(apply);
    });
    if (segment > 0) await this.persist(() => slots.adopt(tenure, execution.state.openTaskIds()));
    let isRetryDue = await this.takeRetry(standing);
    this.listed = standing.summary === undefined ? this.summary() : standing.summary;
    [this.length, this.isCaughtUp] = [earlier.length, true];
    if (segment > 0) logs.moved(executionId, this.length);
    onCaughtUp();
    if (!isRetryDue) await this.updateRow(this.length);
    while (isRetryDue || !execution.state.result) {
      if (!(await this.workUntilNews())) return;
      let recorders: (() => void)[] = [];
      let producedAt = 0;
      let endedTaskIds: string[] = [];
      const batch = await storeStep((): FactBatch => {
        if (this.isAbandoned) return NO_FACTS;
        const facts = this.facts.map((fact) => packer.pack(fact));
        endedTaskIds = this.facts.flatMap((fact) => this.taskEndedBy(fact) ?? []);
        [recorders, producedAt] = [this.recorders, performance.now()];
        [this.facts, this.recorders, this.isStepWanted] = [[], [], false];
        return { at: Date.now(), facts };
      });
      if (this.isAbandoned) return;
      this.inContext(() => apply(batch));
      isRetryDue = false;
      slots.release(executionId, endedTaskIds);
      // Whoever hears of a wait or of the end must find it in the list too.
      await this.updateRow(this.length + 1);
      const position = ++this.length;
      logs.publish(executionId, batch, { segment, offset: position - earlier.length, position });
      // A process that froze after storing may have lost the run since. It sends nothing until a further step is stored.
      if (lease.heldSince(producedAt)) for (const recorded of recorders) recorded();
      else if (recorders.length > 0) {
        this.recorders.push(...recorders);
        this.checkOwnership();
      }
    }
    this.inContext(() => execution.finish(execution.state.result!));
  }

  /** Stores a step even without facts, which fails if another replica has the run. */
  checkOwnership(): void {
    this.isStepWanted = true;
    this.wake?.();
  }

  cancel(cancellation: Cancellation): void {
    if (!this.isCancelled) this.report(abortFactOf(cancellation));
    this.isCancelled = true;
  }

  hear({ cancellation, answerCount }: RunNews): void {
    if (cancellation) this.cancel(cancellation);
    if (answerCount !== this.answerCount) for (const wake of this.answerWaits) wake();
    this.answerCount = answerCount;
  }

  /** Leaves the run, and its remote tasks, to another replica. */
  abandon(): void {
    this.owned.abort(new A2atError(AbortCode.handover, 'Another replica goes on with this run'));
    this.execution.abandon();
    this.wake?.();
  }

  onAbandoned(listener: () => void): void {
    onAbort(this.owned.signal, listener);
  }

  report(fact: RunFact): void {
    if (!this.streamed.keeps(fact)) return;
    this.facts.push(fact);
    this.wake?.();
  }

  record(fact: RunFact): Promise<void> {
    this.report(fact);
    return abortable(new Promise<void>((recorded) => this.recorders.push(recorded)), this.owned.signal);
  }

  async awaitAnswer(job: string, { expiresAt }: Suspension, signal: AbortSignal): Promise<Answer | undefined> {
    const { table } = this.parts;
    const { executionId } = this.tenure;
    for (;;) {
      let wake!: () => void;
      const woken = new Promise<void>((resolve) => this.answerWaits.add((wake = resolve)));
      const left = expiresAt - Date.now();
      const timer = setTimeout(wake, Math.max(0, Math.min(left, MAX_TIMEOUT_MS)));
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

  private taskEndedBy(fact: RunFact): string | undefined {
    const job = fact.kind === 'task' ? this.execution.state.jobs.get(fact.job)?.job : undefined;
    return job && isTaskJob(job) ? job.taskId : undefined;
  }

  /** Undefined if the run is another's: a claim that came before this segment's workflow existed could not fence it. */
  private async standing(): Promise<Partial<Standing> | undefined> {
    const { tenure, parts } = this;
    if (tenure.storedSince !== undefined && parts.lease.heldSince(tenure.storedSince)) return {};
    return this.persist(() => parts.claims.confirm(tenure));
  }

  /** A retry that the facts lack comes first, ahead of any cancel of it. */
  private async takeRetry({ retries = 0 }: Partial<Standing>): Promise<boolean> {
    if (retries <= this.execution.state.scheduler.retries) return false;
    const fact = await this.persist(() => this.parts.table.latestRetry(this.tenure.executionId));
    if (fact) this.facts.unshift(fact);
    return fact !== undefined;
  }

  private async updateRow(length: number): Promise<void> {
    const { state } = this.execution;
    const summary = this.summary();
    if (summary === this.listed && !state.result) return;
    await this.persist(() => this.parts.claims.record(this.tenure, state, length));
    this.listed = summary;
  }

  private summary(): string {
    return JSON.stringify(summaryOf(this.execution.state));
  }

  /** False once the run is no longer this replica's to execute. */
  private async workUntilNews(): Promise<boolean> {
    // A cancel that came while the run had no owner is stored before anything starts.
    if (!this.facts.some(({ kind }) => kind === 'abort')) this.inContext(() => this.execution.launch());
    while (!this.hasNews) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((wake) => {
        this.wake = wake;
        if (this.parksUntil() !== undefined) timer = setTimeout(wake, PARK_AFTER_MS);
      });
      clearTimeout(timer);
      if (!this.hasNews && (await this.park())) return false;
    }
    // Whatever else finishes in this turn of the event loop shares the step.
    await new Promise(setImmediate);
    return !this.isAbandoned;
  }

  private get hasNews(): boolean {
    return this.facts.length > 0 || this.isStepWanted || this.isAbandoned;
  }

  /** Undefined unless the run is at a wait for which parking pays. */
  private parksUntil(): number | undefined {
    const { executionId, segment } = this.tenure;
    const { idleUntil } = this.execution.state;
    if (idleUntil === undefined || idleUntil - Date.now() < PARKED_PER_SEGMENT_MS * (segment + 1)) return undefined;
    // Whoever began the run and awaits it holds its state anyway, and parking would lose the claims and async context.
    return segment === 0 && this.parts.logs.hasStayingReader(executionId) ? undefined : idleUntil;
  }

  /** Whatever is reported meanwhile comes of an answer, a cancel or the time, which all wake the parked run. */
  private async park(): Promise<boolean> {
    const until = this.parksUntil();
    if (until === undefined) return false;
    const openJobs = [...this.execution.state.jobs.keys()];
    const parking = { until, length: this.length, openJobs, knowsOfCancel: this.isCancelled };
    const isParked = await this.persist(() => this.parts.claims.park(this.tenure, parking));
    if (isParked) this.parkedUntil = until;
    return isParked;
  }

  private persist<T>(call: () => Promise<T>): Promise<T> {
    return throughOutages(call, this.owned.signal);
  }
}
