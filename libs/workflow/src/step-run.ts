import { AbortCode, type JsonValue } from '../../protocol/src/index.js';
import { Work, type Agenda, type Group } from './agenda.js';
import { subtaskJob, type ItemsJob, type RouteJob, type SubtaskJob, type Try } from './jobs.js';
import type { WorkflowStep } from './model.js';
import { TaskResult, type Failure, type RouteDecision, type SubtaskOutcome, type TryOutcome } from './results.js';
import { stepResults, type StepResults } from './run-outputs.js';

const LOST_THE_RACE = TaskResult.failure(AbortCode.cancelled, 'Another subtask of the step succeeded first');
const STOPPED = 'was stopped, since the run failed';
const MAX_CAUSE_LENGTH = 1000;

/** One step in one run: which items start when, and whether the step fails. Without `for_each` it has one item. */
export class StepRun {
  /**
   * The step's works, by item and then by subtask. They are kept after a failure, for the undo and for a retry of the
   * run.
   */
  works: (Work | undefined)[] = [];
  items: readonly JsonValue[] | undefined;
  /**
   * Why the step fails, set as soon as it cannot succeed. The text completes a sentence that begins with the step's
   * name.
   */
  fault: string | undefined;
  /** Set once the subtasks have ended. It is cleared when some of their work is undone or must be repeated. */
  results: StepResults | undefined;
  /** Whether any edge was taken; undefined until they are settled. */
  tookAnEdge: boolean | undefined;
  decisions: RouteDecision[];
  /** The `onItems` or `onRoute` calls whose answers the step waits for. */
  awaitedCallbacks: Set<ItemsJob | RouteJob> | undefined;
  /** Whether some of its work was undone since the run was last retried. */
  wasUndone = false;
  /** Whether it has slept since it last began. */
  hasSlept = false;
  /**
   * The highest try number among the works that `close` dropped. Later tries count on from it, so that no id is used
   * twice.
   */
  private spentAttempts = 0;
  private nextItem = 0;
  private running = 0;
  private failures = 0;

  constructor(
    readonly index: number,
    readonly definition: WorkflowStep,
    private readonly agenda: Agenda,
    private readonly hasRunFailed: () => boolean,
  ) {
    this.decisions = new Array<RouteDecision>(definition.next.length);
  }

  get isOver(): boolean {
    return this.running === 0;
  }

  get hasFailureEdge(): boolean {
    return this.definition.next.some(({ on }) => on === 'failure');
  }

  /**
   * Prepares the step for another pass. It keeps its items, and the work that succeeded or whose outcome is unknown.
   */
  reset(): void {
    this.fault = this.tookAnEdge = this.results = undefined;
    this.hasSlept = false;
    this.decisions = [];
    this.nextItem = this.running = this.failures = 0;
    for (const work of this.works) if (work) work.last = work.doubt ?? (isKept(work) ? work.applied : undefined);
  }

  /** Makes the next pass repeat even the work that succeeded. A step with `undo` keeps the work that was not undone. */
  expire(): void {
    this.results = undefined;
    if (!this.definition.policy?.undo) for (const work of this.works) if (work) work.applied = undefined;
  }

  /** Starts items, as far as the concurrency allows. */
  fill(): void {
    const concurrency = this.definition.policy?.forEach?.concurrency ?? 1;
    while (this.nextItem < this.itemCount && !this.fault) {
      if (this.hasRunFailed()) this.fault = STOPPED;
      else if (this.running < concurrency) this.startItem(this.nextItem++);
      else return;
    }
  }

  finish(work: Work, outcome: TryOutcome): void {
    const { group } = work;
    if (!this.agenda.finish(work, outcome, !this.fault && !this.hasRunFailed())) return;
    group.outstanding--;
    if (!this.isRace) {
      if (!outcome.success) this.failGroup(group, work.last!);
    } else if (outcome.success) {
      for (const other of group.works) if (this.agenda.cancel(other, LOST_THE_RACE)) group.outstanding--;
    } else if (group.outstanding === 0) this.failGroup(group, work.last!);
    if (group.outstanding > 0) return;
    this.running--;
    this.fill();
  }

  resultsSoFar(failure?: Failure): StepResults {
    return stepResults(
      this.definition.name,
      this.works.map((work) => work?.last),
      failure,
    );
  }

  close(failure: Failure | undefined): StepResults {
    this.results = this.resultsSoFar(failure);
    // Such a step has nothing to undo and no unknown outcome, so its works are dropped to save memory in long runs.
    if (!failure && !this.definition.policy && !this.isRace) {
      for (const work of this.works) this.spentAttempts = Math.max(this.spentAttempts, work!.job.attempt);
      this.works = [];
    }
    return this.results;
  }

  /** Cancels a work that is only waiting. */
  giveUp(work: Work, outcome: SubtaskOutcome): void {
    this.agenda.cancel(work, outcome);
    this.fault ??= STOPPED;
    if (--work.group.outstanding === 0) this.running--;
  }

  /**
   * The tries of unknown outcome that would fail the step again in another pass, leaving out those that will be resent.
   */
  fatalDoubts(isResent: (doubt: Try) => boolean): Try[] {
    if (this.hasFailureEdge) return [];
    const doubtOf = (work: Work | undefined) => (work?.doubt && !isResent(work.doubt) ? work.doubt : undefined);
    const lost = Array.from({ length: this.itemCount }, (_, item) => this.worksOf(item).map(doubtOf)).filter(
      (doubts) => (this.isRace ? doubts.length > 0 && doubts.every(Boolean) : doubts.some(Boolean)),
    );
    return lost.length > this.maxFailures ? lost.flat().filter((doubt) => doubt !== undefined) : [];
  }

  worksOf(item: number): (Work | undefined)[] {
    const { subtasks } = this.definition;
    return subtasks.map((_, index) => this.works[item * subtasks.length + index]);
  }

  get itemCount(): number {
    return this.items?.length ?? 1;
  }

  private get isRace(): boolean {
    return this.definition.type === 'AnySuccess';
  }

  private get maxFailures(): number {
    return this.definition.policy?.forEach?.maxFailures ?? 0;
  }

  private startItem(itemIndex: number): void {
    const { agenda, definition: step, items, isRace } = this;
    const earlier = this.worksOf(itemIndex);
    if (isRace && earlier.some(isKept)) return;
    const doubt = earlier.find((work) => work?.doubt)?.doubt;
    if (doubt && (!isRace || earlier.every((work) => work?.doubt))) return this.failItem(doubt);
    const item = items && { value: items[itemIndex]!, index: itemIndex, count: items.length };
    const works = earlier
      .map((work, index) => {
        if (work) return work.last ? undefined : agenda.renew(work);
        const attempt = this.spentAttempts + 1;
        const identity = { step, stepIndex: this.index, index, item, attempt, undoes: undefined };
        return (this.works[itemIndex * earlier.length + index] = new Work(subtaskJob(agenda.executionId, identity)));
      })
      .filter((work) => work !== undefined);
    if (works.length === 0) return;
    this.running++;
    // V8's `filter` allocates room for 16 more items, which the run would keep; `slice` trims it.
    agenda.start(works.slice());
  }

  private failGroup(group: Group, cause: Try): void {
    if (!group.hasFailed) this.failItem(cause);
    group.hasFailed = true;
  }

  private failItem({ job, outcome }: Try): void {
    if (++this.failures <= this.maxFailures) return;
    const where = job.item ? ` at item ${job.item.index}` : '';
    const tries = job.attempt > 1 ? ` on try ${job.attempt}` : '';
    const count = this.maxFailures > 0 ? ` (${this.failures} items failed, and ${this.maxFailures} may)` : '';
    const cause = outcome.error === outcome.errorCode ? '' : `: ${outcome.error.slice(0, MAX_CAUSE_LENGTH)}`;
    const code = outcome.agentCode ?? outcome.errorCode;
    this.fault ??= `failed${where}${tries}${count}: ${culpritOf(job, outcome)} ended in ${code}${cause}`;
  }
}

const isKept = (work: Work | undefined) => work?.applied?.outcome.success === true;

function culpritOf({ kind, agent }: SubtaskJob, { callback }: TryOutcome): string {
  return callback ?? (kind === 'local' ? 'onSelfTask' : `the call to the agent ${JSON.stringify(agent)}`);
}
