import { Artifact, Message, TaskState, type Task, type TaskStatus } from '@a2a-js/sdk';
import { TaskNotCancelableError } from '@a2a-js/sdk/errors';
import {
  DefaultExecutionEventBus,
  RequestContext,
  type AgentExecutionEvent,
  type AgentExecutor,
  type ExecutionEventBus,
  type ServerCallContext,
} from '@a2a-js/sdk/server';
import { abortable, logError, withAbortScope } from '../../../platform/src/index.js';
import { decodeJson, isTerminalState } from '../../../protocol/src/index.js';
import { isStorableId } from '../lifecycle/request-checks.js';
import type { Turn } from '../lifecycle/turn.js';
import type { TaskHost, TaskRepository } from '../storage/task-repository.js';
import type { AgentDriver, TurnRequest } from './agent-driver.js';

/** @limit The `cancelTask` of an `AgentExecutor`. Past it, the task is cancelled all the same. */
const CANCEL_TIMEOUT_MS = 5000;

/** Calls a plain AgentExecutor of the SDK. */
export class ExecutorDriver implements AgentDriver {
  readonly initialState = TaskState.TASK_STATE_SUBMITTED;
  private readonly calls = new Map<string, ExecutorCall>();

  constructor(
    private readonly executor: AgentExecutor,
    private readonly repository: TaskRepository,
    private readonly host: TaskHost,
  ) {}

  isSubscription(): boolean {
    return false;
  }

  async run(turn: Turn, request: TurnRequest | undefined): Promise<void> {
    const { id } = turn.task;
    const call = new ExecutorCall(turn, request?.previousStatus);
    this.calls.set(id, call);
    turn.onEnd(() => {
      if (this.calls.get(id) === call) this.calls.delete(id);
      if (turn.abortReason && !call.isCancelling) this.cancel(id, call.bus).catch(() => undefined);
    });
    try {
      const context = await this.requestContext(turn, request);
      if (!turn.isEnded) await this.executor.execute(context, call.bus);
      call.returned();
    } catch (error) {
      turn.crash(error);
    }
  }

  async beforeCancel(context: ServerCallContext, taskId: string): Promise<void> {
    const task = await this.repository.get(context, taskId);
    if (!task || isTerminalState(task.status?.state)) return;
    const call = this.calls.get(taskId);
    if (!call) return this.cancel(taskId, new DefaultExecutionEventBus());
    call.isCancelling = true;
    await this.cancel(taskId, call.bus).catch((refusal: unknown) => {
      call.isCancelling = false;
      throw refusal;
    });
  }

  /** Calls the executor's `cancelTask`. It rejects only where the executor refuses; any other failure is logged. */
  private async cancel(taskId: string, bus: ExecutionEventBus): Promise<void> {
    try {
      await withAbortScope({ timeoutMs: CANCEL_TIMEOUT_MS }, (signal) =>
        abortable(this.executor.cancelTask?.(taskId, bus), signal),
      );
    } catch (error) {
      if (error instanceof TaskNotCancelableError) throw error;
      logError(this.host.logger, 'AGENT_FAILED', error, { agent: this.host.name, taskId, during: 'cancelTask' });
    }
  }

  private async requestContext({ task, context }: Turn, request: TurnRequest | undefined): Promise<RequestContext> {
    const message = task.history.at(-1) as Message;
    const ids = message.referenceTaskIds.filter(isStorableId);
    const references = await Promise.all(ids.map((id) => this.repository.get(context, id)));
    const params = { tenant: '', configuration: undefined, metadata: undefined, ...request?.params, message };
    const found = request?.previousStatus && { ...task, status: request.previousStatus };
    const referenceTasks = ids.length > 0 ? references.flatMap((reference) => reference ?? []) : undefined;
    const copies = structuredClone({ found, referenceTasks });
    return new RequestContext(params, task.id, task.contextId, context, copies.found, copies.referenceTasks);
  }
}

/** One call of `execute`. It writes the events that the executor publishes to the turn. */
class ExecutorCall {
  readonly bus = new DefaultExecutionEventBus();
  isCancelling = false;
  private state: TaskState | undefined;

  constructor(
    private readonly turn: Turn,
    private readonly previousStatus: TaskStatus | undefined,
  ) {
    this.state = turn.task.status?.state;
    this.bus.on('event', (event) => {
      try {
        this.take(event);
      } catch (error) {
        turn.crash(error);
      }
    });
  }

  returned(): void {
    const { turn } = this;
    if (turn.isEnded) return;
    if (this.isCancelling) return turn.settle(TaskState.TASK_STATE_CANCELED);
    if (this.state === TaskState.TASK_STATE_AUTH_REQUIRED) return turn.release();
    turn.log('warn', 'AGENT_MISUSE', { problem: 'execute returned without a terminal or interrupted state' });
    turn.fail({ code: 'agent.no_result', message: 'The agent stopped without a result' });
  }

  private take(event: AgentExecutionEvent): void {
    const { turn } = this;
    if (turn.isEnded) {
      if (turn.abortReason || this.isCancelling) return;
      return turn.log('warn', 'AGENT_MISUSE', { problem: `A ${event.kind} was published after the task's ending` });
    }
    switch (event.kind) {
      case 'message':
        return turn.reply(TaskState.TASK_STATE_COMPLETED, this.own(event.data));
      case 'task':
        return this.takeTask(event.data);
      case 'statusUpdate':
        return this.takeStatus(event.data.status, event.data.metadata);
      case 'artifactUpdate': {
        const { artifact, append = false, lastChunk = false, metadata } = event.data;
        if (artifact) void turn.artifact({ artifact: copyOf(artifact), append, lastChunk, metadata: copied(metadata) });
      }
    }
  }

  // The task exists already, so this takes only what the executor's copy of it adds.
  private takeTask({ status, artifacts = [], metadata }: Task): void {
    const { turn } = this;
    turn.announce();
    const known = new Set(turn.task.artifacts.map((artifact) => JSON.stringify(Artifact.toJSON(artifact))));
    for (const artifact of artifacts) {
      if (known.has(JSON.stringify(Artifact.toJSON(artifact)))) continue;
      void turn.artifact({ artifact: copyOf(artifact), append: false, lastChunk: true, metadata: undefined });
    }
    const isOld = status?.state === this.previousStatus?.state && status?.timestamp === this.previousStatus?.timestamp;
    const addsNothing = isOld || status?.state === TaskState.TASK_STATE_SUBMITTED;
    if (!addsNothing) this.takeStatus(status, metadata);
    else if (copied(metadata)) this.takeStatus(undefined, metadata);
  }

  private takeStatus(status: TaskStatus | undefined, metadata: Task['metadata']): void {
    const state = (this.state = status?.state || this.state || TaskState.TASK_STATE_WORKING);
    const message = status?.message && this.own(status.message);
    // After AUTH_REQUIRED an executor may go on by itself, once it has the credential.
    if (isTerminalState(state) || state === TaskState.TASK_STATE_INPUT_REQUIRED) {
      this.turn.settle(state, message, copied(metadata));
    } else void this.turn.status(state, message, copied(metadata));
  }

  private own(message: Message): Message {
    const { id, contextId } = this.turn.task;
    return { ...decodeJson(Message, structuredClone(Message.toJSON(message))), taskId: id, contextId };
  }
}

function copyOf(artifact: Artifact): Artifact {
  return decodeJson(Artifact, structuredClone(Artifact.toJSON(artifact)));
}

function copied(metadata: Task['metadata']): Task['metadata'] {
  return metadata && Object.keys(metadata).length > 0 ? structuredClone(metadata) : undefined;
}
