import { posix } from 'node:path';
import {
  ForbiddenException,
  Inject,
  Module,
  type CanActivate,
  type NestModule,
  type OnModuleDestroy,
  type Type,
} from '@nestjs/common';
import { ApplicationConfig, DiscoveryModule, DiscoveryService, ModuleRef } from '@nestjs/core';
import type { Settings } from '../../../config/src/index.js';
import { WorkflowRunner } from '../../../engine/src/index.js';
import type { A2atLogger } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { Callers } from '../../../server/src/bindings/index.js';
import { AppProviders } from '../app-providers.js';
import { globalGuards } from '../internals/guards.js';
import type { CallerRequest } from '../server/index.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from '../tokens.js';
import { INSPECTOR_ROUTE, InspectorController, InspectorRoute } from './inspector.controller.js';

@Module({
  imports: [DiscoveryModule],
  controllers: [InspectorController],
  providers: [{ provide: INSPECTOR_ROUTE, useClass: InspectorRoute }],
})
export class InspectorModule implements NestModule, OnModuleDestroy {
  private api: { close(): void } | undefined;

  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(A2AT_LOGGER) private readonly logger: A2atLogger,
    @Inject(WorkflowRunner) private readonly runner: WorkflowRunner,
    @Inject(INSPECTOR_ROUTE) private readonly route: InspectorRoute,
    @Inject(AppProviders) private readonly app: AppProviders,
    @Inject(ApplicationConfig) private readonly config: ApplicationConfig,
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
    @Inject(ModuleRef) private readonly module: ModuleRef,
  ) {}

  /** Runs when every provider is made, and no route is registered yet. */
  async configure(): Promise<void> {
    const { enabled, path, guards: given = [], ...options } = this.settings.inspector;
    if (!enabled) return;
    const { consoleRoutes, isLocalRequest, RunsApi } = await import('../../../inspector/src/index.js');
    const api = new RunsApi(this.runner, {
      ...options,
      hasStore: Boolean(this.settings.store.url),
      logger: this.logger,
    });
    this.api = api;

    const guards = await Promise.all(given.map((guard) => this.instanceOf(guard)));
    const isGuarded = guards.length + globalGuards(this.config).length > 0;
    const callers = new Callers(this.settings.server.resolveCaller, this.logger);
    for (const { method, path: below, answer } of [...consoleRoutes(), ...api.routes()]) {
      this.route.declare(method, posix.join(path, below), guards, async (request, response) => {
        const raw = 'raw' in request ? request.raw : request;
        const viewer = isGuarded ? await viewerOf(callers, request as CallerRequest) : undefined;
        // A global guard may be no more than a rate limiter, so only a known viewer is let in from afar.
        if (!viewer && !isLocalRequest(raw)) {
          throw new ForbiddenException(
            'The inspector answers on loopback, or behind a guard that identifies the viewer',
          );
        }
        const query = new URLSearchParams(raw.url?.replace(/^[^?]*/, ''));
        await answer({ request: raw, response, query, viewer, body: (request as { body?: unknown }).body });
      });
    }
    this.route.publish(this.discovery);
  }

  onModuleDestroy(): void {
    this.api?.close();
  }

  private async instanceOf(guard: object): Promise<CanActivate> {
    if (typeof guard !== 'function') return guard as CanActivate;
    const type = guard as Type<CanActivate>;
    return this.app.withToken<CanActivate>(type)[0]?.instance() ?? this.module.create(type);
  }
}

async function viewerOf(callers: Callers, request: CallerRequest): Promise<Caller | undefined> {
  try {
    const caller = await callers.of(request, false);
    return caller.id ? caller : undefined;
  } catch (cause) {
    throw new ForbiddenException('The request does not identify its viewer', { cause });
  }
}
