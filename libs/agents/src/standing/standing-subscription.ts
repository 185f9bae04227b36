import { randomUUID } from 'node:crypto';
import { checkedOptions } from '../../../config/src/checked-options.js';
import { integer, number, seconds, type OptionsOf, type ValuesOf } from '../../../config/src/setting.js';
import {
  abortable,
  AbortScope,
  backoffMs,
  counter,
  log,
  logError,
  onAbort,
  withAbortScope,
  type A2atLogger,
} from '../../../platform/src/index.js';
import {
  A2atError,
  AbortCode,
  hasCode,
  type MessageContent,
  type ReceivedMessage,
} from '../../../protocol/src/index.js';
import type { EngineClient } from '../engine-client.js';
import { Backlog, type QueuedEvent, type SubscriptionStore } from './backlog.js';
import { deliveryOf, type NotificationDelivery } from './notification-delivery.js';
import { staySubscribed } from './stay-subscribed.js';

const DAY_SECONDS = 24 * 3600;
const LIMITS = {
  timeoutSeconds: seconds('The deadline of one call of the method.').or(600),
  maxAgeSeconds: number('How long an event is kept for the method.', 0.001, 365 * DAY_SECONDS).or(DAY_SECONDS),
  maxBacklog: integer('Events that the method has yet to take.', 1, 100_000).or(10_000),
  maxBacklogBytes: integer('Their size as JSON.', 1, 256 * 1024 * 1024).or(32 * 1024 * 1024),
};
const PAUSES = { firstMs: 250, maxMs: 300_000 };
const OUTAGE_PAUSE_MS = 500;

interface StandingOptions extends OptionsOf<typeof LIMITS> {
  readonly name: string;
  readonly agent: string;
  readonly content: () => MessageContent | Promise<MessageContent>;
  readonly method: (event: NotificationDelivery) => unknown;
}

export interface SubscriptionHealth {
  /** `standby` while another replica holds the subscription. */
  readonly state: 'subscribed' | 'connecting' | 'standby';
  /** Events that the method has yet to take, and those among them for which it has thrown. */
  readonly backlog: number;
  readonly failing: number;
  /** Events that this replica has dropped at a limit. */
  readonly dropped: number;
}

/**
 * One subscription that all replicas share. The replica that holds it stores each event, and calls the method with that
 * event until a call returns without throwing.
 */
export class StandingSubscription {
  private readonly limits: ValuesOf<typeof LIMITS>;
  private readonly logger: A2atLogger;
  private readonly backlog: Backlog;
  /** A term is a period in which this replica is the holder. This is set during one. */
  private term: { readonly listening: AbortScope; readonly delivering: AbortScope } | undefined;
  /** Settles when every term so far has ended. */
  private terms: Promise<unknown> = Promise.resolve();
  private lastSync: Promise<unknown> = Promise.resolve();
  private nextSync: Promise<boolean> | undefined;
  private readsOthers = false;
  private isSubscribed = false;
  private isClosing = false;
  private dropped = 0;
  private quietUntil = 0;
  private wake = () => {};
  private stopWatching: (() => void) | undefined;

  constructor(
    private readonly client: EngineClient,
    private readonly store: SubscriptionStore | undefined,
    private readonly options: StandingOptions,
  ) {
    this.limits = checkedOptions(LIMITS, options, ['name', 'agent', 'content', 'method']);
    this.logger = client.network.logger;
    this.backlog = new Backlog(options.name, store);
  }

  start(): void {
    this.stopWatching = this.store?.watch(() => {
      // An earlier holder that was wrongly taken for dead may have stored events since the last sync.
      this.readsOthers = true;
      void this.sync();
    });
    void this.sync();
  }

  health(): SubscriptionHealth {
    const state = !this.term ? 'standby' : this.isSubscribed ? 'subscribed' : 'connecting';
    const failing = [...this.backlog.all()].filter(({ failures }) => failures > 0).length;
    return { state, backlog: this.backlog.size, failing, dropped: this.dropped };
  }

  /**
   * Closes the subscription. Within `graceMs`, the method may finish its call and, if there is no store, handle the
   * events that are due.
   */
  async close(graceMs: number): Promise<void> {
    if (this.isClosing) return;
    this.isClosing = true;
    this.stopWatching?.();
    this.term?.listening.abort(new A2atError(AbortCode.shutdown, 'The app is closing'));
    this.wake();
    const timer = setTimeout(() => this.endTerm(), graceMs);
    await this.terms;
    clearTimeout(timer);
    this.endTerm();
    await this.sync();
    if (this.backlog.unstored > 0) this.drop('shutdown', this.backlog.unstored);
    // If the release fails, the subscription becomes free when this replica's lease ends.
    await this.store?.release(this.options.name).catch(() => undefined);
  }

  /** Resolves with true once all changes so far are stored, with this replica as the holder. */
  private sync(): Promise<boolean> {
    return (this.lastSync = this.nextSync ??=
      this.lastSync.then(async () => {
        const { readsOthers } = this;
        [this.nextSync, this.readsOthers] = [undefined, false];
        try {
          const isHolder = await this.backlog.sync(readsOthers);
          if (!isHolder) this.endTerm();
          else if (!this.term && !this.isClosing) this.beginTerm();
          else if (readsOthers) this.wake();
          return isHolder;
        } catch (error) {
          // An outage of the database is already logged by the lease.
          if (!hasCode(error, 'server.unavailable')) logError(this.logger, 'STORE_FAILED', error, this.fields());
          return false;
        }
      }));
  }

  private beginTerm(): void {
    const delivering = new AbortScope();
    const listening = new AbortScope({ parents: [delivering.signal] });
    this.term = { listening, delivering };
    const subscriber = {
      ...this.options,
      leftoverTaskId: this.backlog.taskId,
      onSubscribed: (taskId: string | undefined) => {
        [this.isSubscribed, this.backlog.taskId] = [true, taskId];
        void this.sync();
      },
      onLost: () => (this.isSubscribed = false),
      onNews: (received: ReceivedMessage) => this.take(received),
    };
    const work = () =>
      Promise.all([staySubscribed(this.client, subscriber, listening.signal), this.deliverAll(delivering.signal)]);
    this.terms = this.terms.then(work);
  }

  private endTerm(): void {
    this.term?.delivering.abort(new A2atError(AbortCode.handover, 'This replica has given up the subscription'));
    this.term = undefined;
  }

  private take(received: ReceivedMessage): void {
    const { backlog, limits } = this;
    const json = JSON.stringify(received);
    if (backlog.size >= limits.maxBacklog || backlog.bytes + Buffer.byteLength(json) > limits.maxBacklogBytes) {
      return this.drop('backlog_full', 1);
    }
    backlog.add({ id: randomUUID(), receivedAt: Date.now(), json, attempts: 0 });
    void this.sync();
    this.wake();
  }

  private async deliverAll(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const event = this.nextEvent();
      const waitMs = event ? event.dueAt - Date.now() : PAUSES.maxMs;
      if (this.isClosing && (this.store || waitMs > 0)) return;
      if (!event || waitMs > 0) await this.pause(waitMs, signal);
      else if (Date.now() >= this.expiryOf(event)) {
        this.drop('too_old', 1, event.id);
        this.remove(event);
      } else await this.deliver(event, signal);
    }
  }

  /**
   * The oldest event that is due, or else the one that is due next. An event that keeps failing thus holds up no other.
   */
  private nextEvent(): QueuedEvent | undefined {
    const now = Date.now();
    let next: QueuedEvent | undefined;
    for (const event of this.backlog.all()) {
      if (event.dueAt <= now) return event;
      if (!next || event.dueAt < next.dueAt) next = event;
    }
    return next;
  }

  private async deliver(event: QueuedEvent, term: AbortSignal): Promise<void> {
    const { agent, method } = this.options;
    this.backlog.noteAttempt(event);
    while (!(await this.sync()) && !term.aborted && !this.isClosing) await this.pause(OUTAGE_PAUSE_MS, term);
    if (term.aborted || (this.isClosing && this.store)) return;
    try {
      await withAbortScope({ parents: [term], timeoutMs: this.limits.timeoutSeconds * 1000 }, (signal) =>
        abortable(method(deliveryOf(event, agent, signal)), signal),
      );
      this.remove(event);
    } catch (error) {
      if (term.aborted) return;
      event.dueAt = Math.min(Date.now() + backoffMs(++event.failures, PAUSES), this.expiryOf(event));
      const fields = { ...this.fields(), event: event.id, attempt: event.attempts };
      logError(this.logger, 'NOTIFICATION_METHOD_FAILED', error, fields);
    }
  }

  private remove(event: QueuedEvent): void {
    this.backlog.remove(event);
    void this.sync();
  }

  private drop(reason: string, count: number, event?: string): void {
    this.dropped += count;
    counter('a2at.notifications.dropped').add(count, { ...this.fields(), reason });
    // A storm of alarms must not become one of log lines.
    if (reason === 'backlog_full' && performance.now() < this.quietUntil) return;
    this.quietUntil = performance.now() + 1000;
    log(this.logger, 'error', 'NOTIFICATION_DROPPED', { ...this.fields(), reason, event, total: this.dropped });
  }

  /** Waits for `ms`, or until `wake` is called or the signal aborts. */
  private pause(ms: number, signal: AbortSignal): Promise<void> {
    const pause = new AbortScope({ parents: [signal], timeoutMs: ms });
    return new Promise<void>((resolve) => onAbort(pause.signal, (this.wake = resolve))).then(() => pause.dispose());
  }

  private expiryOf({ receivedAt }: QueuedEvent): number {
    return receivedAt + this.limits.maxAgeSeconds * 1000;
  }

  private fields() {
    return { subscription: this.options.name };
  }
}
