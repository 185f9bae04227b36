import { z } from 'zod';
import { A2aAgent, A2aSkill } from '../../libs/nest/src/public.js';
import { bootEach } from '../server/spec-support/host.js';
import { rejectionOf } from '../spec-support/errors.js';
import { until } from '../spec-support/waiting.js';
import { cardAt, startClient, startPair, statesOf } from './spec-support/harness.js';

const boot = bootEach();

async function typedTools() {
  @A2aAgent({ card: { name: 'Sales desk', description: 'Sells lines', version: '1.0.0' } })
  class Sales {
    @A2aSkill({ id: 'quote', description: 'Prices a line', input: z.object({ km: z.number() }) })
    quote({ km }, task) {
      return km > 100 ? task.inputRequired('Which route?') : { euros: km * 2 };
    }

    @A2aSkill({ id: 'cost', description: 'Costs a line', input: z.object({ km: z.number() }) })
    cost({ km }) {
      return `${km} euros`;
    }

    @A2aSkill({ id: 'sum', description: 'Adds', input: z.array(z.number()) })
    sum(numbers) {
      return { sum: numbers.reduce((a, b) => a + b) };
    }
  }
  const { origin } = await boot({ providers: [Sales] });
  const tools = await startClient({ cards: [origin] }).client.tools();
  return Object.fromEntries(tools.map((tool) => [tool.name, tool]));
}

it("offers a typed skill's schema, and calls that skill", async () => {
  const { Sales_desk_quote: quote, Sales_desk_cost: cost, Sales_desk_sum: sum } = await typedTools();
  expect(quote).toMatchObject({
    description: expect.stringMatching(/Sales desk.*Prices a line/),
    inputSchema: { type: 'object', properties: { km: { type: 'number' } }, required: ['km'] },
  });
  expect(await quote.execute({ km: 3 })).toEqual({ success: true, data: [{ euros: 6 }] });
  expect(await cost.execute({ km: 3 })).toEqual({ success: true, text: '3 euros' });
  expect(await quote.execute({ km: 300 })).toEqual({ success: false, question: 'Which route?' });
  expect(await rejectionOf(quote.execute({ km: 'far' }))).toMatchObject({
    code: 'a2a.invalid_params',
    message: expect.stringContaining('km'),
  });

  expect(sum.inputSchema).toMatchObject({ type: 'object', properties: { input: { type: 'array' } } });
  expect(await sum.execute({ input: [1, 2] })).toEqual({ success: true, data: [{ sum: 3 }] });
});

it('gives a failed task as a result, refuses an empty message, and cancels on an abort', async () => {
  const script = (task) => (task.text === 'wait' ? task.untilCancelled() : task.fail('No such line'));
  const { agent, client } = await startPair({ script });
  const [{ execute }] = await client.tools();
  expect(await execute({ message: 'x', taskId: '' })).toEqual({ success: false, error: 'No such line' });
  expect((await rejectionOf(execute({ text: 'x' }))).code).toBe('agent.invalid_request');

  const aborter = new AbortController();
  const call = rejectionOf(execute({ message: 'wait' }, { abortSignal: aborter.signal }));
  await until(() => agent.tasks.length === 2);
  aborter.abort();
  expect((await call).code).toBe('workflow.cancelled');
  await until(() => statesOf(agent)[1] === 'CANCELED');
});

it('makes unique names that model APIs accept', async () => {
  const agents = {
    'a.b': ['c'],
    'a b': ['c', 'c'],
    故障诊断: ['定位', '修复'],
    '5G core': [],
    ['x'.repeat(80)]: ['one', 'two'],
    Plain: ['find-line'],
  };
  const agentCards = Object.entries(agents).map(([name, ids]) => ({
    ...cardAt('http://127.0.0.1:1', { name }),
    skills: ids.map((id) => ({ id, name: id })),
  }));
  const namesOf = async (options?) => (await startClient({ agentCards }).client.tools(options)).map(({ name }) => name);
  const names = await namesOf();

  expect(new Set(names).size).toBe(9);
  expect(names.filter((name) => !/^[a-zA-Z_][\w-]{0,63}$/.test(name))).toEqual([]);
  expect(names).toEqual(expect.arrayContaining(['Plain_find-line', '_5G_core']));
  expect(names).toEqual(expect.arrayContaining(await namesOf({ agents: ['故障诊断', 'Plain'] })));
});
