import {
  TaskState,
  type AgentCard,
  type CancelTaskRequest,
  type DeleteTaskPushNotificationConfigRequest,
  type GetExtendedAgentCardRequest,
  type GetTaskPushNotificationConfigRequest,
  type GetTaskRequest,
  type ListTaskPushNotificationConfigsRequest,
  type ListTaskPushNotificationConfigsResponse,
  type ListTasksRequest,
  type ListTasksResponse,
  type Message,
  type SendMessageRequest,
  type StreamResponse,
  type SubscribeToTaskRequest,
  type Task,
  type TaskPushNotificationConfig,
} from '@a2a-js/sdk';
import {
  ExtendedAgentCardNotConfiguredError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { serverSection } from '../../config/src/sections/server.js';
import { withDefaults } from '../../config/src/setting.js';
import { defaultLogger, log } from '../../platform/src/index.js';
import { isDispatch, isTerminalState } from '../../protocol/src/index.js';
import type { AgentDriver } from './agent/agent-driver.js';
import { assertAgent, hasHandle, isAgentHandler } from './agent/agent-handler.js';
import { ExecutorDriver } from './agent/executor-driver.js';
import { HandlerDriver } from './agent/handler-driver.js';
import { SkillRouter } from './agent/skill-router.js';
import { callerOf, holderOf } from './call-context.js';
import { sharesOf } from './caller-shares.js';
import { EventStream, type StreamPool } from './lifecycle/event-stream.js';
import { HostStream, WholeTaskStream } from './lifecycle/openan-streams.js';
import { CardRules, checkHistoryLength, isStorableId, taskQuery } from './lifecycle/request-checks.js';
import { UnarySender } from './lifecycle/sender.js';
import { closingError, TurnRunner } from './lifecycle/turn-runner.js';
import { readsWholeTasks, wholeTask } from './lifecycle/whole-tasks.js';
import { PushNotifications } from './push/push-notifications.js';
import type { AgentServerOptions } from './server-options.js';
import { MemoryTasks } from './storage/memory-tasks.js';
import { viewOf } from './storage/task-record.js';
import {
  busyError,
  shareError,
  taskNotFound,
  type TaskHost,
  type TaskRepository,
  type TaskWatcher,
} from './storage/task-repository.js';
import { UserStoreTasks } from './storage/user-store-tasks.js';

type Stream = AsyncGenerator<StreamResponse, void, undefined>;

/** The A2A operations of one agent, for any binding. */
export class AgentServer implements A2ARequestHandler {
  private readonly repository: TaskRepository;
  private readonly driver: AgentDriver;
  private readonly runner: TurnRunner;
  private readonly push: PushNotifications;
  private readonly streams = new Set<EventStream>();
  private readonly pool: StreamPool;
  private closed: Promise<void> | undefined;

  constructor(private readonly options: AgentServerOptions) {
    const { agent, card, taskStore, storage, interceptors = [], skills = [] } = options;
    assertAgent(agent, skills.length > 0);
    const host: TaskHost = {
      name: options.name ?? card.name,
      settings: withDefaults(serverSection, options),
      logger: options.logger ?? defaultLogger,
      stored: (taskId, event) => this.push.publish(taskId, event),
      capacity: () => this.runner.capacity,
      resume: (turn) => this.runner.resume(turn),
    };
    const repository = taskStore ? new UserStoreTasks(taskStore, host) : (storage?.open(host) ?? new MemoryTasks(host));
    const rules = new CardRules(card);
    const replyWindowMs = host.settings.replyWindowSeconds * 1000;
    this.repository = repository;
    this.driver = isAgentHandler(agent)
      ? new HandlerDriver(agent, { interceptors, rules, repository, replyWindowMs, router: this.skillRouter() })
      : new ExecutorDriver(agent, repository, host);
    this.push = new PushNotifications(repository, host, options.webhookLookup, options.proxy);
    this.runner = new TurnRunner({
      host,
      repository,
      driver: this.driver,
      rules,
      push: this.push,
      translatesResolutions: isAgentHandler(agent),
    });
    this.pool = this.streamPool(host);
  }

  /** False once the server is closing. */
  get accepting(): boolean {
    return this.runner.phase === 'open';
  }

  /** Begins to take over the tasks of dead replicas. It does nothing where tasks are not shared. */
  start(): void {
    this.repository.start?.();
  }

  /** Stops taking messages, gives live tasks the grace period to finish, and ends every stream. */
  close(): Promise<void> {
    return (this.closed ??= this.shutDown());
  }

  getAgentCard(): Promise<AgentCard> {
    return Promise.resolve(this.options.card);
  }

  async getAuthenticatedExtendedAgentCard(
    _params: GetExtendedAgentCardRequest,
    context: ServerCallContext,
  ): Promise<AgentCard> {
    const { card, extendedCard } = this.options;
    if (!card.capabilities?.extendedAgentCard) throw new UnsupportedOperationError('The agent has no extended card');
    if (!extendedCard) throw new ExtendedAgentCardNotConfiguredError();
    if (typeof extendedCard === 'function') return extendedCard(callerOf(context));
    return context.user?.isAuthenticated ? extendedCard : card;
  }

  async sendMessage(params: SendMessageRequest, context: ServerCallContext): Promise<Message | Task> {
    const sender = new UnarySender(!params.configuration?.returnImmediately, params.configuration?.historyLength);
    await this.runner.send(params, context, sender);
    if (!readsWholeTasks(params)) return sender.answer;
    const answer = await sender.answer;
    return 'messageId' in answer ? answer : wholeTask(answer);
  }

  sendMessageStream(params: SendMessageRequest, context: ServerCallContext): Stream {
    const open = (stream: EventStream) => this.runner.send(params, context, stream);
    const { isWorkflowHost = false } = this.options;
    const isOpenan = readsWholeTasks(params);
    const Kind = isOpenan ? WholeTaskStream : isWorkflowHost ? HostStream : EventStream;
    const stream = new Kind('send', this.pool, holderOf(context), open, params.configuration?.historyLength);
    if (stream instanceof HostStream)
      stream.isForCenter = isWorkflowHost && (isOpenan || isDispatch(params.message?.metadata));
    return stream;
  }

  resubscribe({ id }: SubscribeToTaskRequest, context: ServerCallContext): Stream {
    return new EventStream('subscribe', this.pool, holderOf(context), (stream) => this.subscribe(id, context, stream));
  }

  async getTask({ id, historyLength }: GetTaskRequest, context: ServerCallContext): Promise<Task> {
    checkTaskId(id);
    checkHistoryLength(historyLength);
    const task = await this.repository.get(context, id, { historyLength });
    if (!task) throw taskNotFound(id);
    return viewOf(task, { historyLength });
  }

  async listTasks(params: ListTasksRequest, context: ServerCallContext): Promise<ListTasksResponse> {
    return this.repository.list(context, taskQuery(params));
  }

  async cancelTask({ id }: CancelTaskRequest, context: ServerCallContext): Promise<Task> {
    checkTaskId(id);
    await this.driver.beforeCancel?.(context, id);
    const task = await this.repository.cancel(context, id);
    if (!task) throw taskNotFound(id);
    if (task.status?.state !== TaskState.TASK_STATE_CANCELED) throw new TaskNotCancelableError(`Task ${id} has ended`);
    return task;
  }

  createTaskPushNotificationConfig(
    params: TaskPushNotificationConfig,
    context: ServerCallContext,
  ): Promise<TaskPushNotificationConfig> {
    return this.push.create(params, context);
  }

  getTaskPushNotificationConfig(
    params: GetTaskPushNotificationConfigRequest,
    context: ServerCallContext,
  ): Promise<TaskPushNotificationConfig> {
    return this.push.get(params, context);
  }

  listTaskPushNotificationConfigs(
    params: ListTaskPushNotificationConfigsRequest,
    context: ServerCallContext,
  ): Promise<ListTaskPushNotificationConfigsResponse> {
    return this.push.list(params, context);
  }

  deleteTaskPushNotificationConfig(
    params: DeleteTaskPushNotificationConfigRequest,
    context: ServerCallContext,
  ): Promise<void> {
    return this.push.delete(params, context);
  }

  private async subscribe(id: string, context: ServerCallContext, stream: EventStream): Promise<void> {
    checkTaskId(id);
    let hasEnded = false;
    const watcher: TaskWatcher = {
      start(task) {
        hasEnded = isTerminalState(task.status?.state);
        if (!hasEnded) stream.start(task);
      },
      event: (event) => stream.event(event),
      lost: () => stream.lost(),
    };
    const unwatch = await this.repository.watch(context, id, watcher);
    if (!unwatch) throw taskNotFound(id);
    stream.onDone(unwatch);
    if (hasEnded) throw new UnsupportedOperationError(`Task ${id} has ended, so there is nothing to subscribe to`);
  }

  private skillRouter(): SkillRouter | undefined {
    const { agent, card, extendedCard, skills } = this.options;
    if (!skills?.length) return undefined;
    return new SkillRouter({
      skills,
      card,
      hasHandle: hasHandle(agent),
      // A caller that is refused the extended card knows only the public one.
      extendedCardFor: async (context) =>
        extendedCard && this.getAuthenticatedExtendedAgentCard({ tenant: '' }, context).catch(() => undefined),
      findTask: (context, id) => this.repository.get(context, id),
    });
  }

  private streamPool({ settings, logger, name }: TaskHost): StreamPool {
    const shares = sharesOf(settings, 'maxStreams');
    return {
      maxBacklogBytes: settings.maxStreamBacklogBytes,
      enter: (stream) => {
        if (!this.options.card.capabilities?.streaming)
          throw new UnsupportedOperationError('The agent does not stream');
        if (this.runner.phase === 'closed') throw closingError();
        if (this.streams.size >= settings.maxStreams) throw busyError('streams', settings.maxStreams);
        if (!shares.allows(stream.holder, 1, settings.maxStreams - this.streams.size)) throw shareError('streams');
        this.streams.add(stream);
        shares.add(stream.holder, 1);
      },
      leave: (stream) => {
        if (this.streams.delete(stream)) shares.add(stream.holder, -1);
      },
      overflowed: (taskId, setting) => log(logger, 'warn', 'STREAM_DROPPED', { agent: name, taskId, setting }),
    };
  }

  private async shutDown(): Promise<void> {
    await this.runner.close();
    for (const stream of this.streams) stream.lost();
    await this.push.close();
    await this.repository.close();
  }
}

function checkTaskId(id: string): void {
  if (!id) throw new RequestMalformedError('id is required');
  if (!isStorableId(id)) throw taskNotFound(id);
}
