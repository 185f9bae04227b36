import { setTimeout as delay } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { cleanUpTasks, contextIdOf } from '../../libs/agents/src/index.js';
import { executePsop } from '../../libs/engine/src/public.js';
import { A2atExtension, MessageContent } from '../../libs/protocol/src/index.js';
import { rejectionOf } from '../spec-support/errors.js';
import { gate, until } from '../spec-support/waiting.js';
import {
  answering,
  BINDINGS,
  hello,
  NAME,
  negotiable,
  operationsOf,
  startClient,
  startPair,
  startRawPair,
  statesOf,
  status,
  task,
} from './spec-support/harness.js';

const modes = [...BINDINGS.map((binding) => ({ binding })), { streaming: false }];
const asksTwice = (task) => (task.turn < 3 ? task.inputRequired('Which port?') : `Port ${task.text}`);
const said = (text, messageId = text) => ({ messageId, role: 'ROLE_AGENT', parts: [{ text }] });
const textsOf = (agent) => agent.messages.map(({ text }) => text);

describe.each(modes)('questions of an agent with %j', (mode) => {
  it('are answered by onInputRequired on the same task, even one that is asked again', async () => {
    const { agent, client } = await startPair({ ...mode, script: asksTwice });
    const onInputRequired = jest.fn().mockReturnValueOnce('x').mockResolvedValueOnce(MessageContent.text('7'));
    const { text, taskId, contextId } = await client.sendTask(NAME, 'Diagnose', { onInputRequired });

    expect([text, textsOf(agent), statesOf(agent)]).toEqual(['Port 7', ['Diagnose', 'x', '7'], ['COMPLETED']]);
    expect(onInputRequired.mock.calls).toMatchObject(
      Array(2).fill(['Which port?', { agentName: NAME, remoteTaskId: taskId, contextId }]),
    );
  });

  it.each([
    ['inputRequired', 'agent.unsupported_interaction'],
    ['authRequired', 'a2a.unsupported_task_state'],
  ])("cancel the task without a callback for %s, and the error has the agent's words", async (pause, code) => {
    const { agent, client } = await startPair({ ...mode, script: (task) => task[pause]('See https://id.example/c') });
    const error = await rejectionOf(client.sendTask(NAME, hello));
    expect(error).toMatchObject({ code, details: { question: 'See https://id.example/c' } });
    expect([error.message, statesOf(agent)]).toEqual([expect.stringContaining('https://id.example/c'), ['CANCELED']]);
  });
});

it.each([
  ['throws', () => Promise.reject(new Error('planted')), 'agent.handler_failed'],
  ['returns nothing', () => undefined, 'content.invalid_part'],
  ['never satisfies the agent', () => 'again', 'agent.too_many_questions'],
])('cancels the task where onInputRequired %s', async (_, onInputRequired, code) => {
  const { agent, client } = await startPair({ script: (task) => task.inputRequired('Which port?') });
  const error = await rejectionOf(client.sendTask(NAME, hello, { onInputRequired }));
  expect([error.code, error.message.includes('planted'), statesOf(agent)]).toEqual([code, false, ['CANCELED']]);
});

it('answers no question twice while the task still shows it, or shows nothing', async () => {
  const asked = { state: 'TASK_STATE_INPUT_REQUIRED', timestamp: '2026-01-01T00:00:00Z' };
  const shown = { ...asked, message: said('Port?') };
  const statuses = [shown, shown, shown, asked, { state: 'TASK_STATE_COMPLETED', message: said('done') }];
  const peer = ({ json }) => json({ id: 't1', status: statuses.shift() });
  const { client, sends } = await startRawPair(peer, {}, { streaming: false });
  expect((await client.sendTask(NAME, hello, { onInputRequired: () => '7' })).text).toBe('done');
  expect(sends()).toHaveLength(2);
});

it("tells a question from an answered Propose that lingers in the task's metadata", async () => {
  const negotiationContext = { id: 'n', round: 1, maxRounds: 5, performative: 'PROPOSE' };
  const metadata = { [A2atExtension.negotiation]: 'Port?', negotiationContext };
  const turns = [
    [{ task: task('WORKING', { metadata }) }, status('INPUT_REQUIRED', said('Port?'))],
    [status('WORKING'), status('INPUT_REQUIRED', said('Sure?'))],
    [status('COMPLETED', said('done'))],
  ];
  const { client, sends } = await startRawPair(({ events }) => events(...turns.shift()));
  await client.sendTask(NAME, negotiable, { onNegotiation: answering(), onInputRequired: (text) => `${text} Yes` });
  expect(sends().map(({ body }) => body.message.parts[0].text)).toEqual(['hello', 'port 7', 'Sure? Yes']);
});

describe('a control point', () => {
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const run = (engineClient, controlPoint, subtask = {}) => {
    const psop = { steps: [{ name: 'ask', subtasks: [{ agent: NAME, description: 'Diagnose', ...subtask }] }] };
    return executePsop({ psop, engineClient, logger, controlPoint: { onTask: () => hello, ...controlPoint } });
  };

  it('answers questions, and knows their subtask', async () => {
    const { client } = await startPair({ script: asksTwice });
    const onInputRequired = (question, { task }) => `${task.stepName}: ${question}`;
    expect((await run(client, { onInputRequired })).history[0].outputs).toEqual(['Port ask: Which port?']);
  });

  it('is told of a request for authorization once, and the run waits', async () => {
    const paused = task('AUTH_REQUIRED');
    paused.status.message = said('Visit the link');
    const tasks = [paused, paused, paused, task('COMPLETED')];
    const { client } = await startRawPair(({ json }) => json(tasks.shift()), {}, { streaming: false });
    const onAuthRequired = jest.fn();
    expect((await run(client, { onAuthRequired })).success).toBe(true);
    expect(onAuthRequired.mock.calls).toMatchObject([['Visit the link', { task: { stepName: 'ask' } }]]);
  });

  it.each([
    ['an id on the card', 'quote', {}, 'quote'],
    ['free text', 'Price a line', {}, undefined],
    ['an id, where the content names another', 'quote', { skillId: 'own' }, 'own'],
  ])("sends a subtask's skill that is %s", async (_, skill, metadata, skillId) => {
    const { agent, client } = await startPair();
    client.addAgentCards([{ ...agent.card, skills: [{ id: 'quote', name: 'Quote' }] }]);
    await run(client, { onTask: () => MessageContent.of({ parts: [{ text: 'x' }], metadata }) }, { skill });
    expect(agent.messages[0].content.metadata.skillId).toBe(skillId);
  });
});

describe('after a crash', () => {
  const quick = { recoveryWaitSeconds: 0.05 };
  const seed = '0b0e7c1e-3c55-4a39-8d0e-5a1f3f6f9c11';

  /** Runs a call that dies at its nth checkpoint, before or after that is stored, and gives the journal for the next. */
  async function crashedAt(client, nth, isStored, options = {}) {
    let recovered;
    let count = 0;
    const record = async (checkpoint) => {
      if (++count < nth || isStored) recovered = JSON.parse(JSON.stringify(checkpoint));
      if (count === nth) throw new Error('Died');
    };
    await expect(client.sendTask(NAME, negotiable, { ...options, journal: { seed, record } })).rejects.toThrow('Died');
    return { seed, recovered, record: async () => undefined };
  }

  const points = [3, 4, 5, 6, 7, 8].flatMap((nth) => [true, false].map((isStored) => ({ nth, isStored })));
  it.each(points)('at checkpoint $nth, stored: $isStored, each answer and reply is sent once', async (point) => {
    const turns = [
      (task) => task.inputRequired('Line?'),
      (task) => task.propose('Port?'),
      (task) => task.inputRequired('Slot?'),
      () => 'done',
    ];
    const { agent, client } = await startPair({ script: (task) => turns[task.turn - 1](task) }, quick);
    const options = { onNegotiation: answering(), onInputRequired: (question) => `${question} 1` };
    const journal = await crashedAt(client, point.nth, point.isStored, options);

    expect((await client.sendTask(NAME, negotiable, { ...options, journal })).text).toBe('done');
    expect(textsOf(agent)).toEqual(['hello', 'Line? 1', 'port 7', 'Slot? 1']);
    expect(new Set(agent.messages.map(({ messageId }) => messageId)).size).toBe(4);
  });

  it.each([
    ['a given context', {}, { contextId: contextIdOf(seed) }],
    ["a context of the agent's", { contextIdFrom: 'agent' }, {}],
  ])('in mid-send in %s, no task is adopted, cancelled or started', async (_, settings, options) => {
    const { agent, client } = await startPair({}, { ...quick, ...settings });
    agent.addTask(undefined, contextIdOf(seed));
    const journal = await crashedAt(client, 1, true, options);
    const { client: heir } = startClient({ agentCards: [agent.card], ...quick });
    expect((await rejectionOf(heir.sendTask(NAME, hello, { journal }))).code).toBe('remote.outcome_unknown');
    expect([agent.requests, statesOf(agent)]).toEqual([[], ['WORKING']]);
  });

  it("a known task in a context of the agent's is followed and answered", async () => {
    const { agent, client } = await startPair({ script: asksTwice }, { ...quick, contextIdFrom: 'agent' });
    const journal = await crashedAt(client, 3, true, { onInputRequired: () => 'x' });
    expect((await client.sendTask(NAME, hello, { journal, onInputRequired: () => '7' })).text).toBe('Port 7');
    expect(textsOf(agent)).toEqual(['hello', 'x', '7']);
  });
});

describe('a call in a given context', () => {
  it("cancels only its own task when it is aborted before the task's id has come", async () => {
    const arrival = gate();
    const intercept = ({ operation }) => (operation === 'SendStreamingMessage' ? arrival.opened : undefined);
    const script = (task) => task.untilCancelled();
    const { agent, client } = await startPair({ intercept, script }, { quietStreamSeconds: 0.01 });
    agent.addTask(undefined, 'shared');
    const aborter = new AbortController();
    const call = rejectionOf(client.sendTask(NAME, hello, { contextId: 'shared', signal: aborter.signal }));
    await until(() => agent.requests.length === 1);
    // Gives a wrong search the time to happen.
    await delay(50);
    aborter.abort();
    await call;
    arrival.open();
    await client.close();
    expect(statesOf(agent)).toEqual(['WORKING', 'CANCELED']);
    expect(operationsOf(agent)).not.toContain('ListTasks');
  });

  it('does not take an earlier task for its own when its connection breaks', async () => {
    const earlier = task('COMPLETED', { contextId: 'shared' });
    const { client, seen } = await startRawPair(({ isSend, response, json }) =>
      isSend ? response.destroy() : json({ tasks: [earlier] }),
    );
    const error = await rejectionOf(client.sendTask(NAME, hello, { contextId: 'shared' }));
    await client.close();
    expect(error).toMatchObject({ code: 'remote.outcome_unknown', details: { contextId: 'shared' } });
    expect(seen).toHaveLength(1);
  });
});

describe('an agent that makes its own context ids', () => {
  const perAgent = { [NAME]: { contextIdFrom: 'agent' } };

  it('is sent none at first, and its own from then on', async () => {
    const peer = ({ events }) => events({ task: task('COMPLETED', { contextId: 'theirs' }) });
    const unset = await startRawPair(peer);
    await expect(unset.client.sendTask(NAME, hello)).rejects.toThrow('context-id-from: agent');

    const { client, sends } = await startRawPair(peer, { perAgent });
    const chat = client.conversation(NAME);
    await chat.send('one');
    expect((await chat.send('two')).contextId).toBe('theirs');
    expect(sends().map(({ contextId }) => contextId)).toEqual([undefined, 'theirs']);
  });

  it('keeps its tasks in a cleanup that must spare those of live runs', async () => {
    const { agent, client, lines } = await startPair({}, { perAgent });
    const taskId = agent.addTask();
    expect((await cleanUpTasks(client, { spare: () => new Set(['a run']) })).spared).toEqual([{ agent: NAME, taskId }]);
    expect(lines).toContainEqual(expect.stringMatching(/^warn TASK_CLEANUP_SKIPPED .*context-id-from/));
    expect((await cleanUpTasks(client, { spare: () => new Set() })).cancelled).toHaveLength(1);
  });
});
