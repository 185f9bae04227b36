import { Work, type Agenda } from './agenda.js';
import { subtaskJob } from './jobs.js';
import type { HistoryEntry, SubtaskOutcome, TryOutcome, UndoResult } from './results.js';
import { historyEntry } from './run-outputs.js';
import type { StepRun } from './step-run.js';

/** Undoes the work that succeeded or may have. It takes one step at a time, the latest step and its last item first. */
export class Rollback {
  private readonly done: HistoryEntry[] = [];
  private readonly failed: HistoryEntry[] = [];
  /** Each undo in progress, with the work that it undoes. */
  private readonly open = new Map<Work, Work>();
  private step: StepRun | undefined;
  private itemsLeft = 0;
  private running = 0;
  private refusal: SubtaskOutcome | undefined;

  /** `steps` are in the order in which they started. */
  constructor(
    private readonly steps: StepRun[],
    private readonly agenda: Agenda,
  ) {}

  /** Starts what is due. Gives the result once nothing is left. */
  advance(): UndoResult | undefined {
    for (;;) {
      const concurrency = this.step?.definition.policy?.forEach?.concurrency ?? 1;
      while (this.itemsLeft > 0 && this.running < concurrency) this.startItem(this.step!.worksOf(--this.itemsLeft));
      if (this.running > 0) return undefined;
      this.step = this.steps.pop();
      if (!this.step) return Object.freeze({ done: Object.freeze(this.done), failed: Object.freeze(this.failed) });
      this.itemsLeft = this.step.itemCount;
    }
  }

  finish(undo: Work, outcome: TryOutcome): void {
    const entry = this.agenda.finish(undo, outcome, true);
    if (!entry) return;
    (outcome.success ? this.done : this.failed).push(entry);
    const work = this.open.get(undo)!;
    this.open.delete(undo);
    if (outcome.outcomeUnknown) work.doubt = undo.last;
    if (outcome.success || outcome.outcomeUnknown) {
      work.applied = undefined;
      this.step!.results = undefined;
      this.step!.wasUndone = true;
    }
    if (--undo.group.outstanding === 0) this.running--;
  }

  /** Cancels the undos in progress and starts no more. All that are left count as failed. */
  stop(outcome: SubtaskOutcome): void {
    this.refusal = outcome;
    for (const undo of this.open.keys()) {
      this.agenda.cancel(undo, outcome);
      this.failed.push(historyEntry(undo.job, 'cancelled', outcome));
    }
    this.open.clear();
    this.running = 0;
  }

  private startItem(works: readonly (Work | undefined)[]): void {
    const undos: Work[] = [];
    for (const work of works) {
      if (!work?.applied) continue;
      const undo = this.undoOf(work);
      if (this.refusal) this.failed.push(historyEntry(undo.job, 'cancelled', this.refusal));
      else {
        this.open.set(undo, work);
        undos.push(undo);
      }
    }
    if (undos.length === 0) return;
    this.running++;
    this.agenda.start(undos);
  }

  /** An undo that failed before the run was retried goes on with its next try. */
  private undoOf(work: Work): Work {
    const { applied, undo } = work;
    if (undo && undo.job.undoes === applied) return this.agenda.renew(undo);
    return (work.undo = new Work(
      subtaskJob(this.agenda.executionId, { ...applied!.job, attempt: 1, undoes: applied }),
    ));
  }
}
