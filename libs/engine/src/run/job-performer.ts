import type { EngineClient } from '../../../agents/src/index.js';
import { log, logError, sleep, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, type MessageContent } from '../../../protocol/src/index.js';
import {
  isTaskJob,
  isTaskResult,
  marksOf,
  TaskResult,
  type ControlPoint,
  type Failure,
  type Job,
  type SubtaskJob,
  type SubtaskOutcome,
  type TryOutcome,
} from '../../../workflow/src/index.js';
import { contentOf, decisionOf, itemsOf, resultOf } from './callback-results.js';
import { EXECUTION_FAILED, isUnexpected, missingCallback, outcomeOfError } from './failures.js';
import type { JobScope } from './job-scope.js';
import { RemoteCall } from './remote-call.js';
import { CallbackRequests } from './callback-requests.js';
import type { RunFact, SubtaskFact } from './run-facts.js';
import type { RunHost } from './run-host.js';
import type { OpenJob, RunState } from './run-state.js';

/** What a run's jobs need from the app. */
export interface JobServices {
  readonly engineClient: EngineClient | undefined;
  readonly logger: A2atLogger;
  controlPoint(name: string | undefined): ControlPoint;
}

type Callback = 'onTask' | 'onSelfTask' | 'onRoute' | 'onItems' | 'onUndo';

/** Does single jobs: asks the host, calls the agent, and turns whatever happens into a fact. */
export class JobPerformer {
  private readonly requests: CallbackRequests;

  constructor(
    private readonly state: RunState,
    private readonly services: JobServices,
    private readonly host: RunHost,
  ) {
    this.requests = new CallbackRequests(state);
  }

  /** Resolves with the fact that says how the job ended, or that it now waits. It never rejects. */
  async perform(open: OpenJob, scope: JobScope): Promise<RunFact> {
    const { job } = open;
    const { requests } = this;
    try {
      switch (job.kind) {
        case 'route': {
          const answer = await this.ask('onRoute', requests.route(job, scope), scope);
          return { kind: 'route', job: job.ref, outcome: decisionOf(answer) };
        }
        case 'items': {
          const answer = await this.ask('onItems', requests.items(job, scope), scope);
          return { kind: 'items', job: job.ref, outcome: itemsOf(answer, job.step) };
        }
        case 'timer':
          await sleepUntil(open.wakesAt!, scope);
          return { kind: 'timer', job: job.ref };
        default:
          if (open.wakesAt !== undefined) return { kind: 'task', job: job.ref, ...(await this.wait(open, scope)) };
          if (job.kind !== 'local') return this.factOf(job, await this.remote(job, open, scope));
          return this.factOf(
            job,
            resultOf(await this.ask('onSelfTask', requests.subtask(job, scope), scope), 'onSelfTask'),
          );
      }
    } catch (error) {
      const outcome = this.failureOf(error, job);
      if (job.kind === 'timer') return { kind: 'timer', job: job.ref };
      if (!isTaskJob(job)) {
        const failure: Failure = { error: outcome.error, errorCode: outcome.errorCode };
        return { kind: job.kind, job: job.ref, outcome: failure };
      }
      // The outcome of an aborted callback is unknown: it may still be running, or may have run on a replica that has
      // died.
      const isCutOff = job.kind === 'local' && open.wakesAt === undefined && scope.isAborted;
      // So is that of a message with a checkpoint, which may have been sent, where this replica has no client to ask
      // the agent.
      const isUnknown = isCutOff || open.checkpoint !== undefined;
      return { kind: 'task', job: job.ref, outcome: isUnknown ? { ...outcome, outcomeUnknown: true } : outcome };
    } finally {
      scope.dispose();
    }
  }

  logFailure({ job }: OpenJob, { errorCode, error }: SubtaskOutcome): void {
    log(this.services.logger, 'warn', 'TASK_FAILED', { ...this.logFields(job), errorCode, reason: error });
  }

  private controlPoint(): ControlPoint {
    return this.services.controlPoint(this.state.spec.controlPoint);
  }

  private ask<C extends Callback>(
    name: C,
    request: Parameters<Required<ControlPoint>[C]>[0],
    scope: JobScope,
  ): unknown {
    scope.check();
    const point = this.controlPoint();
    const callback = point[name] as ((request: unknown) => unknown) | undefined;
    if (!callback) throw missingCallback(name);
    return scope.within(callback.call(point, request));
  }

  private async wait(
    { job, suspension, onTimeout, wakesAt }: OpenJob,
    scope: JobScope,
  ): Promise<Omit<SubtaskFact, 'kind' | 'job'>> {
    scope.check();
    if (!suspension) {
      await sleepUntil(wakesAt!, scope);
      return { outcome: TaskResult.success() };
    }
    const answer = await this.host.awaitAnswer(job.ref, suspension, scope.signal);
    if (answer) return { outcome: TaskResult.success([answer.value]), actor: answer.actor };
    const outcome =
      onTimeout === undefined
        ? TaskResult.failure('workflow.timeout', `Nobody resumed ${JSON.stringify(suspension.key)} in time`)
        : TaskResult.success([onTimeout]);
    return { outcome, isUnanswered: true };
  }

  /** Asks the host for the message and sends it. `onUndo` may instead do the undo itself, and return its result. */
  private async remote(job: SubtaskJob, open: OpenJob, scope: JobScope): Promise<TryOutcome> {
    const { spec } = this.state;
    const client = job.step.type === 'SelfLoop' ? undefined : this.services.engineClient;
    if (!client && job.kind === 'remote') throw noCard(job);
    const controlPoint = () => this.controlPoint();
    const call = client && new RemoteCall({ client, spec, host: this.host, open, job, scope, controlPoint });
    const callback = job.undoes ? 'onUndo' : 'onTask';
    const request = job.undoes ? this.requests.undo(job, scope) : this.requests.subtask(job, scope);
    // A recovered job goes to the client even when it is cancelled or late: only the client can cancel its task.
    let content: MessageContent | undefined = open.content;
    try {
      if (!content) {
        const answer = await this.ask(callback, request, scope);
        if (job.undoes && (!call || isTaskResult(answer))) return resultOf(answer, callback);
        scope.check();
        content = contentOf(answer, callback, job.undoes && 'MessageContent or a TaskResult');
      }
    } catch (error) {
      return {
        ...this.failureOf(error, job),
        callback,
        ...(job.undoes && scope.isAborted && { outcomeUnknown: true }),
      };
    }
    if (!call) throw noCard(job);
    return call.send(content, request).catch((error) => ({ ...this.failureOf(error, job), ...call.verdictOn(error) }));
  }

  private factOf({ ref: job }: SubtaskJob, outcome: TaskResult): RunFact {
    if (outcome.suspend) return { kind: 'suspended', job, request: outcome.suspend };
    if (!outcome.sleep) return { kind: 'task', job, outcome };
    const { until } = outcome.sleep;
    const { runDeadline, taskDeadline } = this.state;
    for (const [deadline, whose] of [
      [runDeadline, "the run's timeoutMs"],
      [taskDeadline, "the calling task's server.task-timeout-seconds"],
    ] as const) {
      if (deadline === undefined || until < deadline) continue;
      const [wanted, last] = [until, deadline].map((ms) => new Date(ms).toISOString());
      throw new A2atError('workflow.sleep_past_deadline', `sleepUntil(${wanted}) is past ${last}, when ${whose} ends`);
    }
    return { kind: 'sleeping', job, until };
  }

  private failureOf(error: unknown, job: Job): SubtaskOutcome {
    if (isUnexpected(error)) logError(this.services.logger, 'CALLBACK_FAILED', error, this.logFields(job));
    return outcomeOfError(error);
  }

  private logFields(job: Job) {
    const ofSubtask = isTaskJob(job) ? { taskId: job.taskId, agent: job.agent, ...marksOf(job) } : undefined;
    const ofRoute = job.kind === 'route' ? { next: job.edge.step } : undefined;
    return { executionId: this.state.spec.executionId, step: job.step.name, ...ofSubtask, ...ofRoute };
  }
}

const noCard = ({ agent }: SubtaskJob) =>
  new A2atError(EXECUTION_FAILED, `No card is known for the agent ${JSON.stringify(agent)}`);

/** Sleeps until a time of the wall clock, which may be further off than one timer can reach. */
async function sleepUntil(time: number, { signal }: JobScope): Promise<void> {
  while (Date.now() < time) await sleep(time - Date.now(), signal);
}
