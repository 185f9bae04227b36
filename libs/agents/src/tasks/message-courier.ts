import { abortable, AbortScope, Backoff, sleep, withAbortScope } from '../../../platform/src/index.js';
import { A2atError, hasCode, messageOf, type MessageContent } from '../../../protocol/src/index.js';
import type { AgentLink, FrameListener, RequestExtras } from '../agent-link.js';
import { RemoteA2AError } from '../remote-error.js';
import type { CallJournal, Checkpoint } from './call-journal.js';
import { cancelQuietly, cancelUnnamed } from './remote-cancel.js';
import type { TaskEvents } from './task-events.js';
import type { TaskFollower } from './task-follower.js';
import type { TaskView } from './task-view.js';

interface CourierParts {
  readonly link: AgentLink;
  readonly view: TaskView;
  readonly events: TaskEvents;
  readonly follower: TaskFollower;
  readonly journal: CallJournal;
  readonly extras: RequestExtras;
  /** What every checkpoint holds. */
  readonly progress: () => Pick<Checkpoint, 'rounds' | 'answer' | 'foreignContextId'>;
  /** True while the task still shows the question or Propose that our last reply answered. */
  readonly isUnmoved: () => boolean;
  readonly signal: AbortSignal;
}

type Arrival = 'arrived' | 'absent' | 'unknown';

const STALE = 'agent.stale_checkpoint';
const MAX_CHECKPOINT_RENEWALS = 2;
/** How long to look for the task of a message whose connection broke. */
const LOOKUP_MS = 1_000;
const LOOKUP_PAUSE_MS = 100;
/** @limit The messages of a task's history that recovery reads. */
const MAX_HISTORY_MESSAGES = 1_000;

/** Gets each message of a call to the agent at most once, and cancels what a failed call leaves behind. */
export class MessageCourier {
  /** True while a message may have reached the agent, and no response has confirmed it. */
  private isUnanswered: boolean;
  /** True once the agent has shown that it has any message of the call. */
  hasDelivered = false;
  /** The request in progress. It outlives an abort of the call while its answer may still name a task to cancel. */
  private request: AbortScope | undefined;
  private wasAnswered = false;
  private searchUntil = 0;

  constructor(private readonly parts: CourierParts) {
    this.isUnanswered = parts.journal.recovered?.sending ?? false;
    if (this.isUnanswered) this.searchUntil = performance.now() + this.recoveryWaitMs;
  }

  /** Sends the message and listens to its answer. `graceMs` ends the listening that long after the first event. */
  async send(content: MessageContent, graceMs?: number): Promise<void> {
    const { view, events, signal } = this.parts;
    this.wasAnswered = false;
    if (view.taskId === undefined) view.message = undefined;
    else view.awaitsMove = true;
    events.emit({ type: 'agent_request', content });
    for (let renewals = 0; ; renewals++) {
      try {
        return await this.attempt(content, renewals < MAX_CHECKPOINT_RENEWALS, graceMs);
      } catch (error) {
        signal.throwIfAborted();
        if (!hasCode(error, STALE)) return this.afterFailure(error);
      }
    }
  }

  /**
   * Goes on after a crash that came between recording a message and hearing back. The message is sent only if the agent
   * shows that it never arrived.
   */
  async resume(contentOf: () => Promise<MessageContent>, graceMs?: number): Promise<void> {
    const { follower, signal } = this.parts;
    let arrival: Arrival;
    try {
      arrival = await this.awaitArrival(this.recoveryWaitMs, () =>
        follower.persistently(() => this.look(signal), signal),
      );
    } catch (cause) {
      signal.throwIfAborted();
      throw this.outcomeUnknown(cause);
    }
    if (arrival === 'unknown') throw this.outcomeUnknown();
    if (arrival === 'arrived') return this.acknowledge();
    this.isUnanswered = false;
    this.searchUntil = 0;
    await this.send(await contentOf(), graceMs);
  }

  /** Ends the request in progress, and leaves the remote task as it is. */
  hangUp(): void {
    this.request?.abort(new A2atError('net.closed', 'The call has ended'));
  }

  /** Cancels the remote task. Where its id is not known yet, a call with no journal searches in the background. */
  async abandon(): Promise<void> {
    const { link, view, journal } = this.parts;
    if (view.taskId === undefined && this.isUnanswered) {
      const isOnItsWay = (canList: boolean) =>
        this.isUnanswered && (!!this.request || (canList && performance.now() < this.searchUntil));
      const search = cancelUnnamed(link, journal.contextId, isOnItsWay).finally(() => this.hangUp());
      // A call with a journal waits for the search. Its run stores the outcome as soon as this returns, and after a
      // crash nobody would come back to cancel the task.
      return journal.isKept ? search : void link.network.track(search);
    }
    this.hangUp();
    const mayHaveArrived = this.hasDelivered || this.index > 0 || journal.recovered?.sending === false;
    if (view.taskId === undefined && !mayHaveArrived) link.options.onNoTask?.();
    if (view.taskId !== undefined && !view.hasEnded) await cancelQuietly(link, view.taskId);
  }

  /** The index of the message to send, which is the number of negotiation replies and answers so far. */
  private get index(): number {
    const { rounds, answer } = this.parts.progress();
    return rounds.length + (answer?.count ?? 0);
  }

  private get recoveryWaitMs(): number {
    return this.parts.link.network.settings.recoveryWaitSeconds * 1000;
  }

  private get mayLeaveNoTask(): boolean {
    const { link, journal } = this.parts;
    return journal.recovered?.mayLeaveNoTask ?? link.network.tasklessAgents.has(link.agent);
  }

  private async attempt(content: MessageContent, mayRenew: boolean, graceMs: number | undefined): Promise<void> {
    const { link, view, follower, journal, extras, progress, signal } = this.parts;
    const { taskId } = view;
    const message = {
      messageId: journal.messageId(this.index),
      contextId: link.ids.contextId,
      taskId,
      content,
      ...extras,
    };
    const recordedAt = performance.now();
    signal.throwIfAborted();
    journal.record({ sending: true, taskId, mayLeaveNoTask: this.mayLeaveNoTask || undefined, ...progress() });
    if (journal.isKept) await abortable(journal.flushed(), signal);

    const beforeWrite = () => {
      signal.throwIfAborted();
      // If this process was frozen since it wrote the checkpoint, another may have taken over the call. Writing the
      // checkpoint again shows whether one has.
      if (journal.isKept && mayRenew && performance.now() - recordedAt > this.recoveryWaitMs) {
        throw new A2atError(STALE, 'The checkpoint is too old to send on');
      }
      this.isUnanswered = true;
    };
    const request = (this.request = new AbortScope());
    let grace: NodeJS.Timeout | undefined;
    const afterFrame = () => {
      if (this.wasAnswered) return;
      this.acknowledge();
      if (graceMs !== undefined) grace = setTimeout(() => this.hangUp(), graceMs);
    };
    const open = (listener: FrameListener) => link.send(message, { beforeWrite, ...listener });
    const answered = follower.listen(open, request.signal, afterFrame).finally(() => {
      clearTimeout(grace);
      this.request = undefined;
    });
    await abortable(answered, signal);
  }

  private acknowledge(): void {
    const { link, view, journal, progress, signal } = this.parts;
    this.isUnanswered = false;
    this.wasAnswered = this.hasDelivered = true;
    const bareMessage = view.isBareMessage ? view.message : undefined;
    if (bareMessage) link.network.tasklessAgents.add(link.agent);
    if (signal.aborted) return;
    journal.record({ sending: false, taskId: view.taskId, bareMessage, ...progress() });
  }

  /** Returns if the task can be followed in spite of the failed request, and otherwise throws. */
  private async afterFailure(error: unknown): Promise<void> {
    const { view, signal: parent } = this.parts;
    const isCut = hasCode(error, 'net.failed', 'net.closed');
    if (!this.isUnanswered) {
      if (isCut && this.wasAnswered) return;
      throw error;
    }
    // A refused message makes no task. A 502 or 504 is no such proof, since a gateway may have passed the message on.
    const wasRefused = error instanceof RemoteA2AError && ![502, 504].includes(error.equivalentStatus ?? 0);
    if (wasRefused || hasCode(error, 'net.unreachable', 'net.tls')) this.isUnanswered = false;
    if (!isCut) throw error;

    const arrival = await withAbortScope({ parents: [parent], timeoutMs: this.recoveryWaitMs + LOOKUP_MS }, (signal) =>
      this.awaitArrival(LOOKUP_MS, () => this.look(signal)),
    ).catch(() => 'unknown');
    parent.throwIfAborted();
    if (arrival === 'arrived') return this.acknowledge();
    if (arrival === 'absent' || view.taskId === undefined) throw this.outcomeUnknown(error);
  }

  private async awaitArrival(waitMs: number, look: () => Promise<Arrival>): Promise<Arrival> {
    const until = performance.now() + waitMs;
    const backoff = new Backoff({ firstMs: LOOKUP_PAUSE_MS, maxMs: waitMs });
    for (;;) {
      // Only a look that began after the whole wait can show that the message is not still on its way.
      const leftMs = until - performance.now();
      const arrival = await look();
      if (arrival === 'arrived' || leftMs <= 0) return arrival;
      await sleep(Math.min(backoff.nextMs(), leftMs), this.parts.signal);
    }
  }

  private async look(signal: AbortSignal): Promise<Arrival> {
    const { link, view, journal, isUnmoved } = this.parts;
    const { index } = this;
    if (view.taskId === undefined) {
      if (!link.ownsContext) return 'unknown';
      const task = await link.findTask(journal.contextId, signal);
      link.ids.remoteTaskId = task?.id;
      if (task) return 'arrived';
      // An agent that has answered without a task before may do so again, and then lists no task whether or not the
      // message arrived.
      if (index > 0 || this.mayLeaveNoTask) return 'unknown';
      return link.network.settingOf(link.agent, 'recoveryResendEnabled') ? 'absent' : 'unknown';
    }
    const task = await link.getTask(view.taskId, signal, MAX_HISTORY_MESSAGES);
    view.awaitsMove = true;
    view.apply({ $case: 'task', value: task });
    const holds = (nth: number) => task.history.some(({ messageId }) => messageId === journal.messageId(nth));
    if (holds(index) || !isUnmoved()) return 'arrived';
    // A message that is missing from the history proves something only if the history holds the message before it.
    return (index > 0 ? holds(index - 1) : task.history.length > 0) ? 'absent' : 'unknown';
  }

  private outcomeUnknown(cause?: unknown): A2atError {
    const { link, journal } = this.parts;
    const ids = { contextId: link.ids.contextId ?? '', messageId: journal.messageId(this.index) };
    const why = cause === undefined ? '' : `: ${messageOf(cause)}`;
    const message = `${JSON.stringify(link.agent)} may or may not have received the message, and it is not sent again${why}`;
    return new A2atError('remote.outcome_unknown', message, { cause, details: ids });
  }
}
