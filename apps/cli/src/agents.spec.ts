import { readdirSync } from 'node:fs';
import { agentCardJson, MessageContent } from '../../../libs/protocol/src/index.js';
import { TestCa } from '../../../libs/testing/src/certificates.js';
import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { ScriptedRegistryCenter } from '../../../libs/testing/src/scripted-registry-center.js';
import { closing } from '../../../test/spec-support/closing.js';
import { scratchFolder } from '../../../test/spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../../../test/spec-support/shared-data.js';
import { eventually, gate } from '../../../test/spec-support/waiting.js';
import { cli, startCli } from './spec-support/cli.js';

const scratch = scratchFolder();
const startAgent = async (options) => closing(await ScriptedAgent.start({ name: 'City', ...options }));
const jsonFile = (name, value) => scratch.write(name, JSON.stringify(value));

describe('card', () => {
  it('shows a card from a URL or a file', async () => {
    const agent = await startAgent();
    const { stdout } = await cli(['card', agent.url]);
    expect(stdout).toMatch(/^name +City\n[^]*\ninterfaces +HTTP\+JSON 1\.0 http:\S+\nstreaming +yes\n/);
    const json = (await cli(['card', agent.url, '--json'])).stdout;
    expect(JSON.parse(json)).toEqual(agentCardJson(agent.card));
    expect((await cli(['card', scratch.write('card.json', json)])).stdout).toBe(stdout);
  });

  it('trusts a private CA only when told to', async () => {
    const ca = await TestCa.create();
    closing({ close: () => ca.dispose() });
    const { url } = await startAgent({ tls: await ca.issue() });
    expect((await cli(['card', url])).code).toBe(1);
    expect(await cli(['card', url, '--ca', ca.certPath])).toMatchObject({ code: 0, stderr: '' });
    expect(await cli(['card', url, '--no-ssl-verify'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('INSECURE_TLS'),
    });
  });
});

describe('send', () => {
  it('prints chunks while the task runs, and each once', async () => {
    const rest = gate();
    const agent = await startAgent({
      async script(task) {
        task.progress('looking');
        task.artifact(`${task.text}: 端口`);
        await rest.opened;
        task.artifact('中断\u001b[2J', { append: true });
        return { port: 7 };
      },
    });
    const { output, result } = startCli(['send', agent.url, '-'], { stdin: 'line 1\n' });
    await eventually(() =>
      expect(output).toMatchObject({ stdout: 'line 1: 端口', stderr: expect.stringContaining('[working] looking') }),
    );
    rest.open();
    expect(await result).toMatchObject({ code: 0, stdout: 'line 1: 端口中断\\u001b[2J\n{"port":7}\n' });
  });

  it.each([
    [{ streaming: false }, []],
    [{ binding: 'JSONRPC' }, []],
    [{ binding: 'GRPC' }, []],
    [{ actionStyle: 'slash' }, ['--slash']],
    [{ script: (task) => task.reply(task.text) }, []],
  ])('gets the answer of an agent with %j', async (options, flags) => {
    expect(await cli(['send', (await startAgent(options)).url, 'hello', ...flags])).toMatchObject({
      code: 0,
      stdout: 'hello\n',
    });
  });

  it.each([
    ['an artifact', (task, content) => task.artifact(content)],
    ['a bare message', (task, content) => task.reply(content)],
  ])('names the files in %s', async (_where, answer) => {
    const parts = [{ text: 'see' }, { url: 'https://files.example/a' }, { raw: 'YWJj', filename: 'b.txt' }];
    const agent = await startAgent({ script: (task) => answer(task, MessageContent.of({ parts })) });
    expect((await cli(['send', agent.url, 'a'])).stdout).toBe('see\n[file https://files.example/a]\n[file b.txt]\n');
  });

  it('prefers the binding of --protocol', async () => {
    const agent = await startAgent();
    const card = agentCardJson(agent.card);
    card.supportedInterfaces.push({ ...card.supportedInterfaces[0], protocolBinding: 'JSONRPC' });
    await cli(['send', jsonFile('both.json', card), 'a', '--protocol', 'JSONRPC']);
    expect(agent.requests).toMatchObject([{ binding: 'JSONRPC' }]);
  });

  it('exits 1 for a task that fails, with its result as JSON', async () => {
    const agent = await startAgent({ script: (task) => task.fail('no such line') });
    const { code, stderr, lines } = await cli(['send', agent.url, 'a', '--json']);
    expect([code, stderr]).toEqual([1, 'error: no such line [a2a.task_failed]\n']);
    expect(lines().slice(-2)).toMatchObject([
      { type: 'result', success: false },
      { error: { code: 'a2a.task_failed' } },
    ]);
  });

  it('leaves a question open, and goes on with the flags that it prints', async () => {
    const script = (task) => (
      task.artifact(task.text),
      task.turn === 1 ? task.inputRequired('Which port?') : undefined
    );
    const agent = await startAgent({ script });
    const hintOf = ({ stderr }) => /--(task|context) [\w-]+/.exec(stderr)[0].split(' ');
    const asked = await cli(['send', agent.url, 'Diagnose']);
    expect(asked).toMatchObject({ code: 1, stdout: 'Diagnose\nWhich port?\n' });
    const answered = await cli(['send', agent.url, '7', ...hintOf(asked)]);
    expect(answered).toMatchObject({ code: 0, stdout: '7\n' });
    expect(await cli(['send', agent.url, 'Thanks', ...hintOf(answered)])).toMatchObject({
      code: 0,
      stdout: 'Thanks\n',
    });

    const [{ id, contextId }] = agent.tasks;
    expect(agent.messages).toMatchObject([undefined, id, undefined].map((taskId) => ({ taskId, contextId })));
  });

  it('cancels the remote task on Ctrl-C', async () => {
    const agent = await startAgent({ script: (task) => task.untilCancelled() });
    const controller = new AbortController();
    const { output, result } = startCli(['send', agent.url, 'a'], { signal: controller.signal });
    await eventually(() => expect(output.stderr).toContain('[working]'));
    controller.abort();
    expect([(await result).code, agent.tasks[0].state]).toEqual([1, 'TASK_STATE_CANCELED']);
  });

  it("logs in to a configured agent, and never for a stranger that takes that agent's name", async () => {
    const fields = { username: 'u', password: 'planted-password' };
    const [agent, stranger] = [await startAgent({ login: { fields } }), await startAgent({ login: { fields } })];
    const credentials = jsonFile('credentials.json', {
      City: { bearerAuth: { login_url: agent.loginUrl, ...fields } },
    });
    const psop = jsonFile('one.json', { steps: [{ name: 'a', subtasks: [{ agent: 'City', description: 'a' }] }] });
    const configOf = (card) => [
      '--config',
      jsonFile('a2at.json', { a2at: { agents: { cards: [card], credentialsPath: credentials } } }),
    ];
    for (const card of [agent.url, jsonFile('city.json', agentCardJson(agent.card))]) {
      const { code, stderr } = await cli(['send', agent.url, 'a', '--verbose', ...configOf(card)]);
      expect([code, stderr]).toEqual([
        0,
        expect.stringMatching(/^(?![^]*planted)[^]*PROTOCOL.*"authorization":"\*\*\*"/),
      ]);
      expect((await cli(['run', psop, '--card', `${agent.url}/`, ...configOf(card)])).code).toBe(0);
      for (const argv of [
        ['send', stranger.url, 'a'],
        ['run', psop, '--card', stranger.url],
      ]) {
        expect(await cli([...argv, ...configOf(card)])).toMatchObject({
          code: 1,
          stderr: expect.stringContaining('--credentials'),
        });
      }
    }
    expect(new Set(stranger.requests.map(({ operation }) => operation))).toEqual(new Set(['GetAgentCard']));
    expect((await cli(['send', agent.url, 'a', '--credentials', credentials])).code).toBe(0);
  });
});

describe('tasks', () => {
  it('lists across pages, by state, and up to a limit', async () => {
    const agent = await startAgent();
    const ids = Array.from({ length: 120 }, () => agent.addTask());
    const waiting = agent.addTask('TASK_STATE_INPUT_REQUIRED');
    const { lines, stderr } = await cli(['tasks', agent.url, '--json', '--limit', '110']);
    expect([lines().map(({ taskId }) => taskId), stderr]).toEqual([
      ids.slice(0, 110),
      'There are more tasks; raise --limit\n',
    ]);
    expect(await cli(['tasks', agent.url, '--state', 'input-required'])).toMatchObject({
      stdout: expect.stringMatching(`^${waiting}  input-required  \\S+\n$`),
      stderr: '',
    });
  });

  it('cancels those that it can, and exits 1 for the others', async () => {
    const agent = await startAgent();
    const [, second] = [agent.addTask(), agent.addTask()];
    expect(await cli(['tasks', agent.url, '--cancel', 'unknown', second])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('a2a.task_not_found'),
    });
    expect(agent.tasks.map(({ live }) => live)).toEqual([true, false]);
  });
});

describe('run', () => {
  const remote = (name, agent, next) => ({ name, subtasks: [{ agent, description: name }], next });
  const steps = [
    remote('diagnose', 'City', [{ step: 'repair', condition: 'a fault' }, 'merge']),
    remote('repair', 'Crew', ['merge']),
    { name: 'merge', type: 'SelfLoop', subtasks: [{ agent: 'Host', description: 'merge' }] },
  ];
  const psop = () => jsonFile('psop.json', { steps });

  it('shows progress while real agents work, and passes the intent and results on', async () => {
    const done = gate();
    const city = await startAgent({ script: () => 'port 7' });
    const crew = await startAgent({ name: 'Crew', script: () => done.opened.then(() => 'repaired') });
    const { output, result } = startCli([
      'run',
      psop(),
      '--card',
      city.url,
      '--card',
      crew.url,
      '--allow',
      'repair',
      '--intent',
      'line 1',
    ]);
    await eventually(() =>
      expect(output.stderr).toMatch(/diagnose: done\n.*takes the edge to repair\n.*repair: started\n$/),
    );
    done.open();
    expect(await result).toMatchObject({
      code: 0,
      stdout: '== diagnose\nport 7\n== repair\nrepaired\n== merge\nport 7\nrepaired\n',
    });
    expect(crew.messages[0].content.parts).toEqual([
      { text: 'repair' },
      { text: 'line 1' },
      { data: { upstream: ['port 7'] } },
    ]);
  });

  it('sends nothing while an edge is undecided, or a card or a login is missing', async () => {
    const city = await startAgent();
    const run = (...flags) => cli(['run', psop(), '--card', city.url, ...flags]);
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('diagnose:repair  if "a fault"') });
    expect(await run('--allow', 'repare')).toMatchObject({ code: 2 });
    expect(await run('--allow', 'all')).toMatchObject({ code: 1, stderr: expect.stringContaining('agent.unknown') });
    const crew = await startAgent({ name: 'Crew', login: { fields: { username: 'u' } } });
    expect(await run('--allow', 'all', '--card', crew.url)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('auth.missing_credentials'),
    });
    expect(city.messages).toEqual([]);
  });

  it('fails the step of an agent that proposes, and cancels its task', async () => {
    const city = await startAgent({ script: (task) => task.propose('Which port?') });
    const file = jsonFile('one.json', { steps: [remote('ask', 'City')] });
    const { code, stderr } = await cli(['run', file, '--card', city.url]);
    expect([code, city.tasks[0].state]).toEqual([1, 'TASK_STATE_CANCELED']);
    expect(stderr).toMatch(/Which port\?\n.*ask: City: failed: .*proposes/);
  });

  it("finds cards in the registry, and exits 1 with a failed step's cause", async () => {
    const agents = [await startAgent({ script: (task) => task.fail('no data') }), await startAgent({ name: 'Crew' })];
    const registry = closing(await ScriptedRegistryCenter.start({ cards: agents.map(({ card }) => card) }));
    const { code, stderr } = await cli(['run', psop(), '--deny', 'all'], { env: { A2AT_REGISTRY_URL: registry.url } });
    expect([code, stderr]).toEqual([1, expect.stringContaining('diagnose: City: failed: no data [a2a.task_failed]')]);
  });

  it('against mocks takes every edge that is not denied', async () => {
    const stepsRun = async (...flags) =>
      Object.keys((await cli(['run', psop(), '--mock', '--json', ...flags])).lines().at(-1).stepOutputs);
    expect(await stepsRun()).toEqual(['diagnose', 'repair', 'merge']);
    expect(await stepsRun('--allow', 'all', '--deny', 'diagnose:repair')).toEqual(['diagnose', 'merge']);
  });
});

describeWithSharedData("run --mock on OpenAN's workflows", () => {
  it('runs each to its end', async () => {
    for (const name of readdirSync(sharedData('psop'))) {
      expect([name, (await cli(['run', sharedData(`psop/${name}`), '--mock'])).code]).toEqual([name, 0]);
    }
  });
});
