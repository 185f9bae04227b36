import { jsonSchema, streamObject, streamText } from 'ai';
import OpenAI from 'openai';
import { eventually } from '../../../../test/spec-support/waiting.js';
import { ScriptedLlm } from '../../../testing/src/scripted-llm.js';
import { servers, stateOf, textsOf } from '../spec-support/harness.js';

const serve = servers();
const request = { model: 'scripted', messages: [{ role: 'user', content: 'go' }] };
let llm, openai;
beforeEach(async () => {
  llm = await ScriptedLlm.start();
  openai = new OpenAI({ baseURL: llm.options.baseUrl, apiKey: llm.options.apiKey, maxRetries: 0 });
});
afterEach(() => llm.close());

/** The least that the `ai` package needs of a provider. */
const model = {
  specificationVersion: 'v3',
  provider: 'scripted',
  modelId: 'scripted',
  supportedUrls: {},
  async doStream({ abortSignal: signal }) {
    const chunks = await openai.chat.completions.create({ ...request, stream: true }, { signal });
    async function* parts() {
      yield { type: 'text-start', id: '0' };
      for await (const { choices } of chunks)
        yield { type: 'text-delta', id: '0', delta: choices[0].delta.content ?? '' };
      yield { type: 'text-end', id: '0' };
      yield { type: 'finish', finishReason: { unified: 'stop' }, usage: { inputTokens: {}, outputTokens: {} } };
    }
    return { stream: ReadableStream.from(parts()) };
  },
};
const aiCall = ({ signal }) => ({ model, prompt: 'go', abortSignal: signal, maxRetries: 0, onError: () => undefined });

describe.each([
  ["openai's create", () => openai.chat.completions.create({ ...request, stream: true })],
  ["openai's stream helper", () => openai.chat.completions.stream(request)],
  ["ai's streamText", (task) => streamText(aiCall(task))],
])('the result of %s', (_name, handle) => {
  it('is streamed as text', async () => {
    llm.answer('Port 7 is down');
    const gists = await (await serve(handle)).stream().gists();
    expect(gists.slice(1)).toEqual([...['Port ', '7 ', 'is ', 'down'].map((text) => `artifact ${text}`), 'COMPLETED']);
  });

  it('fails the task where the model fails', async () => {
    llm.answer(ScriptedLlm.httpError(401, 'Wrong key'));
    const agent = await serve(handle);
    const task = await agent.send();
    expect([stateOf(task), task.status.message.parts]).toEqual(['FAILED', [{ text: 'The agent failed' }]]);
    expect(agent.logs).toEqual([expect.stringContaining('Wrong key')]);
  });

  it('hangs up on a model that has gone silent when the task is cancelled', async () => {
    llm.answer(ScriptedLlm.stall({ afterText: 'Port' }));
    const agent = await serve(handle);
    const { id } = await agent.start();
    await eventually(async () => expect(textsOf(await agent.get(id))).toEqual(['Port']));
    await agent.cancel(id);
    await llm.requests[0].closed;
    expect([stateOf(await agent.get(id)), agent.logs]).toEqual(['CANCELED', []]);
  });
});

it("streams the text of ai's streamObject", async () => {
  llm.answer('{"port": 7}');
  const agent = await serve((task) => streamObject({ ...aiCall(task), schema: jsonSchema({ type: 'object' }) }));
  expect(textsOf(await agent.send())).toEqual(['{"port": 7}']);
});

describe("a stream of openai's Responses API", () => {
  const respondWith = (...events) => {
    const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
    const client = openai.withOptions({ fetch: async () => new Response(body) });
    return serve(() => client.responses.create({ model: 'scripted', input: 'go', stream: true }));
  };
  const said = { type: 'response.output_text.delta', delta: 'Up' };

  it('gives its text, and not its reasoning', async () => {
    const thought = { type: 'response.reasoning_summary_text.delta', delta: 'Hmm' };
    const task = await (await respondWith({ type: 'response.created' }, thought, said)).send();
    expect([stateOf(task), textsOf(task)]).toEqual(['COMPLETED', ['Up']]);
  });

  it('fails with the response', async () => {
    const agent = await respondWith(said, { type: 'response.failed', response: { error: { message: 'Overloaded' } } });
    expect([stateOf(await agent.send()), agent.logs]).toEqual(['FAILED', [expect.stringContaining('Overloaded')]]);
  });
});
