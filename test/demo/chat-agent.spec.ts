import { readFileSync } from 'node:fs';
import { ScriptedLlm } from '../../libs/testing/src/scripted-llm.js';
import { startTypeScript } from '../spec-support/programs.js';
import { call, message } from '../spec-support/requests.js';

const FILE = 'apps/examples/chat-agent/src/main.ts';

describe('npm run demo:chat', () => {
  let llm, program, base;
  beforeAll(async () => {
    llm = await ScriptedLlm.start();
    const env = { OPENAI_BASE_URL: llm.options.baseUrl, OPENAI_API_KEY: llm.options.apiKey, PORT: '0' };
    program = startTypeScript(FILE, [], { env });
    base = `${(await program.printed(/is at (\S+)\n/))[1]}/a2a/json`;
  }, 120_000);
  afterAll(() => Promise.all([program.close(), llm.close()]));

  const chunksOf = async (body) => {
    const { events } = await call(`${base}/message:stream`, { body });
    return events.flatMap(({ artifactUpdate }) => artifactUpdate?.artifact.parts[0].text ?? []);
  };

  it('is under 60 lines', () => {
    expect(readFileSync(FILE, 'utf8').split('\n').length).toBeLessThan(60);
  });

  it("streams the model's words, and tells it what was said before", async () => {
    llm.answer('Hello there, Ann', 'Ann');
    expect(await chunksOf(message('I am Ann', { contextId: 'talk' }))).toEqual(['Hello ', 'there, ', 'Ann']);
    await chunksOf(message('Who am I?', { contextId: 'talk' }));
    expect(llm.requests.at(-1).body.messages).toEqual([
      { role: 'user', content: 'I am Ann' },
      { role: 'assistant', content: 'Hello there, Ann' },
      { role: 'user', content: 'Who am I?' },
    ]);
  });

  it('translates with its typed skill, which refuses an unknown language', async () => {
    const translation = (to) =>
      message('', { parts: [{ data: { text: '你好', to } }], metadata: { skillId: 'translate' } });
    llm.answer('Hello');
    expect(await chunksOf(translation('English'))).toEqual(['Hello']);
    expect(llm.requests.at(-1).body.messages[0].content).toContain('into English');
    const { json } = await call(`${base}/message:send`, { body: translation('Latin') });
    expect(Object.keys(json.error.details[0].metadata)).toEqual(['to']);
  });
});
