import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { Controller, Get, Inject, Injectable, Module, RequestMethod, Scope, VersioningType } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { IoAdapter } from '@nestjs/platform-socket.io';
import { WebSocketGateway } from '@nestjs/websockets';
import { WebSocket } from 'undici';
import { A2aAgent, a2aOperationOf } from '../../libs/nest/src/server/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { call, message, refusal, rpc } from '../spec-support/requests.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { desk, Desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';
import {
  ClsGuard,
  ClsModule,
  ClsService,
  Throttle,
  ThrottlerGuard,
  ThrottlerModule,
} from './spec-support/nest-packages.js';

@Controller('own')
class OwnController {
  @Get() get() {
    return ['own'];
  }
}

const scratch = scratchFolder();
const unversioned = { 'a2a-version': undefined };
const send = (base, text = 'hi', headers?) => call(`${base}/message:send`, { body: message(text), headers });
const textOf = ({ json }) => json.task?.artifacts[0].parts[0].text;
const appGuard = (useClass) => ({ provide: APP_GUARD, useClass });
const throttler = (options?) => ThrottlerModule.forRoot({ throttlers: [{ ttl: 600_000, limit: 100 }], ...options });
const legacyMessage = { messageId: 'm', role: 'user', parts: [{ kind: 'text', text: 'hi' }] };

describe.each(PLATFORMS)("Nest's habits on %s", (platform) => {
  const boot = bootEach({ platform, providers: [desk()], controllers: [OwnController] });

  describe.each([
    ['no prefix', () => undefined],
    ['a global prefix', (app) => app.setGlobalPrefix('api')],
    [
      'a prefix and versions',
      (app) => app.setGlobalPrefix('/x/api/').enableVersioning({ type: VersioningType.URI, defaultVersion: '1' }),
    ],
  ])('middleware under %s', (_, setUp) => {
    async function bootWith(bind) {
      const seen = [];
      @Module({})
      class Watching {
        configure(consumer) {
          bind(consumer.apply((request, _response, next) => (seen.push(request.originalUrl), next())));
        }
      }
      const { base } = await boot({ imports: [Watching], setUp });
      await send(base);
      await call(base, { body: rpc('ListTasks') });
      await call(`${base}/tasks/none`);
      return { seen };
    }
    const ALL = ['/a2a/json/message:send', '/a2a/json', '/a2a/json/tasks/none'];

    it.each([
      ['/', ALL],
      ['', ALL],
      ['*path', ALL],
      ['{*path}', ALL],
      ['a2a/*path', ALL],
      [{ path: 'a2a/json/tasks/:id', method: RequestMethod.GET }, ALL.slice(2)],
      [{ path: '/', method: RequestMethod.GET }, []],
      ['own', []],
    ])('on %j runs once for the requests that it covers', async (route, expected) => {
      expect((await bootWith((middleware) => middleware.forRoutes(route))).seen).toEqual(expected);
    });

    it('keeps its exclusions', async () => {
      const { seen } = await bootWith((middleware) => middleware.exclude('a2a/json/tasks/:id').forRoutes('/'));
      expect(seen).toEqual(ALL.slice(0, 2));
      expect((await bootWith((middleware) => middleware.exclude('a2a/json{/*path}').forRoutes('/'))).seen).toEqual([]);
    });
  });

  it('gives the agent the context of the middleware of nestjs-cls, under a global prefix', async () => {
    @A2aAgent()
    class Reader {
      constructor(@Inject(ClsService) private readonly cls) {}
      handle() {
        return this.cls.getId() ?? 'lost';
      }
    }
    const middleware = { mount: true, generateId: true, idGenerator: ({ headers }) => headers['x-ticket'] };
    const imports = [ClsModule.forRoot({ middleware })];
    const { base } = await boot({ imports, providers: [Reader], setUp: (app) => app.setGlobalPrefix('api') });
    expect(textOf(await send(base, 'hi', { 'x-ticket': 't1' }))).toBe('t1');
  });

  describe('an open agent', () => {
    class Audit {
      canActivate() {
        return true;
      }
    }
    @Injectable({ scope: Scope.REQUEST })
    class ScopedAudit extends Audit {}
    @Injectable()
    class KeyedThrottler extends ThrottlerGuard {}
    const audit = { canActivate: () => true };
    const listing = (...nonAuthenticatingGuards) => ({ nonAuthenticatingGuards });

    it.each([
      ['nestjs-cls', () => ({ imports: [ClsModule.forRoot()] })],
      ["nestjs-cls's mounted guard", () => ({ imports: [ClsModule.forRoot({ guard: { mount: true } })] })],
      ['ClsGuard by hand', () => ({ imports: [ClsModule.forRoot()], providers: [desk(), appGuard(ClsGuard)] })],
      ['a global throttler', () => ({ imports: [throttler()], providers: [desk(), appGuard(ThrottlerGuard)] })],
      ['its own throttler', () => ({ imports: [throttler()], providers: [desk({ guards: [ThrottlerGuard] })] })],
      ['a listed class', () => ({ server: listing(Audit), providers: [desk(), appGuard(Audit)] })],
      ['a listed instance', () => ({ server: listing(audit), providers: [desk({ guards: [audit] })] })],
      [
        'a listed request-scoped class',
        () => ({ server: listing(ScopedAudit), providers: [desk(), appGuard(ScopedAudit)] }),
      ],
    ])('stays open behind %s', async (_, options) => {
      const { base, lines } = await boot(options());
      expect([textOf(await send(base)), lines]).toEqual(['echo hi', []]);
    });

    it.each([
      [
        'a plain guard beside nestjs-cls',
        () => ({ imports: [ClsModule.forRoot()], setUp: (app) => app.useGlobalGuards(audit) }),
      ],
      [
        "the agent's guard beside a throttler",
        () => ({ imports: [throttler()], providers: [desk({ guards: [ThrottlerGuard, Audit] })] }),
      ],
      [
        'a subclass of the throttler',
        () => ({ imports: [throttler()], providers: [desk(), appGuard(KeyedThrottler)] }),
      ],
      ['a subclass of a listed guard', () => ({ server: listing(Audit), providers: [desk(), appGuard(ScopedAudit)] })],
    ])('answers 401 behind %s', async (_, options) => {
      const { base, lines } = await boot(options());
      expect(refusal(await send(base))).toEqual([401, 'UNAUTHENTICATED']);
      expect(lines.join()).toMatch(/CALLER_UNKNOWN.*nonAuthenticatingGuards/);
    });
  });

  it('lets @Throttle count messages alone, across bindings and versions', async () => {
    @A2aAgent()
    class Limited extends Desk {
      @Throttle({ default: { limit: 3, ttl: 600_000 } })
      handle(task) {
        return super.handle(task);
      }
    }
    const { base, origin } = await boot({
      imports: [throttler({ skipIf: (context) => a2aOperationOf(context)?.startsWith('Send') === false })],
      providers: [Limited, appGuard(ThrottlerGuard)],
    });
    const { id } = (await send(base)).json.task;
    const polls = () =>
      Promise.all([
        call(`${base}/tasks/${id}`),
        call(base, { body: rpc('GetTask', { id }) }),
        call(base, { body: rpc('tasks/get', { id }), headers: unversioned }),
        call(`${base}/v1/tasks/${id}`, { headers: unversioned }),
      ]).then((answers) => answers.map(({ status }) => status));
    expect(await polls()).toEqual([200, 200, 200, 200]);
    expect((await call(base, { body: rpc('SendStreamingMessage', message('hi')) })).status).toBe(200);
    expect(
      (await call(base, { body: rpc('message/send', { message: legacyMessage }), headers: unversioned })).status,
    ).toBe(200);
    const refused = await send(base);
    expect([...refusal(refused), Number(refused.headers['retry-after']) > 0]).toEqual([
      429,
      'RESOURCE_EXHAUSTED',
      true,
    ]);
    expect(await polls()).toEqual([200, 200, 200, 200]);
    expect((await call(`${origin}/own`)).headers['x-ratelimit-remaining']).toBe('99');
  });

  describe('beside a socket.io gateway', () => {
    @WebSocketGateway()
    class Gateway {}
    const bootGateway = () =>
      boot({ providers: [desk(), Gateway], setUp: (app) => app.useWebSocketAdapter(new IoAdapter(app)) });

    it('serves a request that offers h2c, and leaves WebSockets to the gateway', async () => {
      const { origin, base } = await bootGateway();
      const headers = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAEAAEAA' };
      expect((await call(`${origin}/.well-known/agent-card.json`, { headers })).json.name).toBe('Desk');
      expect(textOf(await send(base, 'x'.repeat(300_000), headers))).toBe('echo 300000');
      const socket = new WebSocket(`${origin.replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket`);
      const { data } = await new Promise((resolve) => socket.addEventListener('message', resolve));
      socket.close();
      expect(data).toMatch(/^0{"sid"/);
    });

    (spawnSync('javac', ['-version']).status === 0 ? it : it.skip)(
      "serves the JDK's client",
      async () => {
        const { origin, base } = await bootGateway();
        const source = scratch.write(
          'Caller.java',
          `import java.net.URI;
        import java.net.http.*;
        class Caller {
          public static void main(String[] args) throws Exception {
            var client = HttpClient.newHttpClient();
            var card = HttpRequest.newBuilder(URI.create(args[0]));
            var send = HttpRequest.newBuilder(URI.create(args[1])).header("Content-Type", "application/json")
              .POST(HttpRequest.BodyPublishers.ofString(args[2]));
            for (var request : java.util.List.of(card, send, send))
              System.out.println(client.send(request.build(), HttpResponse.BodyHandlers.ofString()).statusCode());
          }
        }`,
        );
        const args = [
          source,
          `${origin}/.well-known/agent-card.json`,
          `${base}/message:send`,
          JSON.stringify(message('hi')),
        ];
        expect((await promisify(execFile)('java', args)).stdout.split(/\s+/)).toEqual(['200', '200', '200', '']);
      },
      60_000,
    );
  });
});
