import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type Provider,
} from '@nestjs/common';
import type { Settings } from '../../../config/src/index.js';
import { DurableStore } from '../../../durable/src/index.js';
import type { A2atLogger } from '../../../platform/src/index.js';
import { AppProviders } from '../app-providers.js';
import { NEGOTIATION_STATE_STORE } from '../content/index.js';
import { PlugsIntoAgents, type AgentAdditions, type AgentPlugin } from '../server/agent-plugin.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from '../tokens.js';

/** The `DurableStore`, or undefined without `store.url`. */
export const DURABLE_STORE = Symbol('DURABLE_STORE');

/** Gives the agents their storage, and starts and stops the store with the app. */
@Injectable()
@PlugsIntoAgents()
class DurableLifecycle implements AgentPlugin, OnApplicationBootstrap, OnApplicationShutdown {
  constructor(@Inject(DURABLE_STORE) private readonly store: DurableStore | undefined) {}

  additionsFor(): AgentAdditions | undefined {
    return this.store && { storage: this.store.tasks };
  }

  /** The store starts only now, because a run that it takes over calls the app's control point at once. */
  async onApplicationBootstrap(): Promise<void> {
    try {
      await this.store?.launch();
    } catch (error) {
      await this.onApplicationShutdown();
      throw error;
    }
  }

  async onApplicationShutdown(): Promise<void> {
    await this.store?.close();
  }
}

export const durableProviders: Provider[] = [
  {
    provide: DURABLE_STORE,
    inject: [A2AT_SETTINGS, A2AT_LOGGER],
    useFactory: ({ store: { url, ...store }, agents }: Settings, logger: A2atLogger) =>
      url === undefined
        ? undefined
        : DurableStore.open({ ...store, url, encryptionKey: agents.credentialEncryptionKey, logger }),
  },
  {
    provide: NEGOTIATION_STATE_STORE,
    inject: [DURABLE_STORE, AppProviders],
    // Steps aside for the app's own.
    useFactory: (store: DurableStore | undefined, app: AppProviders) =>
      app.withToken(NEGOTIATION_STATE_STORE).length > 1 ? undefined : store?.negotiations,
  },
  DurableLifecycle,
];
