import { jest } from '@jest/globals';
import { A2atExtension, MessageContent } from '../../libs/protocol/src/index.js';
import {
  answering,
  BINDINGS,
  hello,
  NAME,
  rejectionOf,
  startClient,
  startRawPair,
  until,
} from './spec-support/harness.js';
import { startLegacyAgent } from './spec-support/legacy-sdk-agent.js';
import { startRelay } from './spec-support/relay.js';

const modes = BINDINGS.flatMap((binding) => [true, false].map((streaming) => ({ binding, streaming })));
const text = MessageContent.text;

// The SDK's server prints each refusal.
beforeAll(() => ['error', 'warn', 'info'].forEach((level) => jest.spyOn(console, level).mockReturnValue()));
afterAll(() => jest.restoreAllMocks());

describe.each(modes)('against the SDK at 0.3 over $binding, streaming: $streaming', (mode) => {
  async function start() {
    const agent = await startLegacyAgent(mode);
    return { agent, ...startClient({ cards: [agent.url] }) };
  }

  it('joins chunks, gets the task, and takes a bare message', async () => {
    const { client } = await start();
    const result = await client.sendTask(NAME, text('Por|t GE0|/1 is |down'));
    expect(result).toMatchObject({ success: true, text: 'Port GE0/1 is down' });
    expect(await client.getTask(NAME, result.taskId)).toMatchObject({ success: true, text: result.text });
    expect(await client.sendTask(NAME, text('say'))).toMatchObject({ success: true, text: 'said' });
  });

  it('carries data, files and metadata both ways', async () => {
    const { agent, client } = await start();
    const parts = [
      { text: 'echo' },
      { data: { content: [1], update: { state: 2 }, data: {} } },
      { raw: '/wAQ', mediaType: 'image/png' },
      { url: 'https://files.test/a.csv', mediaType: 'text/csv' },
    ];
    const metadata = { content: ['a'], state: 3 };
    const { receivedMessages } = await client.sendTask(NAME, MessageContent.of({ parts, metadata }));
    expect(agent.received[0].message).toMatchObject({ role: 'user', metadata });
    expect(agent.received[0].message.parts[2].file).toEqual({ bytes: '/wAQ', mimeType: 'image/png' });
    expect(receivedMessages.at(-1).artifacts[0].parts).toEqual(parts);
  });

  it('negotiates, under the header that 0.3 has for extensions', async () => {
    const { agent, client } = await start();
    const content = text('negotiate').withExtension(A2atExtension.negotiation);
    const result = await client.sendTask(NAME, content, { onNegotiation: answering('ACCEPT', 'port 7') });
    expect(result).toMatchObject({ success: true, text: 'port 7' });
    expect(agent.received.map(({ extensions }) => extensions)).toEqual(Array(2).fill([A2atExtension.negotiation]));
  });

  it('gives refusals the codes of 1.0, and the extended card', async () => {
    const { client } = await start();
    const { taskId } = await client.sendTask(NAME, hello);
    await expect(client.getTask(NAME, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found', agent: NAME });
    await expect(client.cancelTask(NAME, taskId)).rejects.toMatchObject({ code: 'a2a.task_not_cancelable' });
    await expect(client.listTasks(NAME)).rejects.toMatchObject({ code: 'a2a.unsupported_operation' });
    expect(await client.getExtendedAgentCard(NAME)).toMatchObject({
      description: 'For members',
      securitySchemes: { key: { scheme: { value: { location: 'header', name: 'X-Key' } } } },
    });
  });

  it.each(['completed', 'canceled'])('reattaches after a cut, and follows a task until it is %s', async (end) => {
    const agent = await startLegacyAgent(mode);
    const relay = await startRelay(agent.port);
    const { client } = startClient({ agentCards: [{ ...agent.card, url: relay.before(agent.card.url) }] });
    let taskId;
    const sent = client.sendTask(NAME, text('wait'), { onEvent: (event) => (taskId = event.remoteTaskId) });
    await until(() => taskId);
    const before = relay.connections();
    relay.cut();
    await until(() => relay.connections() > before);
    const followed = client.subscribeToTask(NAME, taskId);

    if (end === 'canceled') await client.cancelTask(NAME, taskId);
    else agent.waiting.get(taskId)(end);
    const expected = end === 'canceled' ? { errorCode: 'a2a.task_canceled' } : { success: true, text: 'waited' };
    expect(await Promise.all([sent, followed])).toMatchObject([expected, expected]);
    expect(agent.received).toHaveLength(1);
  });
});

describe('a 0.3 agent', () => {
  const legacy = { binding: 'JSONRPC', protocolVersion: '0.3' };

  it('is not sent a message again whose connection broke', async () => {
    const { client, seen } = await startRawPair(({ response }) => response.destroy(), {}, legacy);
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({ code: 'remote.outcome_unknown' });
    expect(seen).toMatchObject([{ body: { method: 'message/stream' }, headers: { 'a2a-version': '0.3' } }]);
  });

  it('is named with the fault in its event', async () => {
    const result = { kind: 'message', messageId: 'm', role: 'agent', parts: [{ kind: 'video' }] };
    const { client } = await startRawPair(({ events }) => events({ jsonrpc: '2.0', id: 1, result }), {}, legacy);
    expect(await rejectionOf(client.sendTask(NAME, hello))).toMatchObject({
      code: 'remote.invalid_response',
      message: expect.stringMatching(/^"City" sent a message that A2A 0.3 does not allow: .*video/),
    });
  });

  it('is called by slash routes where they are asked for', async () => {
    const message = { messageId: 'm', role: 'ROLE_AGENT', content: [{ text: 'hi' }] };
    const handle = ({ events }) => events({ message });
    const { client, seen } = await startRawPair(handle, { actionStyle: 'slash' }, { protocolVersion: '0.3.0' });
    expect((await client.sendTask(NAME, hello)).text).toBe('hi');
    expect(seen[0].route).toBe('POST /v1/message/stream');
  });
});

describe('the choice of version', () => {
  async function send(...versions) {
    const { url, seen } = await startRawPair(({ json }) => json({}, 403));
    const supportedInterfaces = versions.map((protocolVersion) => ({
      url,
      protocolBinding: 'JSONRPC',
      protocolVersion,
    }));
    const { client } = startClient({ agentCards: [{ name: NAME, capabilities: {}, supportedInterfaces }] });
    const error = await rejectionOf(client.sendTask(NAME, hello));
    return seen[0]?.body.method ?? error;
  }

  it.each([
    [['2.0', '0.3', '1.0'], 'SendMessage'],
    [['0.3', ''], 'SendMessage'],
    [['1.1'], 'SendMessage'],
    [['2.0', '0.3'], 'message/send'],
    [['0.2.5'], 'message/send'],
  ])('takes the best of %j', async (versions, method) => expect(await send(...versions)).toBe(method));

  it('names the versions where none is spoken', async () => {
    expect(await send('2.0', '3.1')).toMatchObject({
      code: 'agent.no_interface',
      message: expect.stringMatching(/"City".*A2A 2\.0, and this client speaks 1\.0 and 0\.3.*A2A 3\.1/),
    });
  });
});
