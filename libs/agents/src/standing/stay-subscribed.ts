import { abortable, Backoff, log, withAbortScope } from '../../../platform/src/index.js';
import { A2atError, messageOf, type MessageContent, type ReceivedMessage } from '../../../protocol/src/index.js';
import type { EngineClient } from '../engine-client.js';
import { isNews } from './notification-delivery.js';

const PAUSES = { firstMs: 200, maxMs: 10_000 };
/**
 * The wait for a cancel is short, because OpenAN's sample agents never answer a second cancel, and events are missed
 * until we subscribe again.
 */
const CANCEL_WAIT_MS = 500;

interface Subscriber {
  readonly name: string;
  readonly agent: string;
  readonly content: () => MessageContent | Promise<MessageContent>;
  /** The task of an earlier subscription, which the agent may still be running. */
  readonly leftoverTaskId: string | undefined;
  onSubscribed(taskId: string | undefined): void;
  onLost(): void;
  onNews(received: ReceivedMessage): void;
}

/** Subscribes again after every kind of end, a refusal too, until the signal aborts. It never rejects. */
export async function staySubscribed(client: EngineClient, subscriber: Subscriber, signal: AbortSignal): Promise<void> {
  const { name, agent } = subscriber;
  const { logger, settings } = client.network;
  const backoff = new Backoff(PAUSES);
  let taskId = subscriber.leftoverTaskId;
  // An agent may go on with a task whose stream has ended, and would then hold two subscriptions.
  const cancelTask = async () => {
    const timeoutMs = settings.cancelTimeoutSeconds * 1000;
    if (taskId) await client.cancelTask(agent, taskId, { timeoutMs });
  };
  // The text of a failed state, such as "The app is closing", is logged, so that the method does not take it for an
  // alarm.
  const onFailedState = (reason: string) => log(logger, 'warn', 'NOTIFICATION_FAILED', { subscription: name, reason });
  const listen = async () => {
    await withAbortScope({ timeoutMs: CANCEL_WAIT_MS }, (wait) => abortable(cancelTask(), wait)).catch(() => undefined);
    let isFirst = true;
    const listener = (_: unknown, received: ReceivedMessage) => {
      if (isNews(received, isFirst)) subscriber.onNews(received);
      isFirst = false;
    };
    const subscription = client.openNotification(agent, await subscriber.content(), listener, {
      signal,
      onFailedState,
    });
    try {
      const acknowledgement = await subscription.acknowledgement;
      const { errorCode, error = 'The agent refused the subscription' } = acknowledgement;
      taskId = acknowledgement.taskId;
      if (errorCode) throw new A2atError(errorCode, error);
      log(logger, 'info', 'NOTIFICATION_SUBSCRIBED', { subscription: name });
      subscriber.onSubscribed(taskId);
      await subscription.completion;
    } finally {
      subscription.close();
    }
  };
  while (!signal.aborted) {
    const startedAt = performance.now();
    const failure = await listen().catch((error: unknown) => error);
    subscriber.onLost();
    if (signal.aborted) break;
    log(logger, 'warn', 'NOTIFICATION_LOST', { subscription: name, reason: failure ? messageOf(failure) : 'ended' });
    if (performance.now() - startedAt > PAUSES.maxMs) backoff.reset();
    await backoff.wait(signal, failure).catch(() => undefined);
  }
  await cancelTask().catch(() => undefined);
}
