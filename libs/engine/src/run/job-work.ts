import type { EngineClient } from '../../../agents/src/index.js';
import { log, logError, type A2atLogger } from '../../../platform/src/index.js';
import {
  A2atError,
  isRecord,
  MessageContent,
  type JsonValue,
  type NegotiationStrategy,
  type SendTaskOptions,
  type TaskJournal,
} from '../../../protocol/src/index.js';
import {
  isTaskResult,
  TaskResult,
  type ControlPoint,
  type RouteDecision,
  type RouteJob,
  type RunRequest,
  type Suspension,
  type TaskJob,
  type SubtaskOutcome,
  type TaskRequest,
} from '../../../workflow/src/index.js';
import {
  EXECUTION_FAILED,
  isUnexpected,
  missingCallback,
  outcomeOfError,
  outcomeOfRemote,
  wrongAnswer,
} from './failures.js';
import { requestIn, type JobScope } from './job-scope.js';
import type { RunFact } from './run-facts.js';
import type { OpenJob, RunState } from './run-state.js';

/** What a run's jobs need from the app. */
export interface JobServices {
  readonly engineClient: EngineClient | undefined;
  readonly logger: A2atLogger;
  controlPoint(name: string | undefined): ControlPoint;
}

/** What a run's jobs need from their driver. */
export interface RunHost {
  /** The driver applies each fact, in order. */
  report(fact: RunFact): void;
  /** Like `report`, and resolves once the fact is stored. Only a driver whose runs outlive the process has it. */
  record?(fact: RunFact): Promise<void>;
  /** The value given to `resume`, or undefined once the wait has expired. */
  awaitAnswer(job: string, suspension: Suspension, signal: AbortSignal): Promise<{ value: JsonValue } | undefined>;
}

/** Does single jobs: asks the host, calls the agent, and turns whatever happens into a fact. */
export class JobWork {
  private readonly workflow: RunRequest['workflow'];

  constructor(
    private readonly state: RunState,
    private readonly services: JobServices,
    private readonly host: RunHost,
  ) {
    this.workflow = Object.freeze({ id: state.spec.workflow.id, name: state.spec.workflow.name });
  }

  /** Never rejects. */
  async perform(open: OpenJob, scope: JobScope): Promise<RunFact> {
    const { job, suspension } = open;
    let outcome: TaskResult;
    try {
      if (job.kind === 'route')
        return { kind: 'route', job: job.ref, outcome: decisionOf(await this.route(job, scope)) };
      if (suspension) outcome = await this.answer(job, suspension, scope);
      else if (job.step.type === 'SelfLoop') outcome = resultOf(await this.local(job, scope));
      else outcome = await this.remote(job, open, scope);
    } catch (error) {
      if (isUnexpected(error)) logError(this.services.logger, 'CALLBACK_FAILED', error, this.logFields(open));
      outcome = outcomeOfError(error);
    } finally {
      scope.dispose();
    }
    if (job.kind === 'route') {
      return { kind: 'route', job: job.ref, outcome: { error: outcome.error, errorCode: outcome.errorCode } };
    }
    return outcome.suspend
      ? { kind: 'suspended', job: job.ref, request: outcome.suspend }
      : { kind: 'task', job: job.ref, outcome };
  }

  logFailure(open: OpenJob, { errorCode, error }: SubtaskOutcome): void {
    log(this.services.logger, 'warn', 'TASK_FAILED', { ...this.logFields(open), errorCode, reason: error });
  }

  private route({ step, stepIndex, edge }: RouteJob, scope: JobScope): unknown {
    scope.check();
    const { spec, scheduler } = this.state;
    const controlPoint = this.services.controlPoint(spec.controlPoint);
    if (!controlPoint.onRoute) throw missingCallback('onRoute');
    const request = requestIn(scope, {
      executionId: spec.executionId,
      runId: spec.runId,
      workflow: this.workflow,
      caller: spec.caller,
      context: spec.context,
      stepName: step.name,
      nextStep: edge.step,
      condition: edge.condition,
      workflowInput: scheduler.outputs.inputOf(stepIndex),
      currentResults: scheduler.outputs.resultsOf(stepIndex),
    });
    return scope.within(controlPoint.onRoute(request));
  }

  private local(job: TaskJob, scope: JobScope): unknown {
    scope.check();
    const controlPoint = this.services.controlPoint(this.state.spec.controlPoint);
    if (!controlPoint.onSelfTask) throw missingCallback('onSelfTask');
    return scope.within(controlPoint.onSelfTask(this.taskRequest(job, scope)));
  }

  private async answer(job: TaskJob, suspension: Suspension, scope: JobScope): Promise<SubtaskOutcome> {
    scope.check();
    const answer = await this.host.awaitAnswer(job.ref, suspension, scope.signal);
    return answer
      ? TaskResult.success([answer.value])
      : TaskResult.failure('workflow.timeout', `Nobody resumed ${JSON.stringify(suspension.key)} in time`);
  }

  private async remote(job: TaskJob, open: OpenJob, scope: JobScope): Promise<SubtaskOutcome> {
    const { executionId, caller, context } = this.state.spec;
    const { engineClient } = this.services;
    if (!engineClient) {
      throw new A2atError(EXECUTION_FAILED, `No card is known for the agent ${JSON.stringify(job.subtask.agent)}`);
    }
    const request = this.taskRequest(job, scope);
    // A recovered job goes to the client even when it is cancelled or late: only the client can cancel its task.
    const content = open.content ?? (await this.contentFor(request, scope));
    scope.watchDeadline();
    const result = await engineClient.sendTask(job.subtask.agent, content, {
      signal: scope.signal,
      timeoutMs: Math.max(1, scope.deadline - Date.now()),
      caller,
      context,
      skillHint: job.subtask.skill,
      onNegotiation: this.negotiationOf(request),
      ...this.questionCallbacksOf(request),
      onEvent: (event) => this.host.report({ kind: 'agent', job: job.ref, event }),
      correlation: { executionId, logicalTaskId: job.taskId, attempt: 1 },
      journal: this.journalOf(job, open, content),
    });
    return outcomeOfRemote(result);
  }

  private async contentFor(request: TaskRequest, scope: JobScope): Promise<MessageContent> {
    scope.check();
    const controlPoint = this.services.controlPoint(this.state.spec.controlPoint);
    if (!controlPoint.onTask) throw missingCallback('onTask');
    const content: unknown = await scope.within(controlPoint.onTask(request));
    scope.check();
    if (content instanceof MessageContent) return content;
    if (isRecord(content) && Array.isArray(content.parts))
      return MessageContent.of({ ...content, parts: content.parts });
    throw wrongAnswer('onTask', 'MessageContent');
  }

  private negotiationOf(task: TaskRequest): NegotiationStrategy {
    return async (prompt) => {
      const controlPoint = this.services.controlPoint(this.state.spec.controlPoint);
      if (!controlPoint.onNegotiation) throw missingCallback('onNegotiation');
      return controlPoint.onNegotiation(requestOf(task, prompt));
    };
  }

  private questionCallbacksOf(task: TaskRequest): Pick<SendTaskOptions, 'onInputRequired' | 'onAuthRequired'> {
    let point: ControlPoint;
    try {
      point = this.services.controlPoint(this.state.spec.controlPoint);
    } catch {
      // A recovered job is followed to its end even on a replica that lacks its control point.
      return {};
    }
    return {
      onInputRequired:
        point.onInputRequired && ((text, prompt) => point.onInputRequired!(text, requestOf(task, prompt))),
      onAuthRequired: point.onAuthRequired && ((text, prompt) => point.onAuthRequired!(text, requestOf(task, prompt))),
    };
  }

  private journalOf(job: TaskJob, open: OpenJob, content: MessageContent): TaskJournal | undefined {
    const record = this.host.record?.bind(this.host);
    if (!record) return undefined;
    return {
      seed: job.taskId,
      recovered: open.checkpoint,
      record: (checkpoint) =>
        record({ kind: 'checkpoint', job: job.ref, checkpoint, content: open.content ? undefined : content }),
    };
  }

  private taskRequest({ step, stepIndex, subtask, taskId }: TaskJob, scope: JobScope): TaskRequest {
    const { spec, scheduler } = this.state;
    return requestIn(scope, {
      executionId: spec.executionId,
      runId: spec.runId,
      workflow: this.workflow,
      caller: spec.caller,
      context: spec.context,
      taskId,
      stepName: step.name,
      agentName: subtask.agent,
      skill: subtask.skill,
      instruction: subtask.description,
      language: spec.language,
      input: subtask.input ?? Object.freeze({ text: subtask.description }),
      workflowInput: scheduler.outputs.inputOf(stepIndex),
    });
  }

  private logFields({ job }: OpenJob) {
    const ofJob = job.kind === 'task' ? { taskId: job.taskId, agent: job.subtask.agent } : { next: job.edge.step };
    return { executionId: this.state.spec.executionId, step: job.step.name, ...ofJob };
  }
}

/** What the client tells a callback, with the subtask and its run. */
function requestOf<Prompt extends object>(task: TaskRequest, prompt: Prompt) {
  const { executionId, runId, workflow, caller, context } = task;
  return Object.freeze({ executionId, runId, workflow, caller, context, task, ...prompt });
}

function decisionOf(answer: unknown): RouteDecision {
  if (!isRecord(answer) || typeof answer.allowed !== 'boolean') throw wrongAnswer('onRoute', 'a RouteDecision');
  return { allowed: answer.allowed, reason: typeof answer.reason === 'string' ? answer.reason : '' };
}

function resultOf(answer: unknown): TaskResult {
  if (isTaskResult(answer)) return answer;
  throw wrongAnswer('onSelfTask', 'TaskResult.success, TaskResult.failure or TaskResult.suspend');
}
