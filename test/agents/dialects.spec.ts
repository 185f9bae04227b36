import { inspect } from 'node:util';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { RemoteA2AError } from '../../libs/agents/src/index.js';
import { rejectionOf } from '../spec-support/errors.js';
import { until } from '../spec-support/waiting.js';
import { artifact, chunk, hello, listen, NAME, sse, startRawPair, status, task } from './spec-support/harness.js';

const working = { task: task('WORKING') };
const done = task('COMPLETED', { artifacts: [artifact('stored')] });
const envelope = {
  error: {
    ...{ code: 400, status: 'INVALID_ARGUMENT', message: '缺少必填参数' },
    details: [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'Port-Missing!', domain: 'spn' }],
  },
};

/** A peer that answers the send with `answer`, and anything else with 404. */
async function sendTo(answer, ...options) {
  const peer = await startRawPair(
    (call) => (call.isSend || call.body.method ? answer(call) : call.json({}, 404)),
    ...options,
  );
  return { ...peer, outcome: await peer.client.sendTask(NAME, hello).catch((error) => error) };
}

describe('streams', () => {
  it('reads comments, CRLF, event and id lines, two data lines and a split character; then names the bad event', async () => {
    const text = `: hi\r\n\r\nevent: message\r\nid: 1\r\ndata: {"task":\r\ndata: ${JSON.stringify(task('WORKING'))}}\r\n\r\n${sse(chunk('端口'))}data: {oops\n\n`;
    const events = [];
    const { client, seen } = await startRawPair(async ({ isSend, write, json }) => {
      if (!isSend) return json(task('CANCELED'));
      for (const byte of Buffer.from(text)) await write(Buffer.of(byte));
    });
    const error = await rejectionOf(client.sendTask(NAME, hello, { onEvent: (event) => events.push(event) }));

    expect(events.slice(1)).toMatchObject([{ state: 'TASK_STATE_WORKING' }, { text: '端口' }]);
    expect(error).toMatchObject({
      code: 'remote.invalid_response',
      message: '"City" sent a stream event that is not valid JSON',
    });
    expect(seen.at(-1).route).toBe('POST /tasks/t1:cancel');
  });

  it.each([
    ['bare frames', sse(task('WORKING'), chunk('x').artifactUpdate, status('COMPLETED').statusUpdate)],
    [
      'snake_case',
      sse(
        { artifact_update: { task_id: 't1', artifact: { artifact_id: 'a', parts: [{ text: 'x' }] } } },
        { task_id: 't1', status: { state: 'completed' } },
      ),
    ],
    [
      'unknown frames and fields',
      `event: ping\ndata: 12:00\n\n${sse({ novel: 1 }, { ...chunk('x'), extra: 1 }, status('COMPLETED'))}`,
    ],
    ['CR line ends and a BOM', `\uFEFF${sse(chunk('x'), status('COMPLETED')).replaceAll('\n', '\r')}`],
    ['a last event with no blank line', sse(chunk('x'), status('COMPLETED')).trimEnd()],
    [
      'a snapshot that replaces the chunks',
      sse(chunk('old'), { task: task('COMPLETED', { artifacts: [artifact('x', 'b')] }) }),
    ],
    [
      'an answer as a message before the end',
      sse(working, { message: { parts: [{ text: 'x' }] } }, status('COMPLETED')),
    ],
    [
      'an error object that is business content',
      sse({ ...task('COMPLETED', { artifacts: [artifact('x')] }), ...envelope }),
    ],
  ])('reads %s', async (_, text) => {
    const { outcome } = await sendTo(({ write, response }) => write(text).then(() => response.end()));
    expect(outcome).toMatchObject({ success: true, outputs: ['x'] });
  });

  it('takes plain JSON in answer to a stream request', async () => {
    expect((await sendTo(({ json }) => json({ task: done }))).outcome.text).toBe('stored');
  });

  it('keeps the three layers of metadata apart, and merges that of chunks', async () => {
    const part = (metadata, append) => ({
      artifactUpdate: { taskId: 't1', append, artifact: { ...artifact(`${append}`), metadata } },
    });
    const frames = [
      { task: task('WORKING', { metadata: { t: 1 } }) },
      part({ a: 1 }, false),
      part({ b: 2 }, true),
      status('COMPLETED', { metadata: { m: 1 } }),
    ];
    const { outcome } = await sendTo(({ events }) => events(...frames));
    expect(JSON.parse(JSON.stringify(outcome.receivedMessages))).toMatchObject([
      { message: { metadata: { m: 1 } }, taskMetadata: { t: 1 }, artifacts: [{ metadata: { a: 1, b: 2 } }] },
    ]);
  });

  it.each([
    ['no bytes', ''],
    ['comments only', ': heartbeat\n\n'],
  ])('fails at once on a stream of %s, with no HTTP status made up', async (_, text) => {
    const { outcome } = await sendTo(({ write, response }) => write(text).then(() => response.end()));
    expect(outcome.code).toBe('remote.no_response');
    expect(RemoteA2AError.findIn(outcome)).toBeUndefined();
  });

  it.each([
    ['another task id', [working, { statusUpdate: { taskId: 't2', status: {} } }]],
    ['another context', [{ task: task('WORKING', { contextId: 'theirs' }) }]],
    ['fields of the wrong type', [working, { task: task('WORKING', { artifacts: [null] }) }]],
    ['an event that is no object', [working, 7]],
  ])('refuses %s, and cancels the task', async (_, frames) => {
    const { outcome, seen, lines } = await sendTo(({ events }) => events(...frames));
    expect(outcome.code).toBe('remote.invalid_response');
    expect(seen.at(-1).route).toBe('POST /tasks/t1:cancel');
    expect(lines).toEqual([expect.stringContaining('warn CANCEL_FAILED')]);
  });

  it.each([200, 100_000])('gives a coded error for data nested %i deep', async (depth) => {
    const text = sse(chunk('x'), status('COMPLETED')).replace(
      '"text":"x"',
      `"data":${'['.repeat(depth)}${']'.repeat(depth)}`,
    );
    expect((await sendTo(({ write }) => write(text))).outcome.code).toMatch(/^(json.invalid|remote.invalid_response)$/);
  });

  it('refuses one endless event', async () => {
    const { outcome } = await sendTo(({ write }) => write(`data: ${'x'.repeat(2_000)}`), { maxResponseBytes: 1_000 });
    expect(outcome.code).toBe('remote.response_too_large');
  });

  it('does not wait for the end of a stream that has given its result, and lets go of it', async () => {
    let isClosed = false;
    const { outcome } = await sendTo(({ write, response }) => {
      response.on('close', () => (isClosed = true));
      return write(sse({ task: done }));
    });
    expect(outcome.success).toBe(true);
    await until(() => isClosed);
  });
});

describe('following', () => {
  const follow = async (first, others, options = {}) => {
    const peer = await startRawPair((call) => (call.isSend ? first(call) : others(call)), options);
    const outcome = await peer.client.sendTask(NAME, hello).catch((error) => error);
    expect(peer.sends()).toHaveLength(1);
    return { ...peer, outcome };
  };
  const endsEarly = ({ events }) => events(working);
  const onlyGet = ({ route, json }) => (route === 'GET /tasks/t1' ? json(done) : json({}, 404));

  it('polls where the peer cannot subscribe', async () => {
    expect((await follow(endsEarly, onlyGet)).outcome.text).toBe('stored');
  });

  it('reads the stored task where a subscription has no snapshot', async () => {
    const others = (call) =>
      call.route.endsWith(':subscribe') ? call.events(chunk('tail', true), status('COMPLETED')) : onlyGet(call);
    expect((await follow(endsEarly, others)).outcome.outputs).toEqual(['stored']);
  });

  it('lets the stored task decide about a chunk that came twice, and asks only then', async () => {
    const streamOf = (last) => (call) =>
      call.events(chunk('a'), chunk('b', true), chunk(last, true), status('COMPLETED'));
    expect((await follow(streamOf('b'), onlyGet)).outcome.outputs).toEqual(['stored']);
    expect((await follow(streamOf('b'), ({ json }) => json({}, 404))).outcome.outputs).toEqual(['abb']);
    expect((await follow(streamOf('c'), onlyGet)).seen).toHaveLength(1);
  });

  it('asks beside a stream that has gone quiet', async () => {
    expect((await follow(({ write }) => write(sse(working)), onlyGet, { quietStreamSeconds: 0.02 })).outcome.text).toBe(
      'stored',
    );
  });

  it('outlasts an outage and a read that hangs, but not a refusal', async () => {
    const answers = [503, 502, 'hang', 500, 'cut', 429];
    const others = (call) => {
      const next = call.route === 'GET /tasks/t1' ? answers.shift() : undefined;
      if (next === 'cut') return call.response.destroy();
      return next === 'hang' || (next ? call.json({}, next) : onlyGet(call));
    };
    expect((await follow(endsEarly, others, { requestTimeoutSeconds: 0.3 })).outcome.text).toBe('stored');
    expect((await follow(endsEarly, ({ json }) => json({}, 403))).outcome.code).toBe('a2a.http.403');
    const broken = await follow(endsEarly, ({ json }) => json({}, 500), { requestTimeoutSeconds: 1 });
    expect(broken.outcome.code).toBe('a2a.http.500');
  });

  it('spreads its reads while the agent answers 500, and leaves the healthy task alone', async () => {
    const times = [];
    const others = (call) =>
      call.route === 'GET /tasks/t1' && times.push(performance.now()) <= 4 ? call.json({}, 500) : onlyGet(call);
    const { outcome, seen } = await follow(endsEarly, others);
    expect(outcome.text).toBe('stored');
    expect(times[4] - times[0]).toBeGreaterThan(700);
    expect(seen.filter(({ route }) => route.includes('cancel'))).toEqual([]);
  });

  it('finds the task by its context when the connection broke before the id came', async () => {
    let contextId;
    const first = (call) => ((contextId = call.contextId), call.response.destroy());
    const strangers = { tasks: [{ ...task('WORKING'), id: 'x', contextId: 'other' }], nextPageToken: 'p2' };
    const others = (call) =>
      call.route === 'GET /tasks'
        ? call.json(call.url.includes('p2') ? { tasks: [task('WORKING', { contextId })] } : strangers)
        : onlyGet(call);
    expect((await follow(first, others)).outcome.text).toBe('stored');
  });

  it('says that the outcome is unknown when it cannot find that task', async () => {
    const { outcome, sends } = await follow(
      ({ response }) => response.destroy(),
      ({ json }) => json({}, 404),
    );
    const { contextId, messageId } = sends()[0].body.message;
    expect(outcome).toMatchObject({
      code: 'remote.outcome_unknown',
      details: { contextId, messageId },
      cause: { code: 'net.failed' },
    });
  });

  it("cancels the task behind a gateway's timeout", async () => {
    let contextId;
    const first = (call) => ((contextId = call.contextId), call.json({}, 504));
    const others = ({ route, json }) =>
      json(route === 'GET /tasks' ? { tasks: [task('WORKING', { contextId })] } : task('CANCELED'));
    const { outcome, client, seen } = await follow(first, others);
    await client.close();
    expect(outcome.code).toBe('a2a.http.504');
    expect(seen.at(-1).route).toBe('POST /tasks/t1:cancel');
  });
});

describe('refusals', () => {
  it.each([
    ['with its status', ({ json }) => json(envelope, 400)],
    ['under HTTP 200', ({ json }) => json(envelope)],
    ['as SSE data', ({ events }) => events(envelope)],
    [
      'as a plain body that is called a stream',
      ({ write, response }) => write(JSON.stringify(envelope)).then(() => response.end()),
    ],
  ])('reads an envelope %s', async (_, answer) => {
    const { outcome } = await sendTo(answer);
    expect(outcome).toMatchObject({ code: 'a2a.port_missing', message: '缺少必填参数', httpStatus: 400 });
    expect(outcome.details).toEqual({
      httpStatus: 400,
      code: 400,
      status: 'INVALID_ARGUMENT',
      reason: 'Port-Missing!',
      domain: 'spn',
      details: envelope.error.details,
    });
  });

  it("names a gateway's page by its status, and keeps only safe headers", async () => {
    const headers = { 'retry-after': '30', 'set-cookie': 'sid=1', 'x-request-id': 'r1' };
    const { outcome } = await sendTo(({ response }) => response.writeHead(503, headers).end('<html>'.repeat(50_000)));
    expect(outcome).toMatchObject({
      code: 'a2a.http.503',
      message: '"City" answered HTTP 503',
      retryAfter: '30',
      headers: { 'x-request-id': 'r1' },
    });
    expect(outcome.headers).not.toHaveProperty('set-cookie');
  });

  it.each([
    [-32001, 'a2a.task_not_found'],
    [-32601, 'a2a.method_not_found'],
    [-31000, 'a2a.remote_error'],
  ])('names the JSON-RPC code %i', async (code, expected) => {
    const { outcome } = await sendTo(
      ({ json }) => json({ jsonrpc: '2.0', id: 1, error: { code, message: 'No' } }),
      {},
      { binding: 'JSONRPC' },
    );
    expect(outcome).toMatchObject({ code: expected, details: { code } });
  });

  it('follows no redirect', async () => {
    let reached = false;
    const { url } = await listen((_, response) => response.end(String((reached = true))));
    const location = `${url}/a2a/?session=1`;
    expect((await sendTo(({ json }) => json({ message: 'Moved' }, 307, { location }))).outcome).toMatchObject({
      code: 'a2a.http.307',
      message: expect.stringContaining(`"City" answered HTTP 307, a redirect to ${url}/a2a/. `),
    });
    expect(reached).toBe(false);
  });

  it("finds a refusal, or the SDK's error, among the causes", () => {
    const found = RemoteA2AError.findIn(new Error('outer', { cause: new TaskNotFoundError('Gone') }));
    expect(found).toMatchObject({ code: 'a2a.task_not_found', httpStatus: 404, message: 'Gone' });
    expect(RemoteA2AError.findIn(new Error('outer', { cause: found }))).toBe(found);
  });

  it.each([
    [
      'a refusal',
      (secret, { json }) =>
        json({ error: { code: 403, message: `Bad ${secret}`, details: [{ key: secret }] } }, 403, { 'x-echo': secret }),
    ],
    ['a failed task', (secret, { events }) => events(status('FAILED', { parts: [{ text: `Bad ${secret}` }] }))],
  ])('masks a credential that %s repeats', async (_, answer) => {
    const authProvider = { applyAuth: ({ headers }) => void (headers['X-Key'] = 'k3y-k3y-k3y') };
    const { client, lines } = await startRawPair((call) => answer(call.headers['x-key'], call), {
      authProvider,
      protocolLog: { enabled: true },
    });
    const events = [];
    const outcome = await client
      .sendTask(NAME, hello, { onEvent: (event) => events.push(event) })
      .catch((error) => error);
    const shown = inspect([outcome, events, lines], { depth: null, maxStringLength: null });
    expect(shown).toContain('Bad ***');
    expect(shown).not.toContain('k3y');
  });
});
