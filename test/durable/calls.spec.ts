import { A2atError, AbortCode } from '../../libs/protocol/src/index.js';
import {
  gate,
  hello,
  NAME,
  negotiable,
  operationsOf,
  rejectionOf,
  startClient,
  startPair,
  statesOf,
  until,
} from '../agents/spec-support/harness.js';

const quick = { recoveryWaitSeconds: 0.05 };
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
