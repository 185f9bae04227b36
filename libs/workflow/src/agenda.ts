import {
  isTaskJob,
  marksOf,
  subtaskJob,
  type Effects,
  type Job,
  type SubtaskJob,
  type TimerJob,
  type Try,
} from './jobs.js';
import { POLICY_LIMITS, type RetryPolicy } from './model.js';
import type { HistoryEntry, SubtaskOutcome, TryOutcome } from './results.js';
import { historyEntry } from './run-outputs.js';

/** One subtask for one item, or the undoing of it, through all its tries. */
export class Work {
  /** The try in progress, or the pause before the next. */
  pending: SubtaskJob | TimerJob | undefined;
  /** The latest try that ended while it was wanted. */
  last: Try | undefined;
  /** The latest try that succeeded or may have, until it is undone. */
  applied: Try | undefined;
  /** The try or undo whose outcome is unknown, so that it may or may not have taken effect. */
  doubt: Try | undefined;
  /** This work and those that started with it, which are the subtasks of one item. */
  group!: Group;
  /** The number of the try from which the policy's `attempts` are counted. A retry of the run moves it on. */
  firstAttempt = 1;
  undo: Work | undefined;

  constructor(public job: SubtaskJob) {}
}

export interface Group {
  readonly works: readonly Work[];
  outstanding: number;
  hasFailed: boolean;
}

const noEffects = (): Effects => ({ start: [], cancel: [], events: [] });

/** Keeps the jobs that a run has asked for. It starts, repeats and cancels them, and emits their events. */
export class Agenda {
  /** One entry for each try that ended while it was wanted. */
  readonly history: HistoryEntry[] = [];
  /** Works that only wait: for a person, for a time, or for their next try. */
  readonly idle = new Set<Work>();
  /** Tries that were cancelled and have not yet reported how they ended. */
  readonly stopping = new Map<SubtaskJob, Work>();
  effects = noEffects();
  private readonly awaited = new Map<Job, Work>();

  constructor(readonly executionId: string) {}

  takeEffects(): Effects {
    const { effects } = this;
    this.effects = noEffects();
    return effects;
  }

  workOf(job: Job): Work | undefined {
    return this.awaited.get(job);
  }

  /** Starts each work's `job`, with all the tries that its policy allows. */
  start(works: readonly Work[]): void {
    const group = { works, outstanding: works.length, hasFailed: false };
    for (const work of works) {
      work.group = group;
      work.firstAttempt = work.job.attempt;
    }
    this.effects.start.push(works.map((work) => this.request(work)));
  }

  /** Gives the work the job of its next try. */
  renew(work: Work): Work {
    work.job = subtaskJob(this.executionId, { ...work.job, attempt: work.job.attempt + 1 });
    return work;
  }

  /** Ends a try. Returns its entry, unless another try follows. */
  finish(work: Work, outcome: TryOutcome, mayRetry: boolean): HistoryEntry | undefined {
    const { job } = work;
    this.release(work);
    noteTry(work, (work.last = { job, outcome }));
    const entry = historyEntry(job, outcome.success ? 'success' : 'failed', outcome);
    this.history.push(entry);
    const retry = mayRetry ? job.step.policy?.retry : undefined;
    const delayMs = retry && pauseAfter(outcome, job.attempt - work.firstAttempt + 1, retry);
    this.announce(job, entry, delayMs);
    if (delayMs === undefined) return entry;
    const { step, stepIndex } = job;
    work.pending = { kind: 'timer', ref: `${job.ref}/pause`, step, stepIndex, after: job, delayMs };
    this.awaited.set(work.pending, work);
    this.idle.add(work);
    this.effects.start.push([work.pending]);
    return undefined;
  }

  /** Starts the work's next try, once the pause before it is over. */
  tryAgain(work: Work): void {
    this.release(work);
    this.effects.start.push([this.request(this.renew(work))]);
  }

  /** Cancels the work's try or pause. Returns false if the work had already ended. */
  cancel(work: Work, outcome: SubtaskOutcome): boolean {
    const job = work.pending;
    if (!job) return false;
    this.release(work);
    this.effects.cancel.push(job);
    if (isTaskJob(job)) {
      this.stopping.set(job, work);
      this.announce(job, historyEntry(job, 'cancelled', outcome));
    }
    return true;
  }

  /**
   * Notes how a cancelled try ended. The history leaves it out, but it may have changed something that needs an undo.
   */
  stopped(job: SubtaskJob, outcome: TryOutcome): void {
    const work = this.stopping.get(job);
    if (this.stopping.delete(job)) noteTry(work!, { job, outcome });
  }

  private request(work: Work): SubtaskJob {
    const job = (work.pending = work.job);
    const { step, agent, subtask, index: subtaskIndex, taskId, item } = job;
    const { executionId } = this;
    this.awaited.set(job, work);
    const data = { executionId, step: step.name, agent, task: subtask.description, subtaskIndex, taskId };
    Object.assign(data, marksOf(job), item && { itemCount: item.count });
    this.effects.events.push({ type: 'task_request', data });
    return job;
  }

  private release(work: Work): void {
    this.awaited.delete(work.pending!);
    this.idle.delete(work);
    work.pending = undefined;
  }

  private announce(job: SubtaskJob, entry: HistoryEntry, retryInMs?: number): void {
    const { executionId } = this;
    const { step, subtaskIndex, task, agent, status, taskId, outputs, error, errorCode, errorDetails } = entry;
    const success = status === 'success';
    const change = { executionId, step, subtaskIndex, agent, status, state: status, taskId };
    const response = {
      executionId,
      step,
      subtaskIndex,
      task,
      agent,
      status,
      taskId,
      outputs,
      error,
      errorCode,
      errorDetails,
      success,
    };
    const marks = marksOf(job);
    if (marks) for (const data of [change, response]) Object.assign(data, marks);
    if (!success) {
      const { outcomeUnknown, callback } = entry;
      Object.assign(response, outcomeUnknown && { outcomeUnknown }, callback && { callback });
      if (retryInMs !== undefined) Object.assign(response, { retryInMs });
    }
    this.effects.events.push({ type: 'task_status_changed', data: change }, { type: 'task_response', data: response });
  }
}

function noteTry(work: Work, ended: Try): void {
  const { success, outcomeUnknown, isUnproven } = ended.outcome;
  if (success || outcomeUnknown) work.applied = ended;
  if (outcomeUnknown ?? isUnproven) work.doubt = ended;
}

/** The pause before the next try, in milliseconds, or undefined where no try may follow. */
function pauseAfter(outcome: TryOutcome, tries: number, retry: RetryPolicy): number | undefined {
  const { success, outcomeUnknown, isRepeatable, errorCode, agentCode, retryAfterMs = 0 } = outcome;
  if (success || outcomeUnknown || tries >= retry.attempts) return undefined;
  if (!isRepeatable && !retry.on.some((code) => code === errorCode || code === agentCode)) return undefined;
  if (retryAfterMs > POLICY_LIMITS.seconds * 1000) return undefined;
  const seconds = Math.min(retry.delaySeconds * 2 ** (tries - 1), retry.maxDelaySeconds);
  return Math.ceil(Math.max(seconds * 1000, retryAfterMs));
}
