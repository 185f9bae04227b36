import { AbortCode, type JsonValue } from '../../protocol/src/index.js';
import { Agenda } from './agenda.js';
import { ForwardPass, type RunContext } from './forward-pass.js';
import type { Effects, ItemsJob, RouteJob, SubtaskJob, TimerJob, Try } from './jobs.js';
import type { Workflow } from './model.js';
import {
  TaskResult,
  type ExecutionResult,
  type Failure,
  type HistoryEntry,
  type RouteDecision,
  type SubtaskOutcome,
  type TryOutcome,
  type UndoResult,
} from './results.js';
import { Rollback } from './rollback.js';
import { historyEntry, type RunOutputs } from './run-outputs.js';
import { staleSteps } from './stale-steps.js';

/**
 * The version of the rules by which facts give events and a result. A stored run is replayed by the version that it
 * began with, so any change that would alter a replay needs a new version. From version 2 on, an error names its step,
 * and work that was never sent has a code of its own.
 */
export const RULES = 2;
export const NOT_SENT = 'workflow.not_sent';

export type RunPhase = 'forward' | 'undoing' | 'ended';

/**
 * Decides what runs when. It is told what finished and answers with effects, so the same inputs in the same order
 * always give the same run.
 */
export class Scheduler {
  /** How often the run has been retried. */
  retries = 0;
  private readonly run: RunContext;
  private readonly agenda: Agenda;
  private pass: ForwardPass;
  private rollback: Rollback | undefined;
  /** Set when the process shuts down. It is the outcome of every undo that is then left undone. */
  private shutdown: SubtaskOutcome | undefined;
  private ending: ExecutionResult | undefined;

  constructor(workflow: Workflow, executionId: string, runtimeIntent: string, rules: number = RULES) {
    const agenda = (this.agenda = new Agenda(executionId));
    this.run = { workflow, runtimeIntent, rules, agenda, steps: new Map(), hasFailed: () => !!this.pass.failure };
    this.pass = new ForwardPass(this.run);
  }

  get outputs(): RunOutputs {
    return this.pass.outputs;
  }

  get phase(): RunPhase {
    return this.ending ? 'ended' : this.pass.isOver ? 'undoing' : 'forward';
  }

  /** Set once nothing is left to wait for. */
  get result(): ExecutionResult | undefined {
    return this.ending;
  }

  /** True while steps wait for `startSlice`. */
  get hasBacklog(): boolean {
    return this.pass.hasBacklog;
  }

  /** The names of the steps that have not started, skipped ones included. */
  stepsNotRun(): string[] {
    return this.run.workflow.steps.filter((_, index) => !this.run.steps.has(index)).map(({ name }) => name);
  }

  /** The tries and undos that may or may not have taken effect. */
  unknownOutcomes(): HistoryEntry[] {
    return [...this.run.steps.values()].flatMap(({ works }) =>
      works.flatMap((work) => (work?.doubt ? historyEntry(work.doubt.job, 'failed', work.doubt.outcome) : [])),
    );
  }

  /** The ids of the tries of unknown outcome that `resend` lacks, and without which a retry would fail again. */
  obstaclesToRetry(resend: ReadonlySet<string>): string[] {
    const isResent = ({ job }: Try) => resend.has(job.taskId);
    return [...this.run.steps.values()].flatMap((step) => step.fatalDoubts(isResent)).map(({ job }) => job.taskId);
  }

  /** With a `refusal`, the run fails before any step. */
  begin(refusal?: Failure): Effects {
    const { executionId, effects } = this.agenda;
    const { name, steps } = this.run.workflow;
    const again = this.retries > 0 ? { retry: this.retries } : undefined;
    effects.events.push({ type: 'start', data: { executionId, workflow: name, steps: steps.length, ...again } });
    if (refusal) {
      this.pass.failure = refusal;
      effects.events.push({ type: 'error', data: { executionId, ...refusal } });
    }
    return this.advance();
  }

  startSlice(): Effects {
    return this.advance(true);
  }

  itemsListed(job: ItemsJob, outcome: readonly JsonValue[] | Failure): Effects {
    this.pass.itemsListed(job, outcome);
    return this.advance();
  }

  /** The driver calls this for a cancelled job too, since the job may have changed something. */
  subtaskFinished(job: SubtaskJob, outcome: TryOutcome): Effects {
    const work = this.agenda.workOf(job);
    if (!work) this.agenda.stopped(job, outcome);
    else if (this.rollback) this.rollback.finish(work, outcome);
    else this.pass.subtaskFinished(work, outcome);
    return this.advance();
  }

  /** Notes that a subtask has begun to wait for a person or, with `isSleep`, for a time. */
  subtaskWaits(job: SubtaskJob, isSleep = false): Effects {
    const step = this.run.steps.get(job.stepIndex)!;
    step.hasSlept ||= isSleep;
    const work = this.agenda.workOf(job);
    if (work) this.agenda.idle.add(work);
    const isNeedless = this.pass.failure ?? step.fault;
    if (isNeedless && !this.rollback) this.pass.endNeedlessWaits();
    return this.advance();
  }

  timerFired(job: TimerJob): Effects {
    const work = this.agenda.workOf(job);
    if (work) this.agenda.tryAgain(work);
    return this.advance();
  }

  routeDecided(job: RouteJob, outcome: RouteDecision | Failure): Effects {
    this.pass.routeDecided(job, outcome);
    return this.advance();
  }

  /** Ends the steps at once. Undoing still follows or goes on, unless the reason is a shutdown. */
  abort(reason: Failure, wasSent: (job: SubtaskJob) => boolean = () => true): Effects {
    const outcome = TaskResult.failure(reason.errorCode, reason.error);
    if (reason.errorCode === AbortCode.shutdown && !this.ending) this.shutdown = outcome;
    if (this.phase === 'forward') {
      const tellsUnsent = this.run.rules > 1 && reason.errorCode === AbortCode.timeout;
      const unsent = tellsUnsent ? TaskResult.failure(NOT_SENT, `${reason.error}, before this was sent`) : outcome;
      this.pass.abort(reason, (job) => (job.kind === 'remote' && !wasSent(job) ? unsent : outcome));
    }
    return this.advance();
  }

  /**
   * Takes a failed run through its steps again, once its cancelled jobs have stopped. Work that succeeded and was not
   * undone is kept, unless it is stale (see `staleSteps`). A try of unknown outcome is repeated only if `resend` has
   * its id.
   */
  retry(resend: ReadonlySet<string>): Effects {
    for (const step of this.run.steps.values()) {
      for (const work of step.works) {
        if (!work?.doubt || !resend.has(work.doubt.job.taskId)) continue;
        work.doubt = undefined;
        step.results = undefined;
      }
    }
    for (const step of staleSteps(this.run.workflow, [...this.run.steps.values()])) step.expire();
    // An undone step may be skipped from now on. Its undo must not make the steps after it stale at every retry.
    for (const step of this.run.steps.values()) step.wasUndone = false;
    this.retries++;
    this.ending = this.rollback = this.shutdown = undefined;
    this.pass = new ForwardPass(this.run);
    return this.begin();
  }

  private advance(isNewSlice = false): Effects {
    const { pass } = this;
    pass.advance(isNewSlice);
    if (pass.isOver && !this.ending) {
      if (pass.failure && (this.rollback || this.run.workflow.steps.some(({ policy }) => policy?.undo))) this.undo();
      else this.finish();
    }
    return this.agenda.takeEffects();
  }

  private undo(): void {
    const { agenda, run } = this;
    if (!this.rollback) {
      // An undo must not overtake the work that it undoes.
      if (agenda.stopping.size > 0) return;
      const steps = [...run.steps.values()].filter(({ definition }) => definition.policy?.undo);
      this.rollback = new Rollback(steps, agenda);
    }
    if (this.shutdown) this.rollback.stop(this.shutdown);
    const undo = this.rollback.advance();
    if (undo) this.finish(undo);
  }

  private finish(undo?: UndoResult): void {
    const { executionId, effects, history } = this.agenda;
    const { failure, outputs } = this.pass;
    const summary = { history: Object.freeze(history.slice()), stepOutputs: outputs.all(), ...(undo && { undo }) };
    this.ending = Object.freeze({ executionId, success: !failure, ...summary, ...failure });
    effects.events.push(
      { type: 'workflow_complete', data: { executionId, success: !failure } },
      failure
        ? { type: 'error', data: { executionId, ...failure, ...summary } }
        : { type: 'complete', data: { executionId, ...summary } },
    );
  }
}
