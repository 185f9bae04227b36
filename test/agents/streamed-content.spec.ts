import { executePsop, MessageContent } from '../../libs/engine/src/public.js';
import {
  BINDINGS,
  chunk,
  hello,
  NAME,
  operationsOf,
  startPair,
  startRawPair,
  statesOf,
  task,
} from './spec-support/harness.js';

it('keeps streamed artifacts that the final task leaves out', async () => {
  const { client } = await startRawPair(({ events }) =>
    events({ task: task('WORKING') }, chunk('a'), chunk('b', true), { task: task('COMPLETED') }),
  );
  expect((await client.sendTask(NAME, hello)).outputs).toEqual(['ab']);
});

const CHUNKS = ['Por', 't GE0', '/1 is ', 'down'];
const WHOLE = 'Port GE0/1 is down';
const streamAll = (texts) => (task) => texts.forEach((text, index) => task.artifact(text, { append: index > 0 }));
const logger = { debug() {}, info() {}, warn() {}, error() {} };

it.each(BINDINGS)('makes one text of appended chunks over %s, in a call and in a workflow', async (binding) => {
  const { client } = await startPair({ binding, script: streamAll(CHUNKS) });
  expect(await client.sendTask(NAME, hello)).toMatchObject({ text: WHOLE, outputs: [WHOLE] });

  const psop = { steps: [{ name: 'ask', subtasks: [{ agent: NAME, description: 'ask' }] }] };
  const { history } = await executePsop({ psop, engineClient: client, controlPoint: { onTask: () => hello }, logger });
  expect(history[0].outputs).toEqual([WHOLE]);
});

it('keeps the text whole where a repeated chunk makes it read the stored task', async () => {
  const { agent, client } = await startPair({ script: streamAll(['la', 'la', 'la']) });
  expect((await client.sendTask(NAME, hello)).outputs).toEqual(['lalala']);
  expect(operationsOf(agent)).toContain('GetTask');
});

it('keeps the parts of a whole artifact as outputs, and breaks the text only between artifacts and at data', async () => {
  const script = (task) => {
    task.artifact(MessageContent.of({ parts: [{ text: 'a' }, { text: 'b' }, { data: { n: 1 } }, { text: 'c' }] }));
    return 'd';
  };
  const { client } = await startPair({ script });
  expect(await client.sendTask(NAME, hello)).toMatchObject({
    outputs: ['a', 'b', { n: 1 }, 'c', 'd'],
    text: 'ab\nc\nd',
  });
});

it.each([
  ['one growing part', [['Por'], ['Port 7'], ['Port 7'], ['Port 7 is down']]],
  ['a part for each chunk', [['Por'], ['Por', 't 7'], ['Por', 't 7', ' is', ' down']]],
])('tells only what is new in each poll of an artifact stored as %s', async (_, polls) => {
  const { client } = await startRawPair(
    ({ json }) => {
      const artifacts = [{ artifactId: 'a', parts: polls.shift().map((text) => ({ text })) }];
      json(task(polls.length > 0 ? 'WORKING' : 'COMPLETED', { artifacts }));
    },
    {},
    { streaming: false },
  );
  const chunks = [];
  const onEvent = (event) => event.type === 'agent_artifact_update' && chunks.push([event.text, event.append]);
  expect((await client.sendTask(NAME, hello, { onEvent })).outputs).toEqual(['Port 7 is down']);
  expect(chunks).toEqual([
    ['Por', false],
    ['t 7', true],
    [' is down', true],
  ]);
});

it("gives a chunk's data parts in its event", async () => {
  const { client } = await startPair({ script: () => ({ port: 7 }) });
  const events = [];
  await client.sendTask(NAME, hello, { onEvent: (event) => events.push(event) });
  expect(events.find(({ type }) => type === 'agent_artifact_update').values).toEqual([{ port: 7 }]);
});

it('masks a credential that progress or a question repeats', async () => {
  const authProvider = { applyAuth: ({ headers }) => void (headers['x-key'] = 'planted-secret') };
  const script = (task) => {
    task.progress('Got planted-secret');
    task.inputRequired('Is planted-secret yours?');
  };
  const { client } = await startPair({ script }, { authProvider });
  const texts = [];
  await expect(client.sendTask(NAME, hello, { onEvent: ({ text }) => text && texts.push(text) })).rejects.toMatchObject(
    {
      details: { question: 'Is *** yours?' },
    },
  );
  expect(texts).toEqual(['Got ***', 'Is *** yours?']);
});

it('gives two steps on one agent a task each, and cancels the one that pauses without a Propose', async () => {
  const script = (task) => (task.text === 'first' ? task.inputRequired('Which port?') : 'done');
  const { agent, client } = await startPair({ script });
  const steps = ['first', 'second'].map((name) => ({ name, subtasks: [{ agent: NAME, description: name }] }));
  const controlPoint = { onTask: ({ instruction }) => MessageContent.text(instruction) };
  const { success, history } = await executePsop({ psop: { steps }, engineClient: client, controlPoint, logger });

  expect(success).toBe(false);
  expect(JSON.stringify(history.find(({ step }) => step === 'first'))).toContain('unsupported_interaction');
  expect(history.find(({ step }) => step === 'second').outputs).toEqual(['done']);
  expect(statesOf(agent).sort()).toEqual(['CANCELED', 'COMPLETED']);
  expect(new Set(agent.messages.map(({ contextId }) => contextId)).size).toBe(2);
});
