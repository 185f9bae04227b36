import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { Agent, request } from 'undici';
import { closing } from '../../../test/spec-support/closing.js';
import { recordingLogger } from '../../../test/spec-support/logger.js';
import { serve } from '../../../test/spec-support/loopback.js';
import { eventually } from '../../../test/spec-support/waiting.js';
import { SseRecorder } from './body-recorder.js';
import { redactFrame } from './body-redaction.js';
import { authHeadersOf, ProtocolLog, redactBody } from './index.js';

const SSE = { 'content-type': 'text/event-stream' };

async function setUp(respond, options = {}, logger = recordingLogger()) {
  const server = closing(await serve(respond));
  const agent = new Agent();
  closing({ close: () => agent.destroy() });
  const log = new ProtocolLog(logger, { enabled: true, ...options });
  const call = (observed = {}, init = {}) =>
    request(`${server.url}/message:send`, {
      method: 'POST',
      headers: { 'A2A-Version': '1.0', ...observed.auth?.headers },
      dispatcher: log.observe(agent, observed),
      ...init,
    }).then(({ body }) => body);
  const linesOf = (event) => logger.tagged(`PROTOCOL event=${event} `);
  return { server, agent, log, call, linesOf, lines: logger.lines };
}

describe('the PROTOCOL log', () => {
  it('is off by default, and then adds nothing to a call', () => {
    const agent = new Agent();
    const log = new ProtocolLog(recordingLogger());
    expect(log.observe(agent, {})).toBe(agent);
    expect(log.exchange({})).toBeUndefined();
  });

  it('shows the real bytes and headers under one request id, with the fields known at the time', async () => {
    let remoteTaskId;
    const { call, lines, server } = await setUp((_request, response) => {
      remoteTaskId = 'remote-1';
      response.setHeader('x-served-by', 'a').end('{"task":  {"n": 1.0}}');
    });
    const response = await call({ fields: () => ({ agent: 'City 1', remoteTaskId }) }, { body: '{ "text" :"专线"}' });
    expect(await response.text()).toBe('{"task":  {"n": 1.0}}');
    expect(server.requests[0]).toMatchObject({ body: '{ "text" :"专线"}', headers: { 'content-length': '19' } });
    expect(lines.map((line) => line.replace(/^PROTOCOL | requestId=\S+ agent="City 1"/g, ''))).toEqual([
      expect.stringMatching(/^event=request method=POST target=http:\S+\/message:send headers=.*"A2A-Version":"1.0"/),
      'event=request-body bytes=19 capture=complete body={ "text" :"专线"}',
      expect.stringMatching(/^event=response remoteTaskId=remote-1 status=200 headers=.*"x-served-by":"a"/),
      'event=response-body remoteTaskId=remote-1 bytes=21 capture=complete body={"task":  {"n": 1.0}}',
      expect.stringMatching(/^event=end remoteTaskId=remote-1 outcome=complete ms=\d+$/),
    ]);
    expect(new Set(lines.map((line) => /requestId=(\S+)/.exec(line)[1])).size).toBe(1);
  });

  it('masks auth headers of any name, cookies, and tokens that a peer echoes then or later', async () => {
    const auth = authHeadersOf(
      { 'X-Pass': 'planted/one+1', Authorization: 'Sig key=planted-two', 'X-Tenant': '1' },
      '',
    );
    const { call, lines } = await setUp((_request, response) => {
      response.writeHead(401, { 'set-cookie': 'id=planted-three', 'x-seen': 'planted%2Fone%2B1' });
      response.end('{"error":"planted\\/one+1 and planted-two are unknown","n":1}');
    });
    await (await call({ auth })).text();
    await (await call()).text();
    expect(lines.join()).not.toContain('planted');
    expect(lines[0]).toContain('"x-pass":"***","authorization":"***","x-tenant":"***"');
    expect(lines.at(-2)).toContain('body={"error":"*** and *** are unknown","n":1}');
  });

  it('cuts a long body between characters, and never inside a secret', async () => {
    const auth = authHeadersOf({ 'X-Pass': 'planted-secret' }, '');
    const echo = (request, response) => response.end(request.body);
    const { call, linesOf } = await setUp(echo, { maxBodyChars: 10 });
    expect(await (await call({}, { body: '专线业务投诉' })).text()).toBe('专线业务投诉');
    await (await call({ auth }, { body: 'a planted-secret' })).text();
    expect(linesOf('response-body').map((line) => line.replace(/.* bytes=/, ''))).toEqual([
      '18 capture=truncated body=专线业',
      '16 capture=truncated body=a ',
    ]);
  });

  it('logs frames as they come, drops one over the bound whole, and marks a cut stream', async () => {
    let stream;
    const frames = `: heartbeat\n\ndata: ${'x'.repeat(100)}\n\nevent: a\r\ndata: {"a":\r\ndata: "专"}\r\n\r\n`;
    const { call, linesOf } = await setUp(
      (_request, response) => (stream = response.writeHead(200, SSE)).write(frames),
      {
        maxBodyChars: 50,
      },
    );
    const body = (await call()).text().catch(() => 'cut');
    await eventually(() => expect(linesOf('response-frame')).toHaveLength(3));
    stream.write('data: {"b"', () => stream.destroy());
    expect(await body).toBe('cut');
    expect(linesOf('response-frame').map((line) => line.replace(/.* capture=/, ''))).toEqual([
      'complete body=: heartbeat',
      'dropped-capacity',
      'complete body=event: a\\ndata: {"a":\\ndata: "专"}',
      'interrupted body=data: {"b"',
    ]);
    expect(linesOf('end')[0]).toContain('outcome=interrupted');
  });

  it('marks bodies as disabled, and keeps the headers', async () => {
    const { call, lines, linesOf } = await setUp((_request, response) => response.end('answer'), {
      includeBody: false,
    });
    await (await call({}, { body: 'question' })).text();
    expect(lines.join()).not.toMatch(/question|answer/);
    expect([...linesOf('request-body'), ...linesOf('response-body')].map((line) => line.split(' ').at(-1))).toEqual([
      'capture=disabled',
      'capture=disabled',
    ]);
    expect(linesOf('request')[0]).toContain('A2A-Version');
  });

  it('delivers a large answer unchanged to a slow reader while the logger throws', async () => {
    const big = '专'.repeat(1_000_000);
    const broken = {
      debug() {
        throw new Error('disk full');
      },
    };
    const { agent, log, server } = await setUp((_request, response) => response.end(big), {}, broken);
    const response = await log
      .observe(agent, {})
      .request({ origin: server.url, path: '/', method: 'POST', body: 'hi' });
    await eventually(() => expect(response.body.readableLength).toBeGreaterThan(0));
    expect((await text(response.body)) === big).toBe(true);
    expect(server.requests[0].body).toBe('hi');
  });

  it('lets a peer forge no line', async () => {
    const { call, linesOf } = await setUp((_request, response) => response.end('a\nPROTOCOL b\u001b[2J'));
    await (await call()).text();
    expect(linesOf('response-body')[0]).toMatch(/body=a\\nPROTOCOL b\\u001b\[2J$/);
  });

  it('shows a gRPC message as protobuf JSON, and says so', () => {
    const logger = recordingLogger();
    new ProtocolLog(logger, { enabled: true }).exchange({}).message('request', { metadata: { token: 'x' } });
    expect(logger.lines[0]).toMatch(/view=protobuf-json capture=complete body={"metadata":{"token":"\*\*\*"}}$/);
  });
});

describe('redacting a body', () => {
  it.each([
    ['{"access_token": {"a":["x"]}, "b": 2}', '{"access_token": "***", "b": 2}'],
    ['{"Pass-Word":12345,"ok":true}', '{"Pass-Word":"***","ok":true}'],
    ['{"pass\\u0077ord":"x"}', '{"pass\\u0077ord":"***"}'],
    ['{"a":1,"secret":{"b":"cut he', '{"a":1,"secret":"***"'],
    ['{"text":"{\\"apiKey\\":[\\"x\\"]}"}', '{"text":"{\\"apiKey\\":\\"***\\"}"}'],
    ['{"text":"use Bearer abc.def now"}', '{"text":"use Bearer *** now"}'],
    ['{"text":"[note] password=abc and Bearer xyz"}', '{"text":"[note] password=*** and Bearer ***"}'],
    ['{"text":"[note] password=\\"abc\\" ok"}', '{"text":"[note] password=*** ok"}'],
    ['{"https://x.example/Authorization-T/v1":"## 授权"}', '{"https://x.example/Authorization-T/v1":"## 授权"}'],
    ['<p>token=abc</p>', '<p>token=***'],
  ])('%s', (body, expected) => expect(redactBody(body, [])).toBe(expected));

  it('masks a value that stands on the next data line', () => {
    expect(redactFrame('data: {"token":\ndata: "x"}\n', [])).toBe('data: {"token":\ndata: "***"}');
  });
});

it('finds the same frames however a stream is cut into chunks', () => {
  const stream = Buffer.from('data: 专线\n\n: 心跳\r\n\r\ndata: a\rdata: 😀\r\r\n\ndata: end\n\n');
  const property = fc.property(fc.uniqueArray(fc.nat(stream.length)), (cuts) => {
    const frames = [];
    const recorder = new SseRecorder(100, (capture, _bytes, frame) => frames.push([capture, redactFrame(frame, [])]));
    const edges = [0, ...cuts.sort((a, b) => a - b), stream.length];
    edges.slice(1).forEach((edge, index) => recorder.add(stream.subarray(edges[index], edge)));
    recorder.end();
    expect(frames).toEqual(
      ['data: 专线', ': 心跳', 'data: a\ndata: 😀', 'data: end'].map((frame) => ['complete', frame]),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
