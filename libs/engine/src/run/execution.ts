import { context, type Attributes, type Context } from '@opentelemetry/api';
import { log, MAX_TIMEOUT_MS, observe } from '../../../platform/src/index.js';
import { A2atError, AbortCode } from '../../../protocol/src/index.js';
import {
  isTaskJob,
  marksOf,
  type ExecutionResult,
  type Job,
  type SubtaskJob,
  type WorkflowEvent,
} from '../../../workflow/src/index.js';
import { JobScope } from './job-scope.js';
import { JobPerformer, type JobServices } from './job-performer.js';
import type { RunHost } from './run-host.js';
import { infoOf, type RunInfo, type RunSpec } from './run-facts.js';
import { NO_ROOM, OutputMemory } from './output-memory.js';
import { RunState, type OpenJob } from './run-state.js';

export type EventListener = (event: WorkflowEvent) => void;

export interface RunServices extends JobServices {
  /** The names of the app's control points that have a version. */
  versions(): readonly string[];
  /** Tells the observers that this process executes the run, and returns their listener, which never throws. */
  announce(run: RunInfo): EventListener | undefined;
}

/**
 * Does the work of one run in this process. The driver passes each reported fact to `state.apply`, and calls `launch`
 * whenever it has no fact left. No job starts before that call, so stored facts can be replayed first.
 */
export class Execution {
  readonly state: RunState;
  private readonly performer: JobPerformer;
  private readonly scopes = new Map<OpenJob, JobScope>();
  private readonly due: (readonly OpenJob[])[] = [];
  private readonly outputMemory = new OutputMemory();
  private nextSlice: NodeJS.Immediate | undefined;
  private span: { readonly context: Context; end(failure?: string): void } | undefined;
  private deadlineTimer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private readonly spec: RunSpec,
    private readonly services: RunServices,
    private readonly host: RunHost,
    onEvent?: EventListener,
  ) {
    const observer = services.announce(infoOf(spec));
    this.state = new RunState(spec, {
      onEvent: (event) => {
        this.outputMemory.note(event);
        observer?.(event);
        onEvent?.(event);
      },
      onDue: (group) => this.due.push(group),
      onChange: (open) => {
        if (!open.cancelled) this.due.push([open]);
        else this.scopes.get(open)?.abort(new A2atError(open.cancelled.errorCode, open.cancelled.error));
      },
    });
    this.performer = new JobPerformer(this.state, services, host);
  }

  /** Starts the jobs that are due. */
  launch(): void {
    if (this.stopped || this.state.result) return;
    this.span ??= this.openSpan();
    if (this.hasExpired()) return;
    if (!this.outputMemory.reserve() && this.state.phase === 'forward')
      return this.host.report({ kind: 'abort', reason: NO_ROOM });
    if (this.state.scheduler.hasBacklog) {
      this.nextSlice ??= setImmediate(() => {
        this.nextSlice = undefined;
        this.host.report({ kind: 'slice' });
      });
    }
    for (const group of this.due.splice(0)) context.with(this.span.context, () => this.startGroup(group));
  }

  /**
   * Ends the run's span and logs a failure. Call it once the state has a result. After a `retry` fact, `launch` works
   * again.
   */
  finish({ success, errorCode, error, undo }: ExecutionResult): void {
    clearTimeout(this.deadlineTimer);
    this.outputMemory.release();
    (this.span ?? this.openSpan()).end(errorCode);
    this.span = this.deadlineTimer = undefined;
    if (success) return;
    const { executionId, workflow } = this.spec;
    const fields = { executionId, workflow: workflow.name, errorCode, reason: error };
    log(this.services.logger, 'warn', 'WORKFLOW_STOPPED', { ...fields, notRun: this.state.scheduler.stepsNotRun() });
    if (!undo?.failed.length) return;
    log(this.services.logger, 'error', 'UNDO_INCOMPLETE', {
      ...fields,
      done: undo.done.length,
      failed: undo.failed.length,
      // Without a store the result is lost with the process, so the log has to say what was not undone.
      notUndone: undo.failed.map(({ step, itemIndex }) => (itemIndex === undefined ? step : `${step}[${itemIndex}]`)),
    });
  }

  /** Stops working and reports nothing more, because another replica goes on. Remote tasks are left running. */
  abandon(): void {
    if (this.stopped) return;
    this.stopped = true;
    this.outputMemory.release();
    clearTimeout(this.deadlineTimer);
    this.span?.end();
    const reason = new A2atError(AbortCode.handover, 'Another replica goes on with this run');
    for (const scope of this.scopes.values()) scope.abort(reason);
  }

  /**
   * Reports an abort and returns true if the run is past its deadline. Otherwise it sees that a timer watches the
   * deadline.
   */
  private hasExpired(): boolean {
    const { runDeadline } = this.state;
    if (runDeadline === undefined) return false;
    const left = runDeadline - Date.now();
    if (left > 0) {
      this.deadlineTimer ??= setTimeout(() => this.onDeadlineTimer(), Math.min(left, MAX_TIMEOUT_MS));
      return false;
    }
    const reason = { error: `The run timed out after ${this.spec.timeoutMs} ms`, errorCode: AbortCode.timeout };
    this.host.report({ kind: 'abort', reason });
    return true;
  }

  private onDeadlineTimer(): void {
    this.deadlineTimer = undefined;
    this.hasExpired();
  }

  private openSpan(): NonNullable<Execution['span']> {
    const { executionId, workflow } = this.spec;
    const work = { labels: { 'a2at.workflow': workflow.id }, attributes: { 'a2at.execution_id': executionId } };
    let span!: NonNullable<Execution['span']>;
    void observe('run', work, async (observation) => {
      const failure = await new Promise<string | undefined>((end) => (span = { context: context.active(), end }));
      if (failure) observation.fail(failure);
    });
    return span;
  }

  private startGroup(group: readonly OpenJob[]): void {
    const jobs = group.filter((open) => this.state.jobs.get(open.job.ref) === open && !this.scopes.has(open));
    const first = jobs[0]?.job;
    if (!first || !isTaskJob(first)) return jobs.forEach((open) => void this.run(open));
    const { type } = first.step;
    const labels = { 'a2at.workflow': this.spec.workflow.id, 'a2at.step.type': type };
    const forOpenAn = () => {
      const agents = new Set(
        first.item ? jobs.map(({ job }) => (job as SubtaskJob).agent) : first.step.subtasks.map(({ agent }) => agent),
      );
      return { stepId: `s${first.stepIndex}`, owner: [...agents].join() };
    };
    void observe('step', { labels, attributes: attributesOf(first), forOpenAn }, async (observation) => {
      const codes =
        jobs.length === 1 ? [await this.run(jobs[0]!)] : await Promise.all(jobs.map((job) => this.run(job)));
      const failure = type === 'AnySuccess' && codes.includes('') ? undefined : codes.find(Boolean);
      if (failure) observation.fail(failure);
    });
  }

  /** Resolves with the job's error code, which is empty on success. */
  private async run(open: OpenJob): Promise<string> {
    // An undo's timeout counts from now, since the undo is still wanted after an outage of any length.
    const since = open.job.kind === 'undo' ? Date.now() : open.startedAt;
    const scope = new JobScope(open.wakesAt === undefined ? this.timeoutOf(open.job) : Infinity, since);
    this.scopes.set(open, scope);
    if (open.cancelled) scope.abort(new A2atError(open.cancelled.errorCode, open.cancelled.error));
    const fact = await this.performer.perform(open, scope);
    this.scopes.delete(open);
    if (this.stopped) return '';
    if (fact.kind === 'task' && !fact.outcome.success && !open.cancelled) this.performer.logFailure(open, fact.outcome);
    this.host.report(fact);
    return fact.kind === 'task' ? fact.outcome.errorCode : '';
  }

  /**
   * The timeout of the job's callback. For a remote try, `RemoteCall` applies the policy's timeout from the moment of
   * sending.
   */
  private timeoutOf(job: Job): number {
    const seconds = isTaskJob(job) && job.step.type === 'SelfLoop' ? job.step.policy?.timeoutSeconds : undefined;
    return seconds ? Math.ceil(seconds * 1000) : this.spec.taskTimeoutMs;
  }
}

function attributesOf(job: SubtaskJob): Attributes {
  const marks = marksOf(job);
  if (!marks) return { 'a2at.step': job.step.name };
  const { itemIndex, attempt, undo } = marks;
  return { 'a2at.step': job.step.name, 'a2at.item_index': itemIndex, 'a2at.attempt': attempt, 'a2at.undo': undo };
}
