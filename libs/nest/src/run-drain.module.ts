import { Inject, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type { Settings } from '../../config/src/index.js';
import { WorkflowRunner } from '../../engine/src/index.js';
import { destroyEarly } from './internals/shutdown-order.js';
import { AppSubscriptions } from './on-notification.js';
import { ServedAgents } from './server/index.js';
import { A2AT_SETTINGS } from './tokens.js';

/** Lets runs end after the agents have drained, and while their control points still have the app's providers. */
@Module({})
export class RunDrainModule implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(WorkflowRunner) private readonly runner: WorkflowRunner,
    @Inject(ServedAgents) private readonly served: ServedAgents,
    @Inject(AppSubscriptions) private readonly subscriptions: AppSubscriptions,
    @Inject(ModulesContainer) modules: ModulesContainer,
  ) {
    destroyEarly(modules, RunDrainModule, 'second');
  }

  /** Subscriptions start after the app's own hooks, because a stored event is passed to its method at once. */
  onApplicationBootstrap(): Promise<void> {
    return this.subscriptions.start();
  }

  /** Tasks, notifications and runs share one grace period, which began when the agents stopped taking work. */
  async onModuleDestroy(): Promise<void> {
    const endsAt = (this.served.closingSince ?? performance.now()) + this.settings.server.shutdownGraceSeconds * 1000;
    const leftMs = () => Math.max(0, endsAt - performance.now());
    await this.subscriptions.close(leftMs());
    // A test's stand-in for the runner may have no more than `run`.
    await (this.runner as Partial<WorkflowRunner>).close?.({ graceMs: leftMs() });
  }
}
