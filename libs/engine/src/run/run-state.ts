import {
  A2atError,
  AbortCode,
  type AgentEvent,
  type JsonObject,
  type JsonValue,
  type MessageContent,
} from '../../../protocol/src/index.js';
import {
  isTaskJob,
  marksOf,
  RULES,
  Scheduler,
  TaskResult,
  type Effects,
  type EventDraft,
  type ExecutionResult,
  type Failure,
  type Job,
  type RunPhase,
  type SuspendRequest,
  type Suspension,
  type SubtaskJob,
  type TryOutcome,
  type WorkflowEvent,
} from '../../../workflow/src/index.js';
import { AuditTrail } from './audit-trail.js';
import type { JobFact, RetryFact, RunFact, RunSpec } from './run-facts.js';

/** A job from when the scheduler asks for it until its work has stopped. Times are in milliseconds since the epoch. */
export interface OpenJob {
  readonly job: Job;
  readonly startedAt: number;
  /** Set once the run has stopped waiting for the job's outcome. */
  cancelled?: Failure;
  sentAt?: number;
  remoteTaskId?: string;
  checkpoint?: JsonObject;
  content?: MessageContent;
  /** When the job wakes. It is set while the job only waits: for a person, for a time, or between two tries. */
  wakesAt?: number;
  suspension?: Suspension;
  onTimeout?: JsonValue;
}

export interface RunStateListener {
  onEvent(event: WorkflowEvent): void;
  onDue?(group: readonly OpenJob[]): void;
  /** Called when a job is cancelled, or begins to wait. */
  onChange?(job: OpenJob): void;
}

const NOT_WANTED: Failure = { error: 'The result is no longer needed', errorCode: AbortCode.cancelled };
const JOB_FACTS = new Set<string>(['task', 'route', 'items', 'timer', 'agent', 'suspended', 'sleeping', 'checkpoint']);

/** A run as its facts so far have left it. It does no work itself, so any replica can rebuild it. */
export class RunState {
  readonly scheduler: Scheduler;
  readonly audit: AuditTrail;
  readonly jobs = new Map<string, OpenJob>();
  private readonly waits = new Map<string, OpenJob>();
  private readonly rules: number;
  private retriedAt: number | undefined;
  private closed = false;

  constructor(
    readonly spec: RunSpec,
    private readonly listener: RunStateListener,
  ) {
    this.rules = spec.rules ?? 1;
    if (this.rules > RULES)
      throw fromLaterRelease('workflow.unknown_rules', `follows the rules of version ${spec.rules}`);
    this.scheduler = new Scheduler(spec.workflow, spec.executionId, spec.runtimeIntent, this.rules);
    this.audit = new AuditTrail(spec);
  }

  /** Set once the run has ended and its cancelled jobs have stopped. */
  get result(): ExecutionResult | undefined {
    return this.closed ? this.scheduler.result : undefined;
  }

  get phase(): RunPhase {
    return this.scheduler.phase;
  }

  /** When the run's `timeoutMs` expires. A retry starts the time anew, and undoing has no such deadline. */
  get runDeadline(): number | undefined {
    const { startedAt, timeoutMs } = this.spec;
    return timeoutMs === undefined || this.phase !== 'forward' ? undefined : (this.retriedAt ?? startedAt) + timeoutMs;
  }

  /** The calling task's deadline, for as long as it can end the run. */
  get taskDeadline(): number | undefined {
    return this.phase === 'forward' && this.retriedAt === undefined ? this.spec.taskDeadline : undefined;
  }

  /** While the run only waits, the time until which nothing happens unless an answer or a cancel comes. */
  get idleUntil(): number | undefined {
    if (this.jobs.size === 0 || this.scheduler.hasBacklog) return undefined;
    let until = this.runDeadline ?? Infinity;
    for (const { wakesAt, cancelled } of this.jobs.values()) {
      if (wakesAt === undefined || cancelled) return undefined;
      until = Math.min(until, wakesAt);
    }
    return until;
  }

  get waiting(): Suspension[] {
    return [...this.waits.values()].map(({ suspension }) => suspension!);
  }

  /** The job that waits under the key. */
  waitingFor(key: string): OpenJob | undefined {
    return this.waits.get(key);
  }

  /** The ids of the tries that may have a live remote task. A job is open here even before its message is sent. */
  openTaskIds(): string[] {
    return [...this.jobs.values()].flatMap(({ job }) => (isTaskJob(job) && job.kind !== 'local' ? job.taskId : []));
  }

  /** Throws unless a `retry` fact with these task ids would take the run further. */
  checkRetry(resend: readonly string[]): void {
    if (!this.isRetryable) throw notRetryable();
    const unknown = new Set(this.scheduler.unknownOutcomes().map(({ taskId }) => taskId));
    const notInDoubt = resend.find((taskId) => !unknown.has(taskId));
    if (notInDoubt !== undefined) {
      throw new A2atError('workflow.invalid_options', `${JSON.stringify(notInDoubt)} is no task id of unknown outcome`);
    }
    const taskIds = this.scheduler.obstaclesToRetry(new Set(resend));
    if (taskIds.length === 0) return;
    const message = `${taskIds.length} of the run's subtasks may or may not have been done, such as ${taskIds[0]}. Find out, and name in resend each that may be sent again`;
    throw new A2atError('workflow.outcome_unknown', message, { details: { taskIds } });
  }

  begin(): void {
    this.take(this.scheduler.begin(this.spec.refusal), this.spec.startedAt);
  }

  apply(fact: RunFact, at: number): void {
    if (fact.kind === 'slice') return this.take(this.scheduler.startSlice(), at);
    if (fact.kind === 'retry') return this.retry(fact, at);
    if (fact.kind === 'abort') {
      this.audit.aborted(fact.reason, fact.actor, at);
      const wasSent = ({ ref }: Job) => this.jobs.get(ref)!.sentAt !== undefined;
      return this.take(this.scheduler.abort(fact.reason, wasSent), at, fact.reason);
    }
    if (!JOB_FACTS.has(fact.kind)) {
      throw fromLaterRelease('workflow.unknown_fact', `has a fact of the kind ${JSON.stringify(fact.kind)}`);
    }
    const open = this.jobs.get(fact.job);
    if (open) this.applyToJob(open, fact, at);
  }

  get isRetryable(): boolean {
    const { result } = this;
    return !!result && !result.success && result.errorCode !== AbortCode.cancelled && !this.spec.refusal;
  }

  private retry(fact: RetryFact, at: number): void {
    if (!this.isRetryable) return;
    this.closed = false;
    this.retriedAt = at;
    this.audit.retried(fact, at);
    this.take(this.scheduler.retry(new Set(fact.resend)), at);
  }

  private applyToJob(open: OpenJob, fact: JobFact, at: number): void {
    const { job } = open;
    const { scheduler } = this;
    if (fact.kind === 'task' && open.suspension && (fact.outcome.success || !open.cancelled)) {
      this.audit.waitEnded(open.suspension, fact, at);
    }
    if (job.kind === 'route') {
      if (fact.kind === 'route') this.end(open, scheduler.routeDecided(job, fact.outcome), at);
    } else if (job.kind === 'items') {
      if (fact.kind === 'items') this.end(open, scheduler.itemsListed(job, fact.outcome), at);
    } else if (job.kind === 'timer') this.end(open, scheduler.timerFired(job), at);
    else if (fact.kind === 'task') this.finish(open, job, fact.outcome, at);
    else if (fact.kind === 'checkpoint') {
      open.checkpoint = fact.checkpoint;
      open.content ??= fact.content;
    } else if (fact.kind === 'suspended') this.suspend(open, job, fact.request, at);
    else if (fact.kind === 'sleeping') this.sleep(open, job, fact.until, at);
    else if (fact.kind === 'agent' && !open.cancelled) this.noteAgentEvent(open, job, fact.event, at);
  }

  private finish(open: OpenJob, job: SubtaskJob, outcome: TryOutcome, at: number): void {
    const isUnproven = this.rules === 1 && open.checkpoint && !outcome.success && outcome.receivedMessages.length === 0;
    this.end(open, this.scheduler.subtaskFinished(job, isUnproven ? { ...outcome, isUnproven } : outcome), at);
  }

  private end(open: OpenJob, effects: Effects, at: number): void {
    this.jobs.delete(open.job.ref);
    this.endWait(open);
    this.take(effects, at);
  }

  private suspend(open: OpenJob, job: SubtaskJob, request: SuspendRequest, at: number): void {
    const { key, prompt, timeoutMs, onTimeout } = request;
    if (open.cancelled || this.waits.has(key)) {
      const error = `Another subtask already waits under the key ${JSON.stringify(key)}`;
      return this.finish(open, job, TaskResult.failure('workflow.duplicate_key', error), at);
    }
    open.suspension = Object.freeze({ key, prompt, step: job.step.name, expiresAt: at + timeoutMs });
    open.onTimeout = onTimeout;
    this.waits.set(key, open);
    this.emit({ type: 'task_suspended', data: { ...this.subtaskFields(job), ...open.suspension } }, at);
    this.beginWait(open, job, open.suspension.expiresAt, at);
  }

  private sleep(open: OpenJob, job: SubtaskJob, wakesAt: number, at: number): void {
    if (open.cancelled) return this.finish(open, job, TaskResult.failure(open.cancelled.errorCode), at);
    const data = { ...this.subtaskFields(job), status: 'pending', state: 'pending', wakesAt } as const;
    this.emit({ type: 'task_status_changed', data }, at);
    this.beginWait(open, job, wakesAt, at);
  }

  private beginWait(open: OpenJob, job: SubtaskJob, wakesAt: number, at: number): void {
    open.wakesAt = wakesAt;
    this.listener.onChange?.(open);
    this.take(this.scheduler.subtaskWaits(job, !open.suspension), at);
  }

  private endWait(open: OpenJob): void {
    if (open.suspension && this.waits.get(open.suspension.key) === open) this.waits.delete(open.suspension.key);
  }

  private take({ start, cancel, events }: Effects, at: number, cancelReason = NOT_WANTED): void {
    for (const group of start) {
      const due = group.map((job) => this.open(job, at));
      this.listener.onDue?.(due);
    }
    for (const { ref } of cancel) {
      const open = this.jobs.get(ref)!;
      open.cancelled = cancelReason;
      this.endWait(open);
      this.listener.onChange?.(open);
    }
    for (const event of events) {
      this.audit.note(event, at);
      this.emit(event, at);
    }
    if (this.closed || !this.scheduler.result || this.jobs.size > 0) return;
    this.closed = true;
    this.audit.ended(this.scheduler.result, at);
    this.emit({ type: 'close', data: { executionId: this.spec.executionId } }, at);
  }

  private open(job: Job, at: number): OpenJob {
    const open = { job, startedAt: at, wakesAt: job.kind === 'timer' ? at + job.delayMs : undefined };
    this.jobs.set(job.ref, open);
    return open;
  }

  private noteAgentEvent(open: OpenJob, job: SubtaskJob, { type, ...fields }: AgentEvent, at: number): void {
    if (type === 'agent_request' && !open.checkpoint) open.sentAt = at;
    open.remoteTaskId ??= fields.remoteTaskId;
    // On Node 20, a literal that begins with a spread and then gains keys is ten times slower.
    const data = Object.assign(this.subtaskFields(job), { logicalTaskId: job.taskId }, fields);
    this.emit({ type, data } as EventDraft, at);
  }

  private subtaskFields(job: SubtaskJob) {
    const { step, index, agent, taskId } = job;
    const fields = { executionId: this.spec.executionId, step: step.name, subtaskIndex: index, agent, taskId };
    return Object.assign(fields, marksOf(job));
  }

  private emit({ type, data }: EventDraft, at: number): void {
    this.listener.onEvent({ type, data, timestamp: at / 1000 } as WorkflowEvent);
  }
}

export function notRetryable(): A2atError {
  return new A2atError('workflow.not_retryable', 'Only a run that has failed after it began can be retried');
}

function fromLaterRelease(code: string, problem: string): A2atError {
  return new A2atError(code, `The run ${problem}, which only a later release knows`);
}
