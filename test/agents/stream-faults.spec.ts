import { once } from 'node:events';
import { createServer } from 'node:http2';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { A2atError, MessageContent } from '../../libs/protocol/src/index.js';
import { closeAfterTest } from '../spec-support/closing.js';
import { startOAuthServer } from '../spec-support/oauth-server.js';
import { describeWithProxy, startProxy } from '../spec-support/tinyproxy.js';
import { until } from '../spec-support/waiting.js';
import { BINDINGS, cardAt, listen, startClient } from './spec-support/harness.js';
import { callOf } from './spec-support/wire-forms.js';

const AT_ONCE = 25;
const SEED = 20261225;

const DIALECTS = BINDINGS.flatMap((binding) =>
  ['1.0', '0.3'].map((protocolVersion) => ({ binding, protocolVersion, name: `${binding} ${protocolVersion}` })),
);

const keyIn = (location) => ({ scheme: { type: 'apiKey', in: location, name: 'k' }, entry: { api_key: 'the-key' } });
/** Each kind of credential, and how a request shows it. */
const credentialsOf = (oauth) => ({
  none: { isIn: ({ headers }) => !headers.authorization },
  oauth: {
    scheme: { type: 'oauth2' },
    entry: { client_id: 'app', client_secret: 'secret', token_url: oauth.tokenUrl },
    isIn: ({ headers }) => oauth.grantOf(headers.authorization),
  },
  basic: {
    scheme: { type: 'http', scheme: 'basic' },
    entry: { username: 'a', password: 'b' },
    isIn: ({ headers }) => headers.authorization === 'Basic YTpi',
  },
  header: { ...keyIn('header'), isIn: ({ headers }) => headers.k === 'the-key' },
  cookie: { ...keyIn('cookie'), isIn: ({ headers }) => headers.cookie === 'k=the-key' },
  query: { ...keyIn('query'), isIn: ({ url }) => /[?&]k=the-key/.test(url) },
});

function refuse(response, { binding }) {
  if (binding !== 'GRPC') return response.writeHead(401).end();
  response.stream.respond({ 'content-type': 'application/grpc', 'grpc-status': 16 }, { endStream: true });
}

const fraction = fc.integer({ min: 0, max: 9_999 }).map((n) => n / 10_000);
const unbiased = fc.noBias(fraction);
const streamFaults = fc.record({
  /** The stream starts again from an earlier event, at the end of an event or in the middle of one. */
  repeat: fc.option(fc.record({ at: unbiased, from: unbiased, midEvent: fc.boolean() }), { freq: 2 }),
  ending: fc.constantFrom('whole', 'reset', 'clean end', 'stall'),
  endAt: unbiased,
  splits: fc.array(unbiased, { maxLength: 8 }),
});
const plans = fc.record({
  dialect: fc.noBias(fc.constantFrom(...DIALECTS)),
  texts: fc.array(fc.constantFrom('端口', 'alarm', '🙂', 'a\nb', '"'), { minLength: 1, maxLength: 6 }),
  streams: fc.array(streamFaults, { minLength: 2, maxLength: 2 }),
  pollsUntilDone: fc.nat(2),
});

function framesOf({ id, contextId, texts }, known) {
  const update = (text, index) => ({
    artifactUpdate: { taskId: id, contextId, artifact: { artifactId: 'a', parts: [{ text }] }, append: index > 0 },
  });
  return [
    { task: snapshotOf({ id, contextId, texts: texts.slice(0, known) }, 'WORKING') },
    ...texts.map(update).slice(known),
    { statusUpdate: { taskId: id, contextId, status: { state: 'TASK_STATE_COMPLETED' } } },
  ];
}

function snapshotOf({ id, contextId, texts }, state) {
  const artifacts = texts.length > 0 ? [{ artifactId: 'a', parts: texts.map((text) => ({ text })) }] : [];
  return { id, contextId, status: { state: `TASK_STATE_${state}` }, artifacts };
}

async function writeFaulty(response, call, { dialect }, frames, { repeat, ending, endAt, splits }) {
  const events = frames.map(call.event);
  if (repeat) {
    const at = Math.floor(repeat.at * (events.length - 1));
    // gRPC has no mark between messages, so no client could tell a torn one.
    const isTorn = repeat.midEvent && dialect.binding !== 'GRPC';
    const torn = isTorn ? [events[at + 1].subarray(0, repeat.from * events[at + 1].length)] : [];
    events.splice(at + 1, 0, ...torn, ...events.slice(Math.floor(repeat.from * (at + 1)), at + 1));
  }
  const whole = Buffer.concat(events);
  // A task of 0.3 cannot be found by its context, so a stall before the first event would only wait out the deadline.
  const least = ending === 'stall' && dialect.protocolVersion === '0.3' ? events[0].length : 0;
  const bytes = ending === 'whole' ? whole : whole.subarray(0, Math.max(least, endAt * whole.length));
  response.writeHead(200, call.streamHeaders).flushHeaders();
  let start = 0;
  for (const split of [...splits.toSorted(), 1]) {
    response.write(bytes.subarray(start, (start = Math.floor(split * bytes.length))));
    await nextTurn();
  }
  if (ending === 'reset') response.destroy(new Error('Reset'));
  else if (ending !== 'stall') response.end();
}

/**
 * Only a torn event, a clean end before the first event, or on 0.3 a reset before it, may fail a call. The client
 * outlasts every other fault.
 */
function allowedEndings({ dialect, streams: [{ repeat, ending }] }) {
  const errors = [
    repeat?.midEvent && dialect.binding !== 'GRPC' && 'remote.invalid_response',
    ending === 'clean end' && 'remote.no_response',
    ending === 'reset' && dialect.protocolVersion === '0.3' && 'remote.outcome_unknown',
  ];
  return new RegExp(`^(${['right', ...errors.filter(Boolean)].join('|')})$`);
}

async function survives(numRuns, proxy?) {
  const oauth = await startOAuthServer({ secret: 'secret' });
  closeAfterTest(oauth.close);
  const kinds = Object.entries(credentialsOf(oauth));
  const runs = fc.sample(plans, { numRuns, seed: SEED }).map((plan, id) => {
    const usable = kinds.filter(([kind]) => kind !== 'query' || plan.dialect.binding !== 'GRPC');
    const [kind, credential] = usable[id % usable.length];
    const hasStaleToken = kind === 'oauth' && id % 7 === 0;
    return { ...plan, id: `${id}`, sends: 0, agent: `${plan.dialect.name} ${kind}`, credential, hasStaleToken };
  });
  const credentialChecks = [];
  const byContext = new Map();
  const handle = async (request, response) => {
    const call = await callOf(request, response).catch(() => undefined);
    if (!call) return;
    const run = runs[call.sent?.text ?? call.id] ?? byContext.get(call.contextId);
    if (!run) return response.end(call.answer({ tasks: [] }));
    credentialChecks.push(run.credential.isIn(request));
    if (call.sent && run.hasStaleToken) {
      run.hasStaleToken = false;
      return refuse(response, run.dialect);
    }
    if (call.sent) {
      byContext.set((run.contextId = call.sent.contextId), run);
      return writeFaulty(response, call, run, framesOf(run, 0), run.streams[run.sends++]);
    }
    if (call.subscribes) return writeFaulty(response, call, run, framesOf(run, run.texts.length >> 1), run.streams[1]);
    const task = run.pollsUntilDone-- > 0 ? snapshotOf({ ...run, texts: [] }, 'WORKING') : snapshotOf(run, 'COMPLETED');
    // Once a stream has told of the end, the stored task has ended too.
    const stored = run.hasEnded ? snapshotOf(run, 'COMPLETED') : task;
    response.end(call.answer(call.id ? stored : { tasks: [stored] }));
  };
  const { url, server } = await listen(handle);
  const grpc = createServer(handle).listen(0, '127.0.0.1');
  closeAfterTest(() => grpc.close());
  await once(grpc, 'listening');
  let [sockets, answers] = [0, 0];
  for (const each of [server, grpc]) {
    each.on('request', (_, response) => {
      answers++;
      response.on('close', () => answers--);
    });
    each.on('connection', (socket) => {
      sockets++;
      socket.on('close', () => sockets--);
    });
  }
  const grpcUrl = `http://127.0.0.1:${grpc.address().port}`;
  const agents = [...new Map(runs.map((run) => [run.agent, run])).values()];
  const agentCards = agents.map(({ agent: name, dialect, credential: { scheme } }) => ({
    ...cardAt(dialect.binding === 'GRPC' ? grpcUrl : url, { ...dialect, name }),
    ...(scheme && { securitySchemes: { s: scheme }, security: [{ s: [] }] }),
  }));
  const credentials = Object.fromEntries(
    agents.map(({ agent, credential: { entry } }) => [agent, entry && { s: entry }]),
  );
  const { client } = startClient({ agentCards, credentials, proxy, quietStreamSeconds: 0.03, sendTimeoutSeconds: 30 });

  const queue = runs.values();
  const worker = async () => {
    for (const run of queue) {
      const onEvent = ({ isFinal }) => (run.hasEnded ||= isFinal);
      const outcome = await client
        .sendTask(run.agent, MessageContent.text(run.id), { onEvent })
        .catch((error) => error);
      const kind = A2atError.is(outcome) ? outcome.code : 'right';
      run.kind = kind;
      expect({ id: run.id, kind }).toEqual({ id: run.id, kind: expect.stringMatching(allowedEndings(run)) });
      if (kind === 'right')
        expect({ id: run.id, ...outcome }).toMatchObject({ id: run.id, success: true, text: run.texts.join('') });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  // Before the close, which would end a stalled stream that the client had forgotten.
  await until(() => answers === 0);
  await client.close();

  expect([...new Set(runs.map(({ kind }) => kind))].sort()).toEqual([
    'remote.invalid_response',
    'remote.no_response',
    'remote.outcome_unknown',
    'right',
  ]);
  for (const dialect of DIALECTS) {
    const own = runs.filter((run) => run.dialect === dialect);
    expect(own.filter(({ kind }) => kind === 'right').length).toBeGreaterThan(Math.max(own.length * 0.6, numRuns / 15));
  }
  expect(runs.filter(({ sends }) => sends !== 1)).toEqual([]);
  expect((await Promise.all(credentialChecks)).filter((isThere) => !isThere)).toEqual([]);
  await until(() => sockets === 0);
}

it(
  'gives the right result or a coded error on 1,500 faulty streams, sends nothing twice and leaves no socket',
  () => survives(1_500),
  180_000,
);

describeWithProxy('through a forward proxy', () => {
  it('does the same on 600', async () => {
    const { url, tunnels, close } = await startProxy({ password: 'secret' });
    closeAfterTest(close);
    await survives(600, { url });
    expect(new Set(tunnels()).size).toBe(3);
  }, 180_000);
});
