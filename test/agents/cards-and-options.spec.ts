import { inspect } from 'node:util';
import { jest } from '@jest/globals';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { EngineClient } from '../../libs/agents/src/index.js';
import { rejectionOf, thrownBy } from '../spec-support/errors.js';
import { savedForms, scratchFolder } from '../spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../spec-support/shared-data.js';
import { gate, until } from '../spec-support/waiting.js';
import {
  cardAt,
  hello,
  listen,
  NAME,
  operationsOf,
  startAgent,
  startClient,
  startPair,
  startRawPair,
  task,
} from './spec-support/harness.js';

const scratch = scratchFolder();
const named = (name) => cardAt('http://127.0.0.1:1/a2a', { name });
const namesOf = async (options) => (await startClient(options).client.listAgentCards()).map(({ name }) => name);
const WELL_KNOWN = '/.well-known/agent-card.json';

async function serveCards(byPath) {
  const asked = [];
  const server = await listen(({ url }, response) => {
    asked.push(url);
    response.writeHead(byPath[url] ? 200 : 404).end(JSON.stringify(byPath[url] ?? {}));
  });
  return { ...server, asked };
}

describe('cards', () => {
  it.each(Object.entries(savedForms))('reads a folder of files saved %s', async (form, save) => {
    scratch.write(`${form}/a.JSON`, save(JSON.stringify(named('甲'), null, 2)));
    scratch.write(
      `${form}/b.yml`,
      save('name: B\ncapabilities: {}\nsupported_interfaces:\n  - { url: "http://b", protocol_binding: jsonrpc }\n'),
    );
    scratch.write(`${form}/README.md`, 'Not a card');
    scratch.write(`${form}/._a.json`, '\0');
    expect(await namesOf({ cards: [`${scratch.root}/${form}`] })).toEqual(['甲', 'B']);
  });

  it('refuses a missing file and a repeated name at once, naming the places', () => {
    const file = scratch.write('twin.json', JSON.stringify(named('A')));
    expect(thrownBy(() => new EngineClient({ cards: [`${file}x`] })).code).toBe('file.not_found');
    expect(thrownBy(() => new EngineClient({ agentCards: [named('A')], cards: [file] })).message).toBe(
      `Two cards have the name "A": in agentCards[0] and in ${file}`,
    );
  });

  it("finds a card under the agent's path or at its origin, and lists the URLs tried", async () => {
    const team = await serveCards({ [`/team/a${WELL_KNOWN}`]: named('A') });
    const origin = await serveCards({ [WELL_KNOWN]: named('B'), '/c.json': named('C') });
    expect(await namesOf({ cards: [`${team.url}/team/a/`, `${origin.url}/a2a`, `${origin.url}/c.json`] })).toEqual([
      'A',
      'B',
      'C',
    ]);

    const error = await rejectionOf(startClient({ cards: [`${team.url}/x`] }).client.sendTask('X', hello));
    expect(error.code).toBe('card.unavailable');
    expect(error.message).toContain(`${team.url}/x${WELL_KNOWN} (HTTP 404) or ${team.url}${WELL_KNOWN} (HTTP 404)`);
  });

  it('asks no URL until it is needed, is not held up by one that hangs, and tries a failed one again', async () => {
    const agent = await startAgent();
    const hanging = await listen(() => undefined);
    const { client } = startClient({ cards: [hanging.url, agent.url] });
    expect(agent.requests).toEqual([]);
    await Promise.all([client.sendTask(NAME, hello), client.sendTask(NAME, hello)]);
    expect(operationsOf(agent).filter((operation) => operation === 'GetAgentCard')).toHaveLength(1);

    const paths = {};
    const late = startClient({ cards: [(await serveCards(paths)).url] }).client;
    await expect(late.getAgentCard('L')).rejects.toMatchObject({ code: 'card.unavailable' });
    paths[WELL_KNOWN] = named('L');
    expect((await late.getAgentCard('L')).name).toBe('L');
  });

  it("does not let a URL take another agent's name", async () => {
    const { url } = await serveCards({ [WELL_KNOWN]: named('A') });
    await expect(namesOf({ agentCards: [named('A')], cards: [url] })).rejects.toMatchObject({ code: 'card.invalid' });
  });

  it('warns where two URLs give one name, since the faster one has won', async () => {
    const [one, other] = [
      await serveCards({ [WELL_KNOWN]: named('A') }),
      await serveCards({ [WELL_KNOWN]: named('A') }),
    ];
    const { client, lines } = startClient({ cards: [one.url, other.url] });
    await client.getAgentCard('A');
    await until(() => lines.length);
    expect(lines).toEqual([expect.stringMatching(/^warn CARD_NAME_TAKEN agent=A /)]);
  });

  it('asks the source for other names, refreshes what it gave, and keeps that through an outage', async () => {
    const get = jest.fn(async (name) =>
      name === 'R' ? { ...named('R'), version: `${get.mock.calls.length}` } : undefined,
    );
    const { client, lines } = startClient({ agentCards: [named('A')], cardSource: { get }, cardRefreshSeconds: 0.001 });
    await client.getAgentCard('A');
    expect((await client.getAgentCard('R')).version).toBe('1');
    await until(async () => (await client.getAgentCard('R')).version !== '1');
    await expect(client.getAgentCard('Z')).rejects.toMatchObject({
      code: 'agent.unknown',
      message: expect.stringContaining('Known: "A"'),
    });

    get.mockRejectedValue(new Error('The registry is down'));
    await until(
      async () => (await client.getAgentCard('R')) && lines.some((line) => line.includes('CARD_REFRESH_FAILED')),
    );
    await expect(client.getAgentCard('Z')).rejects.toMatchObject({ code: 'card.unavailable' });
  });

  it('asks the source while a URL hangs', async () => {
    const hanging = await listen(() => undefined);
    const { client } = startClient({ cards: [hanging.url], cardSource: { get: async (name) => named(name) } });
    expect((await client.getAgentCard('R', { timeoutMs: 20_000 })).name).toBe('R');
  });

  it('takes cards later', async () => {
    const { client } = startClient({ agentCards: [named(NAME)] });
    client.addAgentCards([(await startAgent()).card]);
    expect((await client.sendTask(NAME, hello)).success).toBe(true);
  });
});

describeWithSharedData("OpenAN's cards", () => {
  it('are read from their files', async () => {
    const cards = ['city1', 'city2'].map((city) => sharedData(`cards/spn_domain_agent_${city}.json`));
    expect(await namesOf({ cards })).toHaveLength(2);
  });
});

describe('interfaces and routes', () => {
  it('passes over what it cannot speak, and takes the preferred binding where there is one', async () => {
    const agent = await startAgent();
    const [{ url }] = agent.card.supportedInterfaces;
    const offered = [
      ['WEBSOCKET', url],
      ['JSONRPC', 'ftp://x'],
      ['JSONRPC', `${url}/old`, '0.3'],
      ['HTTP+JSON', url],
      ['JSONRPC', url],
    ];
    const supportedInterfaces = offered.map(([protocolBinding, url, protocolVersion]) => ({
      protocolBinding,
      url,
      protocolVersion,
    }));
    const send = (options, count?) =>
      startClient({
        agentCards: [{ ...agent.card, supportedInterfaces: supportedInterfaces.slice(0, count) }],
        ...options,
      }).client.sendTask(NAME, hello);

    await send({});
    await send({ preferredProtocol: 'GRPC' });
    await send({ perAgent: { [NAME]: { preferredProtocol: 'JSONRPC' } } });
    expect(agent.requests.map(({ binding }) => binding)).toEqual(['HTTP+JSON', 'HTTP+JSON', 'JSONRPC']);
    await expect(send({}, 2)).rejects.toMatchObject({
      code: 'agent.no_interface',
      message: expect.stringContaining('WEBSOCKET'),
    });
  });

  it.each([{ actionStyle: 'slash' }, { perAgent: { [NAME]: { actionStyle: 'slash' } } }])(
    'sends, streams, subscribes and cancels with no colon, given %j',
    async (options) => {
      const { agent, client } = await startPair({ actionStyle: 'slash' }, options);
      const id = agent.addTask();
      const followed = client.subscribeToTask(NAME, id);
      await until(() => operationsOf(agent).includes('SubscribeToTask'));
      await client.cancelTask(NAME, id);
      await followed;
      await client.sendTask(NAME, hello);
      client.addAgentCards([{ ...agent.card, capabilities: {} }]);
      await client.sendTask(NAME, hello);

      expect(operationsOf(agent)).toEqual(
        expect.arrayContaining(['CancelTask', 'SendStreamingMessage', 'SendMessage']),
      );
      expect(agent.requests.filter(({ path }) => path.includes(':'))).toEqual([]);
      await expect(startClient({ agentCards: [agent.card] }).client.sendTask(NAME, hello)).rejects.toMatchObject({
        code: 'a2a.http.404',
      });
    },
  );

  it("sends the interface's tenant, and a task id as one path segment", async () => {
    const answer = ({ json }) => json(task('WORKING'));
    const rest = await startRawPair(answer, {}, { tenant: 'east' });
    await rest.client.cancelTask(NAME, 'a:b/c');
    expect(rest.seen[0].url).toBe('/east/tasks/a%3Ab%2Fc:cancel');
    await expect(rest.client.getTask(NAME, '..')).rejects.toMatchObject({ code: 'agent.invalid_request' });
    const rpc = await startRawPair(answer, {}, { tenant: 'east', binding: 'JSONRPC' });
    await rpc.client.getTask(NAME, 't1');
    expect(rpc.seen[0].body).toMatchObject({ method: 'GetTask', params: { id: 't1', tenant: 'east' } });
  });
});

describe('options', () => {
  it.each([
    { sendTimeoutSeconds: 0 },
    { maxNegotiationExchanges: 1.5 },
    { actionStyle: 'dash' },
    { perAgent: { A: { maxConcurrentCalls: 0 } } },
  ])('refuses %j', (options) => {
    expect(thrownBy(() => new EngineClient(options)).code).toBe('config.invalid');
  });

  it('shows no secret when the client is printed', () => {
    const credentials = { A: { s: { login_url: 'https://a/login', username: 'u', password: 'hunter2' } } };
    expect(inspect(startClient({ credentials, clientKeyPassword: 'hunter2' }).client)).not.toContain('hunter2');
  });

  it('asks the AuthProvider before polls and cancels too, with the caller and the context', async () => {
    const applyAuth = ({ headers, caller, context }) => void (headers['X-For'] = `${caller.id}/${context}`);
    const { agent, client } = await startPair(
      { streaming: false, script: (task) => task.untilCancelled() },
      { authProvider: { applyAuth } },
    );
    const aborter = new AbortController();
    const call = rejectionOf(
      client.sendTask(NAME, hello, { caller: { id: 'ann', claims: {} }, context: 7, signal: aborter.signal }),
    );
    await until(() => operationsOf(agent).includes('GetTask'));
    aborter.abort();
    await call;
    expect(operationsOf(agent)).toContain('CancelTask');
    expect(new Set(agent.requests.map(({ headers }) => headers['x-for']))).toEqual(new Set(['ann/7']));
  });

  it('after a 401 repeats no send, and logs in again for the next', async () => {
    const agent = await startAgent({ login: { fields: {} } });
    const credentials = { [NAME]: { bearerAuth: { login_url: agent.loginUrl, username: 'u', password: 'p' } } };
    const { client } = startClient({ agentCards: [agent.card], credentials });
    await client.sendTask(NAME, hello);
    agent.revokeTokens();
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({ code: 'a2a.http.401' });
    await client.sendTask(NAME, hello);
    expect(operationsOf(agent).map((operation) => operation[0])).toEqual(['L', 'S', 'S', 'L', 'S']);
  });

  it('caps the tasks in progress on one agent, and lets a waiting one give up', async () => {
    const finish = gate();
    let [running, most] = [0, 0];
    const script = async () => {
      most = Math.max(most, ++running);
      await finish.opened;
      running--;
    };
    const { agent, client } = await startPair({ script }, { maxConcurrentCalls: 2 });
    const calls = Array.from({ length: 6 }, () => client.sendTask(NAME, hello));
    await until(() => running === 2);
    await expect(client.sendTask(NAME, hello, { timeoutMs: 50 })).rejects.toMatchObject({ code: 'workflow.timeout' });
    finish.open();
    await Promise.all(calls);
    expect([most, agent.messages.length]).toEqual([2, 6]);
  });

  it('is not changed by a listener that throws', async () => {
    const { client, lines } = await startPair();
    const onEvent = () => JSON.parse('{');
    expect((await client.sendTask(NAME, hello, { onEvent })).success).toBe(true);
    expect(lines[0]).toContain('error LISTENER_FAILED');
  });

  it('makes one span of a call, and sends its traceparent', async () => {
    const exporter = new InMemorySpanExporter();
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
    const { agent, client } = await startPair({ script: (task) => task.fail() });
    const { taskId } = await client.sendTask(NAME, hello);
    const [span] = exporter.getFinishedSpans();
    expect(span).toMatchObject({
      name: 'a2at.agent_call',
      attributes: { 'a2a.task_id': taskId, 'error.type': 'a2a.task_failed' },
    });
    expect(agent.requests[0].headers.traceparent).toContain(span.spanContext().spanId);
  });
});

it.each(['', '\uFEFF\r\n', '# none yet', '[]'])('warns of a card file that holds only %j', async (text) => {
  const { client, lines } = startClient({ cards: [scratch.write('unfinished.yaml', text)] });
  expect(await client.listAgentCards()).toEqual([]);
  expect(lines).toEqual([expect.stringMatching(/^warn CARD_FILE_EMPTY .*unfinished\.yaml/)]);
});
