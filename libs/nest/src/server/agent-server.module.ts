import { Inject, Module, type NestModule } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { A2aController, DeclaredRoutes } from './a2a.controller.js';
import { AgentDiscovery } from './agent-discovery.js';
import { PublicCardsModule } from './public-cards.js';
import { ServedAgents } from './served-agents.js';

/** Serves the app's `@A2aAgent` providers. It takes A2AT_SETTINGS, A2AT_LOGGER and AppProviders from a global module. */
@Module({
  imports: [DiscoveryModule, PublicCardsModule],
  controllers: [A2aController],
  providers: [AgentDiscovery, DeclaredRoutes, ServedAgents],
  exports: [ServedAgents],
})
export class AgentServerModule implements NestModule {
  constructor(@Inject(ServedAgents) private readonly agents: ServedAgents) {}

  configure(): Promise<void> {
    return this.agents.mount();
  }
}
