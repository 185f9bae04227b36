import type { UpstreamResult, WorkflowInput } from './callbacks.js';
import { ancestorsOf, type WorkflowGraph } from './graph.js';
import { marksOf, type SubtaskJob, type Try } from './jobs.js';
import { ALL_ANCESTORS, type Workflow } from './model.js';
import {
  NONE,
  type ExecutionResult,
  type HistoryEntry,
  type StepOutputs,
  type TaskExecutionResult,
  type Failure,
  type TryOutcome,
  type TaskStatus,
} from './results.js';

export interface StepResults {
  readonly upstream: UpstreamResult;
  readonly outputs: StepOutputs;
}

/** What a run's subtasks have produced, in each of the forms in which the host reads it. */
export class RunOutputs {
  private readonly closed: (UpstreamResult | undefined)[];
  private readonly inputs: (WorkflowInput | undefined)[];
  /**
   * The outputs by step name. The object has no prototype until the run ends, so that even `__proto__` is an ordinary
   * key.
   */
  private readonly outputs = Object.create(null) as Record<string, StepOutputs>;

  constructor(
    private readonly workflow: Workflow,
    private readonly graph: WorkflowGraph,
    private readonly runtimeIntent: string,
  ) {
    this.closed = workflow.steps.map(() => undefined);
    this.inputs = workflow.steps.map(() => undefined);
  }

  close(step: number, { upstream, outputs }: StepResults): void {
    this.closed[step] = upstream;
    this.inputs[step] = undefined;
    this.outputs[upstream.stepName] = outputs;
  }

  resultsOf(step: number): readonly TaskExecutionResult[] {
    return this.closed[step]?.taskResults ?? NONE;
  }

  /** The input of a step that has started. All its ancestors have ended or been skipped by then. */
  inputOf(step: number): WorkflowInput {
    return (this.inputs[step] ??= Object.freeze(this.buildInput(step)));
  }

  /** Call when the last step has closed. */
  all(): ExecutionResult['stepOutputs'] {
    Object.setPrototypeOf(this.outputs, Object.prototype);
    return Object.freeze(this.outputs);
  }

  private buildInput(step: number): WorkflowInput {
    const { runtimeIntent, graph } = this;
    const { contextFrom } = this.workflow.steps[step]!;
    if (contextFrom?.[0] !== ALL_ANCESTORS) {
      const sources = contextFrom ? [...new Set(contextFrom)].map((name) => graph.indexOf.get(name)!) : undefined;
      return { runtimeIntent, upstreamResults: this.thatRan(sources ?? graph.predecessors[step]!) };
    }
    // The ancestors are gathered on first use. Otherwise a chain of such steps would cost the square of its length.
    let results: readonly UpstreamResult[] | undefined;
    const gather = () => (results ??= this.thatRan(ancestorsOf(graph, step)));
    return {
      runtimeIntent,
      get upstreamResults() {
        return gather();
      },
    };
  }

  private thatRan(steps: readonly number[]): readonly UpstreamResult[] {
    // A step may lead to another both on success and on failure.
    return present(steps.map((step, at) => (at > 0 && step === steps[at - 1] ? undefined : this.closed[step])));
  }
}

/** A step's results, from the last try of each subtask. A cancelled subtask has no last try. */
export function stepResults(stepName: string, lastTries: readonly (Try | undefined)[], failure?: Failure): StepResults {
  const tries = lastTries.filter((last) => last !== undefined);
  const taskResults = Object.freeze(tries.map(executionResult));
  const upstream = Object.freeze(failure ? { stepName, taskResults, ...failure } : { stepName, taskResults });
  return { upstream, outputs: stepOutputs(tries) };
}

export function historyEntry(job: SubtaskJob, status: TaskStatus, outcome: TryOutcome): HistoryEntry {
  const { success, receivedMessages, outcomeUnknown, callback } = outcome;
  const entry: HistoryEntry = {
    step: job.step.name,
    subtaskIndex: job.index,
    task: job.subtask.description,
    agent: job.agent,
    status,
    taskId: job.taskId,
    outputs: outcome.outputs,
    error: outcome.error,
    errorCode: outcome.errorCode,
    errorDetails: outcome.errorDetails,
  };
  Object.assign(entry, marksOf(job));
  if (!success) {
    Object.assign(entry, receivedMessages.length > 0 && { receivedMessages });
    Object.assign(entry, outcomeUnknown && { outcomeUnknown }, callback && { callback });
  }
  return Object.freeze(entry);
}

/**
 * Drops the undefined items. V8's `filter` allocates room for 16 more, which a run would keep for each step; `slice`
 * trims it.
 */
function present<T>(items: readonly (T | undefined)[]): readonly T[] {
  return Object.freeze(items.filter((item) => item !== undefined).slice());
}

function executionResult({ job, outcome }: Try): TaskExecutionResult {
  const { outputs, receivedMessages, error, errorCode, errorDetails } = outcome;
  const result: TaskExecutionResult = {
    agentName: job.agent,
    skill: job.subtask.skill,
    taskId: job.taskId,
    taskDescription: job.subtask.description,
    status: outcome.success ? 'success' : 'failed',
    outputs,
    receivedMessages,
    error,
    errorCode,
    errorDetails,
  };
  if (job.item) Object.assign(result, { item: job.item.value, itemIndex: job.item.index });
  return Object.freeze(result);
}

/** A subtask's outputs for all items follow one another, in the items' order. */
function stepOutputs(tries: readonly Try[]): StepOutputs {
  const [only] = tries;
  if (tries.length === 1)
    return Object.freeze(Object.fromEntries([[only!.job.subtask.description, only!.outcome.outputs]]));
  const bySubtask: Try[][] = [];
  for (const each of tries) (bySubtask[each.job.index] ??= []).push(each);
  const groups = present(bySubtask);
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const [first] of groups) {
    const { description } = first!.job.subtask;
    (seen.has(description) ? repeated : seen).add(description);
  }
  const entries = groups.map((group) => {
    const { subtask, index } = group[0]!.job;
    const { description, agent } = subtask;
    const outputs = Object.freeze(group.flatMap(({ outcome }) => outcome.outputs));
    return [repeated.has(description) ? `${description} [${agent}#${index}]` : description, outputs] as const;
  });
  return Object.freeze(Object.fromEntries(entries));
}
