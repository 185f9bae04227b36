import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentEvent } from '@a2a-js/sdk/server';
import { Task } from '@a2a-js/sdk';
import {
  Catch,
  Controller,
  Get,
  Inject,
  Injectable,
  Module,
  NotFoundException,
  RequestMethod,
  Scope,
  SetMetadata,
  UseGuards,
  ValidationPipe,
  VersioningType,
} from '@nestjs/common';
import { APP_GUARD, Reflector, REQUEST } from '@nestjs/core';
import compression from 'compression';
import { map, timeout } from 'rxjs';
import { A2atModule } from '../../libs/nest/src/a2at.module.js';
import { A2aAgent, ServedAgents } from '../../libs/nest/src/server/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import {
  as,
  BearerGuard,
  blocksOf,
  call,
  collect,
  message,
  open,
  refusal,
  rpc,
  userOf,
} from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';
import { desk, Desk } from './spec-support/desk.js';
import { a2at, bootEach } from './spec-support/host.js';

@Controller('tasks')
class OwnController {
  @Get() list() {
    return ['own'];
  }
  @Get('missing') missing() {
    throw new NotFoundException();
  }
}

function authenticate(request, response, next) {
  request.user = userOf(request.headers.authorization);
  if (request.user) next();
  else response.writeHead(401).end();
}

const CARD = '/.well-known/agent-card.json';
const ROUTES = [
  ...[
    '',
    '/',
    '/message:send',
    '/message%3Asend',
    '/message:stream',
    '/message/send',
    '/message/stream',
    '/north/message:send',
    '/v1/message:send',
  ].map((path) => ['POST', path]),
  ...[':cancel', '/cancel', ':subscribe', '/subscribe', '/pushNotificationConfigs'].map((path) => [
    'POST',
    `/tasks/t${path}`,
  ]),
  ...['/tasks', '/tasks/t', '/tasks/t:subscribe', '/extendedAgentCard'].map((path) => ['GET', path]),
  ['DELETE', '/tasks/t/pushNotificationConfigs/c'],
];

async function expectAllClosed(base) {
  for (const [method, path] of ROUTES) {
    expect([method, path, (await call(base + path, { method })).status]).toEqual([method, path, 401]);
  }
}

const send = (base, text, headers) => call(`${base}/message:send`, { body: message(text), headers });
const outputOf = ({ json }) => json.task.artifacts[0].parts[0];

describe.each(PLATFORMS)('agents in a host app on %s', (platform) => {
  const boot = bootEach({ platform, providers: [desk()], controllers: [OwnController] });
  const aliases = { slashActionAliasesEnabled: true };

  describe("the app's set-up", () => {
    it.each([
      ['*path', undefined],
      [{ path: '{*path}', method: RequestMethod.ALL }, { exclude: ['health'] }],
      ['a2a/json{/*path}', undefined],
    ])(
      'keeps its paths under a global prefix and versioning, with middleware for %j on every route',
      async (routes, prefixOptions) => {
        @Module({})
        class AuthModule {
          configure(consumer) {
            consumer.apply(authenticate).forRoutes(routes);
          }
        }
        const { origin, base } = await boot({
          server: aliases,
          imports: [AuthModule],
          setUp: (app) =>
            app
              .setGlobalPrefix('api', prefixOptions)
              .enableVersioning({ type: VersioningType.URI, defaultVersion: '1' }),
        });
        const card = await call(origin + CARD);
        expect(card.json.supportedInterfaces.map(({ url }) => url)).toEqual([base, base]);
        await expectAllClosed(base);
        expect(outputOf(await send(base, 'who', as('ann'))).data.id).toBe('ann');
        expect((await call(`${origin}/api/v1/tasks`, { headers: as('ann') })).json).toEqual(['own']);
      },
    );

    it("serves at the root beside a global prefix, under which the app's /tasks stays", async () => {
      const { origin } = await boot({ server: { pathPrefix: '/' }, setUp: (app) => app.setGlobalPrefix('api') });
      expect(outputOf(await send(origin, 'hi')).text).toBe('echo hi');
      expect((await call(origin, { body: rpc('ListTasks') })).json.result.totalSize).toBe(1);
      expect((await call(`${origin}/api/tasks`)).json).toEqual(['own']);
    });

    it("runs the agent in the async context of the app's middleware", async () => {
      const tickets = new AsyncLocalStorage();
      @A2aAgent()
      class Reader {
        handle() {
          return tickets.getStore() ?? 'lost';
        }
      }
      const setUp = (app) => app.use((request, _response, next) => tickets.run(request.headers['x-ticket'], next));
      const { base } = await boot({ providers: [Reader], setUp });
      expect(outputOf(await send(base, 'x'.repeat(500_000), { 'x-ticket': 't1' })).text).toBe('t1');
    });

    it('is untouched by pipes, interceptors, filters, header versioning and compression, and keeps CORS', async () => {
      @Catch()
      class OwnFilter {
        catch(_error, host) {
          host.switchToHttp().getResponse().status(418).send({ own: true });
        }
      }
      const { app, origin, base } = await boot({
        providers: [desk({ guards: [BearerGuard] })],
        setUp(app) {
          app.enableCors();
          app.enableVersioning({ type: VersioningType.HEADER, header: 'x-version', defaultVersion: '1' });
          app.use(compression({ threshold: 0 }));
          app.useGlobalPipes(new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true }));
          app.useGlobalFilters(new OwnFilter());
          app.useGlobalInterceptors({
            intercept: (_context, next) =>
              next.handle().pipe(
                timeout(50),
                map((data) => ({ data })),
              ),
          });
        },
      });
      const own = { 'x-version': '1' };
      expect((await call(`${origin}/tasks`, { headers: own })).json).toEqual({ data: ['own'] });
      expect((await call(`${origin}/tasks/missing`, { headers: own })).json).toEqual({ own: true });
      expect(refusal(await send(base, 'hi'))).toEqual([401, 'UNAUTHENTICATED']);
      expect(refusal(await call(`${base}/tasks/none`, { headers: as('ann') }))).toEqual([404, 'TASK_NOT_FOUND']);
      expect(outputOf(await send(base, 'hi', as('ann'))).text).toBe('echo hi');

      const headers = { ...as('ann'), 'accept-encoding': 'gzip', origin: 'http://localhost' };
      const response = await open(`${base}/message:stream`, { body: message('wait'), headers });
      expect(response.headers).toMatchObject({ 'access-control-allow-origin': '*', 'x-accel-buffering': 'no' });
      const blocks = blocksOf(response);
      expect((await blocks.next()).value.task).toBeDefined();
      await until(() => app.get(Desk).waiting.length === 1);
      app.get(Desk).release();
      expect((await collect(blocks)).at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    });
  });

  describe('guards', () => {
    @Injectable({ scope: Scope.REQUEST })
    class ScopedGuard {
      constructor(@Inject(REQUEST) private readonly request) {}
      canActivate() {
        return new BearerGuard().canActivate({ switchToHttp: () => ({ getRequest: () => this.request }) });
      }
    }

    @A2aAgent()
    class MethodGuarded {
      @UseGuards(BearerGuard) handle(task) {
        return { id: task.caller.id };
      }
    }

    it.each([
      ['a global guard', { setUp: (app) => app.useGlobalGuards(new BearerGuard()) }],
      ['an APP_GUARD', { providers: [desk(), { provide: APP_GUARD, useClass: BearerGuard }] }],
      ['a request-scoped APP_GUARD', { providers: [desk(), { provide: APP_GUARD, useClass: ScopedGuard }] }],
      ["the agent's guard", { providers: [desk({ guards: [BearerGuard] })] }],
      ["the agent's request-scoped guard", { providers: [desk({ guards: [ScopedGuard] }).useClass] }],
      ['@UseGuards on handle', { providers: [MethodGuarded] }],
      [
        'the guard of an agent from a factory',
        { providers: [{ provide: 'made', useFactory: () => new MethodGuarded() }] },
      ],
    ])('%s covers every route and alias, but not the card', async (_, options) => {
      const { origin, base } = await boot({ server: aliases, ...options });
      await expectAllClosed(base);
      expect(refusal(await send(base, 'who', as('banned')))).toEqual([403, 'PERMISSION_DENIED']);
      for (const name of ['ann', 'bob']) expect(outputOf(await send(base, 'who', as(name))).data.id).toBe(name);
      for (const url of [origin + CARD, base + CARD]) expect((await call(url)).status).toBe(200);
    });

    it('cover the card too with card-guarded', async () => {
      const { origin, base } = await boot({
        server: { cardGuarded: true, cardAtRoot: true },
        providers: [desk({ guards: [BearerGuard] })],
        setUp: (app) => app.setGlobalPrefix('api'),
      });
      for (const url of [origin + CARD, base + CARD, origin]) {
        expect(refusal(await call(url))).toEqual([401, 'UNAUTHENTICATED']);
        expect((await call(url, { headers: as('ann') })).json.name).toBe('Desk');
      }
    });

    it("see the agent's metadata and the request's body", async () => {
      const seen = [];
      @Injectable()
      class Watcher {
        constructor(@Inject(Reflector) private readonly reflector) {}
        canActivate(context) {
          const request = context.switchToHttp().getRequest();
          const roles = this.reflector.getAllAndOverride('roles', [context.getHandler(), context.getClass()]);
          seen.push(roles, request.body.message.parts, request.headers['content-type']);
          request.user = 'ann';
          return true;
        }
      }
      @SetMetadata('roles', ['operator'])
      @A2aAgent({ guards: [Watcher] })
      class Restricted extends Desk {}
      await send((await boot({ providers: [Restricted] })).base, 'hi');
      expect(seen).toEqual([['operator'], [{ text: 'hi' }], 'application/json']);
    });

    it('cannot see metadata on another method than handle, and the boot says so', async () => {
      @SetMetadata('roles', ['operator'])
      @A2aAgent({ guards: [BearerGuard] })
      class Restricted extends Desk {
        @SetMetadata('roles', ['admin'])
        handleAuthorization() {
          return 'granted';
        }
        @SetMetadata('roles', ['operator'])
        handleSubscription() {
          return super.handleSubscription();
        }
      }
      expect((await boot({ providers: [Restricted] })).lines).toEqual([
        expect.stringMatching(/^AGENT_MISUSE agent=Restricted .*decorators on handleAuthorization/),
      ]);
    });

    it("answer 401 with the card's scheme as the challenge", async () => {
      const card = { securitySchemes: { token: { type: 'http', scheme: 'Bearer' } } };
      const { base } = await boot({ providers: [desk({ card, guards: [BearerGuard] })] });
      expect((await send(base, 'hi')).headers['www-authenticate']).toBe('Bearer realm="a2a"');
    });

    it('must yield a caller id', async () => {
      const { base, lines } = await boot({ providers: [desk({ guards: [{ canActivate: () => true }] })] });
      expect(refusal(await send(base, 'hi'))).toEqual([401, 'UNAUTHENTICATED']);
      expect(lines.join()).toMatch(/CALLER_UNKNOWN.*resolveCaller/);
    });

    it('leave the caller to resolveCaller, where that is set', async () => {
      const resolveCaller = async ({ headers }) => ({ id: headers['x-client'], tenant: 'north' });
      const { base } = await boot({ server: { resolveCaller }, providers: [desk({ guards: [BearerGuard] })] });
      expect(outputOf(await send(base, 'who', { ...as('ann'), 'x-client': 'noc' })).data).toEqual({
        id: 'noc',
        tenant: 'north',
      });
      expect(refusal(await send(base, 'who', as('ann')))).toEqual([401, 'UNAUTHENTICATED']);
    });

    it('can be overridden, as can the agent', async () => {
      const Agent = desk({ guards: [BearerGuard] }).useClass;
      const tester = { canActivate: (context) => !!(context.switchToHttp().getRequest().user = { id: 42 }) };
      const { base } = await boot({
        providers: [Agent, BearerGuard],
        override: (builder) =>
          builder
            .overrideGuard(BearerGuard)
            .useValue(tester)
            .overrideProvider(Agent)
            .useValue({ handle: (task) => `fake ${task.caller.id}` }),
      });
      expect(outputOf(await send(base, 'hi')).text).toBe('fake 42');
    });
  });

  describe('agents', () => {
    it('each have their own prefix, card, guards and tasks', async () => {
      const { origin, base } = await boot({
        providers: [
          desk({ card: { name: 'Inner' }, pathPrefix: 'a2a/json/inner/', guards: [BearerGuard] }, 'inner'),
          desk(),
        ],
      });
      const { id } = (await send(base, 'hi')).json.task;
      expect((await call(`${base}/inner/tasks/${id}`)).status).toBe(401);
      expect(refusal(await call(`${base}/inner/tasks/${id}`, { headers: as('ann') }))).toEqual([404, 'TASK_NOT_FOUND']);
      expect((await call(`${base}/inner`, { body: rpc('ListTasks'), headers: as('ann') })).json.result.tasks).toEqual(
        [],
      );
      expect((await call(origin + CARD)).json.name).toBe('Desk');
      expect((await call(`${base}/inner${CARD}`)).json).toMatchObject({
        name: 'Inner',
        supportedInterfaces: [{ url: `${base}/inner` }, {}],
      });
    });

    it('may be an AgentExecutor, or request-scoped', async () => {
      @A2aAgent()
      class Executor {
        async execute({ taskId, contextId }, bus) {
          const artifacts = [{ artifactId: 'a', parts: [{ text: 'executed' }] }];
          bus.publish(
            AgentEvent.task(
              Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_COMPLETED' }, artifacts }),
            ),
          );
          bus.finished();
        }
        async cancelTask() {}
      }
      @A2aAgent({ pathPrefix: '/scoped' })
      class Scoped {
        constructor(@Inject(REQUEST) private readonly request) {}
        handle() {
          return this.request.headers['x-ticket'];
        }
      }
      const { origin, base } = await boot({ providers: [Executor, Scoped] });
      expect(outputOf(await send(base, 'hi')).text).toBe('executed');
      const answers = await Promise.all(
        ['t1', 't2'].map((ticket) => send(`${origin}/scoped`, 'hi', { 'x-ticket': ticket })),
      );
      expect(answers.map((answer) => outputOf(answer).text)).toEqual(['t1', 't2']);
    });

    @A2aAgent()
    class Mute {}
    it.each([
      [[Mute], /Mute is no agent/],
      [[desk(), desk({}, 'other')], /both at \/a2a\/json; give each its own pathPrefix/],
      [[desk(), desk({ pathPrefix: '/other' }, 'other')], /card name "Desk"/],
      [[desk({ pathPrefix: '/a/:id' })], /pathPrefix "\/a\/:id"/],
      [[desk({ card: 'no/such/card.json' })], /no\/such\/card.json does not exist/],
    ])('stop the boot when wrong (%#)', async (providers, problem) => {
      await expect(boot({ providers })).rejects.toThrow(problem);
    });

    it.each([
      ['none', { providers: [] }],
      ['server.enabled false', { server: { enabled: false } }],
    ])('are not served with %s', async (_, options) => {
      const { app, origin, base } = await boot(options);
      expect(app.get(ServedAgents).agents).toEqual([]);
      expect([(await call(origin + CARD)).status, (await send(base, 'hi')).status]).toEqual([404, 404]);
    });

    it('share nothing between two apps of one module class, whose settings come late', async () => {
      const pending = [{ pathPrefix: '/one', ...aliases }, { pathPrefix: '/two' }];
      const useFactory = async () => ({ configFile: false, ignoreEnv: true, server: await delay(1, pending.shift()) });
      @Module({ imports: [A2atModule.forRootAsync({ useFactory })], providers: [desk()] })
      class SharedModule {}
      const hosts = await Promise.all([boot({ module: SharedModule }), boot({ module: SharedModule })]);
      const statuses = async ({ origin }) => {
        const paths = ['/one/message:send', '/one/message/send', '/two/message:send', '/two/message/send'];
        return (await Promise.all(paths.map((path) => call(origin + path, { body: message('hi') }))))
          .map(({ status }) => status)
          .join();
      };
      expect((await Promise.all(hosts.map(statuses))).sort()).toEqual(['200,200,404,404', '404,404,200,404']);
      expect(hosts.map(({ app }) => app.get(Desk).calls.length).sort()).toEqual([1, 2]);
    });

    it("finish live tasks before the app's providers are destroyed, and take no new ones", async () => {
      const order = [];
      const database = { provide: 'database', useValue: { onModuleDestroy: () => order.push('destroyed') } };
      @Module({ imports: [a2at({ shutdownGraceSeconds: 50 })], providers: [desk(), database] })
      class AppModule {}
      const { app, base } = await boot({ module: AppModule });
      const agent = app.get(Desk);
      const live = send(base, 'wait');
      await until(() => agent.waiting.length === 1);
      const closed = app.close();
      await until(() => !app.get(ServedAgents).accepting);
      expect(refusal(await send(base, 'hi'))).toEqual([503, 'UNAVAILABLE']);
      order.push('released');
      agent.release();
      expect(outputOf(await live).text).toBe('released');
      await closed;
      expect(order).toEqual(['released', 'destroyed']);
    });
  });
});
