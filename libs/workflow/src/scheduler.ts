import { AbortCode } from '../../protocol/src/index.js';
import { graphOf, NO_STEP, type WorkflowGraph } from './graph.js';
import type { Effects, Job, RouteJob, TaskJob } from './jobs.js';
import type { Workflow, WorkflowStep } from './model.js';
import {
  RouteDecision,
  TaskResult,
  type ExecutionResult,
  type Failure,
  type HistoryEntry,
  type SubtaskOutcome,
} from './results.js';
import { historyEntry, RunOutputs } from './run-outputs.js';
import { taskIdOf } from './task-id.js';

const STEP_FAILED: Failure = { error: 'Step execution failed', errorCode: 'workflow.step_failed' };
const LOST_THE_RACE = TaskResult.failure(AbortCode.cancelled, 'Another subtask of the step succeeded first');
const NO_LONGER_AWAITED = TaskResult.failure(AbortCode.cancelled, 'The run failed while this subtask waited');
const UNCONDITIONAL = RouteDecision.allow('unconditional');
/**
 * A wider fan-out starts in slices, so that I/O goes on and quick steps free their memory early. Stored runs are
 * replayed through this, so it must never change.
 */
const STEPS_PER_SLICE = 256;

/** A step between its start and the settling of its edges. */
interface ActiveStep {
  readonly index: number;
  readonly definition: WorkflowStep;
  /** Its subtasks, and after them its conditional edges. */
  jobs: readonly Job[];
  outstanding: number;
  failed: boolean;
  readonly decisions: RouteDecision[];
}

/**
 * Decides what runs when. It is told what finished and answers with effects, so the same inputs in the same order
 * always give the same run. Every step and edge is visited once.
 */
export class Scheduler {
  readonly outputs: RunOutputs;
  private readonly graph: WorkflowGraph;
  private readonly unsettledEdges: number[];
  private readonly reached: Uint8Array;
  private readonly started: Uint8Array;
  private readonly active = new Map<number, ActiveStep>();
  private readonly awaited = new Set<Job>();
  private readonly suspended = new Set<TaskJob>();
  /** Steps whose incoming edges are all settled. Those from `nextSettled` on have yet to start or be skipped. */
  private readonly settled: number[] = [];
  private nextSettled = 0;
  private awaitsSlice = false;
  private failure: Failure | undefined;
  private effects: Effects = { start: [], cancel: [], events: [] };
  private ending: ExecutionResult | undefined;

  constructor(
    private readonly workflow: Workflow,
    private readonly executionId: string,
    runtimeIntent: string,
  ) {
    this.graph = graphOf(workflow);
    this.outputs = new RunOutputs(workflow, this.graph, runtimeIntent);
    this.unsettledEdges = this.graph.predecessors.map((sources) => sources.length);
    this.reached = new Uint8Array(workflow.steps.length);
    this.started = new Uint8Array(workflow.steps.length);
  }

  /** Set once nothing is left to wait for. */
  get result(): ExecutionResult | undefined {
    return this.ending;
  }

  /** True while steps wait for `startSlice`. */
  get hasBacklog(): boolean {
    return this.nextSettled < this.settled.length && !this.failure;
  }

  /** The names of the steps that have not started, skipped ones included. */
  stepsNotRun(): string[] {
    return this.workflow.steps.filter((_, index) => !this.started[index]).map(({ name }) => name);
  }

  /** With a `refusal`, the run fails before any step. */
  begin(refusal?: Failure): Effects {
    const { executionId, workflow } = this;
    this.effects.events.push({
      type: 'start',
      data: { executionId, workflow: workflow.name, steps: workflow.steps.length },
    });
    if (refusal) {
      this.failure = refusal;
      this.effects.events.push({ type: 'error', data: { executionId, ...refusal } });
    }
    this.unsettledEdges.forEach((count, step) => {
      if (count > 0) return;
      this.reached[step] = 1;
      this.settled.push(step);
    });
    return this.advance();
  }

  startSlice(): Effects {
    this.awaitsSlice = false;
    return this.advance();
  }

  taskFinished(job: TaskJob, outcome: SubtaskOutcome): Effects {
    if (!this.awaited.delete(job)) return this.advance();
    this.suspended.delete(job);
    const step = this.active.get(job.stepIndex)!;
    step.outstanding--;
    this.announce(this.outputs.record(job, outcome));
    if (step.definition.type !== 'AnySuccess') step.failed ||= !outcome.success;
    else if (outcome.success) for (const other of step.jobs) this.cancel(other, LOST_THE_RACE);
    else step.failed = step.outstanding === 0;
    if (step.outstanding === 0) this.endTasks(step);
    // A step that can only fail stops the run at once, though its other subtasks still finish.
    if (step.failed) this.fail(STEP_FAILED);
    return this.advance();
  }

  /** A subtask now waits for a person. Unlike work in progress, such a wait ends when the run fails. */
  taskSuspended(job: TaskJob): Effects {
    if (this.awaited.has(job)) this.suspended.add(job);
    if (this.failure) this.fail(this.failure);
    return this.advance();
  }

  routeDecided(job: RouteJob, outcome: RouteDecision | Failure): Effects {
    if (!this.awaited.delete(job)) return this.advance();
    const step = this.active.get(job.stepIndex)!;
    step.outstanding--;
    if ('allowed' in outcome) step.decisions[job.index] = outcome;
    else {
      const [from, next] = [job.step.name, job.edge.step];
      const error = `The route from ${JSON.stringify(from)} to ${JSON.stringify(next)} was not decided: ${outcome.error}`;
      const failure = { error, errorCode: outcome.errorCode };
      this.effects.events.push({
        type: 'error',
        data: { executionId: this.executionId, step: from, next, ...failure },
      });
      this.fail(failure);
    }
    if (step.outstanding === 0) this.settleEdges(step);
    return this.advance();
  }

  /** Ends the run now. A failure that came first stays its error. */
  abort(reason: Failure): Effects {
    if (this.ending) return this.advance();
    this.failure ??= reason;
    const outcome = TaskResult.failure(reason.errorCode, reason.error);
    for (const step of this.active.values()) {
      for (const job of step.jobs) this.cancel(job, outcome);
      if (step.jobs[0]?.kind === 'task' && this.outputs.hasResults(step.index)) this.outputs.close(step.index);
    }
    this.active.clear();
    return this.advance();
  }

  private advance(): Effects {
    // Starting or skipping a step may settle others, which join the list while it is walked.
    while (this.hasBacklog && !this.awaitsSlice && this.effects.start.length < STEPS_PER_SLICE) {
      const step = this.settled[this.nextSettled++]!;
      if (this.reached[step]) this.startStep(step);
      else for (const target of this.graph.targets[step]!) this.settleEdge(target, false);
    }
    this.awaitsSlice = this.hasBacklog;
    if (this.active.size === 0 && !this.hasBacklog && !this.ending) this.finish();
    const { effects } = this;
    this.effects = { start: [], cancel: [], events: [] };
    return effects;
  }

  private startStep(stepIndex: number): void {
    const { executionId } = this;
    const step = this.workflow.steps[stepIndex]!;
    this.started[stepIndex] = 1;
    this.effects.events.push({ type: 'step_start', data: { executionId, step: step.name } });
    const jobs = step.subtasks.map((subtask, index): TaskJob => {
      const taskId = taskIdOf(executionId, step.name, index);
      this.effects.events.push({
        type: 'task_request',
        data: {
          executionId,
          step: step.name,
          agent: subtask.agent,
          task: subtask.description,
          subtaskIndex: index,
          taskId,
        },
      });
      return { kind: 'task', ref: `s${stepIndex}/t${index}`, step, stepIndex, index, subtask, taskId };
    });
    const active: ActiveStep = {
      index: stepIndex,
      definition: step,
      jobs,
      outstanding: 0,
      failed: false,
      decisions: [],
    };
    this.active.set(stepIndex, active);
    if (jobs.length > 0) this.assign(active, jobs);
    else this.endTasks(active);
  }

  private assign(step: ActiveStep, jobs: readonly Job[]): void {
    step.jobs = jobs;
    step.outstanding = jobs.length;
    for (const job of jobs) this.awaited.add(job);
    this.effects.start.push(jobs);
  }

  private endTasks(active: ActiveStep): void {
    const { executionId } = this;
    const { index: stepIndex, definition: step } = active;
    const results = this.outputs.close(stepIndex);
    this.effects.events.push(
      active.failed
        ? { type: 'error', data: { executionId, step: step.name, results, ...STEP_FAILED } }
        : { type: 'step_complete', data: { executionId, step: step.name, results } },
    );
    if (active.failed || this.failure) {
      this.active.delete(stepIndex);
      return;
    }
    const jobs: RouteJob[] = [];
    step.next.forEach((edge, index) => {
      if (edge.condition) jobs.push({ kind: 'route', ref: `s${stepIndex}/e${index}`, step, stepIndex, index, edge });
      else active.decisions[index] = UNCONDITIONAL;
    });
    if (jobs.length > 0) this.assign(active, jobs);
    else this.settleEdges(active);
  }

  private settleEdges({ index, definition, decisions }: ActiveStep): void {
    this.active.delete(index);
    if (this.failure) return;
    const { executionId } = this;
    definition.next.forEach(({ step: next, condition }, edge) => {
      const { allowed, reason } = decisions[edge]!;
      this.effects.events.push({
        type: 'route_decision',
        data: { executionId, step: definition.name, next, condition, conditional: condition !== '', allowed, reason },
      });
      this.settleEdge(this.graph.targets[index]![edge]!, allowed);
    });
  }

  private settleEdge(target: number, allowed: boolean): void {
    if (target === NO_STEP) return;
    if (allowed) this.reached[target] = 1;
    if (--this.unsettledEdges[target]! === 0) this.settled.push(target);
  }

  private fail(failure: Failure): void {
    this.failure ??= failure;
    for (const job of this.suspended) {
      const step = this.active.get(job.stepIndex)!;
      this.cancel(job, NO_LONGER_AWAITED);
      step.failed = true;
      if (step.outstanding === 0) this.endTasks(step);
    }
  }

  private cancel(job: Job, outcome: SubtaskOutcome): void {
    if (!this.awaited.delete(job)) return;
    this.active.get(job.stepIndex)!.outstanding--;
    this.effects.cancel.push(job);
    if (job.kind === 'route') return;
    this.suspended.delete(job);
    this.announce(historyEntry(job, 'cancelled', outcome));
  }

  private announce(entry: HistoryEntry): void {
    const { executionId } = this;
    const { step, subtaskIndex, task, agent, status, taskId, outputs, error, errorCode, errorDetails } = entry;
    const success = status === 'success';
    this.effects.events.push(
      { type: 'task_status_changed', data: { executionId, step, subtaskIndex, agent, status, state: status, taskId } },
      {
        type: 'task_response',
        data: {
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
        },
      },
    );
  }

  private finish(): void {
    const { executionId, failure } = this;
    const summary = this.outputs.summary();
    this.ending = Object.freeze({ executionId, success: !failure, ...summary, ...failure });
    this.effects.events.push(
      { type: 'workflow_complete', data: { executionId, success: !failure } },
      failure
        ? { type: 'error', data: { executionId, ...failure, ...summary } }
        : { type: 'complete', data: { executionId, ...summary } },
    );
  }
}
