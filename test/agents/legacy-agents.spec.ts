import { jest } from '@jest/globals';
import { cli } from '../../apps/cli/src/spec-support/cli.js';
import { cleanUpTasks } from '../../libs/agents/src/index.js';
import { executePsop } from '../../libs/engine/src/index.js';
import { A2atExtension, MessageContent } from '../../libs/protocol/src/index.js';
import { rejectionOf } from '../spec-support/errors.js';
import { recordingLogger } from '../spec-support/logger.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';
import { flow, remote } from '../workflows/spec-support/workflows.js';
import { answering, BINDINGS, cardAt, hello, listen, NAME, startClient, startRawPair } from './spec-support/harness.js';
import { startLegacyAgent } from './spec-support/legacy-sdk-agent.js';
import { startRelay } from './spec-support/relay.js';
import { sdkAgentApp } from './spec-support/sdk-agent.js';

const modes = BINDINGS.flatMap((binding) => [true, false].map((streaming) => ({ binding, streaming })));
const scratch = scratchFolder();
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

  it('starts a task with a push config, and follows it once it has ended', async () => {
    const { agent, client } = await start();
    const tokens = [];
    const webhook = await listen(({ headers }, response) =>
      response.end(void tokens.push(headers['x-a2a-notification-token'])),
    );
    const { taskId } = await client.startTask(NAME, 'wait', { push: { url: webhook.url, token: 't-1' } });
    agent.waiting.get(taskId)('completed');
    await until(async () => tokens.length > 0 && (await client.getTask(NAME, taskId)).success);
    expect(tokens[0]).toBe('t-1');
    expect(await client.subscribeToTask(NAME, taskId)).toMatchObject({ success: true, text: 'waited' });
  });

  it('is passed over by a cleanup, and leaves the outcome of a crash in mid-send unknown', async () => {
    const { agent, client, lines } = await start();
    expect(await cleanUpTasks(client)).toMatchObject({ cancelled: [], failures: [] });
    expect(lines).toContainEqual(expect.stringMatching(/^warn TASK_CLEANUP_SKIPPED agent=City/));
    const recovered = { format: 1, sending: true, rounds: [] };
    const journal = { seed: crypto.randomUUID(), recovered, record: async () => undefined };
    await expect(client.sendTask(NAME, hello, { journal })).rejects.toMatchObject({ code: 'remote.outcome_unknown' });
    expect(agent.received).toEqual([]);
  });
});

describe.each(BINDINGS)('the SDK at 0.3 over %s', (binding) => {
  it("does a workflow's step", async () => {
    const { url } = await startLegacyAgent({ binding });
    const psop = JSON.stringify(flow(remote('ask'))).replace('"Peer"', `"${NAME}"`);
    const { client } = startClient({ cards: [url] });
    const agentCards = await client.listAgentCards();
    const controlPoint = { onTask: () => text('do|wn') };
    expect(await executePsop({ psop, controlPoint, agentCards, logger: recordingLogger() })).toMatchObject({
      success: true,
      stepOutputs: { ask: { ask: ['down'] } },
    });
  });

  it('is served by the a2at command, at its card-url too', async () => {
    const { url } = await startLegacyAgent({ binding });
    expect((await cli(['card', url])).stdout).toContain(`${binding} 0.3 http:`);
    expect(await cli(['send', url, 'Por|t 7'])).toMatchObject({ code: 0, stdout: 'Port 7\n' });
    expect(await cli(['tasks', url])).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot list tasks') });

    const config = scratch.write(
      'a2at.json',
      JSON.stringify({ a2at: { agents: { perAgent: { [NAME]: { cardUrl: url } } } } }),
    );
    const { lines } = await cli(['doctor', '--json', '--config', config, '--send', 'wait']);
    expect(lines().filter(({ fix }) => fix)).toEqual([]);
    expect(lines().at(-1)).toMatchObject({ check: 'streaming', status: 'ok' });
    const other = await startLegacyAgent({ binding });
    expect(await cli(['send', other.url, 'a', '--config', config])).toMatchObject({ code: 0, stdout: 'a\n' });
    expect(other.received).toHaveLength(1);
  });
});

it.each(modes.filter(({ binding }) => binding !== 'GRPC'))(
  'negotiates with the 0.3 layer of the SDK at 1.x over $binding, streaming: $streaming',
  async (mode) => {
    const { url, server } = await listen(undefined);
    const card = cardAt(`${url}/a2a`, { ...mode, protocolVersion: '0.3' });
    const { client } = startClient({ agentCards: [card] });
    server.on('request', sdkAgentApp(card));
    const content = text('negotiate').withExtension(A2atExtension.negotiation);
    const result = await client.sendTask(NAME, content, { onNegotiation: answering('ACCEPT', 'a b c') });
    expect(result).toMatchObject({ success: true, text: 'abc' });
    await expect(client.getTask(NAME, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
  },
);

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

  it("is understood where it calls a missing task an internal error, as Python's SDK does", async () => {
    const error = { code: -32603, message: 'Task not found' };
    const { client } = await startRawPair(({ json }) => json({ jsonrpc: '2.0', id: 1, error }), {}, legacy);
    await expect(client.getTask(NAME, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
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
