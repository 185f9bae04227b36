import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { cleanUpTasks, EngineClient } from '../../agents/src/index.js';
import type { Settings } from '../../config/src/index.js';
import type { DurableStore } from '../../durable/src/index.js';
import { WorkflowRunner } from '../../engine/src/index.js';
import { DURABLE_STORE } from './durable/index.js';
import { OpenClients } from './open-clients.js';
import { ServedAgents } from './server/index.js';
import { A2AT_SETTINGS } from './tokens.js';

/** Cleans up before the app takes work, and lets runs end before their clients close. */
@Injectable()
export class EngineLifecycle implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown {
  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(EngineClient) private readonly client: EngineClient,
    @Inject(WorkflowRunner) private readonly runner: WorkflowRunner,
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
        spare: store && (() => store.runs.liveContextIds()),
      });
    } catch (error) {
      // Nest runs no shutdown hook after a failed boot.
      await this.open.closeAll();
      await store?.close();
      throw error;
    }
  }

  /** Tasks and runs share one grace period, which began when the agents stopped taking work. */
  async onModuleDestroy(): Promise<void> {
    const spentMs = performance.now() - (this.served.closingSince ?? performance.now());
    const graceMs = Math.max(0, this.settings.server.shutdownGraceSeconds * 1000 - spentMs);
    // A test's stand-in for the runner may have no more than `run`.
    await (this.runner as Partial<WorkflowRunner>).close?.({ graceMs });
  }

  onApplicationShutdown(): Promise<void> {
    return this.open.closeAll();
  }
}
