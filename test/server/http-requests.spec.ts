import { gzipSync } from 'node:zlib';
import { Body, Controller, Get, Post } from '@nestjs/common';
import { TASK_STORE } from '../../libs/nest/src/tokens.js';
import { A2atExtension } from '../../libs/protocol/src/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, call, message, refusal, rpc } from '../spec-support/requests.js';
import { desk, Desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';

@Controller('api')
class OwnController {
  @Get('tasks') tasks() {
    return ['own'];
  }
  @Post('notes') note(@Body() body) {
    return { size: body?.text?.length };
  }
}

const outputOf = ({ json }) => (json.result ?? json).task.artifacts[0].parts[0];

describe.each(PLATFORMS)('HTTP requests on %s', (platform) => {
  const boot = bootEach({ platform, providers: [desk()], controllers: [OwnController] });
  const parked = async (base, headers) =>
    (await call(`${base}/message:send`, { body: message('ask'), headers })).json.task.id;

  describe('routes', () => {
    async function expectActions(base, colon, headers) {
      const sent = await call(`${base}/message${colon}send`, { body: message('hi'), headers });
      expect(outputOf(sent).text).toBe('echo hi');
      const streamed = await call(`${base}/message${colon}stream`, { body: message('hi'), headers });
      expect(streamed.events.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
      const id = await parked(base, headers);
      const cancelled = await call(`${base}/tasks/${id}${colon}cancel`, { method: 'POST', headers });
      expect(cancelled.json.status.state).toBe('TASK_STATE_CANCELED');
      for (const method of ['GET', 'POST']) {
        expect(refusal(await call(`${base}/tasks/${id}${colon}subscribe`, { method, headers }))).toEqual([
          400,
          'UNSUPPORTED_OPERATION',
        ]);
      }
    }
    const ALIASES = ['/message/send', '/message/stream', '/tasks/t/cancel', '/tasks/t/subscribe'];

    it('serves the colon, %3A and, when asked to, slashes, all behind the guard', async () => {
      const { base } = await boot({
        server: { slashActionAliasesEnabled: true },
        providers: [desk({ guards: [BearerGuard] })],
      });
      for (const colon of [':', '%3A', '%3a', '/']) await expectActions(base, colon, as('ann'));
      for (const alias of ALIASES) {
        expect(refusal(await call(base + alias, { body: message('hi') }))).toEqual([401, 'UNAUTHENTICATED']);
      }
    });

    it('has no aliases by default, and no other verbs or near misses', async () => {
      const { base, app } = await boot({ providers: [desk({ guards: [BearerGuard] })] });
      for (const path of [
        ...ALIASES,
        '/messageX',
        '/message:sendX',
        '/message:',
        '/tasks/t:pause',
        '/tasks',
        'X/message:send',
      ]) {
        expect([path, (await call(base + path, { body: message('hi') })).status]).toEqual([path, 404]);
      }
      for (const method of ['GET', 'PUT', 'DELETE'])
        expect((await call(`${base}/message:send`, { method })).status).toBe(404);
      const id = await parked(base, as('ann'));
      expect((await call(`${base}/tasks/${id}:cancel`, { headers: as('ann') })).status).toBe(404);
      expect(app.get(Desk).calls).toEqual(['ask']);
    });

    it('decodes a task id that holds a colon', async () => {
      const { base } = await boot();
      const answer = await call(`${base}/tasks/a%3Ab:cancel`, { method: 'POST' });
      expect(refusal(answer)).toEqual([404, 'TASK_NOT_FOUND']);
      expect(answer.text).toContain('a:b');
    });

    it('takes JSON-RPC at the prefix, with or without a slash', async () => {
      const { base } = await boot();
      for (const url of [base, `${base}/`]) {
        expect(outputOf(await call(url, { body: rpc('SendMessage', message('hi')) })).text).toBe('echo hi');
      }
    });

    it("serves at the root, and leaves the app's own routes to it", async () => {
      const { origin } = await boot({ server: { pathPrefix: '/' }, providers: [desk({ guards: [BearerGuard] })] });
      await expectActions(origin, ':', as('ann'));
      expect((await call(origin, { body: rpc('ListTasks'), headers: as('ann') })).json.result.totalSize).toBe(3);
      expect((await call(`${origin}/tasks`, { headers: as('ann') })).json.totalSize).toBe(3);
      expect((await call(`${origin}/api/tasks`)).json).toEqual(['own']);
      expect((await call(`${origin}/taskforce`)).json).toMatchObject({ statusCode: 404 });
    });

    it('scopes by the tenant in the path, which the parameters may not contradict', async () => {
      const { base } = await boot();
      const id = await parked(`${base}/north`);
      expect((await call(`${base}/north/tasks/${id}`)).status).toBe(200);
      expect((await call(`${base}/tasks/${id}?tenant=north`)).status).toBe(200);
      expect((await call(`${base}/south/tasks/${id}`)).status).toBe(404);
      expect(refusal(await call(`${base}/south/tasks/${id}?tenant=north`))).toEqual([400, 'INVALID_PARAMS']);
    });
  });

  describe('bodies', () => {
    it.each(['application/json', 'application/a2a+json', 'Application/JSON; charset=UTF-8'])(
      'parses 3 MiB of %s with no set-up',
      async (type) => {
        const { base } = await boot();
        const size = 3 * 1024 * 1024;
        const answer = await call(`${base}/message:send`, {
          body: message('x'.repeat(size)),
          headers: { 'content-type': type },
        });
        expect(outputOf(answer).text).toBe(`echo ${size}`);
      },
    );

    it("leaves the app's own body limit, content types and error format as they were", async () => {
      const { origin } = await boot();
      const note = (size, headers) => call(`${origin}/api/notes`, { body: { text: 'x'.repeat(size) }, headers });
      expect((await note(10)).json).toEqual({ size: 10 });
      expect((await note(1_100_000, { connection: 'keep-alive' })).json).toMatchObject({ statusCode: 413 });
      expect((await note(10, { 'content-type': 'application/a2a+json' })).json.size).toBeUndefined();
    });

    it('takes a BOM, gzip, and an empty body on a cancel', async () => {
      const { base } = await boot();
      const text = () => JSON.stringify(message('hi'));
      expect((await call(`${base}/message:send`, { body: `\uFEFF${text()}` })).status).toBe(200);
      expect(
        (await call(`${base}/message:send`, { body: gzipSync(text()), headers: { 'content-encoding': 'gzip' } }))
          .status,
      ).toBe(200);
      for (const body of ['', 'null', '{}']) {
        expect((await call(`${base}/tasks/${await parked(base)}:cancel`, { body })).status).toBe(200);
      }
    });

    const big = JSON.stringify(message('x'.repeat(300_000)));
    it.each([
      ['malformed JSON', { body: '{"message":' }, [400, 'JSON_PARSE'], [200, -32700]],
      ['bytes that are not UTF-8', { body: Buffer.from([0x22, 0xb9, 0xe2, 0x22]) }, [400, 'JSON_PARSE'], [200, -32700]],
      ['a list', { body: '[]' }, [400, 'INVALID_PARAMS'], [200, -32600]],
      ['deep nesting', { body: '['.repeat(9000) + ']'.repeat(9000) }, [400, 'INVALID_PARAMS'], [200, -32602]],
      [
        'another type',
        { body: 'a=b', headers: { 'content-type': 'application/x-www-form-urlencoded' } },
        [400, 'CONTENT_TYPE_NOT_SUPPORTED'],
        [200, -32005],
      ],
      ['too much', { body: big }, [413, 'PAYLOAD_TOO_LARGE'], [413, -32600]],
      [
        'too much in chunks',
        { body: big, headers: { 'transfer-encoding': 'chunked' } },
        [413, 'PAYLOAD_TOO_LARGE'],
        [413, -32600],
      ],
      [
        'too much once unzipped',
        { body: gzipSync(big), headers: { 'content-encoding': 'gzip' } },
        [413, 'PAYLOAD_TOO_LARGE'],
        [413, -32600],
      ],
    ])('refuses %s, before any SSE header', async (_, request, rest, jsonRpc) => {
      const { base } = await boot({ server: { maxBodyBytes: 20_000 } });
      for (const path of ['/message:send', '/message:stream'])
        expect(refusal(await call(base + path, request))).toEqual(rest);
      const { status, json } = await call(base, request);
      expect([status, json.error.code]).toEqual(jsonRpc);
    });

    it('asks for credentials before it judges a body', async () => {
      const { base } = await boot({ providers: [desk({ guards: [BearerGuard] })] });
      expect(refusal(await call(`${base}/message:send`, { body: '{' }))).toEqual([401, 'UNAUTHENTICATED']);
    });
  });

  describe('refusals', () => {
    it('are a google.rpc.Status, or a JSON-RPC error with the id', async () => {
      const { base } = await boot();
      const info = {
        '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
        reason: 'TASK_NOT_FOUND',
        domain: 'a2a-protocol.org',
      };
      const rest = await call(`${base}/tasks/none:subscribe`, { method: 'POST' });
      expect([rest.status, rest.headers['content-type']]).toEqual([404, 'application/a2a+json']);
      expect(rest.json).toMatchObject({ error: { code: 404, status: 'NOT_FOUND', details: [info] } });
      const jsonRpc = await call(base, { body: rpc('SubscribeToTask', { id: 'none' }) });
      expect(jsonRpc).toMatchObject({
        status: 200,
        json: { jsonrpc: '2.0', id: 7, error: { code: -32001, data: [info] } },
      });
    });

    it.each([
      [rpc('constructor'), -32601],
      [rpc('GetTask', []), -32602],
      [rpc('SendMessage', { message: { parts: [null] } }), -32602],
      [{ id: 7, method: 'GetTask' }, -32600],
      [{ ...rpc('GetTask'), id: {} }, -32600],
    ])('give %j the code %d', async (body, code) => {
      const { base } = await boot();
      expect((await call(base, { body })).json.error.code).toBe(code);
    });

    it('name a bad query parameter', async () => {
      const { base } = await boot();
      for (const query of [
        'pageSize=many',
        'pageSize=0',
        'historyLength=-1',
        'includeArtifacts=maybe',
        'status=ASLEEP',
      ]) {
        const answer = await call(`${base}/tasks?${query}`);
        expect(refusal(answer)).toEqual([400, 'INVALID_PARAMS']);
        expect(answer.json.error.message).toContain(query.split('=')[0]);
      }
    });

    it('say when to come back, past a limit', async () => {
      const { base } = await boot({ server: { maxLiveTasks: 1 } });
      await parked(base);
      for (const [url, body] of [
        [`${base}/message:stream`, message('hi')],
        [base, rpc('SendMessage', message('hi'))],
      ]) {
        const answer = await call(url, { body });
        expect(refusal(answer)).toEqual([429, 'RESOURCE_EXHAUSTED']);
        expect(Number(answer.headers['retry-after'])).toBeGreaterThan(0);
      }
    });

    it("keep a store's failure for the log, in every version", async () => {
      const broken = () => Promise.reject(new Error('disk 7 is full'));
      const store = { provide: TASK_STORE, useValue: { load: broken, save: broken, list: broken } };
      const { base, lines } = await boot({ providers: [desk(), store] });
      const headers = { 'a2a-version': undefined };
      for (const [url, body] of [
        [`${base}/tasks/t`],
        [`${base}/v1/tasks/t`],
        [base, rpc('GetTask', { id: 't' })],
        [base, rpc('tasks/get', { id: 't' })],
      ]) {
        const { text, json } = await call(url, { body, headers });
        expect([500, 503, -32603]).toContain((json.error ?? json).code);
        expect(text).not.toContain('disk 7');
      }
      expect(lines.join()).toContain('disk 7 is full');
    });
  });

  describe('service parameters', () => {
    it.each([undefined, '', '1.0', '1.0.0'])('serves a 1.0 request whose A2A-Version is %j', async (version) => {
      const { base } = await boot();
      const headers = { 'a2a-version': version };
      expect(outputOf(await call(`${base}/message:send`, { body: message('hi'), headers })).text).toBe('echo hi');
      expect(outputOf(await call(base, { body: rpc('SendMessage', message('hi')), headers })).text).toBe('echo hi');
    });

    it('refuses other versions, in the header or the query', async () => {
      const { base } = await boot();
      for (const version of ['99.0', '0.3']) {
        const headers = { 'a2a-version': version };
        expect(refusal(await call(`${base}/message:send`, { body: message('hi'), headers }))).toEqual([
          400,
          'VERSION_NOT_SUPPORTED',
        ]);
        expect((await call(base, { body: rpc('ListTasks'), headers })).json.error.code).toBe(-32009);
      }
      expect(refusal(await call(`${base}/tasks?A2A-Version=2.0`, { headers: { 'a2a-version': undefined } }))).toEqual([
        400,
        'VERSION_NOT_SUPPORTED',
      ]);
    });

    it("serves the requests of OpenAN's Java engine: no version, an offer of h2c and a padded number", async () => {
      const { base } = await boot();
      const headers = {
        'a2a-version': undefined,
        connection: 'Upgrade, HTTP2-Settings',
        upgrade: 'h2c',
        'http2-settings': 'AAEAAEAA',
      };
      const { events } = await call(`${base}/message:stream`, { body: message('hi'), headers });
      const task = await call(`${base}/tasks/${events[0].task.id}?historyLength=%201`, { headers });
      expect(task.json).toMatchObject({ status: { state: 'TASK_STATE_COMPLETED' }, history: [{}] });
    });

    it('activates and echoes the extensions that the card declares, from either header', async () => {
      const { task, negotiation } = A2atExtension;
      const card = { name: 'Desk', capabilities: { extensions: [task, negotiation] } };
      const { base } = await boot({ providers: [desk({ card })] });
      for (const [path, name] of [
        ['/message:send', 'a2a-extensions'],
        ['/message:stream', 'x-a2a-extensions'],
      ]) {
        const answer = await call(base + path, {
          body: message('hi'),
          headers: { [name]: `${task} , urn:unknown,  ${negotiation}` },
        });
        expect(answer.headers['a2a-extensions'].split(',')).toEqual([task, negotiation]);
      }
      expect((await call(`${base}/message:send`, { body: message('hi') })).headers['a2a-extensions']).toBeUndefined();
    });
  });
});
