import { readdirSync, readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { decryptCredential, encryptCredential } from '../../../libs/agents/src/credentials/index.js';
import { savedForms, scratchFolder } from '../../../test/spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../../../test/spec-support/shared-data.js';
import { eventually } from '../../../test/spec-support/waiting.js';
import { cli, startCli } from './spec-support/cli.js';

const scratch = scratchFolder();
const KEY = '0123456789abcdef'.repeat(4);
const env = { A2AT_CRED_KEY: KEY };

describe('the command line', () => {
  it.each([
    [[]],
    [['nonsense']],
    [['graph']],
    [['tasks', 'a', '--limit', '0']],
    [['card', 'a', '--timeout', '0.0001']],
    [['card', 'http://']],
    [['encrypt', 'a-secret']],
  ])('exits 2 for %j, and says so in JSON too', async (argv) => {
    expect(await cli(argv)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/usage/i) });
    const { code, lines } = await cli([...argv, '--json']);
    expect([code, lines()]).toMatchObject([
      2,
      [{ error: { code: 'cli.usage', message: expect.stringMatching(/^\w+ /) } }],
    ]);
  });

  it("prints the package's version", async () => {
    const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(await cli(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  it.each(['validate', 'graph', 'card', 'send', 'tasks', 'run', 'encrypt', 'keygen', 'doctor'])(
    'has help for %s',
    async (command) => {
      expect(await cli([command, '--help'])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(`^Usage: a2at ${command}[^]*--json`),
      });
    },
  );

  it('asks for the scheme of a bare address', async () => {
    for (const argv of [['card'], ['run', scratch.write('w.yaml', 'steps: [{ name: a }]'), '--card']]) {
      expect(await cli([...argv, '127.0.0.1:8080'])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('https://127.0.0.1:8080'),
      });
    }
  });

  it('gives a failure as JSON too', async () => {
    const { code, lines } = await cli(['graph', `${scratch.root}/none.json`, '--json']);
    expect([code, lines()]).toMatchObject([1, [{ error: { code: 'file.not_found' } }]]);
  });
});

describe('validate', () => {
  const card =
    'name: A\ncapabilities: {}\nsupportedInterfaces:\n  - { url: "http://a.example", protocolBinding: JSONRPC }\n';
  const login = { login_url: 'https://a.example', username: 'u', password: encryptCredential('p', KEY) };

  it.each(Object.entries(savedForms))('tells the four kinds apart, saved %s', async (_form, save) => {
    const texts = [
      'steps:\n  - name: a\n',
      card,
      'a2at:\n  server:\n    path-prefix: /x\n',
      JSON.stringify({ A: { bearerAuth: login } }, null, 1),
    ];
    const { code, lines } = await cli(
      ['validate', '--json', ...texts.map((text, index) => scratch.write(`${index}.txt`, save(text)))],
      { env },
    );
    expect([code, ...lines().map(({ kind }) => kind)]).toEqual([0, 'workflow', 'card', 'config', 'credentials']);
  });

  it.each(['oauth: { client_id: a, client_secret: b }', 'key: { api_key: a }', 'basic: { username: a, password: b }'])(
    'knows a credentials file by %s',
    async (entry) => {
      const { code, stdout } = await cli(['validate', scratch.write('logins.yaml', `Acme: { ${entry} }`)]);
      expect([code, stdout]).toEqual([0, expect.stringContaining('credentials for 1 agent')]);
    },
  );

  it.each([
    [
      'w.yaml',
      'steps:\n  - name: a\n    next:\n      - step: lost\n',
      /w\.yaml:4: step "a" \(steps\[0\]\.next\[0\]\): .*"lost"/,
    ],
    ['w.json', '{"steps": [\n{"name": "a"},\n{"name": "b", "type": "Sometimes"}]}', /w\.json:3: step "b" .*Sometimes/],
    ['cut.json', '{\n"steps": [}', /cut\.json:2: is not valid JSON/],
    ['card.yaml', 'name: A\ncapabilities: {}\n', /card\.yaml: .*no supportedInterfaces/],
    ['twice.yaml', `${card}---\n${card}`, /two cards named "A"/],
    ['a2at.yaml', 'a2at:\n  agents:\n    ssl-verfy: false\n', /ssl-verfy.*ssl-verify/],
    ['other.json', '{"a": 1}', /say which with --as/],
    ['empty.json', '', /is empty/],
  ])('gives the place and cause in %s, and goes on to the next file', async (name, text, expected) => {
    const { code, stdout } = await cli(['validate', scratch.write(name, text), scratch.write('good.yaml', card)]);
    expect(code).toBe(1);
    expect(stdout).toMatch(expected);
    expect(stdout).toMatch(/\nok .*good\.yaml: 1 card: "A"\n$/);
  });

  it('takes the key that the app would, where two variables give one', async () => {
    const file = scratch.write('logins.json', JSON.stringify({ A: { bearerAuth: login } }));
    const both = { A2AT_AGENTS_CREDENTIAL_ENCRYPTION_KEY: KEY, A2AT_CRED_KEY: '0'.repeat(64) };
    expect((await cli(['validate', file], { env: both })).code).toBe(0);
  });

  it('says that a folder is one', async () => {
    expect((await cli(['validate', scratch.root])).stdout).toContain('is a folder');
  });

  it("checks an app's own partial card when told to, and says how", async () => {
    const file = 'config/cards/host.json';
    expect(await cli(['validate', file])).toMatchObject({ code: 1, stdout: expect.stringContaining('--as own-card') });
    expect((await cli(['validate', '--as', 'own-card', file])).code).toBe(0);
    expect((await cli(['validate', '--as', 'own-card', scratch.write('list.yaml', '- a')])).code).toBe(1);
  });

  it('takes the kind from --as', async () => {
    expect((await cli(['validate', '--as', 'card', scratch.write('bare.yaml', 'name: A')])).stdout).toContain(
      'has no capabilities',
    );
  });
});

describeWithSharedData("validate and graph on OpenAN's files", () => {
  const filesIn = (folder) => readdirSync(sharedData(folder)).map((name) => sharedData(`${folder}/${name}`));

  it('take them all', async () => {
    const files = [...filesIn('psop'), ...filesIn('cards'), sharedData('spn_agent_credentials.json')];
    expect(await cli(['validate', ...files], { env })).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining('FAIL'),
    });
    for (const file of filesIn('psop')) expect((await cli(['graph', file])).stdout).toMatch(/^flowchart TD\n[^]*->/);
  });
});

it('graph draws steps and edges, and keeps their text as text', async () => {
  const steps = [
    {
      name: '诊断"]-->x',
      type: 'AnySuccess',
      subtasks: [{ agent: 'A' }, { agent: '<b>' }],
      next: [{ step: 'merge', condition: 'a|b\nc' }, 'end'],
    },
    { name: 'merge', type: 'SelfLoop', next: ['endNode'] },
  ];
  expect((await cli(['graph', scratch.write('g.json', JSON.stringify({ steps }))])).stdout.split(/\n */)).toEqual([
    'flowchart TD',
    's0["诊断#34;#93;--#62;x<br/>A or #60;b#62;"]',
    's1("merge<br/>in the host")',
    'finish(("end"))',
    's0 -.->|"a#124;b c"| s1',
    's0 --> finish',
    's1 --> finish',
    '',
  ]);
});

describe('keygen and encrypt', () => {
  it.each([' 口令 ', ' 口令 \n', '\uFEFF 口令 \r\n', Buffer.from('\uFEFF 口令 \r\n', 'utf16le')])(
    'encrypt %j from stdin under a new key',
    async (stdin) => {
      const key = (await cli(['keygen'])).stdout.trim();
      const { stdout } = await cli(['encrypt'], { stdin, env: { A2AT_CRED_KEY: key } });
      expect(decryptCredential(stdout.trim(), key)).toBe(' 口令 ');
    },
  );

  it('ask at a terminal without showing what is typed', async () => {
    const modes = [];
    const stdin = Object.assign(new PassThrough(), { isTTY: true, setRawMode: (raw) => modes.push(raw) });
    const { output, result } = startCli(['encrypt', '--json'], { stdin, env });
    await eventually(() => expect(output.stderr).toBe('Secret: '));
    stdin.write('hunter3\x7f2\r');
    const { lines, stderr } = await result;
    expect([decryptCredential(lines()[0].value, KEY), stderr, modes]).toEqual(['hunter2', 'Secret: \n', [true, false]]);
  });

  it('refuse a missing key, an empty secret, and text that is not UTF-8', async () => {
    expect(await cli(['encrypt'], { stdin: 'a' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('A2AT_CRED_KEY'),
    });
    for (const stdin of ['\n', Buffer.from([0xbf, 0xda])])
      expect(await cli(['encrypt'], { stdin, env })).toMatchObject({ code: 2, stdout: '' });
  });
});
