import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { A2atError, MessageContent } from '../../libs/protocol/src/index.js';
import { cardAt, listen, sse, startClient, until } from './spec-support/harness.js';

const RUNS = 1_000;
const AT_ONCE = 25;
const SEED = 20261225;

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
  binding: fc.constantFrom('HTTP+JSON', 'JSONRPC'),
  texts: fc.array(fc.constantFrom('端口', 'alarm', '🙂', 'a\nb', '"'), { minLength: 1, maxLength: 6 }),
  streams: fc.array(streamFaults, { minLength: 2, maxLength: 2 }),
  pollsUntilDone: fc.nat(2),
});

function framesOf({ id, contextId, texts }, known) {
  const update = (text, index) => ({
    artifactUpdate: { taskId: id, artifact: { artifactId: 'a', parts: [{ text }] }, append: index > 0 },
  });
  return [
    { task: snapshotOf({ id, contextId, texts: texts.slice(0, known) }, 'WORKING') },
    ...texts.map(update).slice(known),
    { statusUpdate: { taskId: id, status: { state: 'TASK_STATE_COMPLETED' } } },
  ];
}

function snapshotOf({ id, contextId, texts }, state) {
  const artifacts = texts.length > 0 ? [{ artifactId: 'a', parts: texts.map((text) => ({ text })) }] : [];
  return { id, contextId, status: { state: `TASK_STATE_${state}` }, artifacts };
}

async function writeFaulty(response, frames, { repeat, ending, endAt, splits }) {
  const events = frames.map((frame) => Buffer.from(sse(frame)));
  if (repeat) {
    const at = Math.floor(repeat.at * (events.length - 1));
    const torn = repeat.midEvent ? [events[at + 1].subarray(0, repeat.from * events[at + 1].length)] : [];
    events.splice(at + 1, 0, ...torn, ...events.slice(Math.floor(repeat.from * (at + 1)), at + 1));
  }
  const whole = Buffer.concat(events);
  const bytes = ending === 'whole' ? whole : whole.subarray(0, endAt * whole.length);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  let start = 0;
  for (const split of [...splits.toSorted(), 1]) {
    response.write(bytes.subarray(start, (start = Math.floor(split * bytes.length))));
    await nextTurn();
  }
  if (ending === 'reset') response.destroy();
  else if (ending !== 'stall') response.end();
}

/** Only a torn event, or a clean end before the first event, may fail a call. The client outlasts every other fault. */
function allowedEndings({ streams: [{ repeat, ending }] }) {
  const errors = [repeat?.midEvent && 'remote.invalid_response', ending === 'clean end' && 'remote.no_response'];
  return new RegExp(`^(${['right', ...errors.filter(Boolean)].join('|')})$`);
}

it(`gives the right result or a coded error on ${RUNS} faulty streams, sends nothing twice and leaves no socket`, async () => {
  const runs = fc.sample(plans, { numRuns: RUNS, seed: SEED }).map((plan, id) => ({ ...plan, id: `${id}`, sends: 0 }));
  const byContext = new Map();
  const { url, server } = await listen(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    const { pathname, searchParams } = new URL(request.url, url);
    const params = body.params ?? { ...body, id: /\d+/.exec(pathname)?.[0], contextId: searchParams.get('contextId') };
    const operation = body.method ?? pathname;
    const wrap = (result) => (body.method ? { jsonrpc: '2.0', id: body.id, result } : result);
    const run = runs[params.message?.parts[0].text ?? params.id] ?? byContext.get(params.contextId);
    if (!run) return response.end(JSON.stringify(wrap({ tasks: [] })));
    if (params.message) {
      byContext.set((run.contextId = params.message.contextId), run);
      return writeFaulty(response, framesOf(run, 0).map(wrap), run.streams[run.sends++]);
    }
    if (/subscribe/i.test(operation))
      return writeFaulty(response, framesOf(run, run.texts.length >> 1).map(wrap), run.streams[1]);
    const task = run.pollsUntilDone-- > 0 ? snapshotOf({ ...run, texts: [] }, 'WORKING') : snapshotOf(run, 'COMPLETED');
    // Once a stream has told of the end, the stored task has ended too.
    const stored = run.hasEnded ? snapshotOf(run, 'COMPLETED') : task;
    response.end(JSON.stringify(wrap(params.id ? stored : { tasks: [stored] })));
  });
  let [sockets, answers] = [0, 0];
  server.on('request', (_, response) => {
    answers++;
    response.on('close', () => answers--);
  });
  server.on('connection', (socket) => {
    sockets++;
    socket.on('close', () => sockets--);
  });
  const agentCards = ['HTTP+JSON', 'JSONRPC'].map((binding) => cardAt(url, { binding, name: binding }));
  const { client } = startClient({ agentCards, quietStreamSeconds: 0.03, sendTimeoutSeconds: 30 });

  const tally = {};
  const queue = runs.values();
  const worker = async () => {
    for (const run of queue) {
      const onEvent = ({ isFinal }) => (run.hasEnded ||= isFinal);
      const outcome = await client
        .sendTask(run.binding, MessageContent.text(run.id), { onEvent })
        .catch((error) => error);
      const kind = A2atError.is(outcome) ? outcome.code : 'right';
      tally[kind] = (tally[kind] ?? 0) + 1;
      expect({ id: run.id, kind }).toEqual({ id: run.id, kind: expect.stringMatching(allowedEndings(run)) });
      if (kind === 'right')
        expect({ id: run.id, ...outcome }).toMatchObject({ id: run.id, success: true, text: run.texts.join('') });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  // Before the close, which would end a stalled stream that the client had forgotten.
  await until(() => answers === 0);
  await client.close();

  expect(Object.keys(tally).sort()).toEqual(['remote.invalid_response', 'remote.no_response', 'right']);
  expect(tally.right).toBeGreaterThan(RUNS * 0.7);
  expect(runs.filter(({ sends }) => sends !== 1)).toEqual([]);
  await until(() => sockets === 0);
}, 180_000);
