import { Global, Inject, Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { cardHandler } from './a2a.controller.js';
import type { Mount } from './mounts.js';

/** Puts public cards straight on the adapter: behind the app's middleware, where no guard reaches. */
@Injectable()
export class PublicCards implements OnModuleInit {
  mounts: readonly Mount[] = [];

  constructor(@Inject(HttpAdapterHost) private readonly host: HttpAdapterHost) {}

  onModuleInit(): void {
    const { httpAdapter } = this.host;
    for (const { agent, publicCardPaths } of this.mounts) {
      const app = httpAdapter.getInstance<{ hasRoute?(route: { method: string; url: string }): boolean }>();
      const serveCard = cardHandler(agent);
      // The app's own route at such a path wins, as on Express. Fastify would refuse a second one.
      for (const url of publicCardPaths) if (!app.hasRoute?.({ method: 'GET', url })) httpAdapter.get(url, serveCard);
    }
  }
}

/** Global modules initialise first, which puts the cards ahead of a catch-all such as ServeStaticModule's. */
@Global()
@Module({ providers: [PublicCards], exports: [PublicCards] })
export class PublicCardsModule {}
