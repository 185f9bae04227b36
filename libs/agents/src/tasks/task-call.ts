import { TaskState, taskStateToJSON } from '@a2a-js/sdk';
import { abortable, countNegotiation, Holding, type AbortScope } from '../../../platform/src/index.js';
import {
  A2atError,
  AbortCode,
  abortErrorOf,
  isInterruptedState,
  messageOf,
  receivedMessage,
  type MessageContent,
  type ReceivedMessage,
  type SendMessageResult,
  type SendTaskOptions,
} from '../../../protocol/src/index.js';
import type { AgentLink } from '../agent-link.js';
import type { Limiter } from '../call-limiter.js';
import { checkFirstMessage } from '../content-checks.js';
import { invalidResponse } from '../remote-error.js';
import { CallJournal } from './call-journal.js';
import { MessageCourier } from './message-courier.js';
import { Negotiator } from './negotiator.js';
import { Questioner } from './questioner.js';
import { checkPushIsOffered, requestExtrasOf, withSkill, type PushTarget } from './send-options.js';
import { TaskEvents } from './task-events.js';
import { TaskFollower } from './task-follower.js';
import { resultOf } from './task-results.js';
import { TaskView } from './task-view.js';
import type { Thread } from './thread.js';

export interface TaskCallOptions extends SendTaskOptions {
  readonly timeoutMs: number;
  /** The extension that this kind of call needs. Such a call does not negotiate. */
  readonly extension?: string;
  readonly limiter?: Limiter;
  /**
   * Set for a message of a conversation. A question that no callback takes then ends the call, and leaves the task
   * waiting.
   */
  readonly thread?: Thread;
  /** Ends the call with the agent's first answer. */
  readonly returnImmediately?: boolean;
  readonly push?: PushTarget;
}

/** How long an agent that has acknowledged an Abort gets to end the task itself. */
const ABORT_GRACE_MS = 1_000;

/** One task from its first message to its end, through any questions and rounds of negotiation. */
export class TaskCall {
  private readonly events: TaskEvents;
  private readonly view: TaskView;
  private readonly journal: CallJournal;
  private readonly negotiator: Negotiator;
  private readonly questioner: Questioner;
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
    const view = (this.view = new TaskView(link, events, new Holding()));
    const follower = (this.follower = new TaskFollower(link, view, () => this.isSettled()));
    const rounds = [...(journal.recovered?.rounds ?? [])];
    const maxExchanges = link.network.settings.maxNegotiationExchanges;
    const rules = { agent: link.agent, submission: content, strategy: options.onNegotiation, maxExchanges };
    const isUnmoved = () => this.isUnmoved();
    this.negotiator = new Negotiator(rules, rounds);
    this.questioner = new Questioner(link.agent, view, options, journal.recovered?.answer);
    const extras = { ...requestExtrasOf(options), returnImmediately: options.returnImmediately };
    const progress = () => this.progress();
    this.courier = new MessageCourier({ link, view, events, follower, journal, extras, progress, isUnmoved, signal });
    this.deadline = performance.now() + options.timeoutMs;
    link.extensions = content.extensions;
    const foreignContextId = journal.recovered ? journal.recovered.foreignContextId : this.foreignContextId();
    link.ownsContext = foreignContextId === undefined;
    link.ids.contextId = (foreignContextId ?? journal.contextId) || undefined;
    link.ids.remoteTaskId = journal.recovered?.taskId;
    view.message = journal.recovered?.bareMessage;
  }

  async run(): Promise<SendMessageResult> {
    const { link, view, signal, journal, courier, events } = this;
    const { limiter, thread } = this.options;
    let hasEntered = false;
    try {
      signal.throwIfAborted();
      await limiter?.enter(signal);
      hasEntered = true;
      const result = await this.converse();
      if (thread) thread.contextId = view.message?.contextId || link.ids.contextId;
      events.emit({ type: 'agent_response', response: result.text, receivedMessages: result.receivedMessages });
      return result;
    } catch (error) {
      events.mute();
      // The failure may be due to a freeze of this process, during which another took over. The journal decides whether
      // the task is still ours to cancel.
      if (!signal.aborted) journal.confirm();
      if (journal.isKept) await abortable(journal.flushed(), signal).catch(() => undefined);
      const isHandedOver = signal.aborted && abortErrorOf(signal).code === AbortCode.handover;
      // An answer that was refused or never sent leaves the question open.
      const isStillAsked = thread?.taskId !== undefined && !courier.hasDelivered;
      if (!isStillAsked) thread?.waitOn(undefined);
      // The conversation keeps the context only if its task is known. Otherwise that context may still be searched for
      // a task to cancel, so no further message may go there.
      if (thread && view.taskId !== undefined) thread.contextId = link.ids.contextId;
      if (isHandedOver || journal.refusal || isStillAsked) courier.hangUp();
      else await courier.abandon();
      throw journal.refusal ? journal.refusal.error : error;
    } finally {
      view.releaseMemory();
      if (hasEntered) limiter?.leave();
      countNegotiation(this.negotiator.rounds.length, () => this.negotiator.lastAnswer?.context.performative);
    }
  }

  /**
   * The id of a context that is not the call's own, or an empty string if the agent is to name it. Undefined if the
   * call makes its own context.
   */
  private foreignContextId(): string | undefined {
    const { link, options } = this;
    const isAgents = options.thread?.taskId ?? link.network.settingOf(link.agent, 'contextIdFrom') === 'agent';
    return options.contextId ?? (isAgents ? '' : undefined);
  }

  private progress() {
    const { ownsContext, ids } = this.link;
    const foreignContextId = ownsContext ? undefined : (ids.contextId ?? '');
    return { rounds: this.negotiator.rounds, answer: this.questioner.answer, foreignContextId };
  }

  private async converse(): Promise<SendMessageResult> {
    const { signal, journal, negotiator, questioner, courier, view, options } = this;
    await (journal.recovered ? this.resume(journal.recovered.sending) : this.begin());
    if (options.returnImmediately) {
      // A task that had to be looked up has shown no state yet.
      if (view.taskId !== undefined && view.state === undefined) await this.follower.poll(view.taskId, signal);
      return resultOf(view.facts());
    }
    for (;;) {
      if (!negotiator.isAborted) await this.follower.follow(signal);
      if (journal.isKept) await abortable(journal.flushed(), signal);
      if (negotiator.isAborted) return this.abortedResult();
      let reply = view.hasEnded ? undefined : await this.negotiate();
      if (!reply && !questioner.current) return resultOf(view.facts());
      if (!reply && options.thread && !questioner.canHandle) {
        options.thread.waitOn(view.taskId, this.link.extensions);
        return resultOf(view.facts());
      }
      reply ??= await questioner.ask(negotiator.rounds.length, { signal, remainingWait: this.remainingWait });
      if (reply && !negotiator.isUnsendable) await courier.send(reply, this.graceMs);
    }
  }

  private async begin(): Promise<void> {
    const { options, content, courier } = this;
    const { thread } = options;
    const card = await this.link.card(this.signal);
    const isAnswer = thread !== undefined && (await this.join(thread));
    if (!isAnswer) checkFirstMessage(card, content, options.extension);
    if (options.push) checkPushIsOffered(card);
    await courier.send(isAnswer ? content : withSkill(content, card, options));
    thread?.waitOn(undefined);
  }

  /** Joins the conversation's task. Returns true if that task still waits, so that the content is its answer. */
  private async join(thread: Thread): Promise<boolean> {
    const { link, view, follower, questioner, content, signal } = this;
    link.extensions = thread.extensions ?? content.extensions;
    const task = await thread.waitingTask((id) => follower.persistently(() => link.getTask(id, signal), signal));
    link.extensions = thread.extensions ?? content.extensions;
    link.ids.contextId ??= thread.contextId;
    if (!task) return false;
    view.apply({ $case: 'task', value: task });
    questioner.answer = { question: questioner.current!, content, count: 0, afterRounds: 0 };
    return true;
  }

  private async resume(wasSending: boolean): Promise<void> {
    const { negotiator, link, signal } = this;
    const reply = negotiator.rounds.at(-1)?.reply;
    negotiator.throwIfStopped();
    const latest = this.latestAnswer?.content ?? (reply?.kind === 'send' ? reply.content : undefined);
    this.view.awaitsMove = latest !== undefined;
    const contentOf = async () => latest ?? withSkill(this.content, await link.card(signal), this.options);
    if (wasSending) await this.courier.resume(contentOf, this.graceMs);
  }

  /** The answer to a question, where that was the call's latest message. */
  private get latestAnswer() {
    const { answer } = this.questioner;
    return answer?.afterRounds === this.negotiator.rounds.length ? answer : undefined;
  }

  private get remainingWait(): number {
    return Math.max(0, Math.floor(this.deadline - performance.now()));
  }

  private get graceMs(): number | undefined {
    return this.negotiator.isAborted ? ABORT_GRACE_MS : undefined;
  }

  /** True when the task has ended or needs something of us. */
  private isSettled(): boolean {
    const { view } = this;
    if (view.hasEnded || view.isBareMessage || view.state === TaskState.UNRECOGNIZED) return true;
    return isInterruptedState(view.state) && !this.isUnmoved() && !this.questioner.showsAnnounced;
  }

  /** True while the task still shows the question or Propose that our last reply answered. */
  private isUnmoved(): boolean {
    const { view, negotiator } = this;
    if (this.latestAnswer) return this.questioner.showsAnswered;
    if (view.state !== TaskState.TASK_STATE_INPUT_REQUIRED || negotiator.rounds.length === 0) return false;
    const received = negotiator.withoutOutdated(receivedMessage(view.facts()));
    if (negotiator.isRepeat(received, view.taskId)) return !this.asksBesideOldPropose(received);
    // On taking a reply, the Python SDK moves the Propose into the history before the state changes.
    return view.awaitsMove && received.message === null && !negotiator.isIn(received);
  }

  /** An answered Propose may linger in the task's metadata, while its status has gone on to a plain question. */
  private asksBesideOldPropose(received: ReceivedMessage): boolean {
    const { negotiator, view } = this;
    if (!negotiator.isRepeat(received, view.taskId)) return false;
    const { message } = received;
    if (message && negotiator.isIn({ message, taskMetadata: {}, artifacts: [] })) return false;
    return !!this.latestAnswer || (!!message && message.text !== negotiator.rounds.at(-1)?.received.message?.text);
  }

  /** The reply to a Propose. Undefined for a plain question, and for a bare message that is the result. */
  private async negotiate(): Promise<MessageContent | undefined> {
    const { view, negotiator, events, link, signal } = this;
    const { taskId, state, message } = view;
    if (state === TaskState.TASK_STATE_AUTH_REQUIRED) return undefined;
    if (state !== undefined && state !== TaskState.TASK_STATE_INPUT_REQUIRED) {
      const problem = `The task of ${JSON.stringify(link.agent)} is in ${taskStateToJSON(state)}, which the client cannot go on from`;
      throw new A2atError('a2a.unsupported_task_state', problem);
    }
    const received = negotiator.withoutOutdated(receivedMessage(view.facts()));
    if (taskId !== undefined && this.asksBesideOldPropose(received)) return undefined;
    try {
      const context = this.options.extension && taskId ? undefined : negotiator.proposeIn(received, taskId);
      if (context) {
        if (message?.contextId && message.contextId !== link.ids.contextId) {
          throw invalidResponse(link.agent, 'proposes in another context');
        }
        const exchange = negotiator.rounds.length + 1;
        const onPrompt = () => events.emit({ type: 'negotiation_request', exchange, request: received });
        const { remainingWait } = this;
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
    return undefined;
  }

  /**
   * Records the Stop before throwing it, so that a recovered call fails with the Stop's code and not as a cancelled
   * task.
   */
  private async stop(): Promise<undefined> {
    this.journal.record({ sending: false, taskId: this.view.taskId, ...this.progress() });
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
