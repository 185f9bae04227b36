import { A2A_PROTOCOL_VERSION, type AgentCard, type Task } from '@a2a-js/sdk';
import { log, traceHeaders, withAbortScope, type LogFields } from '../../platform/src/index.js';
import {
  A2atError,
  asDeclared,
  declaredName,
  cameFrom,
  originOf,
  parseAgentCard,
  type MessageContent,
  type SendTaskOptions,
} from '../../protocol/src/index.js';
import type { AgentNetwork } from './agent-network.js';
import { invalidResponse, refusalStatusOf, RemoteA2AError } from './remote-error.js';
import type { Operation, Params, WireHooks } from './wire/binding.js';
import type { Channel, Endpoint } from './wire/channel.js';
import { frameOf, pageOf, taskOf, type Frame, type Sender, type TaskPage } from './wire/frames.js';

/** What a request holds beside its message. */
export interface RequestExtras {
  readonly metadata?: object;
  readonly configuration?: object;
  /** Asks the agent to answer at once with the new task, and not to stream. */
  readonly returnImmediately?: boolean;
}

interface OutgoingMessage extends RequestExtras {
  readonly messageId: string;
  readonly contextId: string | undefined;
  readonly taskId?: string;
  readonly content: MessageContent;
}

export interface FrameListener extends WireHooks {
  readonly signal: AbortSignal;
  /** Gets each frame, and returns true once no more are needed. */
  readonly onFrame: (frame: Frame, bytes: number) => boolean;
}

interface ExchangeOptions extends WireHooks {
  readonly signal: AbortSignal;
  readonly extensions?: readonly string[];
  readonly onPayload: (payload: unknown, bytes: number, sender: Sender) => boolean;
}

/** @limit The pages that a search for a task by its context reads. */
const MAX_LOOKUP_PAGES = 100;

/** The A2A operations on one agent for one call, the same on every binding. */
export class AgentLink {
  /** The ids of the remote task. The call fills them in as it learns them, and every log line shows them. */
  readonly ids: { contextId?: string; remoteTaskId?: string } = {};
  /** The extensions that the call activates. A peer that requires one may demand it on polls and cancels too. */
  extensions: readonly string[] = [];
  /** True if the context id was made for this call, so that the context holds no task of another call. */
  ownsContext = false;
  private knownCard: AgentCard | undefined;

  constructor(
    readonly network: AgentNetwork,
    private readonly channel: Channel,
    readonly agent: string,
    readonly options: Pick<SendTaskOptions, 'caller' | 'context' | 'skill' | 'correlation' | 'onNoTask'>,
  ) {}

  /** The agent's card. A call keeps the one that it began with, even if the directory gets a newer one. */
  async card(signal: AbortSignal): Promise<AgentCard> {
    return (this.knownCard ??= await this.network.directory.get(this.agent, signal));
  }

  /** For a subscription that connects again, perhaps days later and to an agent that has moved. */
  forgetCard(): void {
    this.knownCard = undefined;
  }

  async streams(signal: AbortSignal): Promise<boolean> {
    return (await this.card(signal)).capabilities?.streaming === true;
  }

  async listsTasks(signal: AbortSignal): Promise<boolean> {
    return (await this.endpointOf(await this.card(signal))).listsTasks;
  }

  readonly fields = (): LogFields => ({
    ...this.options.correlation,
    agent: this.agent,
    channel: this.channel.name,
    ...this.ids,
  });

  /**
   * Sends a message, as a stream if the card allows it. Otherwise the agent is asked to answer at once, so that we
   * learn the task's id without waiting for its end.
   */
  async send(outgoing: OutgoingMessage, listener: FrameListener): Promise<void> {
    const { messageId, contextId, taskId, content, configuration, returnImmediately } = outgoing;
    const { capabilities } = await this.card(listener.signal);
    const { parts, metadata, extensions } = asDeclared(content, capabilities?.extensions);
    const ofCall = this.extensions.map((uri) => declaredName(uri, capabilities?.extensions));
    const message = {
      messageId,
      contextId,
      taskId,
      role: 'ROLE_USER',
      parts,
      ...(Object.keys(metadata).length > 0 && { metadata }),
      ...(extensions.length > 0 && { extensions }),
    };
    // The content of a negotiation reply activates only Negotiation-T, but an agent demands its required extensions on
    // every request. So those of the call's first message are activated again.
    const required = capabilities?.extensions.filter(
      ({ uri, required }) => required && ofCall.includes(uri) && !extensions.includes(uri),
    );
    const active = required?.length ? [...extensions, ...required.map(({ uri }) => uri)] : extensions;
    const params = { message, configuration, metadata: outgoing.metadata };
    if (capabilities?.streaming && !returnImmediately)
      return this.frames('SendStreamingMessage', params, listener, active);
    params.configuration = { ...configuration, returnImmediately: true };
    return this.frames('SendMessage', params, listener, active);
  }

  subscribe(id: string, listener: FrameListener): Promise<void> {
    return this.frames('SubscribeToTask', { id }, listener);
  }

  getTask(id: string, signal: AbortSignal, historyLength?: number): Promise<Task> {
    return this.ask('GetTask', { id, historyLength }, signal, taskOf);
  }

  cancelTask(id: string, signal: AbortSignal): Promise<Task> {
    return this.ask('CancelTask', { id }, signal, taskOf);
  }

  listTasks(query: Params, signal: AbortSignal): Promise<TaskPage> {
    return this.ask('ListTasks', query, signal, pageOf);
  }

  async getExtendedCard(signal: AbortSignal): Promise<AgentCard> {
    const source = `The extended card of ${JSON.stringify(this.agent)}`;
    const document = await this.ask('GetExtendedAgentCard', {}, signal, (payload) => payload as object);
    const card = (await this.network.verifier?.verified(document, source)) ?? parseAgentCard(document, source);
    cameFrom(originOf(await this.card(signal)) ?? '', [card]);
    return card;
  }

  /**
   * Finds the call's task by its context. That works only in a context of the call's own, since a shared one may hold
   * other tasks. A peer may ignore the filter, so every page is read.
   */
  async findTask(contextId: string, signal: AbortSignal): Promise<Task | undefined> {
    if (!this.ownsContext) return undefined;
    let pageToken: string | undefined;
    for (let pages = 0; pages < MAX_LOOKUP_PAGES; pages++) {
      const { tasks, nextPageToken } = await this.listTasks({ contextId, pageSize: 100, pageToken }, signal);
      const found = tasks.find((task) => task.contextId === contextId);
      if (found) return found;
      if (tasks.some((task) => !task.contextId)) throw invalidResponse(this.agent, 'lists tasks without their context');
      if (!nextPageToken) return undefined;
      pageToken = nextPageToken;
    }
    throw invalidResponse(this.agent, `lists more than ${MAX_LOOKUP_PAGES} pages of tasks for one context`);
  }

  /** Writes the A2A_ERROR line if the error is a refusal. */
  logRefusal(error: unknown): void {
    if (!(error instanceof RemoteA2AError)) return;
    const { code, httpStatus, status, reason, retryAfter, message } = error;
    log(this.network.logger, 'warn', 'A2A_ERROR', {
      ...this.fields(),
      code,
      httpStatus,
      status,
      reason,
      retryAfter,
      message,
    });
  }

  private async frames(
    operation: Operation,
    params: Params,
    { onFrame, ...hooks }: FrameListener,
    extensions?: readonly string[],
  ): Promise<void> {
    let isEmpty = true;
    const onPayload = (payload: unknown, bytes: number, sender: Sender) => {
      const frame = frameOf(payload, sender);
      isEmpty &&= !frame;
      return frame !== undefined && onFrame(frame, bytes);
    };
    await this.request(operation, params, { extensions, onPayload, ...hooks });
    if (isEmpty) throw this.noResponse();
  }

  private async ask<T>(
    operation: Operation,
    params: Params,
    parent: AbortSignal,
    decode: (payload: unknown, sender: Sender) => T,
  ): Promise<T> {
    const timeoutMs = this.network.settings.requestTimeoutSeconds * 1000;
    const timeoutError = () =>
      new A2atError('net.timeout', `No answer to ${operation} from ${JSON.stringify(this.agent)} in ${timeoutMs} ms`);
    let answer: T | undefined;
    const onPayload = (payload: unknown, _bytes: number, sender: Sender) => {
      answer = decode(payload, sender);
      return true;
    };
    await withAbortScope({ parents: [parent], timeoutMs, timeoutError }, (signal) =>
      this.request(operation, params, { signal, onPayload }),
    );
    if (answer === undefined) throw this.noResponse();
    return answer;
  }

  private async request(
    operation: Operation,
    params: Params,
    options: ExchangeOptions,
    isRepeat = false,
  ): Promise<void> {
    const { agent, network, fields } = this;
    const { signal, extensions = this.extensions, onPayload, beforeWrite, onActivity } = options;
    const { caller, context, skill } = this.options;
    signal.throwIfAborted();
    const card = await this.card(signal);
    const { url, tenant, binding } = await this.endpointOf(card);
    const auth = await network.authenticator.headersFor({ agent, card, caller, context, signal }, skill);
    const sender = { agent, secrets: auth.secrets };
    const headers: Record<string, string> = { 'a2a-version': A2A_PROTOCOL_VERSION, ...traceHeaders() };
    const names = extensions.map((uri) => declaredName(uri, card.capabilities?.extensions));
    if (names.length > 0) headers['a2a-extensions'] = names.join(',');
    let wasAnswered = false;
    try {
      await binding({
        agent,
        url,
        operation,
        headers,
        auth,
        fields,
        signal,
        beforeWrite,
        onActivity,
        params: { tenant, ...params },
        actionStyle: network.settingOf(agent, 'actionStyle'),
        maxBytes: network.settings.maxResponseBytes,
        onPayload: (payload, bytes) => {
          wasAnswered = true;
          return onPayload(payload, bytes, sender);
        },
      });
    } catch (error) {
      const isRefused = refusalStatusOf(error) === 401;
      // A request that was refused with 401 made no task and may be sent again, unless the 401 came within a stream
      // that had already begun.
      if (isRefused && network.authenticator.rejected(auth) && !wasAnswered && !isRepeat) {
        return this.request(operation, params, options, true);
      }
      if ((error as Error).name === 'RangeError') throw invalidResponse(agent, 'sent JSON that is nested too deeply');
      throw error;
    }
  }

  private endpointOf(card: AgentCard): Promise<Endpoint> {
    return this.channel.endpointOf(card, this.network.settingOf(this.agent, 'preferredProtocol'));
  }

  private noResponse(): A2atError {
    return new A2atError('remote.no_response', `${JSON.stringify(this.agent)} ended its answer without an A2A event`);
  }
}
