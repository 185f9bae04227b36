import { call, message, refusal, rpc } from '../spec-support/requests.js';
import { desk, Desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';

const boot = bootEach({ providers: [desk()] });
const withPart = (part) => message('', { parts: [{ text: 'first' }, part] });

describe('a field of the wrong type', () => {
  it('is refused by name on both HTTP bindings, and reaches no agent', async () => {
    const { app, base } = await boot();
    for (const [field, params] of [
      ['message', { message: 'hi' }],
      ['message.parts', message('', { parts: { text: 'hi' } })],
      ['message.parts', message('', { parts: [null] })],
      ['message.parts[1].text', withPart({ text: { port: 7 } })],
      ['message.parts[1].raw', withPart({ raw: 'data:image/png;base64,AAAA' })],
      ['message.parts[1]', withPart({ text: 'hi', data: { port: 7 } })],
      ['message.context_id', message('hi', { context_id: {} })],
      ['message.metadata', message('hi', { metadata: '{"port":7}' })],
      ['message.metadata', message('hi', { metadata: [7] })],
      ['message.extensions', message('hi', { extensions: 'urn:one' })],
      ['configuration.returnImmediately', { ...message('hi'), configuration: { returnImmediately: 'false' } }],
      ['configuration.historyLength', { ...message('hi'), configuration: { historyLength: 'all' } }],
    ]) {
      const rest = await call(`${base}/message:send`, { body: params });
      const { error } = (await call(base, { body: rpc('SendMessage', params) })).json;
      expect([...refusal(rest), rest.json.error?.details[0].metadata]).toEqual([400, 'INVALID_PARAMS', { field }]);
      expect([error?.code, error?.data[0].metadata]).toEqual([-32602, { field }]);
    }
    expect(app.get(Desk).calls).toEqual([]);
  });

  it('is refused in A2A 0.3 too, without the text of a TypeError', async () => {
    const { base } = await boot();
    const headers = { 'a2a-version': '0.3' };
    const rest = await call(`${base}/v1/message:send`, { body: message('', { content: [null] }), headers });
    expect([rest.status, rest.json]).toEqual([
      400,
      { code: -32602, message: 'message.content must be a list of objects' },
    ]);
    const params = message('', { kind: 'message', role: 'user', parts: [{ kind: 'text', text: {} }] });
    const { json } = await call(base, { body: rpc('message/send', params), headers });
    expect(json.error).toEqual({ code: -32602, message: 'message.parts[0].text must be a string' });
  });

  it('is none where it is null, a number for a string, or inside data and metadata', async () => {
    const { base } = await boot();
    const own = { text: {}, parts: 7 };
    const parts = [{ text: 'hi', data: null }, { data: own }];
    const { json } = await call(`${base}/message:send`, {
      body: message('', { messageId: 7, taskId: null, parts, metadata: own }),
    });
    expect(json.task.history).toMatchObject([
      { messageId: '7', parts: [{ text: 'hi' }, { data: own }], metadata: own },
    ]);
  });
});

describe('a path that is not percent-encoded', () => {
  it("gets A2A's refusal, where a stray percent sign in a query does not", async () => {
    const { base } = await boot();
    expect(refusal(await call(`${base}/tasks/100%:cancel`, { method: 'POST' }))).toEqual([400, 'INVALID_PARAMS']);
    expect((await call(`${base}/tasks?contextId=100%`)).status).toBe(200);
  });
});

describe('an overlong name', () => {
  it('is refused as a tenant, as is a NUL', async () => {
    const { base } = await boot();
    for (const tenant of ['x'.repeat(257), 'a\u0000b']) {
      const answer = await call(`${base}/message:send`, { body: { ...message('hi'), tenant } });
      expect(refusal(answer)).toEqual([400, 'INVALID_PARAMS']);
    }
  });

  it('is refused as a JSON-RPC id, and not sent back', async () => {
    const { base } = await boot();
    const { json } = await call(base, { body: { ...rpc('SendStreamingMessage', message('hi')), id: 'x'.repeat(257) } });
    expect(json).toMatchObject({ id: null, error: { code: -32600 } });
  });
});
