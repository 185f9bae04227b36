import { TaskState, taskStateFromJSON, type AgentCard } from '@a2a-js/sdk';
import { Observable } from 'rxjs';
import { observe, withAbortScope } from '../../platform/src/index.js';
import {
  A2atError,
  A2atExtension,
  copyOfCard,
  type AgentEvent,
  type CallOptions,
  type MessageContent,
  type ReceivedMessage,
  type SendMessageResult,
  type SendTaskOptions,
} from '../../protocol/src/index.js';
import { AgentLink } from './agent-link.js';
import { AgentNetwork } from './agent-network.js';
import { toolsOf, type AgentTool, type ToolsOptions } from './agent-tools.js';
import type { SharedSlots } from './call-limiter.js';
import { CallRunner, labelsOf } from './call-runner.js';
import { AgentConversation, type Conversation, type ConversationOptions } from './conversation.js';
import {
  Subscription,
  type NotificationGap,
  type NotificationListener,
  type NotificationOptions,
  type NotificationSubscription,
} from './notification-subscription.js';
import type { EngineClientOptions } from './options.js';
import type { StartTaskOptions } from './tasks/send-options.js';
import { TaskEvents } from './tasks/task-events.js';
import { TaskFollower } from './tasks/task-follower.js';
import { remoteTaskOf, resultOf, type RemoteTask } from './tasks/task-results.js';
import { TaskView } from './tasks/task-view.js';

/** The filters and the page of `EngineClient.listTasks`. */
export interface ListTasksOptions extends CallOptions {
  /** Lists only the tasks of this context. */
  readonly contextId?: string;
  /** Lists only the tasks in this state, such as `TASK_STATE_WORKING`. */
  readonly state?: string;
  /** 1 to 100. By default the agent chooses. */
  readonly pageSize?: number;
  /** The `nextPageToken` of the page before. */
  readonly pageToken?: string;
  /** Asks for each task's artifacts too, which agents leave out by default. */
  readonly includeArtifacts?: boolean;
}

/** One page of an agent's tasks. */
export interface RemoteTaskPage {
  /** The tasks, in the agent's order. */
  readonly tasks: readonly RemoteTask[];
  /** The `pageToken` of the next page. Empty on the last page. */
  readonly nextPageToken: string;
  /** How many tasks match on all pages, as the agent counts them. */
  readonly totalSize: number;
}

/** The options of `subscribeToTask` and `sendAuthorization`. */
export interface FollowOptions extends CallOptions {
  /** Gets each event of the task. A listener that throws is logged, and changes nothing. */
  readonly onEvent?: (event: AgentEvent) => void;
}

/** What `EngineClient.notifications` emits: an event of the agent's, or a gap before a new stream's first event. */
export type NotificationEvent =
  { readonly type: 'notification'; readonly received: ReceivedMessage } | ({ readonly type: 'gap' } & NotificationGap);

/**
 * Calls A2A agents by the names on their cards. It repeats a message only where the agent shows that the first one made
 * no task. An option that a call does not know is left out, and logged once as `UNKNOWN_OPTION`.
 */
export class EngineClient {
  /** @internal */
  readonly network: AgentNetwork;
  /** @internal */
  readonly sendTimeoutMs: number;
  /** @internal The PostgreSQL store sets this, so that `max-concurrent-calls` counts the calls of all replicas. */
  sharedSlots: SharedSlots | undefined;
  private readonly calls: CallRunner;

  /** Reads the card, credentials and TLS files, and throws for one that cannot be used. It calls nobody yet. */
  constructor(options: EngineClientOptions = {}) {
    this.network = new AgentNetwork(options);
    this.sendTimeoutMs = this.network.settings.sendTimeoutSeconds * 1000;
    this.calls = new CallRunner(this.network, this.sendTimeoutMs, () => this.sharedSlots);
  }

  /** Adds cards, each in place of an earlier one of its name. Calls in progress keep the card that they began with. */
  addAgentCards(cards: readonly (object | string)[]): void {
    this.network.directory.add(cards);
  }

  /**
   * A copy of the agent's card, which is fetched if it is not known yet. Rejects with `agent.unknown` if no card has
   * that name, and with `card.unavailable` if a URL or the `cardSource` failed.
   */
  getAgentCard(agentName: string, options: Pick<CallOptions, 'signal' | 'timeoutMs'> = {}): Promise<AgentCard> {
    return this.calls.run('getAgentCard', agentName, options, async (link, { signal }) =>
      copyOfCard(await link.card(signal)),
    );
  }

  /**
   * Asks, with credentials, for the card that the agent shows to our identity. Calls go on using the public card,
   * unless you pass this one to `addAgentCards`.
   */
  getExtendedAgentCard(agentName: string, options: CallOptions = {}): Promise<AgentCard> {
    return this.calls.run('getExtendedAgentCard', agentName, options, (link, { signal }) =>
      link.getExtendedCard(signal),
    );
  }

  /** The cards that were configured or added, or where there are none those of the `cardSource`. */
  async listAgentCards(options: Pick<CallOptions, 'signal' | 'timeoutMs'> = {}): Promise<AgentCard[]> {
    const { directory, closing } = this.network;
    const { signal, timeoutMs = this.sendTimeoutMs } = options;
    this.network.assertOpen();
    return withAbortScope({ parents: [signal, closing], timeoutMs }, async (bounded) => {
      const { names, failures } = await directory.names(bounded);
      if (failures[0]) throw failures[0];
      return (await Promise.all(names.map((name) => directory.get(name, bounded)))).map(copyOfCard);
    });
  }

  /**
   * Starts a task and follows it to its end. A task that fails resolves with `success: false`.
   * A refusal, a deadline or an abort rejects, and the remote task is cancelled.
   */
  sendTask(
    agentName: string,
    content: MessageContent | string,
    options: SendTaskOptions = {},
  ): Promise<SendMessageResult> {
    return this.calls.runTask('sendTask', agentName, content, options);
  }

  /**
   * Starts a task and resolves with the agent's first answer. From then on the task runs by itself, and `close` leaves
   * it alone. An agent that answers with a bare message gives its result at once, and no `taskId`.
   */
  startTask(
    agentName: string,
    content: MessageContent | string,
    options: StartTaskOptions = {},
  ): Promise<SendMessageResult> {
    return this.calls.runTask('startTask', agentName, content, options, { returnImmediately: true });
  }

  /** Opens a series of messages to one agent in one context. It sends nothing yet, and needs no closing. */
  conversation(agentName: string, options: ConversationOptions = {}): Conversation {
    if (options.taskId !== undefined) checkTaskId(options.taskId);
    return new AgentConversation(
      agentName,
      (content, turn, thread) =>
        this.calls.runTask('conversation.send', agentName, content, turn, { thread, contextId: thread.contextId }),
      this.calls.optionFilter.known('conversation', options),
      this.sendTimeoutMs,
    );
  }

  /** A tool for a model from each skill of the agents, and one for each agent that lists no skill. */
  async tools(options: ToolsOptions = {}): Promise<AgentTool[]> {
    const { agents, signal, ...forCalls } = this.calls.optionFilter.known('tools', options);
    const cards = agents
      ? await Promise.all([...new Set(agents)].map((name) => this.getAgentCard(name, { signal })))
      : await this.listAgentCards({ signal });
    return toolsOf(this, cards, forCalls);
  }

  /**
   * Sends Authorization-T content as a task in a new context, on connections apart from those of other tasks. It does
   * not negotiate. The card must declare the extension, and the content must activate it and carry its metadata.
   */
  sendAuthorization(
    agentName: string,
    content: MessageContent,
    options: FollowOptions = {},
  ): Promise<SendMessageResult> {
    const kind = { extension: A2atExtension.authorization, limiter: undefined };
    return this.calls.runTask('sendAuthorization', agentName, content, options, kind);
  }

  /** Reads a task as it stands, with one request. */
  getTask(agentName: string, taskId: string, options: CallOptions = {}): Promise<RemoteTask> {
    return this.calls.run('getTask', agentName, options, async (link, { signal }) =>
      remoteTaskOf(await link.getTask(notedTaskId(link, taskId), signal)),
    );
  }

  /** Asks the agent to cancel a task, with one request, and gives the task as the agent then shows it. */
  cancelTask(agentName: string, taskId: string, options: CallOptions = {}): Promise<RemoteTask> {
    return this.calls.run('cancelTask', agentName, options, async (link, { signal }) =>
      remoteTaskOf(await link.cancelTask(notedTaskId(link, taskId), signal)),
    );
  }

  /**
   * One page of the tasks that the agent shows to our identity. An A2A 0.3 agent cannot list them, so the call then
   * rejects with `a2a.unsupported_operation`.
   */
  listTasks(agentName: string, options: ListTasksOptions = {}): Promise<RemoteTaskPage> {
    const { contextId, state: status, pageSize, pageToken, includeArtifacts } = options;
    return this.calls.run('listTasks', agentName, options, async (link, { signal }) => {
      if (status !== undefined && taskStateFromJSON(status) === TaskState.UNRECOGNIZED) {
        throw new A2atError(
          'agent.invalid_request',
          `${JSON.stringify(status)} is no state such as TASK_STATE_WORKING`,
        );
      }
      const query = { contextId, status, pageSize, pageToken: pageToken || undefined, includeArtifacts };
      const page = await link.listTasks(query, signal);
      return { ...page, tasks: page.tasks.map(remoteTaskOf) };
    });
  }

  /**
   * Follows an existing task until its state is terminal, also through a question. An abort or the deadline stops the
   * wait, and leaves the task alone.
   */
  subscribeToTask(agentName: string, taskId: string, options: FollowOptions = {}): Promise<RemoteTask> {
    return this.calls.run('subscribeToTask', agentName, options, async (link, { signal }) => {
      const view = new TaskView(link, new TaskEvents(link, options.onEvent));
      const follower = new TaskFollower(link, view, () => view.hasEnded);
      await follower.poll(notedTaskId(link, taskId), signal);
      await follower.follow(signal);
      return resultOf(view.facts()) as RemoteTask;
    });
  }

  /**
   * Subscribes with Notification-T content, in a new context and on connections apart from those of tasks. The listener
   * gets every event, the first one too. A terminal state does not end the subscription.
   */
  openNotification(
    agentName: string,
    content: MessageContent,
    listener: NotificationListener,
    options: NotificationOptions = {},
  ): NotificationSubscription {
    const { network } = this;
    network.assertOpen();
    const link = new AgentLink(network, network.channel('notification'), agentName, options);
    let subscription!: Subscription;
    // The span ends with the acknowledgement, since the stream may last for days. `observe` starts its work at once.
    const open = () => (subscription = new Subscription(link, content, listener, options)).acknowledgement;
    observe('agent_call', { labels: labelsOf(agentName, 'openNotification') }, open).catch(() => undefined);
    return subscription;
  }

  /** `openNotification` as a cold Observable: each subscriber opens a subscription, and closes it by unsubscribing. */
  notifications(
    agentName: string,
    content: MessageContent,
    options: Omit<NotificationOptions, 'onGap'> = {},
  ): Observable<NotificationEvent> {
    return new Observable((subscriber) => {
      const listener: NotificationListener = (_, received) => subscriber.next({ type: 'notification', received });
      const onGap = (gap: NotificationGap) => subscriber.next({ type: 'gap', ...gap });
      const subscription = this.openNotification(agentName, content, listener, { ...options, onGap });
      const fail = (error: unknown) => subscriber.error(error);
      const refuse = ({ errorCode, error = '' }: SendMessageResult) =>
        errorCode && fail(new A2atError(errorCode, error));
      subscription.acknowledgement.then(refuse, () => undefined);
      subscription.completion.then(() => subscriber.complete(), fail);
      return () => subscription.close();
    });
  }

  /**
   * Ends subscriptions and calls in progress, cancels the calls' remote tasks, and closes every connection. A task of
   * `startTask`, or one that waits in a conversation, is left alone.
   */
  close(): Promise<void> {
    return this.network.close();
  }
}

/** Checks a task id of the host's, and notes it for the logs. */
const notedTaskId = (link: AgentLink, taskId: string) => (link.ids.remoteTaskId = checkTaskId(taskId));

/** A task id becomes a segment of a URL's path, where "", "." and ".." would name another route. */
function checkTaskId(taskId: string): string {
  if (typeof taskId !== 'string' || /^\.{0,2}$/.test(taskId)) {
    throw new A2atError('agent.invalid_request', 'A task id must be a string that is not empty, "." or ".."');
  }
  return taskId;
}
