import { jest } from '@jest/globals';
import { A2aAgent } from '../../libs/nest/src/public.js';
import { bootEach } from '../server/spec-support/host.js';
import { rejectionOf } from '../spec-support/errors.js';
import { gate, until } from '../spec-support/waiting.js';
import { BINDINGS, cardAt, listen, NAME, startClient, startPair, statesOf } from './spec-support/harness.js';
import { startLegacyAgent } from './spec-support/legacy-sdk-agent.js';
import { sdkAgentApp } from './spec-support/sdk-agent.js';

const boot = bootEach();

async function all(texts) {
  const chunks = [];
  for await (const text of texts) chunks.push(text);
  return chunks;
}

/** Asks on `ask`, works on `wait` until it is let go, and streams the words of any other text. */
async function ourServer(preferredProtocol, server = {}) {
  @A2aAgent({ card: { name: NAME, description: 'Diagnoses lines', version: '1.0.0' } })
  class City {
    readonly tasks = [];
    readonly held = gate();

    async *handle(task) {
      this.tasks.push(task);
      if (task.text === 'ask') return task.inputRequired('Which port?');
      if (task.text === 'wait') await this.held.opened;
      yield* task.text.split(' ');
    }
  }
  const grpc = preferredProtocol === 'GRPC' ? { grpc: { enabled: true, host: '127.0.0.1', port: 0 } } : {};
  const { app, origin } = await boot({ server: { ...grpc, ...server }, providers: [City] });
  const connect = () =>
    startClient({ cards: [origin], preferredProtocol, sslVerify: false, protocolLog: { enabled: true } });
  return { agent: app.get(City), connect, ...connect() };
}

async function sdkServer(mode) {
  const { url, server } = await listen(undefined);
  const card = cardAt(`${url}/a2a`, mode);
  server.on('request', sdkAgentApp(card));
  const connect = () => startClient({ agentCards: [card] });
  return { connect, ...connect() };
}

async function legacyServer(mode) {
  const { url } = await startLegacyAgent(mode);
  const connect = () => startClient({ cards: [url] });
  return { connect, ...connect() };
}

const sdkModes = [{ binding: 'HTTP+JSON' }, { binding: 'JSONRPC' }, { binding: 'JSONRPC', streaming: false }];
const servers = [
  ...BINDINGS.map((binding) => [`our server over ${binding}`, () => ourServer(binding)]),
  ...sdkModes.map((mode) => [`the SDK's server with ${JSON.stringify(mode)}`, () => sdkServer(mode)]),
  ...[...sdkModes, { binding: 'GRPC' }].map((mode) => [
    `the 0.3 SDK's server with ${JSON.stringify(mode)}`,
    () => legacyServer(mode),
  ]),
];

describe.each(servers)('with %s', (_, start) => {
  it('a conversation answers a question on its task, and goes on in its context', async () => {
    const chat = (await start()).client.conversation(NAME);
    const first = await chat.send('ask');
    expect(first).toMatchObject({ success: false, state: 'TASK_STATE_INPUT_REQUIRED', question: 'Which port?' });
    const { taskId, contextId } = first;
    expect([chat.taskId, chat.contextId]).toEqual([taskId, contextId]);

    expect(await all(chat.stream('ask'))).toEqual(['Which port?']);
    expect(await chat.send('Lisbon')).toMatchObject({ success: true, text: 'Lisbon', taskId, contextId });
    expect((await all(chat.stream('Hotel'))).join('')).toBe('Hotel');
    const last = await chat.send('Thanks');
    expect([last.contextId, last.taskId === taskId, chat.taskId]).toEqual([contextId, false, undefined]);
  });

  it('another client goes on with a conversation', async () => {
    const { client, connect } = await start();
    const { contextId, taskId } = await client.conversation(NAME).send('ask');
    await client.close();
    const later = connect().client;
    expect(await later.conversation(NAME, { contextId, taskId }).send('7')).toMatchObject({ text: '7', taskId });

    const afterEnd = await later.conversation(NAME, { taskId }).send('8');
    expect([afterEnd.text, afterEnd.contextId, afterEnd.taskId === taskId]).toEqual(['8', contextId, false]);
    expect((await later.sendTask(NAME, '9', { contextId })).contextId).toBe(contextId);
  });

  it('onInputRequired answers once', async () => {
    const onInputRequired = jest.fn(() => '7');
    expect((await (await start()).client.sendTask(NAME, 'ask', { onInputRequired })).text).toBe('7');
    expect(onInputRequired).toHaveBeenCalledTimes(1);
  });

  it('a started task outlives its client, and another follows it by its id', async () => {
    const { client, connect, agent } = await start();
    const { taskId, state } = await client.startTask(NAME, 'wait');
    expect(state).toMatch(/SUBMITTED|WORKING/);
    await client.close();

    const other = connect().client;
    expect((await other.getTask(NAME, taskId)).state).toMatch(/SUBMITTED|WORKING/);
    const followed = other.subscribeToTask(NAME, taskId);
    await (agent ? agent.held.open() : other.cancelTask(NAME, taskId));
    expect(await followed).toMatchObject(agent ? { text: 'wait' } : { errorCode: 'a2a.task_canceled' });
  });
});

it.each(sdkModes)("waits for a consent that is given elsewhere, on the SDK's server with %j", async (mode) => {
  const { client } = await sdkServer(mode);
  const consent = await listen((_, response) => void visited.opened.then(() => response.end()));
  const visited = gate();
  const onAuthRequired = jest.fn(visited.open);
  expect(await client.sendTask(NAME, `consent ${consent.url}`, { onAuthRequired })).toMatchObject({ success: true });
  expect(onAuthRequired.mock.calls).toMatchObject([[`Visit ${consent.url}`, {}]]);
});

it.each(BINDINGS)('sends metadata, output modes, a skill and a push target over %s', async (binding) => {
  const pushes = [];
  const hook = await listen(async (request, response) => {
    pushes.push([request.headers['x-a2a-notification-token'], Buffer.concat(await request.toArray()).toString()]);
    response.end();
  });
  const { client, agent, lines } = await ourServer(binding, {
    pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] },
  });
  const options = { skill: 'probe', metadata: { ticket: 'TT-1' }, acceptedOutputModes: ['text/csv'] };
  await client.sendTask(NAME, 'one', options);
  await client.startTask(NAME, 'two', { ...options, push: { url: `${hook.url}/hook`, token: 'planted-token' } });

  await until(() => pushes.some(([token, body]) => token === 'planted-token' && body.includes('TASK_STATE_COMPLETED')));
  expect(lines.join()).toContain('/hook');
  expect(lines.join()).not.toContain('planted-token');
  expect(agent.tasks.map((task) => [task.message.metadata.skillId, task.metadata, task.acceptedOutputModes])).toEqual(
    Array(2).fill(['probe', { ticket: 'TT-1' }, ['text/csv']]),
  );
});

it.each([
  [{ contextId: '' }, 'agent.invalid_request'],
  [{ skill: 7 }, 'agent.invalid_request'],
  [{ metadata: 'TT-1' }, 'agent.invalid_request'],
  [{ acceptedOutputModes: 'text/csv' }, 'agent.invalid_request'],
  [{ push: { url: 'hook' } }, 'agent.invalid_request'],
  [{ push: { url: 'https://hooks.example', tokn: 't' } }, 'agent.invalid_request'],
  [{ push: { url: 'https://hooks.example' } }, 'a2a.push_notification_not_supported'],
])('refuses %j before it sends', async (options, code) => {
  const { agent, client } = await startPair();
  expect([(await rejectionOf(client.startTask(NAME, 'x', options))).code, agent.requests]).toEqual([code, []]);
});

it('warns once of an option that it does not know, and does not use it', async () => {
  const { client, lines } = await startPair();
  const options = { contextID: 'c', push: { url: 'https://hooks.example' } };
  for (const text of ['one', 'two']) expect((await client.sendTask(NAME, text, options)).text).toBe(text);
  expect(lines).toEqual([
    expect.stringMatching(/^warn UNKNOWN_OPTION method=sendTask option=contextID known=.*contextId/),
    expect.stringMatching(/^warn UNKNOWN_OPTION method=sendTask option=push /),
  ]);
});

describe('a conversation', () => {
  it('sends in turn what it is given at once', async () => {
    const { agent, client } = await startPair({
      script: (task) => (task.turn === 1 ? task.inputRequired('?') : task.text),
    });
    const chat = client.conversation(NAME);
    const [first, second, third] = await Promise.all(['a', 'b', 'c'].map((text) => chat.send(text)));
    expect([second.taskId, third.contextId, agent.tasks.length]).toEqual([first.taskId, first.contextId, 2]);
  });

  it('resolves at a request for authorization, and sends the next message to that task', async () => {
    const script = (task) => (task.turn === 1 ? task.authRequired('Log in first') : task.text);
    const chat = (await startPair({ script })).client.conversation(NAME);
    const { taskId, state, question } = await chat.send('Pay');
    expect([state, question]).toEqual(['TASK_STATE_AUTH_REQUIRED', 'Log in first']);
    expect(await chat.send('Done')).toMatchObject({ text: 'Done', taskId });
  });

  it('keeps its question open when an answer is refused', async () => {
    const script = (task) => (task.turn === 1 ? task.inputRequired('?') : task.text);
    const intercept = ({ params }) => (params.message?.parts[0].text === 'early' ? { status: 429 } : undefined);
    const chat = (await startPair({ script, intercept })).client.conversation(NAME);
    const { taskId } = await chat.send('ask');
    expect((await rejectionOf(chat.send('early'))).code).toBe('a2a.http.429');
    expect(await chat.send('7')).toMatchObject({ text: '7', taskId });
  });

  it('names a task that the agent lacks, or that is in another context', async () => {
    const { agent, client } = await startPair();
    const chat = client.conversation(NAME, { taskId: 'none' });
    expect((await rejectionOf(chat.send('x'))).code).toBe('a2a.task_not_found');
    const elsewhere = client.conversation(NAME, { taskId: agent.addTask(), contextId: 'other' });
    expect((await rejectionOf(elsewhere.send('x'))).code).toBe('agent.invalid_request');
    expect([agent.messages, statesOf(agent)]).toEqual([[], ['WORKING']]);
    expect((await chat.send('anew')).text).toBe('anew');
  });

  it('streams each chunk as it comes, and cancels the task when its reader leaves', async () => {
    const script = (task) => (task.artifact('Por'), task.artifact('t 7', { append: true }), task.untilCancelled());
    const { agent, client } = await startPair({ script });
    const chunks = [];
    for await (const text of client.conversation(NAME).stream('x')) if (chunks.push(text) === 2) break;
    expect([chunks, statesOf(agent)]).toEqual([['Por', 't 7'], ['CANCELED']]);
  });

  it.each([
    ['a bare message', (task) => task.reply('bare'), 'bare'],
    ['a final message', (task) => task.complete('final'), 'final'],
    ['two artifacts', (task) => (task.artifact('a'), 'b'), 'a\nb'],
    [
      'an artifact that is sent anew',
      (task) => ['a', 'ab', 'c'].forEach((text) => task.artifact(text, { artifactId: 'x' })),
      'ab\nc',
    ],
  ])('streams the text of %s', async (_, script, text) => {
    const { client } = await startPair({ script });
    expect((await all(client.conversation(NAME).stream('x'))).join('')).toBe(text);
  });

  it("streams no text of the task's earlier turns, and throws for a task that fails", async () => {
    const script = (task) => (
      task.artifact(task.text),
      task.turn === 1 ? task.inputRequired('More?') : task.fail('No')
    );
    const chat = (await startPair({ script })).client.conversation(NAME);
    expect((await all(chat.stream('one'))).join('')).toBe('one\nMore?');
    const second = chat.stream('two');
    expect((await second.next()).value).toBe('two');
    expect(await rejectionOf(second.next())).toMatchObject({
      code: 'a2a.task_failed',
      message: expect.stringMatching(/"City".*: No$/),
      details: { contextId: chat.contextId },
    });
  });
});

it("counts the wait for a turn towards a message's deadline, and obeys both its signal and the conversation's", async () => {
  const { agent, client } = await startPair({ script: (task) => task.untilCancelled() });
  const whole = new AbortController();
  const chat = client.conversation(NAME, { signal: whole.signal });
  const first = rejectionOf(chat.send('one', { signal: new AbortController().signal }));
  await until(() => agent.tasks.length === 1);
  expect(await rejectionOf(chat.send('two', { timeoutMs: 20 }))).toMatchObject({
    code: 'workflow.timeout',
    message: 'The call to "City" did not end within 20 ms',
  });
  whole.abort();
  expect((await first).code).toBe('workflow.cancelled');
  await until(() => statesOf(agent)[0] === 'CANCELED');
  expect(agent.tasks).toHaveLength(1);
});
