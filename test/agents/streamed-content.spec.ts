import { executePsop, MessageContent } from '../../libs/engine/src/public.js';
import { chunk, hello, NAME, startPair, startRawPair, statesOf, task } from './spec-support/harness.js';

it('keeps streamed artifacts that the final task leaves out', async () => {
  const { client } = await startRawPair(({ events }) =>
    events({ task: task('WORKING') }, chunk('a'), chunk('b', true), { task: task('COMPLETED') }),
  );
  expect((await client.sendTask(NAME, hello)).outputs).toEqual(['a', 'b']);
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
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const { success, history } = await executePsop({ psop: { steps }, engineClient: client, controlPoint, logger });

  expect(success).toBe(false);
  expect(JSON.stringify(history.find(({ step }) => step === 'first'))).toContain('unsupported_interaction');
  expect(history.find(({ step }) => step === 'second').outputs).toEqual(['done']);
  expect(statesOf(agent).sort()).toEqual(['CANCELED', 'COMPLETED']);
  expect(new Set(agent.messages.map(({ contextId }) => contextId)).size).toBe(2);
});
