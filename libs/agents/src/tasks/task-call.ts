import { TaskState, taskStateToJSON } from '@a2a-js/sdk';
import { abortable, type AbortScope } from '../../../platform/src/index.js';
import {
  A2atError,
  AbortCode,
  abortErrorOf,
  isInterruptedState,
  messageOf,
  receivedMessage,
  type MessageContent,
  type SendMessageResult,
  type SendTaskOptions,
} from '../../../protocol/src/index.js';
import type { AgentLink } from '../agent-link.js';
import type { CallLimiter } from '../call-limiter.js';
import { checkFirstMessage } from '../content-checks.js';
import { invalidResponse } from '../remote-error.js';
import { CallJournal } from './call-journal.js';
import { MessageCourier } from './message-courier.js';
import { Negotiator } from './negotiator.js';
import { TaskEvents } from './task-events.js';
import { TaskFollower } from './task-follower.js';
import { resultOf } from './task-results.js';
import { TaskView } from './task-view.js';

export interface TaskCallOptions extends SendTaskOptions {
  readonly timeoutMs: number;
  /** The extension that this kind of call needs. Such a call does not negotiate. */
  readonly extension?: string;
  readonly limiter?: CallLimiter;
}

/** How long an agent that has acknowledged an Abort gets to end the task itself. */
const ABORT_GRACE_MS = 1_000;

/** One task from its first message to its end, through any rounds of negotiation. */
export class TaskCall {
  private readonly events: TaskEvents;
  private readonly view: TaskView;
  private readonly journal: CallJournal;
  private readonly negotiator: Negotiator;
  private readonly follower: TaskFollower;
  private readonly courier: MessageCourier;
  private readonly signal: AbortSignal;
  private readonly deadline: number;

  constructor(
    private readonly link: AgentLink,
    private readonly content: MessageContent,
    scope: AbortScope,
    private readonly options: TaskCallOptions,
  ) {
    const signal = (this.signal = scope.signal);
    const stop = () => scope.abort(new A2atError(AbortCode.handover, 'The checkpoint could not be recorded'));
    const journal = (this.journal = new CallJournal(options.journal, stop));
    const events = (this.events = new TaskEvents(link, options.onEvent));
    const view = (this.view = new TaskView(link, events));
    const follower = (this.follower = new TaskFollower(link, view, () => this.isSettled()));
    const rounds = [...(journal.recovered?.rounds ?? [])];
    const maxExchanges = link.network.settings.maxNegotiationExchanges;
    const rules = { agent: link.agent, submission: content, strategy: options.onNegotiation, maxExchanges };
    const isUnmoved = () => this.isUnmoved();
    this.negotiator = new Negotiator(rules, rounds);
    this.courier = new MessageCourier({ link, view, events, follower, journal, rounds, isUnmoved, signal });
    this.deadline = performance.now() + options.timeoutMs;
    link.extensions = content.extensions;
    link.ids.contextId = journal.contextId;
    link.ids.remoteTaskId = journal.recovered?.taskId;
    view.message = journal.recovered?.bareMessage;
  }

  async run(): Promise<SendMessageResult> {
    const { signal, journal, courier, events } = this;
    const { limiter } = this.options;
    let hasEntered = false;
    try {
      signal.throwIfAborted();
      await limiter?.enter(signal);
      hasEntered = true;
      const result = await this.converse();
      events.emit({ type: 'agent_response', response: result.text, receivedMessages: result.receivedMessages });
      return result;
    } catch (error) {
      events.mute();
      // The failure may come of a freeze, so the journal decides whether the task is still ours to cancel.
      if (!signal.aborted) journal.confirm();
      if (journal.isKept) await abortable(journal.flushed(), signal).catch(() => undefined);
      const isHandedOver = signal.aborted && abortErrorOf(signal).code === AbortCode.handover;
      if (isHandedOver || journal.refusal) courier.hangUp();
      else await courier.abandon();
      throw journal.refusal ? journal.refusal.error : error;
    } finally {
      if (hasEntered) limiter?.leave();
    }
  }

  private async converse(): Promise<SendMessageResult> {
    const { signal, journal, negotiator, courier, view } = this;
    await (journal.recovered ? this.resume(journal.recovered.sending) : this.begin());
    for (;;) {
      if (!negotiator.isAborted) await this.follower.follow(signal);
      if (journal.isKept) await abortable(journal.flushed(), signal);
      if (negotiator.isAborted) return this.abortedResult();
      const reply = view.hasEnded ? undefined : await this.negotiate();
      if (!reply) return resultOf(view.facts());
      await courier.send(reply, this.graceMs);
    }
  }

  private async begin(): Promise<void> {
    checkFirstMessage(await this.link.card(this.signal), this.content, this.options.extension);
    await this.courier.send(this.content);
  }

  private async resume(wasSending: boolean): Promise<void> {
    const reply = this.negotiator.rounds.at(-1)?.reply;
    this.negotiator.throwIfStopped();
    this.view.awaitsMove = reply !== undefined;
    if (wasSending) await this.courier.resume(reply?.kind === 'send' ? reply.content : this.content, this.graceMs);
  }

  private get graceMs(): number | undefined {
    return this.negotiator.isAborted ? ABORT_GRACE_MS : undefined;
  }

  /** True when the task has ended or needs something of us. */
  private isSettled(): boolean {
    const { view } = this;
    if (view.hasEnded || view.isBareMessage || view.state === TaskState.UNRECOGNIZED) return true;
    return isInterruptedState(view.state) && !this.isUnmoved();
  }

  private isUnmoved(): boolean {
    const { view, negotiator } = this;
    if (view.state !== TaskState.TASK_STATE_INPUT_REQUIRED || negotiator.rounds.length === 0) return false;
    const received = negotiator.withoutOutdated(receivedMessage(view.facts()));
    if (negotiator.isRepeat(received, view.taskId)) return true;
    // On taking a reply, the Python SDK moves the Propose into the history before the state changes.
    return view.awaitsMove && received.message === null && !negotiator.isIn(received);
  }

  /** The reply to send, or undefined for a bare message that is the result. */
  private async negotiate(): Promise<MessageContent | undefined> {
    const { view, negotiator, events, link, signal } = this;
    const { taskId, state, message } = view;
    const agent = JSON.stringify(link.agent);
    if (state !== undefined && state !== TaskState.TASK_STATE_INPUT_REQUIRED) {
      const problem = `The task of ${agent} is in ${taskStateToJSON(state)}, which the client cannot go on from`;
      throw new A2atError('a2a.unsupported_task_state', problem);
    }
    const received = negotiator.withoutOutdated(receivedMessage(view.facts()));
    try {
      const context = this.options.extension && taskId ? undefined : negotiator.proposeIn(received, taskId);
      if (context) {
        if (message?.contextId && message.contextId !== link.ids.contextId) {
          throw invalidResponse(link.agent, 'proposes in another context');
        }
        const exchange = negotiator.rounds.length + 1;
        const onPrompt = () => events.emit({ type: 'negotiation_request', exchange, request: received });
        const remainingWait = Math.max(0, Math.floor(this.deadline - performance.now()));
        const reply = await negotiator.answer({ context, received, taskId }, { signal, remainingWait, onPrompt });
        if (reply.kind === 'stop') return await this.stop();
        events.emit({ type: 'negotiation_resolved', exchange, reply });
        return reply.content;
      }
    } catch (error) {
      const errorType = A2atError.is(error) ? error.code : 'unexpected';
      events.emit({ type: 'negotiation_failed', error: messageOf(error), errorType });
      throw error;
    }
    if (taskId === undefined) return undefined;
    const problem = `${agent} asks for input without a Negotiation-T Propose, which is an unsupported interaction`;
    throw new A2atError('agent.unsupported_interaction', problem, {
      details: { question: received.message?.text ?? '' },
    });
  }

  /** The Stop is recorded first, so that a recovered call ends with its code and not as a task that somebody cancelled. */
  private async stop(): Promise<undefined> {
    this.journal.record({ sending: false, taskId: this.view.taskId, rounds: this.negotiator.rounds });
    await abortable(this.journal.flushed(), this.signal);
    this.negotiator.throwIfStopped();
  }

  /** Whatever the agent says to an Abort, even COMPLETED, the task has not succeeded. */
  private async abortedResult(): Promise<SendMessageResult> {
    await this.courier.abandon();
    const result = resultOf(this.view.facts());
    const failure = { success: false, errorCode: 'negotiation.aborted', error: 'The host aborted the negotiation' };
    return { ...result, ...failure, outputs: [], text: '' };
  }
}
