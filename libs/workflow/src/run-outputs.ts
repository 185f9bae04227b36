import type { UpstreamResult, WorkflowInput } from './callbacks.js';
import { ancestorsOf, type WorkflowGraph } from './graph.js';
import type { TaskJob } from './jobs.js';
import { ALL_ANCESTORS, type Workflow } from './model.js';
import {
  NONE,
  type ExecutionResult,
  type HistoryEntry,
  type StepOutputs,
  type TaskExecutionResult,
  type SubtaskOutcome,
  type TaskStatus,
} from './results.js';

/** What a run's subtasks have produced, in each of the forms in which the host reads it. */
export class RunOutputs {
  private readonly history: HistoryEntry[] = [];
  /** Per step until it is closed, by subtask index. A cancelled subtask leaves a hole. */
  private readonly recorded: (TaskExecutionResult[] | undefined)[];
  private readonly closed: (UpstreamResult | undefined)[];
  private readonly inputs: (WorkflowInput | undefined)[];
  /** By step name. With no prototype until the run ends, so that any name is an ordinary key. */
  private readonly outputs = Object.create(null) as Record<string, StepOutputs>;

  constructor(
    private readonly workflow: Workflow,
    private readonly graph: WorkflowGraph,
    private readonly runtimeIntent: string,
  ) {
    this.recorded = workflow.steps.map(() => undefined);
    this.closed = workflow.steps.map(() => undefined);
    this.inputs = workflow.steps.map(() => undefined);
  }

  record(job: TaskJob, outcome: SubtaskOutcome): HistoryEntry {
    const { outputs, receivedMessages, error, errorCode, errorDetails } = outcome;
    const status = outcome.success ? 'success' : 'failed';
    const entry = historyEntry(job, status, outcome);
    this.history.push(entry);
    (this.recorded[job.stepIndex] ??= new Array<TaskExecutionResult>(job.step.subtasks.length))[job.index] =
      Object.freeze({
        agentName: job.subtask.agent,
        skill: job.subtask.skill,
        taskId: job.taskId,
        taskDescription: job.subtask.description,
        status,
        outputs,
        receivedMessages,
        error,
        errorCode,
        errorDetails,
      });
    return entry;
  }

  /** Ends a step's results, and returns its outputs. */
  close(step: number): StepOutputs {
    const stepName = this.workflow.steps[step]!.name;
    const recorded = this.recorded[step] ?? [];
    const taskResults = present(recorded);
    const repeated = repeatedDescriptions(taskResults);
    const entries: [string, TaskExecutionResult['outputs']][] = [];
    recorded.forEach(({ taskDescription, agentName, outputs }, index) => {
      entries.push([
        repeated?.has(taskDescription) ? `${taskDescription} [${agentName}#${index}]` : taskDescription,
        outputs,
      ]);
    });
    const outputs = Object.freeze(Object.fromEntries(entries));
    this.closed[step] = Object.freeze({ stepName, taskResults });
    this.outputs[stepName] = outputs;
    this.recorded[step] = this.inputs[step] = undefined;
    return outputs;
  }

  hasResults(step: number): boolean {
    return this.recorded[step] !== undefined;
  }

  resultsOf(step: number): readonly TaskExecutionResult[] {
    return this.closed[step]?.taskResults ?? NONE;
  }

  /** Only for a step that has started: all its ancestors have ended or been skipped by then. */
  inputOf(step: number): WorkflowInput {
    return (this.inputs[step] ??= Object.freeze(this.buildInput(step)));
  }

  summary(): Pick<ExecutionResult, 'history' | 'stepOutputs'> {
    Object.setPrototypeOf(this.outputs, Object.prototype);
    return { history: Object.freeze(this.history), stepOutputs: Object.freeze(this.outputs) };
  }

  private buildInput(step: number): WorkflowInput {
    const { runtimeIntent, graph } = this;
    const { contextFrom } = this.workflow.steps[step]!;
    if (contextFrom?.[0] !== ALL_ANCESTORS) {
      const sources = contextFrom ? [...new Set(contextFrom)].map((name) => graph.indexOf.get(name)!) : undefined;
      return { runtimeIntent, upstreamResults: this.thatRan(sources ?? graph.predecessors[step]!) };
    }
    // Gathered on first use, or a chain of such steps would cost the square of its length.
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
    return present(steps.map((step) => this.closed[step]));
  }
}

export function historyEntry(job: TaskJob, status: TaskStatus, outcome: SubtaskOutcome): HistoryEntry {
  return Object.freeze({
    step: job.step.name,
    subtaskIndex: job.index,
    task: job.subtask.description,
    agent: job.subtask.agent,
    status,
    taskId: job.taskId,
    outputs: outcome.outputs,
    error: outcome.error,
    errorCode: outcome.errorCode,
    errorDetails: outcome.errorDetails,
    ...(!outcome.success && outcome.receivedMessages.length > 0 && { receivedMessages: outcome.receivedMessages }),
  });
}

/** `filter` leaves room for 16 more items, which a run would keep for each of its steps. The copy has none. */
function present<T>(items: readonly (T | undefined)[]): readonly T[] {
  return Object.freeze(items.filter((item) => item !== undefined).slice());
}

function repeatedDescriptions(results: readonly TaskExecutionResult[]): Set<string> | undefined {
  if (results.length < 2) return undefined;
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const { taskDescription } of results) (seen.has(taskDescription) ? repeated : seen).add(taskDescription);
  return repeated;
}
