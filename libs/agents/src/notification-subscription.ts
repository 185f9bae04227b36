import { randomUUID } from 'node:crypto';
import { TaskState } from '@a2a-js/sdk';
import {
  AbortScope,
  Backoff,
  countNotification,
  log,
  logError,
  MAX_TIMEOUT_MS,
  noteTask,
} from '../../platform/src/index.js';
import {
  A2atError,
  A2atExtension,
  AbortCode,
  abortErrorOf,
  hasCode,
  isInterruptedState,
  messageOf,
  receivedMessage,
  type CallOptions,
  type MessageContent,
  type ReceivedMessage,
  type SendMessageResult,
} from '../../protocol/src/index.js';
import type { AgentLink } from './agent-link.js';
import { checkedContent, checkFirstMessage } from './content-checks.js';
import { isTransient, refusalStatusOf } from './remote-error.js';
import { factsOf, resultOf, type TaskFacts } from './tasks/task-results.js';
import type { Frame } from './wire/frames.js';

/** A time in which notifications may have been missed. Times are epoch milliseconds. */
export interface NotificationGap {
  /** The last sign of life on the stream that was lost. */
  readonly from: number;
  /** When the new subscription was acknowledged. */
  readonly to: number;
  /** The code of the error that ended the stream, or `ended` where the agent closed it. */
  readonly reason: string;
}

/** The options of a Notification-T subscription. */
export interface NotificationOptions extends Omit<CallOptions, 'timeoutMs'> {
  /**
   * How long to wait for the first event. SSE comments do not extend it. By default `notification-ack-timeout-seconds`,
   * 300 s.
   */
  readonly ackTimeoutMs?: number;
  /**
   * The silence that ends the stream after its first event, or 0 for none. SSE comments count as activity, and gRPC has
   * none. By default `notification-idle-timeout-seconds`, which is 0.
   */
  readonly idleTimeoutMs?: number;
  /**
   * Subscribes again, in a new context and by the current card, when an acknowledged stream ends or breaks. A lasting
   * refusal such as 403 ends the subscription. `maxAttempts` bounds the failed attempts in a row, which are unlimited
   * by default. The pause doubles from 100 ms to `maxDelayMs`, 30 s by default.
   */
  readonly reconnect?: boolean | { readonly maxAttempts?: number; readonly maxDelayMs?: number };
  /** Is told after a reconnection, before its first event, when events may have been missed. */
  readonly onGap?: (gap: NotificationGap) => unknown;
  /**
   * @internal Is called in place of the listener for an event that shows a failed, cancelled or rejected task with no
   * artifacts.
   */
  readonly onFailedState?: (reason: string) => void;
}

/** How a subscription's stream is doing. Times are epoch milliseconds. */
export interface NotificationHeartbeat {
  /** False once the subscription has ended or was closed. */
  readonly active: boolean;
  /** When the subscription was opened. */
  readonly openedAt: number;
  /** The last activity on the stream. SSE comments count. */
  readonly lastEventAt: number | undefined;
  /** When the last A2A event came. */
  readonly lastBusinessEventAt: number | undefined;
  /** Decoded A2A events, the acknowledgement included. */
  readonly eventCount: number;
}

/** An open Notification-T subscription. */
export interface NotificationSubscription {
  /**
   * The first event. `success` is false if it shows a task that failed, was cancelled or rejected, or asks for input or
   * credentials. It rejects if the stream fails or is closed first.
   */
  readonly acknowledgement: Promise<SendMessageResult>;
  /**
   * Resolves when the stream has ended or was closed. Rejects with what broke it, which is also logged as
   * `NOTIFICATION_FAILED`.
   */
  readonly completion: Promise<void>;
  /** How the stream is doing. It sends nothing. */
  heartbeat(): NotificationHeartbeat;
  /** Closes the stream. It sends no cancel. */
  close(): void;
}

/**
 * Gets each event by itself: nothing is accumulated, and an update's metadata is given as `taskMetadata`. It is not
 * awaited, and a throw is logged.
 */
export type NotificationListener = (subscription: NotificationSubscription, received: ReceivedMessage) => unknown;

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 30_000;

/**
 * One long-lived Notification-T stream. An event with a terminal state is delivered like any other, and does not end
 * it.
 */
export class Subscription implements NotificationSubscription {
  readonly acknowledgement: Promise<SendMessageResult>;
  readonly completion: Promise<void>;
  private readonly scope: AbortScope;
  private readonly openedAt = Date.now();
  private lastEventAt: number | undefined;
  private lastBusinessEventAt: number | undefined;
  private eventCount = 0;
  private acknowledge!: (result: SendMessageResult) => void;
  private isAccepted = false;
  private lost: Omit<NotificationGap, 'to'> | undefined;

  constructor(
    private readonly link: AgentLink,
    content: MessageContent,
    private readonly listener: NotificationListener,
    private readonly options: NotificationOptions,
  ) {
    const { network } = link;
    this.scope = new AbortScope({ parents: [options.signal, network.closing] });
    const ended = this.run(content).finally(() => this.close());
    this.acknowledgement = new Promise((resolve, reject) => {
      this.acknowledge = resolve;
      ended.then(() => reject(abortErrorOf(this.scope.signal)), reject);
    });
    this.completion = network.track(ended);
    // The host need not await the acknowledgement, so its rejection must not go unhandled. `run` has logged the
    // failure.
    this.acknowledgement.catch(() => undefined);
  }

  heartbeat(): NotificationHeartbeat {
    const { openedAt, lastEventAt, lastBusinessEventAt, eventCount } = this;
    return { active: !this.scope.signal.aborted, openedAt, lastEventAt, lastBusinessEventAt, eventCount };
  }

  close(): void {
    this.scope.abort(new A2atError(AbortCode.cancelled, 'The subscription was closed'));
  }

  private async run(given: MessageContent): Promise<void> {
    const { link } = this;
    const { signal } = this.scope;
    try {
      const content = checkedContent(given);
      checkFirstMessage(await link.card(signal), content, A2atExtension.notification);
      if (!(await link.streams(signal))) {
        throw new A2atError('agent.no_streaming', `${JSON.stringify(link.agent)} does not stream, so it cannot notify`);
      }
      await this.stayConnected(content, signal);
    } catch (error) {
      if (signal.aborted) return;
      link.logRefusal(error);
      log(link.network.logger, 'warn', 'NOTIFICATION_FAILED', { ...link.fields(), error: messageOf(error) });
      throw error;
    }
  }

  private async stayConnected(content: MessageContent, signal: AbortSignal): Promise<void> {
    const { reconnect } = this.options;
    const { maxAttempts = Infinity, maxDelayMs = MAX_DELAY_MS } = typeof reconnect === 'object' ? reconnect : {};
    const backoff = new Backoff({ firstMs: FIRST_DELAY_MS, maxMs: maxDelayMs });
    for (let attempts = 0; ; attempts++) {
      const [eventsBefore, startedAt] = [this.eventCount, performance.now()];
      const failure = await this.stream(content).catch((error: A2atError) => error);
      if (this.eventCount > eventsBefore) attempts = 0;
      // An agent that acknowledges and hangs up at once must not be called in a tight loop.
      if (performance.now() - startedAt > maxDelayMs) backoff.reset();
      const goesOn = reconnect && this.isAccepted && attempts < maxAttempts && !signal.aborted;
      if (failure && !(goesOn && isWorthRetrying(failure))) throw failure;
      if (!goesOn) return;
      const reason = failure?.code ?? 'ended';
      if (!this.lost) log(this.link.network.logger, 'warn', 'NOTIFICATION_LOST', { ...this.link.fields(), reason });
      this.lost ??= { from: this.lastEventAt ?? this.openedAt, reason };
      await backoff.wait(signal, failure);
      this.link.forgetCard();
    }
  }

  private async stream(content: MessageContent): Promise<undefined> {
    const { link, options } = this;
    const { notificationAckTimeoutSeconds, notificationIdleTimeoutSeconds } = link.network.settings;
    const { ackTimeoutMs = notificationAckTimeoutSeconds * 1000 } = options;
    const { idleTimeoutMs = notificationIdleTimeoutSeconds * 1000 } = options;
    const scope = new AbortScope({ parents: [this.scope.signal] });
    const endAfter = (ms: number, code: string, problem: string) =>
      setTimeout(
        () => scope.abort(new A2atError(code, `${JSON.stringify(link.agent)} ${problem} ${ms} ms`)),
        Math.min(ms, MAX_TIMEOUT_MS),
      );
    let timer = endAfter(ackTimeoutMs, 'notification.ack_timeout', 'did not acknowledge the subscription within');
    let isFirst = true;
    const contextId = (link.ids.contextId = randomUUID());
    link.ids.remoteTaskId = undefined;

    const onActivity = () => {
      this.lastEventAt = Date.now();
      if (!isFirst && idleTimeoutMs > 0) timer.refresh();
    };
    const onFrame = (frame: Frame) => {
      if (scope.signal.aborted) return true;
      const facts = { ...factsOfFrame(frame), contextId };
      link.ids.remoteTaskId ??= facts.taskId;
      this.eventCount++;
      this.lastBusinessEventAt = this.lastEventAt;
      if (!isFirst) countNotification();
      else {
        noteTask(facts.taskId, contextId, [A2atExtension.notification]);
        isFirst = false;
        clearTimeout(timer);
        if (idleTimeoutMs > 0) timer = endAfter(idleTimeoutMs, 'notification.idle_timeout', 'was silent for');
        this.onAcknowledged(acknowledgementOf(facts));
      }
      const received = receivedMessage(facts);
      const failure = options.onFailedState && received.artifacts.length === 0 ? resultOf(facts).error : undefined;
      this.tell(() => (failure ? options.onFailedState?.(failure) : this.listener(this, received)));
      return false;
    };
    try {
      await link.send({ messageId: randomUUID(), contextId, content }, { signal: scope.signal, onActivity, onFrame });
    } finally {
      clearTimeout(timer);
      scope.dispose();
    }
  }

  private onAcknowledged(result: SendMessageResult): void {
    const { lost } = this;
    this.isAccepted = result.errorCode === undefined;
    this.acknowledge({ ...result, success: this.isAccepted });
    if (!lost) return;
    // Nobody awaits a later acknowledgement, so its refusal must show as the subscription's failure.
    if (result.errorCode) throw new A2atError(result.errorCode, result.error ?? result.errorCode);
    this.lost = undefined;
    this.tell(() => this.options.onGap?.({ ...lost, to: Date.now() }));
  }

  private tell(callback: () => unknown): void {
    const report = (error: unknown) => logError(this.link.network.logger, 'LISTENER_FAILED', error, this.link.fields());
    new Promise((resolve) => resolve(callback())).catch(report);
  }
}

/** A task that asks for input or credentials has subscribed to nothing, and a subscription cannot answer it. */
function acknowledgementOf(facts: TaskFacts): SendMessageResult {
  const result = resultOf(facts);
  if (!isInterruptedState(facts.state)) return result;
  const asksForInput = facts.state === TaskState.TASK_STATE_INPUT_REQUIRED;
  const errorCode = asksForInput ? 'agent.unsupported_interaction' : 'a2a.unsupported_task_state';
  return { ...result, errorCode, error: `The agent answered the subscription with ${result.state}` };
}

function isWorthRetrying(error: unknown): boolean {
  const codes = ['notification.ack_timeout', 'notification.idle_timeout', 'remote.no_response', 'auth.login_failed'];
  return isTransient(error) || hasCode(error, ...codes) || refusalStatusOf(error) === 401;
}

/**
 * Reads one event on its own, with nothing carried over from earlier ones. An update's metadata is given as the task's.
 */
function factsOfFrame({ $case, value }: Frame): Omit<TaskFacts, 'contextId'> {
  if ($case === 'task') return factsOf(value);
  if ($case === 'message') return { message: value };
  const update = { taskId: value.taskId, taskMetadata: value.metadata };
  if ($case === 'statusUpdate') return { ...update, state: value.status?.state, message: value.status?.message };
  return { ...update, state: TaskState.TASK_STATE_WORKING, artifacts: value.artifact ? [value.artifact] : [] };
}
