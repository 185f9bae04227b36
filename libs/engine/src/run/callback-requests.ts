import type {
  ItemsJob,
  ItemsRequest,
  RouteJob,
  RouteRequest,
  RunRequest,
  SubtaskJob,
  TaskRequest,
  UndoRequest,
} from '../../../workflow/src/index.js';
import { requestIn, type JobScope } from './job-scope.js';
import type { RunState } from './run-state.js';

/** Builds the request objects that the host's callbacks get for one run's jobs. */
export class CallbackRequests {
  private readonly workflow: RunRequest['workflow'];

  constructor(private readonly state: RunState) {
    this.workflow = Object.freeze({ id: state.spec.workflow.id, name: state.spec.workflow.name });
  }

  items(job: ItemsJob, scope: JobScope): ItemsRequest {
    return requestIn(scope, this.ofStep(job));
  }

  route(job: RouteJob, scope: JobScope): RouteRequest {
    const currentResults = this.state.scheduler.outputs.resultsOf(job.stepIndex);
    const { step: nextStep, condition } = job.edge;
    return requestIn(scope, this.ofStep(job), { nextStep, condition, currentResults });
  }

  subtask(job: SubtaskJob, scope: JobScope): TaskRequest {
    return requestIn(scope, this.ofStep(job), this.ofSubtask(job));
  }

  undo(job: SubtaskJob, scope: JobScope): UndoRequest {
    const { success, outputs } = job.undoes!.outcome;
    const outcome: UndoRequest['outcome'] = success ? 'succeeded' : 'unknown';
    return requestIn(scope, this.ofStep(job), { ...this.ofSubtask(job), outcome, outputs });
  }

  private ofStep({ step, stepIndex }: ItemsJob | RouteJob | SubtaskJob) {
    const { spec, scheduler } = this.state;
    return {
      executionId: spec.executionId,
      runId: spec.runId,
      workflow: this.workflow,
      caller: spec.caller,
      context: spec.context,
      stepName: step.name,
      workflowInput: scheduler.outputs.inputOf(stepIndex),
    };
  }

  private ofSubtask({ subtask, agent, taskId, item, attempt }: SubtaskJob) {
    const fields = {
      taskId,
      agentName: agent,
      skill: subtask.skill,
      instruction: subtask.description,
      language: this.state.spec.language,
      input: subtask.input ?? Object.freeze({ text: subtask.description }),
      attempt,
    };
    return item ? Object.assign(fields, { item: item.value, itemIndex: item.index }) : fields;
  }
}
