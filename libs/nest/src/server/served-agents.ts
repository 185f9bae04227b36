import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import type { AgentCard } from '@a2a-js/sdk';
import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import {
  ApplicationConfig,
  DiscoveryService,
  HttpAdapterHost,
  ModulesContainer,
  type AbstractHttpAdapter,
} from '@nestjs/core';
import type { Settings } from '../../../config/src/index.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import { Callers, IdleConnections, normalisePrefix } from '../../../server/src/bindings/index.js';
import { extendMiddlewareToAgents } from '../internals/app-middleware.js';
import { excludeNow, excludeOnFirstRead, globalPrefixOf } from '../internals/global-prefix.js';
import { checkHttpParser, ignoreH2cOffers } from '../internals/h2c-offers.js';
import { checkInMemoryRequests } from '../internals/in-memory-request.js';
import { destroyEarly } from '../internals/shutdown-order.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from '../tokens.js';
import { DeclaredRoutes } from './a2a.controller.js';
import { AgentDiscovery } from './agent-discovery.js';
import { gateExpress, gateFastify, type Gates } from './framework-gates.js';
import { admitThroughApp } from './grpc-admission.js';
import { InboundRouter, takeExchange } from './inbound.js';
import { mountOf, prefixExclusions, rootExclusions, type Mount } from './mounts.js';
import { PublicCards } from './public-cards.js';
import type { ServedAgent } from './served-agent.js';

/** The app's agents, from their routes' declaration to their shutdown. */
@Injectable()
export class ServedAgents implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown {
  /** The main agent is first. Empty until the app initialises. */
  agents: readonly ServedAgent[] = [];
  /** When the agents began to drain, by `performance.now()`. */
  closingSince: number | undefined;
  private idle: IdleConnections | undefined;

  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(A2AT_LOGGER) private readonly logger: A2atLogger,
    @Inject(AgentDiscovery) private readonly agentDiscovery: AgentDiscovery,
    @Inject(DeclaredRoutes) private readonly routes: DeclaredRoutes,
    @Inject(PublicCards) private readonly publicCards: PublicCards,
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(ApplicationConfig) private readonly config: ApplicationConfig,
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
  ) {
    if (settings.server.enabled) excludeOnFirstRead(config, () => prefixExclusions(agentDiscovery.prefixes()));
  }

  /** False once the app is closing. */
  get accepting(): boolean {
    return this.agents.every(({ handler }) => handler.accepting);
  }

  /** The cards as published. Without `public-url` or interfaces of their own they name the port that the app is on. */
  cards(): AgentCard[] {
    return this.agents.map((agent) => agent.publish(agent.card, this.originAt('localhost')));
  }

  /** Runs when Nest configures middleware: every provider is made, and no route is registered yet. */
  async mount(): Promise<void> {
    this.agents = await this.agentDiscovery.discover();
    if (this.agents.length === 0) return;
    const mounts = this.agents.map(mountOf);
    const router = new InboundRouter(this.agents, this.settings.server.maxBodyBytes);
    const isExpress = this.gateFramework(router, mounts) === 'express';
    extendMiddlewareToAgents(this.adapter, normalisePrefix(globalPrefixOf(this.config)), (request) =>
      router.owns(request),
    );
    const cardPaths = mounts.flatMap((mount) => [...mount.publicCardPaths, ...mount.guardedCardPaths]);
    ignoreH2cOffers(
      this.adapter.getHttpServer(),
      (request) => router.owns(request) || cardPaths.includes(request.url?.split('?')[0] ?? ''),
    );
    const callers = new Callers(this.settings.server.resolveCaller, this.logger);
    mounts.forEach((mount, index) => {
      excludeNow(this.config, rootExclusions(mount));
      this.routes.declare(mount, index, { callers, namesWildcards: isExpress });
    });
    this.routes.publish(this.discovery);
    this.idle = new IdleConnections(this.adapter.getHttpServer());
    this.publicCards.mounts = mounts;
    // Live tasks need the app's providers during their grace period.
    destroyEarly(this.modules, ServedAgents, 'first');
  }

  async onApplicationBootstrap(): Promise<void> {
    try {
      if (this.agents.length > 0) checkHttpParser(this.adapter.getHttpServer());
      for (const agent of this.agents) await this.start(agent);
    } catch (error) {
      await this.closeAgents();
      throw error;
    }
  }

  async onModuleDestroy(): Promise<void> {
    await this.closeAgents();
    this.idle?.sweep();
  }

  onApplicationShutdown(): void {
    this.idle?.stop();
  }

  private async closeAgents(): Promise<void> {
    if (this.agents.length > 0) this.closingSince ??= performance.now();
    await Promise.all(this.agents.map((agent) => agent.close()));
  }

  private get adapter(): AbstractHttpAdapter<Server> {
    return this.host.httpAdapter as AbstractHttpAdapter<Server>;
  }

  private gateFramework(router: InboundRouter, mounts: readonly Mount[]): string {
    const gates: Gates = {
      router,
      mounts,
      refuseNow: (request, response, { agent, route, body }) =>
        agent.http.refuse(takeExchange(request, response, route, body), body.refusal),
    };
    const type = this.adapter.getType();
    if (type === 'express') gateExpress(this.adapter.getInstance(), gates);
    else if (type === 'fastify') gateFastify(this.adapter.getInstance(), gates);
    else throw new A2atError('server.unsupported_adapter', `Agents are served on Express and Fastify, not on ${type}`);
    return type;
  }

  private async start(agent: ServedAgent): Promise<void> {
    await agent.start({
      admit: async (call) => {
        if (this.adapter.getType() === 'fastify')
          await this.adapter.getInstance<{ ready(): Promise<unknown> }>().ready();
        return admitThroughApp(this.adapter.getHttpServer(), agent, call);
      },
      httpOrigin: (authority) =>
        this.originAt(URL.canParse(`http://${authority}`) ? new URL(`http://${authority}`).hostname : 'localhost'),
    });
    if (agent.grpcPort !== undefined) checkInMemoryRequests();
    log(this.logger, 'info', 'AGENT_SERVED', {
      agent: agent.card.name,
      path: agent.options.prefix || '/',
      grpcPort: agent.grpcPort,
    });
  }

  private originAt(hostname: string): string {
    const server = this.adapter.getHttpServer();
    const port = (server.address() as AddressInfo | null)?.port;
    return `${server instanceof TlsServer ? 'https' : 'http'}://${hostname}${port ? `:${port}` : ''}`;
  }
}
