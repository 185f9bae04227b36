import type { Server } from 'node:net';
import type { AgentCard } from '@a2a-js/sdk';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { RegistryClient } from '../../centers/src/index.js';
import type { Settings } from '../../config/src/index.js';
import { log, sleep, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, messageOf } from '../../protocol/src/index.js';
import { ServedAgents } from './server/index.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from './tokens.js';

const FIRST_RETRY_MS = 1_000;
const LONGEST_RETRY_MS = 300_000;

/** Publishes the app's cards once it can be called. A registry that is down does not keep the app from serving. */
@Injectable()
export class CardRegistration implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly closing = new AbortController();

  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(A2AT_LOGGER) private readonly logger: A2atLogger,
    @Inject(RegistryClient) private readonly registry: RegistryClient,
    @Inject(ServedAgents) private readonly served: ServedAgents,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.settings.registry.register || this.served.agents.length === 0) return;
    const anonymous = this.served.cards().find(({ provider }) => !provider?.organization.trim());
    if (anonymous) {
      throw new A2atError(
        'card.invalid',
        `The card ${JSON.stringify(anonymous.name)} needs provider.organization to be registered`,
      );
    }
    (this.host.httpAdapter.getHttpServer() as Server).once('listening', () => {
      for (const card of this.served.cards()) void this.publish(card);
    });
  }

  /** The cards stay registered, since other replicas may still serve them. */
  onModuleDestroy(): void {
    this.closing.abort();
  }

  // Publishing the same card again changes nothing, so it is safe to repeat.
  private async publish(card: AgentCard): Promise<void> {
    const { signal } = this.closing;
    for (let waitMs = FIRST_RETRY_MS; !signal.aborted; waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS)) {
      try {
        await this.registry.publish(card, { signal });
        return log(this.logger, 'info', 'CARD_REGISTERED', { agent: card.name, url: card.supportedInterfaces[0]?.url });
      } catch (error) {
        if (signal.aborted) return;
        log(this.logger, 'warn', 'CARD_NOT_REGISTERED', {
          agent: card.name,
          error: messageOf(error),
          retryInMs: waitMs,
        });
        await sleep(waitMs, signal).catch(() => undefined);
      }
    }
  }
}
