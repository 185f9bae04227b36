import { A2atExtension } from '../../libs/protocol/src/index.js';
import { until } from '../spec-support/waiting.js';
import {
  answering,
  artifact,
  cardAt,
  chunk,
  contentOf,
  hello,
  listen,
  NAME,
  negotiable,
  startClient,
  startRawPair,
  status,
  task,
} from './spec-support/harness.js';

// Peers that put on the wire what OpenAN's agents do, going by their source. The Java ones serve only the two sends.

const javaEvents = (...frames) => frames.map((frame, index) => `id:${index + 1}\ndata:${JSON.stringify(frame)}\n\n`);

const javaAgent = (answer, options?) =>
  startRawPair((call) => (call.isSend ? answer(call) : call.response.writeHead(404).end()), options);

describe.each([
  ['no Content-Type', {}],
  ["a gateway's text/plain", { 'content-type': 'text/plain; charset=utf-8' }],
])("the Spring starter's stream, with %s", (_, headers) => {
  const stream = (response, ...frames) => {
    response.writeHead(200, headers);
    for (const event of javaEvents(...frames)) response.write(event);
  };

  it('is a task that begins with an artifact and completes twice', async () => {
    const { client, seen } = await javaAgent(({ response }) => {
      stream(response, chunk('端口正常'), status('COMPLETED'), status('COMPLETED'));
      response.end();
    });
    expect(await client.sendTask(NAME, hello)).toMatchObject({ success: true, taskId: 't1', outputs: ['端口正常'] });
    expect(seen).toHaveLength(1);
  });

  it('is a subscription, whose events are delivered and logged as they come', async () => {
    const secretive = { artifactUpdate: { taskId: 't1', artifact: { parts: [{ data: { token: ['planted'] } }] } } };
    const { client, lines } = await javaAgent(({ response }) => stream(response, chunk('Subscribed'), secretive), {
      protocolLog: { enabled: true },
    });
    const subscription = client.openNotification(NAME, contentOf(A2atExtension.notification), () => undefined);
    await until(() => subscription.heartbeat().eventCount === 2);

    expect(await subscription.acknowledgement).toMatchObject({ success: true });
    expect(lines.filter((line) => line.includes('event=response-frame'))).toEqual([
      expect.stringContaining('Subscribed'),
      expect.stringContaining('{"token":"***"}'),
    ]);
  });

  it('may still be one plain JSON answer', async () => {
    const done = { task: task('COMPLETED', { artifacts: [artifact('x')] }) };
    const { client } = await javaAgent(({ response }) => response.writeHead(200, headers).end(JSON.stringify(done)));
    expect((await client.sendTask(NAME, hello)).text).toBe('x');
  });
});

describe("the Java samples' server", () => {
  it('gives the reason of a refusal as a string', async () => {
    const { client } = await javaAgent(({ json }) => json({ error: 'Task not found' }, 500));
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({
      code: 'a2a.http.500',
      message: 'Task not found',
    });
  });

  it('has its card only at its own URL', async () => {
    const { url } = await listen((request, response) =>
      request.url === '/a2a/json' ? response.end(JSON.stringify(cardAt(url))) : response.writeHead(404).end(),
    );
    const { client } = startClient({ cards: [`${url}/a2a/json`] });
    expect((await client.getAgentCard(NAME)).name).toBe(NAME);
  });
});

it("negotiates with the Python samples, whose Propose is in the task's and an artifact's metadata alone", async () => {
  const metadata = {
    [A2atExtension.negotiation]: '## 信息协商',
    templateUri: 'Negotiation-T/information-negotiation/propose/v1',
    negotiationContext: { id: 'n1', round: 1, maxRounds: 5, performative: 'PROPOSE' },
  };
  const asking = task('INPUT_REQUIRED', { metadata, artifacts: [{ ...artifact('存在信息缺失'), metadata }] });
  const done = task('COMPLETED', { artifacts: [artifact('诊断完成', 'b')] });
  const { client, sends } = await startRawPair(({ body, events }) =>
    events({ task: body.message.taskId ? done : asking }),
  );

  const result = await client.sendTask(NAME, negotiable, { onNegotiation: answering() });
  expect(result).toMatchObject({ success: true, outputs: ['诊断完成'] });
  expect(sends()[1].body.message.metadata).toEqual({
    [A2atExtension.negotiation]: 'port 7',
    templateUri: 'Negotiation-T/information-negotiation/accept-reject/v1',
    negotiationContext: { ...metadata.negotiationContext, performative: 'ACCEPT' },
  });
});
