import { Server, ServerResponse } from 'node:http';
import { jest } from '@jest/globals';
import { Injectable, Module, Scope, SetMetadata } from '@nestjs/common';
import { APP_GUARD, ApplicationConfig, DiscoveryService, ExternalContextCreator, ModulesContainer } from '@nestjs/core';
import { desk, Desk } from '../../../../test/server/spec-support/desk.js';
import { bootEach } from '../../../../test/server/spec-support/host.js';
import { PLATFORMS } from '../../../../test/spec-support/boot.js';
import { as, BearerGuard, call, message } from '../../../../test/spec-support/requests.js';
import { AppProviders } from '../app-providers.js';
import { A2aAgent, A2aSkill } from '../public.js';
import { ASSUMPTIONS } from './assumptions.js';
import { inMemoryRequest } from './in-memory-request.js';

const send = (base, headers = {}, text = 'hi') => call(`${base}/message:send`, { body: message(text), headers });
const statusOf = async (...args) => (await send(...args)).status;
const modulesOf = (app) => [...app.get(ModulesContainer).values()];
const hide = (object, key) => Object.defineProperty(object, key, { value: undefined });

/** Changes what a method of the framework returns, until the test ends. */
function alter(prototype, method, change) {
  const real = prototype[method];
  jest.spyOn(prototype, method).mockImplementation(function (...args) {
    return change(real.apply(this, args), ...args);
  });
}

@Injectable({ scope: Scope.REQUEST })
class Scoped {
  canActivate = () => true;
}

@A2aAgent({ card: { name: 'Vault' }, guards: [{ canActivate: (context) => isOpen(context.getHandler()) }] })
class Vault {
  @A2aSkill({ id: 'open' })
  @SetMetadata('locked', true)
  open() {
    return 'opened';
  }
}
const isOpen = (handler) => !Reflect.getMetadata('locked', handler);

const destroyed = [];
@Module({})
class Root {
  onModuleDestroy = () => void destroyed.push('app');
}

const guarded = { providers: [desk({ guards: [BearerGuard] })] };
const prefixed = (app) => app.setGlobalPrefix('api', { exclude: ['health'] });

/**
 * For each assumption: an app that relies on it, what then `holds` on the real framework, and how a later version of
 * the framework might break it, either for the whole process (`breakAll`) or in the app before it starts (`breakApp`).
 */
const CASES = {
  'provider-records': {
    app: { providers: [desk(), Scoped, { provide: 'alias', useExisting: Desk }] },
    async holds({ app }) {
      const providers = app.get(AppProviders);
      const [agent, ...others] = providers.decorated(Symbol.for('nestjs-a2at.agent'));
      expect([agent.module.get(Desk), others]).toEqual([app.get(Desk), []]);
      expect([agent.isSingleton(), providers.withToken(Scoped)[0].isSingleton()]).toEqual([true, false]);
    },
    breakAll: () =>
      alter(DiscoveryService.prototype, 'getProviders', (all) => all.map((each) => hide(Object.create(each), 'host'))),
  },
  'module-injectables': {
    app: {
      ...guarded,
      override: (builder) => builder.overrideGuard(BearerGuard).useValue({ canActivate: () => false }),
    },
    holds: async ({ base }) => expect(await statusOf(base, as('ann'))).toBe(403),
    breakApp: (app) => modulesOf(app).forEach((module) => Object.defineProperty(module, 'injectables', { value: [] })),
  },
  'module-distance': {
    app: { imports: [Root] },
    async holds({ app, base }) {
      await call(`${base}/message:send`, { body: { ...message('wait'), configuration: { returnImmediately: true } } });
      app.get(Desk).aborts = destroyed;
      destroyed.length = 0;
      await app.close();
      expect(destroyed).toEqual(['app.shutdown', 'app']);
    },
    breakApp: (app) => modulesOf(app).forEach((module) => hide(module, 'distance')),
  },
  'global-guards': {
    app: { providers: [desk(), { provide: APP_GUARD, useClass: Scoped, scope: Scope.REQUEST }] },
    // A guard that names nobody is refused only if we know of it.
    holds: async ({ base }) => expect(await statusOf(base)).toBe(401),
    breakApp: (app) => hide(app.get(ApplicationConfig), 'getGlobalRequestGuards'),
  },
  'metadata-keys': {
    app: guarded,
    holds: async ({ base }) => expect([await statusOf(base), await statusOf(base, as('ann'))]).toEqual([401, 200]),
    breakAll() {
      const { defineMetadata } = Reflect;
      jest
        .spyOn(Reflect, 'defineMetadata')
        .mockImplementation((key, ...rest) => defineMetadata(key === '__guards__' ? 'guards' : key, ...rest));
    },
  },
  'controller-prototype': {
    app: { providers: [desk(), { provide: APP_GUARD, useClass: BearerGuard, scope: Scope.REQUEST }] },
    holds: async ({ base }) => expect(await statusOf(base, as('ann'))).toBe(200),
    breakAll: () =>
      alter(DiscoveryService.prototype, 'getControllers', (all) => all.map(({ metatype }) => ({ metatype }))),
  },
  'external-context': {
    app: { providers: [Vault], server: { resolveCaller: () => 'ann' } },
    async holds({ base }) {
      expect((await call(`${base}/tasks`)).status).toBe(200);
      expect(await statusOf(base)).toBe(403);
    },
    breakAll: () => alter(ExternalContextCreator.prototype, 'create', (handler) => ({ handler })),
  },
  'prefix-exclusions': {
    app: { setUp: prefixed },
    holds: async ({ origin, base }) =>
      expect([await statusOf(base), await statusOf(`${origin}/api/a2a/json`)]).toEqual([200, 404]),
    breakApp: (app) => app.get(ApplicationConfig).setGlobalPrefixOptions({ exclude: [{ matches: () => false }] }),
  },
  'middleware-factory': {
    app: {
      setUp: prefixed,
      imports: [
        {
          module: class {
            configure = (consumer) =>
              consumer.apply((_, response) => response.writeHead(418).end()).forRoutes('a2a/*path');
          },
        },
      ],
    },
    holds: async ({ base }) => expect(await statusOf(base)).toBe(418),
    breakApp: (app) => hide(app.getHttpAdapter(), 'createMiddlewareFactory'),
  },
  'express-router-stack': {
    only: 'express',
    // The app's own parser refuses more than 100 kB.
    holds: async ({ base }) => expect(await statusOf(base, {}, 'x'.repeat(200_000))).toBe(200),
    breakApp(app) {
      const { router } = app.getHttpAdapter().getInstance();
      const { stack } = router;
      Object.defineProperty(router, 'stack', { get: () => [...stack] });
    },
  },
  'http-parser': {
    app: { setUp: (app) => void app.getHttpServer().on('upgrade', (_, socket) => socket.destroy()) },
    holds: async ({ base }) => expect(await statusOf(base, { connection: 'Upgrade', upgrade: 'h2c' })).toBe(200),
    breakAll: () =>
      alter(Server.prototype, 'emit', (result, event, socket) => {
        if (event === 'connection') socket.parser.onIncoming = undefined;
        return result;
      }),
  },
  'response-socket': {
    app: { server: { grpc: { enabled: true, host: '127.0.0.1', port: 0 } } },
    async holds({ app }) {
      const parts = { method: 'GET', url: '/a2a/json/tasks/none', headers: {}, peer: '127.0.0.1:1' };
      const { request, response } = inMemoryRequest(parts);
      await new Promise((resolve) => app.getHttpServer().emit('request', request, response.once('finish', resolve)));
      expect(response.statusCode).toBe(404);
    },
    breakAll() {
      const { assignSocket } = ServerResponse.prototype;
      ServerResponse.prototype.assignSocket = undefined;
      restore = () => (ServerResponse.prototype.assignSocket = assignSocket);
    },
  },
};

let restore;
afterEach(() => {
  jest.restoreAllMocks();
  restore?.();
});

describe.each(PLATFORMS)('our assumptions about private parts, on %s', (platform) => {
  const boot = bootEach({ platform, providers: [desk()] });
  const names = Object.keys(ASSUMPTIONS).filter((name) => (CASES[name].only ?? platform) === platform);

  it.each(names)('%s holds', async (name) => {
    await CASES[name].holds(await boot(CASES[name].app));
  });

  it('an app may set its global prefix to undefined', async () => {
    const { base } = await boot({ setUp: (app) => app.setGlobalPrefix(undefined) });
    expect(await statusOf(base)).toBe(200);
  });

  it.each(names)('the boot names %s when it does not hold', async (name) => {
    const { app: parts, breakAll, breakApp } = CASES[name];
    breakAll?.();
    const setUp = (app) => {
      parts?.setUp?.(app);
      breakApp?.(app);
    };
    await expect(boot({ ...parts, setUp })).rejects.toMatchObject({
      code: 'server.unsupported_framework',
      message: expect.stringContaining(`"${name}"`),
    });
  });
});
