import { Inject, Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { cleanUpTasks, EngineClient } from '../../agents/src/index.js';
import type { Settings } from '../../config/src/index.js';
import type { DurableStore } from '../../durable/src/index.js';
import { PostgresSubscriptions } from '../../durable/src/subscriptions/index.js';
import { DURABLE_STORE } from './durable/index.js';
import { OpenClients } from './open-clients.js';
import { ServedAgents } from './server/index.js';
import { A2AT_SETTINGS } from './tokens.js';

/** Cleans up before the app takes work, and closes the clients last. */
@Injectable()
export class EngineLifecycle implements OnApplicationBootstrap, OnApplicationShutdown {
  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(EngineClient) private readonly client: EngineClient,
    @Inject(ServedAgents) private readonly served: ServedAgents,
    @Inject(DURABLE_STORE) private readonly store: DurableStore | undefined,
    @Inject(OpenClients) private readonly open: OpenClients,
  ) {}

  /** A global module's hook comes before the app's own, and before any port is open. */
  async onApplicationBootstrap(): Promise<void> {
    const { store, settings } = this;
    if (!settings.taskCleanup.enabled) return;
    try {
      await cleanUpTasks(this.client, {
        ...settings.taskCleanup,
        except: this.served.cards().map(({ name }) => name),
        spare: store && (() => ownedIds(store)),
      });
    } catch (error) {
      // Nest runs no shutdown hook after a failed boot.
      await this.open.closeAll();
      await store?.close();
      throw error;
    }
  }

  onApplicationShutdown(): Promise<void> {
    return this.open.closeAll();
  }
}

async function ownedIds({ runs, database }: DurableStore): Promise<ReadonlySet<string>> {
  return new Set([...(await runs.liveContextIds()), ...(await new PostgresSubscriptions(database).heldTaskIds())]);
}
