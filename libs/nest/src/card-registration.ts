import type { Server } from 'node:net';
import { AgentCard } from '@a2a-js/sdk';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { RegistryClient, RegistryPresence } from '../../centers/src/index.js';
import type { Settings } from '../../config/src/index.js';
import { logError, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, agentCardJson } from '../../protocol/src/index.js';
import { ServedAgents } from './server/index.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from './tokens.js';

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
      for (const [index, card] of this.served.cards().entries()) {
        this.keep(index, card).catch((error) =>
          logError(this.logger, 'CARD_NOT_REGISTERED', error, { agent: card.name }),
        );
      }
    });
  }

  /** The cards stay registered, since other replicas may still serve them. */
  onModuleDestroy(): void {
    this.closing.abort();
  }

  private async keep(index: number, card: AgentCard): Promise<void> {
    const signed = await this.served.agents[index]!.sign(agentCardJson(card), 'http://localhost');
    await new RegistryPresence(this.registry, AgentCard.fromJSON(signed), this.logger).keep(this.closing.signal);
  }
}
