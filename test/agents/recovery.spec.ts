import { jest } from '@jest/globals';
import { contextIdOf } from '../../libs/agents/src/index.js';
import { A2atError, AbortCode, NegotiationReply } from '../../libs/protocol/src/index.js';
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
} from './spec-support/harness.js';

const seed = '0b0e7c1e-3c55-4a39-8d0e-5a1f3f6f9c11';
const quick = { recoveryWaitSeconds: 0.05 };
const crash = new Error('The process died');
const proposeOnce = (task) => (task.turn === 1 ? task.propose('Port?') : 'done');

/** Runs a call that dies at its nth checkpoint, before or after that is stored, and returns the journal for the next. */
async function crashedAt(client, nth, isStored, options = {}) {
  let recovered;
  let count = 0;
  const record = async (checkpoint) => {
    if (++count < nth || isStored) recovered = JSON.parse(JSON.stringify(checkpoint));
    if (count === nth) throw crash;
  };
  expect(
    await rejectionOf(client.sendTask(NAME, negotiable, { ...options, journal: { seed, recovered, record } })),
  ).toBe(crash);
  return { seed, recovered, record: async () => undefined };
}

const crashPoints = [1, 2, 3, 4].flatMap((nth) => [true, false].map((isStored) => ({ nth, isStored })));
const modes = [
  ...BINDINGS.map((binding) => ({ binding, streaming: true })),
  { binding: 'HTTP+JSON', streaming: false },
];

describe.each(modes)('recovery over $binding, streaming: $streaming', (mode) => {
  it.each(crashPoints)(
    'delivers each message once after a crash at checkpoint $nth, stored: $isStored',
    async ({ nth, isStored }) => {
      const { agent, client } = await startPair({ ...mode, script: proposeOnce }, quick);
      const onNegotiation = answering();
      const journal = await crashedAt(client, nth, isStored, { onNegotiation });
      const result = await client.sendTask(NAME, negotiable, { onNegotiation, journal });

      expect(result).toMatchObject({ success: true, outputs: ['done'], contextId: contextIdOf(seed) });
      expect(agent.messages.map(({ text }) => text)).toEqual(['hello', 'port 7']);
      expect(operationsOf(agent)).not.toContain('CancelTask');
    },
  );
});

it('derives the ids from the seed, and reads the checkpoints of format 1', async () => {
  const { agent, client } = await startPair({}, quick);
  const journal = { seed, recovered: { format: 1, sending: true, rounds: [] }, record: async () => undefined };
  await client.sendTask(NAME, hello, { journal });
  expect(agent.messages).toMatchObject([
    { contextId: '87eeac05-3552-5f79-a9fd-55bfc780b76d', messageId: '279e8390-812c-516a-98e2-86f5ffb6a0eb' },
  ]);
});

it('does not ask the host again for a reply that was recorded', async () => {
  const { client } = await startPair({ script: proposeOnce }, quick);
  const onNegotiation = jest.fn(answering());
  const journal = await crashedAt(client, 3, true, { onNegotiation });
  await client.sendTask(NAME, negotiable, { onNegotiation, journal });
  expect(onNegotiation).toHaveBeenCalledTimes(1);
});

it('waits for a request that is still on its way', async () => {
  const arrival = gate();
  const intercept = ({ operation }) => (operation === 'SendStreamingMessage' ? arrival.opened : undefined);
  const { agent, client } = await startPair({ intercept }, { recoveryWaitSeconds: 30 });
  const aborter = new AbortController();
  let recovered;
  const record = async (checkpoint) => void (recovered = checkpoint);
  const first = rejectionOf(
    client.sendTask(NAME, hello, { signal: aborter.signal, journal: { seed, recovered, record } }),
  );
  await until(() => agent.requests.length === 1);
  aborter.abort(new A2atError(AbortCode.handover, 'Moved'));
  await first;

  const second = client.sendTask(NAME, hello, { journal: { seed, recovered, record } });
  await until(() => operationsOf(agent).filter((operation) => operation === 'ListTasks').length === 2);
  arrival.open();
  expect((await second).text).toBe('hello');
  expect(agent.messages).toHaveLength(1);
});

it('starts no send after a pause, until the journal has taken the checkpoint again', async () => {
  const authProvider = { applyAuth: () => new Promise((resolve) => setTimeout(resolve, 100)) };
  const { agent, client } = await startPair({}, { ...quick, authProvider });
  await crashedAt(client, 2, false);
  expect(agent.requests).toEqual([]);
});

it('says that the outcome is unknown where the agent cannot list its tasks', async () => {
  const intercept = ({ operation }) =>
    operation === 'ListTasks' ? { status: 400, reason: 'UNSUPPORTED_OPERATION' } : undefined;
  const { agent, client } = await startPair({ intercept }, quick);
  const journal = await crashedAt(client, 1, true);
  await expect(client.sendTask(NAME, negotiable, { journal })).rejects.toMatchObject({
    code: 'remote.outcome_unknown',
  });
  expect(agent.messages).toEqual([]);
});

it('does not take an answer that is no list for an empty one', async () => {
  const { client, sends } = await startRawPair(({ json }) => json({ ok: true }), quick);
  const journal = await crashedAt(client, 1, true);
  await expect(client.sendTask(NAME, negotiable, { journal })).rejects.toMatchObject({
    code: 'remote.outcome_unknown',
  });
  expect(sends()).toEqual([]);
});

it('says the same of a reply where the task keeps no history', async () => {
  const negotiationContext = { id: 'n', round: 1, maxRounds: 5, performative: 'PROPOSE' };
  const message = { metadata: { [negotiable.extensions[0]]: '?', negotiationContext } };
  const paused = { id: 't1', status: { state: 'TASK_STATE_INPUT_REQUIRED', message } };
  const { client, sends } = await startRawPair(({ json }) => json(paused), quick);
  const journal = await crashedAt(client, 3, true, { onNegotiation: answering() });
  await expect(client.sendTask(NAME, negotiable, { journal })).rejects.toMatchObject({
    code: 'remote.outcome_unknown',
  });
  expect(sends()).toHaveLength(1);
});

it.each([
  [2, true, 'done'],
  [3, true, 'remote.outcome_unknown'],
  [4, false, 'done'],
])('recovers a taskless negotiation from checkpoint %i, stored: %s, as %s', async (nth, isStored, expected) => {
  const script = (task) => (task.turn === 1 ? task.propose('Port?', { taskless: true }) : 'done');
  const { agent, client } = await startPair({ script }, quick);
  const journal = await crashedAt(client, nth, isStored, { onNegotiation: answering() });
  const outcome = await client
    .sendTask(NAME, negotiable, { journal, onNegotiation: answering() })
    .catch((error) => error);
  expect(outcome.text ?? outcome.code).toBe(expected);
  expect(agent.messages).toHaveLength(expected === 'done' ? 2 : 1);
});

it('gives a recorded bare answer again without any request', async () => {
  const { agent, client } = await startPair({ script: (task) => task.reply('bare') }, quick);
  const journal = await crashedAt(client, 2, true);
  expect((await client.sendTask(NAME, negotiable, { journal })).outputs).toEqual(['bare']);
  expect(agent.requests).toHaveLength(1);
});

it('keeps a Stop and an Abort across a crash', async () => {
  const stopped = await startPair({ script: proposeOnce }, quick);
  const stop = await crashedAt(stopped.client, 3, true, { onNegotiation: () => NegotiationReply.stop('manual', 'No') });
  await expect(stopped.client.sendTask(NAME, negotiable, { journal: stop })).rejects.toMatchObject({ code: 'manual' });
  expect(statesOf(stopped.agent)).toEqual(['CANCELED']);

  const { client } = await startPair({ script: proposeOnce }, quick);
  const journal = await crashedAt(client, 4, true, { onNegotiation: answering('ABORT') });
  expect(await client.sendTask(NAME, negotiable, { journal })).toMatchObject({
    success: false,
    errorCode: 'negotiation.aborted',
  });
});

it.each([true, false])(
  'cancels the task of a recovered call that is already aborted, id recorded: %s',
  async (isStored) => {
    const { agent, client } = await startPair({ script: (task) => task.untilCancelled() }, quick);
    const journal = await crashedAt(client, 2, isStored);
    await expect(client.sendTask(NAME, negotiable, { journal, signal: AbortSignal.abort() })).rejects.toMatchObject({
      code: 'workflow.cancelled',
    });
    expect(statesOf(agent)).toEqual(['CANCELED']);
    expect(agent.messages).toHaveLength(1);
  },
);

const fenced = new A2atError(AbortCode.handover, 'Another replica has the run');

/** A journal that stores checkpoints until it is fenced. */
function newJournal() {
  const journal = {
    seed: crypto.randomUUID(),
    recovered: undefined,
    last: undefined,
    isFenced: false,
    record: async (checkpoint) => (journal.isFenced ? Promise.reject(fenced) : void (journal.last = checkpoint)),
    forHeir: () => ({ seed: journal.seed, recovered: journal.last, record: async () => undefined }),
  };
  return journal;
}

describe('a recorded call that fails', () => {
  it.each([
    ['cancels its task', false, 'CANCELED'],
    ['leaves its task alone if another replica has taken it over', true, 'INPUT_REQUIRED'],
  ])('%s', async (_, isFenced, state) => {
    const { agent, client } = await startPair({ script: (task) => task.propose('Port?') });
    const journal = newJournal();
    const onNegotiation = () => {
      journal.isFenced = isFenced;
      throw new Error('The inventory timed out while the process was frozen');
    };
    await rejectionOf(client.sendTask(NAME, negotiable, { journal, onNegotiation }));
    expect(statesOf(agent)).toEqual([state]);
  });

  it('does not end before it has cancelled the task of a message on its way', async () => {
    const arrival = gate();
    const intercept = ({ operation }) => (operation === 'SendStreamingMessage' ? arrival.opened : undefined);
    const script = (task) => task.untilCancelled();
    const { agent, client } = await startPair({ intercept, script }, { cancelTimeoutSeconds: 60 });
    const aborter = new AbortController();
    const call = client.sendTask(NAME, hello, { journal: newJournal(), signal: aborter.signal });
    const statesAtEnd = rejectionOf(call).then(() => statesOf(agent));
    await until(() => agent.requests.length === 1);
    aborter.abort();
    await until(() => operationsOf(agent).includes('ListTasks'));
    arrival.open();
    expect(await statesAtEnd).toEqual(['CANCELED']);
  });
});

it.each(['sender', 'heir'])(
  'sends nothing again to an agent that the %s has seen answer without a task',
  async (who) => {
    const journal = newJournal();
    const script = (task) => ((journal.isFenced = journal.last !== undefined), task.reply('done'));
    const { agent, client: sender } = await startPair({ script }, quick);
    const { client: heir } = startClient({ cards: [agent.url], ...quick });
    await { sender, heir }[who].sendTask(NAME, hello);
    await rejectionOf(sender.sendTask(NAME, hello, { journal }));
    await expect(heir.sendTask(NAME, hello, { journal: journal.forHeir() })).rejects.toMatchObject({
      code: 'remote.outcome_unknown',
    });
    expect(agent.messages).toHaveLength(2);
  },
);

it.each([
  ['is sent again by default', {}, 'done', 2],
  ['is not sent again with resending off', { recoveryResendEnabled: false }, 'remote.outcome_unknown', 1],
  [
    'is not sent again with resending off for its agent',
    { perAgent: { [NAME]: { recoveryResendEnabled: false } } },
    'remote.outcome_unknown',
    1,
  ],
])('a message of which the agent lists no task %s', async (_, options, outcome, messages) => {
  const journal = newJournal();
  const script = (task) => ((journal.isFenced = true), task.reply('done'));
  const { agent, client: sender } = await startPair({ script }, quick);
  const { client: heir } = startClient({ cards: [agent.url], ...quick, ...options });
  await rejectionOf(sender.sendTask(NAME, hello, { journal }));
  const call = heir.sendTask(NAME, hello, { journal: journal.forHeir() });
  expect(
    await call.then(
      ({ outputs }) => outputs[0],
      ({ code }) => code,
    ),
  ).toBe(outcome);
  expect(agent.messages).toHaveLength(messages);
});
