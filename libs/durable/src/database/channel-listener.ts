import type { Client } from 'pg';
import { callSafely, type A2atLogger } from '../../../platform/src/index.js';
import { Repeater } from './repeater.js';

interface Subscription {
  readonly channel: string;
  readonly onPayload: (payload: string) => void;
  readonly onReconnect: () => void;
}

const CHECK_INTERVAL_MS = 1000;

/** LISTEN on a connection of its own, which is checked every second and replaced when it is lost. */
export class ChannelListener {
  private readonly subscriptions = new Set<Subscription>();
  private readonly repeater = new Repeater(CHECK_INTERVAL_MS, () => this.maintain());
  private client: Client | undefined;
  /** The subscriptions that the present connection serves. */
  private served = new WeakSet<Subscription>();

  constructor(
    /** Returns undefined where LISTEN cannot work, as behind a pooler in transaction mode. */
    private readonly newClient: () => Client | undefined,
    private readonly logger: A2atLogger,
  ) {}

  listen(channel: string, onPayload: (payload: string) => void, onReconnect: () => void): () => void {
    const subscription = { channel, onPayload, onReconnect };
    this.subscriptions.add(subscription);
    this.repeater.trigger();
    return () => void this.subscriptions.delete(subscription);
  }

  async close(): Promise<void> {
    await this.repeater.stop();
    await this.drop();
  }

  private async maintain(): Promise<void> {
    try {
      const client = this.client ?? (await this.connect());
      if (!client) return this.subscriptions.forEach(({ onReconnect }) => this.safely(onReconnect));
      await client.query('SELECT');
      for (const subscription of this.subscriptions) {
        if (this.served.has(subscription)) continue;
        await client.query(`LISTEN ${client.escapeIdentifier(subscription.channel)}`);
        this.served.add(subscription);
        this.safely(subscription.onReconnect);
      }
    } catch {
      // The lease reports an outage; the next check connects again.
      await this.drop();
    }
  }

  private async connect(): Promise<Client | undefined> {
    const client = (this.client = this.newClient());
    if (!client) return undefined;
    this.served = new WeakSet();
    client.on('notification', ({ channel, payload = '' }) => {
      for (const each of this.subscriptions) if (each.channel === channel) this.safely(() => each.onPayload(payload));
    });
    await client.connect();
    return client;
  }

  private async drop(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.end().catch(() => undefined);
  }

  private safely(call: () => void): void {
    callSafely(this.logger, 'LISTENER_FAILED', call, undefined);
  }
}
