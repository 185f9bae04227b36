import { RemoteA2AError } from '../../libs/agents/src/index.js';
import { A2atError, A2atExtension, AbortCode, MessageContent } from '../../libs/protocol/src/index.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { closeAfterTest } from '../spec-support/closing.js';
import { rejectionOf } from '../spec-support/errors.js';
import { gate, until } from '../spec-support/waiting.js';
import {
  answering,
  BINDINGS,
  contentOf,
  hello,
  NAME,
  negotiable,
  operationsOf,
  startAgent,
  startClient,
  startPair,
  statesOf,
} from './spec-support/harness.js';

const forever = (task) => task.untilCancelled();
const modes = BINDINGS.flatMap((binding) => [true, false].map((streaming) => ({ binding, streaming })));

describe.each(modes)('the client over $binding, streaming: $streaming', (mode) => {
  const pair = (script, agentOptions = {}, clientOptions = {}) =>
    startPair({ ...mode, script, ...agentOptions }, clientOptions);
  const SEND = mode.streaming ? 'SendStreamingMessage' : 'SendMessage';

  it('sends the content unchanged, each task in a new context, with its extensions in the header too', async () => {
    const { agent, client } = await pair(() => ({ port: 7 }));
    const content = MessageContent.of({
      parts: [{ text: '诊断' }, { data: { n: 1 } }, { raw: 'AQID', mediaType: 'image/png' }],
      metadata: { [A2atExtension.task]: '{"already":"serialised"}' },
      extensions: [A2atExtension.task, 'urn:other'],
    });
    const result = await client.sendTask(NAME, content);
    await client.sendTask(NAME, content);

    const [{ id, contextId }, second] = agent.tasks;
    expect(result).toMatchObject({
      success: true,
      taskId: id,
      contextId,
      state: 'TASK_STATE_COMPLETED',
      outputs: [{ port: 7 }],
    });
    expect(second.contextId).not.toBe(contextId);
    expect(agent.messages[0].content).toEqual(content);
    expect(agent.requests[0]).toMatchObject({
      ...{ operation: SEND, binding: mode.binding, params: { message: { role: 'ROLE_USER' } } },
      headers: { 'a2a-version': '1.0', 'a2a-extensions': `${A2atExtension.task},urn:other` },
    });
  });

  it('puts chunks together, and reports events in order', async () => {
    const { client } = await pair((task) => {
      task.artifact('draft', { artifactId: 'a' });
      task.artifact('one', { artifactId: 'a' });
      task.artifact('other', { artifactId: 'b' });
      task.artifact('two', { artifactId: 'a', append: true, lastChunk: true });
      task.complete('not an output');
    });
    const events = [];
    const result = await client.sendTask(NAME, hello, { onEvent: (event) => events.push(event) });

    // A task that is only read once it has ended does not show that its parts were chunks.
    const outputs = mode.streaming ? ['onetwo', 'other'] : ['one', 'two', 'other'];
    expect(result).toMatchObject({ outputs, text: 'onetwo\nother' });
    expect(events[0]).toEqual({ type: 'agent_request', agent: NAME, content: hello });
    expect(
      events
        .filter(({ type }) => type === 'agent_artifact_update')
        .map(({ text }) => text)
        .join(),
    ).toContain('two');
    expect(events.slice(-2)).toMatchObject([
      { type: 'agent_status_update', state: 'TASK_STATE_COMPLETED', isFinal: true, remoteTaskId: result.taskId },
      { type: 'agent_response', response: result.text },
    ]);
  });

  it('takes a bare message, or a final message without artifacts, as the result', async () => {
    const { client } = await pair((task) => (task.text === 'hello' ? task.reply('bare') : task.complete('final')));
    const bare = await client.sendTask(NAME, hello);
    expect(bare).toMatchObject({ success: true, outputs: ['bare'] });
    expect(bare).not.toHaveProperty('taskId');
    expect((await client.sendTask(NAME, MessageContent.text('x'))).outputs).toEqual(['final']);
  });

  it.each([
    ['fail', 'a2a.task_failed'],
    ['reject', 'a2a.task_rejected'],
  ])('resolves a task that ends by %s, and keeps its evidence', async (ending, errorCode) => {
    const { client } = await pair((task) => {
      task.artifact('partial');
      task[ending]('No such port');
    });
    const result = await client.sendTask(NAME, hello);
    expect(result).toMatchObject({ success: false, errorCode, error: 'No such port', outputs: ['partial'] });
    expect(result.receivedMessages[0].message.text).toBe('No such port');
  });

  it('rejects a refusal with its reason, logs it once, and tries nothing again', async () => {
    const refusal = { status: 400, reason: 'INVALID_PARAMS', message: '缺少必填参数', metadata: { field: 'port' } };
    const { agent, client, lines } = await pair((task) => task.refuse(refusal));
    const error = await rejectionOf(client.sendTask(NAME, negotiable, { onNegotiation: answering() }));
    await client.close();

    expect(error).toBeInstanceOf(RemoteA2AError);
    expect(error).toMatchObject({ code: 'a2a.invalid_params', message: '缺少必填参数', agent: NAME });
    expect(error.details).toMatchObject({
      reason: 'INVALID_PARAMS',
      domain: 'a2a-protocol.org',
      details: [{ metadata: { field: 'port' } }],
    });
    expect(operationsOf(agent)).toEqual([SEND]);
    expect(lines).toEqual([
      expect.stringMatching(/^warn A2A_ERROR agent=City channel=task contextId=\S+ code=a2a.invalid_params/),
    ]);
  });

  it('names a refusal without a reason by its status, and keeps Retry-After', async () => {
    const { agent, client } = await pair((task) => task.refuse({ status: 429, retryAfter: '7' }));
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({
      code: 'a2a.http.429',
      details: { retryAfter: '7' },
    });
    expect(agent.messages).toHaveLength(1);
  });

  it('goes on after its connection drops, and does not send again', async () => {
    const rest = gate();
    const { agent, client } = await pair(async (task) => {
      task.artifact('one');
      await rest.opened;
      task.artifact('two', { append: true });
    });
    let isKnown = false;
    const result = client.sendTask(NAME, hello, { onEvent: ({ remoteTaskId }) => (isKnown ||= !!remoteTaskId) });
    await until(() => isKnown);
    const before = agent.requests.length;
    agent.dropConnections();
    await until(() => agent.requests.length > before);
    rest.open();

    expect((await result).outputs).toEqual(['onetwo']);
    expect(agent.messages).toHaveLength(1);
    expect(operationsOf(agent).includes('SubscribeToTask')).toBe(mode.streaming);
  });

  it('cancels the remote task before it rejects, on an abort and at the deadline', async () => {
    const { agent, client } = await pair(forever);
    const aborter = new AbortController();
    const onEvent = ({ remoteTaskId }) => remoteTaskId && aborter.abort();
    await expect(client.sendTask(NAME, hello, { signal: aborter.signal, onEvent })).rejects.toMatchObject({
      code: 'workflow.cancelled',
    });
    expect(statesOf(agent)).toEqual(['CANCELED']);

    await expect(client.sendTask(NAME, hello, { timeoutMs: 200 })).rejects.toMatchObject({ code: 'workflow.timeout' });
    await client.close();
    expect(agent.tasks.filter(({ live }) => live)).toEqual([]);
  });

  it('cancels a task whose id comes only after the abort', async () => {
    const answer = gate();
    const intercept = ({ operation }) =>
      operation === SEND ? answer.opened : operation === 'ListTasks' ? { status: 501 } : undefined;
    const { agent, client } = await pair(forever, { intercept });
    const aborter = new AbortController();
    const result = client.sendTask(NAME, hello, { signal: aborter.signal });
    await until(() => agent.requests.length === 1);
    aborter.abort();
    await expect(result).rejects.toMatchObject({ code: 'workflow.cancelled' });
    answer.open();
    await client.close();
    expect(statesOf(agent)).toEqual(['CANCELED']);
  });

  it('sends nothing once aborted, even while credentials are being fetched', async () => {
    const aborter = new AbortController();
    const { agent, client } = await pair(forever, {}, { authProvider: { applyAuth: () => aborter.abort() } });
    for (let call = 0; call < 2; call++) {
      await expect(client.sendTask(NAME, hello, { signal: aborter.signal })).rejects.toMatchObject({
        code: 'workflow.cancelled',
      });
    }
    await client.close();
    expect(agent.requests).toEqual([]);
  });

  it('leaves the task running on a handover, and cancels it when the client closes', async () => {
    const { agent, client } = await pair(forever);
    const aborter = new AbortController();
    const onEvent = ({ remoteTaskId }) => remoteTaskId && aborter.abort(new A2atError(AbortCode.handover, 'Moved'));
    await expect(client.sendTask(NAME, hello, { signal: aborter.signal, onEvent })).rejects.toMatchObject({
      code: 'app.handover',
    });
    const second = rejectionOf(client.sendTask(NAME, hello));
    await until(() => agent.tasks.length === 2);
    await client.close();

    expect(await second).toMatchObject({ code: 'app.shutdown' });
    expect(statesOf(agent)).toEqual(['WORKING', 'CANCELED']);
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({ code: 'agent.client_closed' });
    await until(() => agent.connections === 0);
  });

  it.each([
    ['inputRequired', 'agent.unsupported_interaction'],
    ['authRequired', 'a2a.unsupported_task_state'],
  ])('fails on a plain %s, and cancels the task', async (pause, code) => {
    const { agent, client } = await pair((task) => task[pause]('Which port?'));
    await expect(client.sendTask(NAME, negotiable, { onNegotiation: answering() })).rejects.toMatchObject({ code });
    expect(statesOf(agent)).toEqual(['CANCELED']);
  });

  it.each([false, true])('negotiates in one context, taskless: %s', async (taskless) => {
    const { agent, client } = await pair((task) => (task.turn === 1 ? task.propose('Port?', { taskless }) : task.text));
    const result = await client.sendTask(NAME, negotiable, { onNegotiation: answering() });
    expect(result).toMatchObject({ success: true, outputs: ['port 7'] });
    expect(agent.messages).toMatchObject([
      { contextId: result.contextId, taskId: undefined },
      { contextId: result.contextId, taskId: taskless ? undefined : result.taskId },
    ]);
  });

  it('gets, lists, subscribes to and cancels tasks', async () => {
    const { agent, client } = await pair(forever);
    const ids = [agent.addTask(), agent.addTask('TASK_STATE_COMPLETED'), agent.addTask('TASK_STATE_WORKING', 'c')];
    expect(await client.getTask(NAME, ids[0])).toMatchObject({
      taskId: ids[0],
      state: 'TASK_STATE_WORKING',
      success: false,
    });

    const query = { state: 'TASK_STATE_WORKING', pageSize: 1 };
    const first = await client.listTasks(NAME, query);
    expect(first).toMatchObject({ tasks: [{ taskId: ids[0] }], totalSize: 2 });
    expect(await client.listTasks(NAME, { ...query, pageToken: first.nextPageToken })).toMatchObject({
      tasks: [{ taskId: ids[2] }],
      nextPageToken: '',
    });
    expect((await client.listTasks(NAME, { contextId: 'none' })).tasks).toEqual([]);

    await expect(client.subscribeToTask(NAME, ids[0], { timeoutMs: 100 })).rejects.toMatchObject({
      code: 'workflow.timeout',
    });
    const before = agent.requests.length;
    const followed = client.subscribeToTask(NAME, ids[0]);
    await until(() => agent.requests.length > before + 1);
    expect(await client.cancelTask(NAME, ids[0])).toMatchObject({ state: 'TASK_STATE_CANCELED' });
    expect(await followed).toMatchObject({ errorCode: 'a2a.task_canceled' });

    await expect(client.cancelTask(NAME, ids[1])).rejects.toMatchObject({ code: 'a2a.task_not_cancelable' });
    await expect(client.getTask(NAME, 'a/b:c?')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
    await expect(client.subscribeToTask(NAME, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
  });

  it('refuses an answer past the size limit, and cancels the task', async () => {
    const script = (task) => {
      for (let index = 0; index < 20; index++) task.artifact(`${index}`.repeat(500), { append: index > 0 });
      return forever(task);
    };
    const { agent, client } = await pair(script, {}, { maxResponseBytes: 5_000 });
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({ code: 'remote.response_too_large' });
    await client.close();
    if (mode.streaming) expect(statesOf(agent)).toEqual(['CANCELED']);
  });

  it('logs in, logs the wire with its correlation fields, and shows no credential', async () => {
    const agent = await startAgent({ ...mode, login: { fields: { password: 'hunter2hunter2' } } });
    const { client, lines } = startClient({
      agentCards: [agent.card],
      credentials: { [NAME]: { bearerAuth: { login_url: agent.loginUrl, username: 'u', password: 'hunter2hunter2' } } },
      protocolLog: { enabled: true },
    });
    const correlation = { executionId: 'run-1', logicalTaskId: 'job-1', attempt: 1 };
    const { contextId, taskId } = await client.sendTask(NAME, MessageContent.text('诊断'), { correlation });
    const fields = `executionId=run-1 logicalTaskId=job-1 attempt=1 agent=City channel=task contextId=${contextId}`;
    await until(() => lines.some((line) => line.includes(`${fields} remoteTaskId=${taskId}`)));

    const log = lines.filter((line) => line.includes('PROTOCOL'));
    expect(log.every((line) => line.includes(fields))).toBe(true);
    expect(log[0]).toContain('"authorization":"***"');
    expect(log.join()).toContain('诊断');
    expect(log.join().includes('view=protobuf-json')).toBe(mode.binding === 'GRPC');
    expect(lines.join()).not.toContain(agent.requests[1].headers.authorization.slice(7));
    expect(lines.join()).not.toContain('hunter2');
    expect(JSON.stringify(agent.requests)).not.toContain('run-1');
  });

  it('sends an authorization', async () => {
    const { client } = await pair(() => 'Granted');
    expect(await client.sendAuthorization(NAME, contentOf(A2atExtension.authorization))).toMatchObject({
      success: true,
      text: 'Granted',
    });
  });
});

describe.each(BINDINGS)('connecting over %s', (binding) => {
  it('fails at once where nobody listens', async () => {
    const { agent, client } = await startPair({ binding });
    await agent.close();
    await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({ code: 'net.unreachable' });
  });

  it('speaks mutual TLS with a private CA, and refuses a server that it does not trust', async () => {
    const ca = await TestCa.create();
    closeAfterTest(() => ca.dispose());
    const [server, own] = [await ca.issue({ hosts: ['localhost'] }), await ca.issue()];
    const agent = await startAgent({ binding, tls: { cert: server.cert, key: server.key, ca: ca.cert } });
    const agentCards = [JSON.stringify(agent.card).replace('127.0.0.1', 'localhost')];
    const identity = { agentCards, clientCertPath: own.certPath, clientKeyPath: own.keyPath };

    await expect(startClient(identity).client.sendTask(NAME, hello)).rejects.toMatchObject({ code: 'net.tls' });
    expect(agent.requests).toEqual([]);
    expect((await startClient({ ...identity, caCertsPath: ca.certPath }).client.sendTask(NAME, hello)).text).toBe(
      'hello',
    );
  });
});

it('speaks gRPC in plain text with ssl-verify off, which excludes a client certificate', async () => {
  const ca = await TestCa.create();
  closeAfterTest(() => ca.dispose());
  const { certPath, keyPath } = await ca.issue();
  const agentCards = [
    JSON.stringify((await startAgent({ binding: 'GRPC' })).card).replace('http://127.0.0.1', 'localhost'),
  ];
  const send = (options) => startClient({ agentCards, ...options }).client.sendTask(NAME, hello);

  expect((await send({ sslVerify: false })).success).toBe(true);
  await expect(send({})).rejects.toMatchObject({ code: 'net.tls' });
  await expect(send({ sslVerify: false, clientCertPath: certPath, clientKeyPath: keyPath })).rejects.toMatchObject({
    code: 'tls.invalid',
  });
});

it('refuses a header that gRPC cannot carry, without quoting it', async () => {
  const authProvider = { applyAuth: ({ headers }) => void (headers['x-key'] = 'top\tsecret') };
  const { client } = await startPair({ binding: 'GRPC' }, { authProvider });
  await expect(client.sendTask(NAME, hello)).rejects.toMatchObject({
    code: 'auth.invalid_header',
    message: 'gRPC cannot carry the header x-key',
  });
});
