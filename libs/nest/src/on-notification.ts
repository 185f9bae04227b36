import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { EngineClient } from '../../agents/src/index.js';
import { StandingSubscription, type SubscriptionHealth } from '../../agents/src/standing/index.js';
import type { DurableStore } from '../../durable/src/index.js';
import { PostgresSubscriptions } from '../../durable/src/subscriptions/index.js';
import { log, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, A2atExtension, MessageContent, messageOf } from '../../protocol/src/index.js';
import { AppProviders } from './app-providers.js';
import { DURABLE_STORE } from './durable/index.js';
import { A2AT_LOGGER } from './tokens.js';

const ON_NOTIFICATION = Symbol.for('nestjs-a2at.on-notification');
const NAME = /^[^\p{Cc}\p{Cs}]{1,256}$/u;

type Content = MessageContent | string;

/** The options of `@OnNotification`. */
export interface OnNotificationOptions<Provider = never> {
  /** The name on the agent's card. */
  readonly agent: string;
  /** Notification-T content, or its text. A function gets the method's provider, and is asked for each subscribing. */
  readonly content: Content | ((provider: Provider) => Content | Promise<Content>);
  /** What replicas and stored events know the subscription by. By default `Class.method:agent`. */
  readonly name?: string;
  /** The deadline of one call of the method. 600 by default. */
  readonly timeoutSeconds?: number;
  /** An event that the method has not taken by this age is dropped. A day by default, and at most 365. */
  readonly maxAgeSeconds?: number;
  /** Past so many waiting events, a new one is dropped. 10,000 by default, and at most 100,000. */
  readonly maxBacklog?: number;
  /** The same for their size as JSON. 32 MiB by default, and at most 256. */
  readonly maxBacklogBytes?: number;
}

interface Declared {
  readonly method: string | symbol;
  readonly options: OnNotificationOptions;
}

/** Gives a provider's method each event of one subscription for all replicas, and again until the method returns. */
export function OnNotification<Provider>(options: OnNotificationOptions<Provider>): MethodDecorator {
  return ({ constructor }, method) => {
    const others = (Reflect.getMetadata(ON_NOTIFICATION, constructor) ?? []) as Declared[];
    Reflect.defineMetadata(ON_NOTIFICATION, [...others, { method, options }], constructor);
  };
}

/** @internal The subscriptions of the app's `@OnNotification` methods. */
@Injectable()
export class AppSubscriptions implements OnModuleInit {
  private readonly byName = new Map<string, StandingSubscription>();
  private readonly store: PostgresSubscriptions | undefined;

  constructor(
    @Inject(AppProviders) private readonly app: AppProviders,
    @Inject(EngineClient) private readonly client: EngineClient,
    @Inject(A2AT_LOGGER) private readonly logger: A2atLogger,
    @Inject(DURABLE_STORE) store: DurableStore | undefined,
  ) {
    this.store = store && new PostgresSubscriptions(store.database);
  }

  onModuleInit(): void {
    for (const found of this.app.decorated<object, Declared[]>(ON_NOTIFICATION)) {
      for (const { method, options } of found.metadata) {
        const owner = `${found.name}.${String(method)}`;
        try {
          if (!found.isSingleton()) throw new Error('its provider must be a singleton');
          this.add(owner, found.module.get(found.token), { method, options });
        } catch (error) {
          throw new A2atError('config.invalid', `@OnNotification on ${owner}: ${messageOf(error)}`, { cause: error });
        }
      }
    }
  }

  async start(): Promise<void> {
    // A warning is not worth a failed boot.
    const orphans = await this.store?.orphans([...this.byName.keys()]).catch(() => []);
    for (const { name, events } of orphans ?? []) {
      const fix = 'No method takes these events. If it was renamed, give @OnNotification this as its name';
      log(this.logger, 'warn', 'NOTIFICATION_ORPHANED', { subscription: name, events, fix });
    }
    for (const subscription of this.byName.values()) subscription.start();
  }

  /** Undefined in an app that has none. */
  health(): Record<string, SubscriptionHealth> | undefined {
    if (this.byName.size === 0) return undefined;
    return Object.fromEntries([...this.byName].map(([name, subscription]) => [name, subscription.health()]));
  }

  async close(graceMs: number): Promise<void> {
    await Promise.all([...this.byName.values()].map((subscription) => subscription.close(graceMs)));
  }

  private add(owner: string, provider: Record<string | symbol, unknown>, { method, options }: Declared): void {
    const { agent, content, name = `${owner}:${agent}` } = options;
    const take = provider[method];
    // A test's stand-in for the provider may lack the method.
    if (typeof take !== 'function') return;
    if (typeof agent !== 'string' || !agent.trim()) throw new Error("agent must be the name on an agent's card");
    if (!content) throw new Error('content must be a MessageContent, text, or a function that gives one');
    if (!NAME.test(name)) throw new Error('name must be 1 to 256 characters, none of them a control character');
    if (this.byName.has(name)) throw new Error(`another subscription is called ${JSON.stringify(name)}; give a name`);
    const subscription = new StandingSubscription(this.client, this.store, {
      ...{ ...options, name },
      content: async () => contentOf(typeof content === 'function' ? await content(provider as never) : content),
      method: (event): unknown => take.call(provider, event),
    });
    this.byName.set(name, subscription);
  }
}

function contentOf(content: Content): MessageContent {
  if (typeof content !== 'string') return content;
  const { notification } = A2atExtension;
  return MessageContent.of({
    parts: [{ text: content }],
    metadata: { [notification]: content },
    extensions: [notification],
  });
}
