import { AbortCode, type JsonValue } from '../../protocol/src/index.js';
import type { Agenda, Work } from './agenda.js';
import { Frontier } from './frontier.js';
import { graphOf } from './graph.js';
import type { ItemsJob, RouteJob, SubtaskJob } from './jobs.js';
import type { Workflow } from './model.js';
import { RouteDecision, TaskResult, type Failure, type SubtaskOutcome, type TryOutcome } from './results.js';
import { RunOutputs } from './run-outputs.js';
import { StepRun } from './step-run.js';

const STEP_FAILED = 'workflow.step_failed';
const NO_LONGER_AWAITED = TaskResult.failure(AbortCode.cancelled, 'The run failed while this subtask waited');
const STEP_HAS_FAILED = TaskResult.failure(AbortCode.cancelled, 'The step failed while this subtask waited');
const UNCONDITIONAL = RouteDecision.allow('unconditional');
const NOT_AFTER_FAILURE = RouteDecision.deny('the step failed');
const ONLY_AFTER_FAILURE = RouteDecision.deny('the step succeeded');
/**
 * A wider fan-out starts in slices, so that I/O can go on and quick steps free their memory early. Replaying a stored
 * run depends on this number, so it must never change.
 * @limit The steps that start in one turn of the event loop. More that are due start in the next turns, without waiting
 * for these to finish.
 */
const STEPS_PER_SLICE = 256;

/** What the passes of one run share. */
export interface RunContext {
  readonly workflow: Workflow;
  readonly runtimeIntent: string;
  readonly rules: number;
  readonly agenda: Agenda;
  /** The steps that have started, by index, in the order in which they first did. */
  readonly steps: Map<number, StepRun>;
  readonly hasFailed: () => boolean;
}

/** Takes a run through its steps, until all have ended or one fails it. A retry of the run is a further pass. */
export class ForwardPass {
  readonly outputs: RunOutputs;
  failure: Failure | undefined;
  private readonly agenda: Agenda;
  private readonly frontier: Frontier;
  /** Steps between their start and the settling of their edges. */
  private readonly active = new Map<number, StepRun>();
  private awaitsSlice = false;

  constructor(private readonly run: RunContext) {
    const graph = graphOf(run.workflow);
    this.agenda = run.agenda;
    this.outputs = new RunOutputs(run.workflow, graph, run.runtimeIntent);
    this.frontier = new Frontier(graph);
  }

  get hasBacklog(): boolean {
    return this.frontier.hasSteps && !this.failure;
  }

  get isOver(): boolean {
    return this.active.size === 0 && !this.hasBacklog;
  }

  /** Starts the steps that are due. Starting or skipping one may settle others. */
  advance(isNewSlice: boolean): void {
    if (isNewSlice) this.awaitsSlice = false;
    while (this.hasBacklog && !this.awaitsSlice && this.agenda.effects.start.length < STEPS_PER_SLICE) {
      const step = this.frontier.take();
      if (step !== undefined) this.startStep(step);
    }
    this.awaitsSlice = this.hasBacklog;
  }

  itemsListed(job: ItemsJob, outcome: readonly JsonValue[] | Failure): void {
    const step = this.active.get(job.stepIndex);
    if (!step?.awaitedCallbacks?.delete(job)) return;
    if ('errorCode' in outcome) step.fault = `failed: onItems ended in ${outcome.errorCode}: ${outcome.error}`;
    else step.items = outcome;
    step.fill();
    this.review(step);
  }

  subtaskFinished(work: Work, outcome: TryOutcome): void {
    const step = this.active.get(work.job.stepIndex)!;
    step.finish(work, outcome);
    this.review(step);
  }

  /** Cancels the waits of a step or a run that has failed. Work in progress, by contrast, is left to finish. */
  endNeedlessWaits(): void {
    for (const work of this.agenda.idle) {
      const step = this.active.get(work.job.stepIndex)!;
      if (!this.failure && !step.fault) continue;
      step.giveUp(work, this.failure ? NO_LONGER_AWAITED : STEP_HAS_FAILED);
      if (step.isOver) this.endSubtasks(step);
    }
  }

  routeDecided(job: RouteJob, outcome: RouteDecision | Failure): void {
    const step = this.active.get(job.stepIndex);
    if (!step?.awaitedCallbacks?.delete(job)) return;
    if ('allowed' in outcome) step.decisions[job.index] = outcome;
    else {
      const { executionId, effects } = this.agenda;
      const [from, next] = [job.step.name, job.edge.step];
      const error = `The route from ${JSON.stringify(from)} to ${JSON.stringify(next)} was not decided: ${outcome.error}`;
      const failure = { error, errorCode: outcome.errorCode };
      effects.events.push({ type: 'error', data: { executionId, step: from, next, ...failure } });
      this.fail(failure);
    }
    if (step.awaitedCallbacks.size === 0) this.settleEdges(step);
  }

  /** Ends the pass at once. If the pass had already failed, that earlier failure stays the run's error. */
  abort(reason: Failure, outcomeOf: (job: SubtaskJob) => SubtaskOutcome): void {
    this.failure ??= reason;
    for (const step of this.active.values()) {
      for (const job of step.awaitedCallbacks ?? []) this.agenda.effects.cancel.push(job);
      step.awaitedCallbacks = undefined;
      for (const work of step.works) if (work?.pending) this.agenda.cancel(work, outcomeOf(work.job));
      if (!step.results && step.works.some((work) => work?.last)) this.outputs.close(step.index, step.resultsSoFar());
    }
    this.active.clear();
  }

  private startStep(stepIndex: number): void {
    const { agenda, frontier, run } = this;
    const definition = run.workflow.steps[stepIndex]!;
    const earlier = run.steps.get(stepIndex);
    const step = earlier ?? new StepRun(stepIndex, definition, agenda, run.hasFailed);
    run.steps.set(stepIndex, step);
    this.active.set(stepIndex, step);
    // On a retry, a step that succeeded keeps its results. So does a step whose failure edge was taken, unless a step
    // before it has run again.
    if (step.results && (!step.fault || (step.tookAnEdge && !frontier.isBehindNewWork(stepIndex)))) {
      this.outputs.close(stepIndex, step.results);
      return this.route(step);
    }
    earlier?.reset();
    frontier.markNewWork(stepIndex);
    agenda.effects.events.push({
      type: 'step_start',
      data: { executionId: agenda.executionId, step: definition.name },
    });
    if (definition.policy?.forEach && !step.items) {
      return this.ask(step, [{ kind: 'items', ref: `s${stepIndex}/items`, step: definition, stepIndex }]);
    }
    step.fill();
    this.review(step);
  }

  private ask(step: StepRun, jobs: readonly (ItemsJob | RouteJob)[]): void {
    step.awaitedCallbacks = new Set(jobs);
    this.agenda.effects.start.push(jobs);
  }

  private review(step: StepRun): void {
    if (step.isOver) this.endSubtasks(step);
    if (!step.fault) return;
    // Without a failure edge, the run fails as soon as the step cannot succeed. The step's other subtasks still finish.
    if (step.hasFailureEdge) this.endNeedlessWaits();
    else this.fail(this.failureOf(step)!);
  }

  private endSubtasks(step: StepRun): void {
    const { executionId, effects } = this.agenda;
    const { name } = step.definition;
    const failure = this.failureOf(step);
    const closed = step.close(failure);
    const results = closed.outputs;
    this.outputs.close(step.index, closed);
    const goesOn = !this.failure && (!failure || step.hasFailureEdge);
    effects.events.push(
      failure
        ? { type: 'error', data: { executionId, step: name, results, ...failure, ...(goesOn && { handled: true }) } }
        : { type: 'step_complete', data: { executionId, step: name, results } },
    );
    if (goesOn) this.route(step);
    else this.active.delete(step.index);
  }

  private route(active: StepRun): void {
    const { index: stepIndex, definition: step, decisions, fault } = active;
    const jobs: RouteJob[] = [];
    step.next.forEach((edge, index) => {
      if (!edge.on !== !fault) decisions[index] = fault ? NOT_AFTER_FAILURE : ONLY_AFTER_FAILURE;
      else if (!edge.condition) decisions[index] = UNCONDITIONAL;
      else if (!decisions[index]) {
        jobs.push({ kind: 'route', ref: `s${stepIndex}/e${index}`, step, stepIndex, index, edge });
      }
    });
    if (jobs.length > 0) this.ask(active, jobs);
    else this.settleEdges(active);
  }

  private settleEdges(step: StepRun): void {
    const { index, definition, decisions } = step;
    this.active.delete(index);
    if (this.failure) return;
    const { executionId, effects } = this.agenda;
    const isFirstTime = step.tookAnEdge === undefined;
    definition.next.forEach(({ step: next, condition }, edge) => {
      const { allowed, reason } = decisions[edge]!;
      this.frontier.settle(index, edge, allowed);
      if (!isFirstTime) return;
      effects.events.push({
        type: 'route_decision',
        data: { executionId, step: definition.name, next, condition, conditional: condition !== '', allowed, reason },
      });
    });
    step.tookAnEdge = decisions.some(({ allowed }) => allowed);
    if (step.fault && !step.tookAnEdge) this.fail(this.failureOf(step)!);
  }

  private fail(failure: Failure): void {
    this.failure ??= failure;
    this.endNeedlessWaits();
  }

  private failureOf({ definition, fault }: StepRun): Failure | undefined {
    if (!fault) return undefined;
    const error = this.run.rules > 1 ? `Step ${JSON.stringify(definition.name)} ${fault}` : 'Step execution failed';
    return { error, errorCode: STEP_FAILED };
  }
}
