import { Inject, Injectable } from '@nestjs/common';
import type { SubscriptionHealth } from '../../agents/src/standing/index.js';
import type { DurableStore } from '../../durable/src/index.js';
import { WorkflowRunner } from '../../engine/src/index.js';
import { DURABLE_STORE } from './durable/index.js';
import { AppSubscriptions } from './on-notification.js';
import { ServedAgents } from './server/index.js';

export interface A2atHealth {
  readonly status: 'up' | 'down';
  /** False once the app is closing. */
  readonly accepting: boolean;
  readonly store: 'memory' | 'reachable' | 'unreachable';
  /** Those of `@OnNotification`, by name. They do not affect `status`. */
  readonly subscriptions?: Readonly<Record<string, SubscriptionHealth>>;
}

/** Whether this replica can take work, as `@nestjs/terminus` wants it. No peer is asked: their outage is not ours. */
@Injectable()
export class A2atHealthIndicator {
  /** @internal */
  @Inject(ServedAgents) private readonly served!: ServedAgents;
  /** @internal */
  @Inject(WorkflowRunner) private readonly runner!: WorkflowRunner;
  /** @internal */
  @Inject(DURABLE_STORE) private readonly store: DurableStore | undefined;
  /** @internal */
  @Inject(AppSubscriptions) private readonly standing!: AppSubscriptions;

  isHealthy<const Key extends string = 'a2at'>(key = 'a2at' as Key): Record<Key, A2atHealth> {
    // Agents stop taking work first, but an app may have none.
    const accepting = this.served.accepting && this.runner.isAccepting;
    const store = !this.store ? 'memory' : this.store.database.lease.isReachable ? 'reachable' : 'unreachable';
    const status = accepting && store !== 'unreachable' ? 'up' : 'down';
    const subscriptions = this.standing.health();
    return { [key]: { status, accepting, store, ...(subscriptions && { subscriptions }) } } as Record<Key, A2atHealth>;
  }
}
