import { AbortCode, type AgentEvent, type JsonObject, type MessageContent } from '../../../protocol/src/index.js';
import {
  Scheduler,
  type Effects,
  type EventDraft,
  type ExecutionResult,
  type Failure,
  type Job,
  type SuspendRequest,
  type Suspension,
  type TaskJob,
  type WorkflowEvent,
} from '../../../workflow/src/index.js';
import { infoOf, type RunFact, type RunInfo, type RunSpec } from './run-facts.js';

export interface RunStatus extends RunInfo {
  /** `suspended` means that everything left waits for a person. */
  readonly state: 'running' | 'suspended' | 'succeeded' | 'failed' | 'cancelled';
  readonly waiting: readonly Suspension[];
  readonly result?: ExecutionResult;
}

/** A job from when the scheduler asks for it until its work has stopped. */
export interface OpenJob {
  readonly job: Job;
  readonly deadline: number;
  /** Set once its outcome is no longer wanted. */
  cancelled: Failure | undefined;
  checkpoint: JsonObject | undefined;
  content: MessageContent | undefined;
  suspension: Suspension | undefined;
}

export interface RunStateListener {
  onEvent(event: WorkflowEvent): void;
  onDue?(group: readonly OpenJob[]): void;
  /** The job was cancelled, or began to wait for a person. */
  onChange?(job: OpenJob): void;
}

const NOT_WANTED: Failure = { error: 'The result is no longer needed', errorCode: AbortCode.cancelled };

/** A run as its facts so far have left it. It does no work itself, so any replica can rebuild it. */
export class RunState {
  readonly scheduler: Scheduler;
  readonly jobs = new Map<string, OpenJob>();
  private readonly waits = new Map<string, OpenJob>();
  private closed = false;

  constructor(
    readonly spec: RunSpec,
    private readonly listener: RunStateListener,
  ) {
    this.scheduler = new Scheduler(spec.workflow, spec.executionId, spec.runtimeIntent);
  }

  /** Set once the run has ended and its cancelled jobs have stopped. */
  get result(): ExecutionResult | undefined {
    return this.closed ? this.scheduler.result : undefined;
  }

  /** The job that waits under the key. */
  waitingFor(key: string): OpenJob | undefined {
    return this.waits.get(key);
  }

  status(): RunStatus {
    const { result, hasBacklog } = this.scheduler;
    const waiting = [...this.waits.values()].map(({ suspension }) => suspension!);
    const live = waiting.length > 0 && waiting.length === this.jobs.size && !hasBacklog ? 'suspended' : 'running';
    const ended = result?.success ? 'succeeded' : result?.errorCode === AbortCode.cancelled ? 'cancelled' : 'failed';
    return { ...infoOf(this.spec), state: result ? ended : live, waiting, result };
  }

  begin(): void {
    this.take(this.scheduler.begin(this.spec.refusal), this.spec.startedAt);
  }

  apply(fact: RunFact, at: number): void {
    if (fact.kind === 'abort') return this.take(this.scheduler.abort(fact.reason), at, fact.reason);
    if (fact.kind === 'slice') return this.take(this.scheduler.startSlice(), at);
    const open = this.jobs.get(fact.job);
    if (!open) return;
    const { job } = open;
    if (job.kind === 'route') {
      if (fact.kind !== 'route') return;
      this.jobs.delete(job.ref);
      this.take(this.scheduler.routeDecided(job, fact.outcome), at);
    } else if (fact.kind === 'task') {
      this.jobs.delete(job.ref);
      this.endWait(open);
      this.take(this.scheduler.taskFinished(job, fact.outcome), at);
    } else if (fact.kind === 'checkpoint') {
      open.checkpoint = fact.checkpoint;
      open.content ??= fact.content;
    } else if (fact.kind === 'suspended') this.suspend(open, job, fact.request, at);
    else if (fact.kind === 'agent' && !open.cancelled) this.emit(this.agentEvent(job, fact.event), at);
  }

  private suspend(open: OpenJob, job: TaskJob, { key, prompt, timeoutMs }: SuspendRequest, at: number): void {
    if (open.cancelled || this.waits.has(key)) {
      const error = `Another subtask already waits under the key ${JSON.stringify(key)}`;
      const failed = { success: false, outputs: [], receivedMessages: [], errorDetails: {} };
      const outcome = { ...failed, error, errorCode: 'workflow.duplicate_key' };
      return this.apply({ kind: 'task', job: job.ref, outcome }, at);
    }
    open.suspension = Object.freeze({ key, prompt, step: job.step.name, expiresAt: at + timeoutMs });
    this.waits.set(key, open);
    this.emit({ type: 'task_suspended', data: { ...this.subtaskFields(job), ...open.suspension } }, at);
    this.listener.onChange?.(open);
    this.take(this.scheduler.taskSuspended(job), at);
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
    for (const event of events) this.emit(event, at);
    if (this.closed || !this.scheduler.result || this.jobs.size > 0) return;
    this.closed = true;
    this.emit({ type: 'close', data: { executionId: this.spec.executionId } }, at);
  }

  private open(job: Job, at: number): OpenJob {
    const deadline = at + this.spec.taskTimeoutMs;
    const open = {
      job,
      deadline,
      cancelled: undefined,
      checkpoint: undefined,
      content: undefined,
      suspension: undefined,
    };
    this.jobs.set(job.ref, open);
    return open;
  }

  private agentEvent(job: TaskJob, { type, ...fields }: AgentEvent): EventDraft {
    // On Node 20, a literal that begins with a spread and then gains keys is ten times slower.
    return { type, data: Object.assign(this.subtaskFields(job), { logicalTaskId: job.taskId }, fields) } as EventDraft;
  }

  private subtaskFields({ step, index, subtask, taskId }: TaskJob) {
    return { executionId: this.spec.executionId, step: step.name, subtaskIndex: index, agent: subtask.agent, taskId };
  }

  private emit({ type, data }: EventDraft, at: number): void {
    this.listener.onEvent({ type, data, timestamp: at / 1000 } as WorkflowEvent);
  }
}
