import * as ai from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { transformSync } from '@swc/core';
import * as engine from '../../libs/engine/src/public.js';
import { codeBlocks } from '../package/spec-support/markdown.js';
import { startAgent } from './spec-support/harness.js';

const samples = codeBlocks('docs/guides/calling-agents.md', 'ts').map(({ code }) => code);
const AsyncFunction = (async () => undefined).constructor;

/** Runs a sample against a travel agent, and gives what it printed. */
async function run(sample, model?) {
  const script = (task) => {
    if (task.turn === 1) return task.inputRequired('Where to?');
    if (task.turn === 2) return `Booked: ${task.text}`;
    ['Ho', 'tel Tejo'].forEach((text, index) => task.artifact(text, { append: index > 0 }));
  };
  const agent = await startAgent({ name: 'Travel', script });
  let printed = '';
  const write = (text) => (printed += text);
  const scope = {
    require: (name) => ({ ai, 'nestjs-a2at/engine': engine })[name],
    process: { env: { TRAVEL_URL: agent.url }, stdout: { write } },
    console: { log: (text) => write(`${text}\n`) },
    exports: {},
    model,
  };
  const jsc = { target: 'es2023', parser: { syntax: 'typescript' } };
  const { code } = transformSync(sample, { jsc, module: { type: 'commonjs' } });
  await AsyncFunction(...Object.keys(scope), code)(...Object.values(scope));
  return printed;
}

it('the page opens with a chat of ten lines', async () => {
  expect(samples[0].trim().split('\n')).toHaveLength(10);
  expect(await run(samples[0])).toBe('Where to?\nBooked: To Lisbon\nHotel Tejo');
});

it("a model in the AI SDK calls an agent as a tool, and answers the agent's question", async () => {
  const model = new MockLanguageModelV3({
    async doGenerate({ prompt, tools }) {
      const result = prompt.at(-1).content[0].output?.value;
      const input = result ? { message: 'Lisbon', taskId: result.taskId } : { message: 'Book a flight' };
      const call = {
        type: 'tool-call',
        toolCallId: `${prompt.length}`,
        toolName: tools[0].name,
        input: JSON.stringify(input),
      };
      return {
        content: [result?.success ? { type: 'text', text: result.text } : call],
        finishReason: { unified: result?.success ? 'stop' : 'tool-calls' },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
  expect(
    await run(
      samples.find((code) => code.includes("from 'ai'")),
      model,
    ),
  ).toBe('Booked: Lisbon\n');
  expect(model.doGenerateCalls[0].tools).toMatchObject([{ inputSchema: { required: ['message'] } }]);
});
