import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { freePort } from '../../apps/rigs/local-servers/src/programs.js';
import { closing } from '../spec-support/closing.js';
import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { outputOf, startProgram } from '../spec-support/programs.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';
import { describeWithRegistry, env, INSTALL_MS, tarballIn, writeFiles } from './spec-support/consumer.js';
import { TutorialReader } from './spec-support/tutorial-reader.js';

/** Nest 12's command line and its Jest project need Node 24. */
const node24 = process.versions.node.split('.')[0] >= 24 ? '' : process.env.A2AT_TEST_NODE_24_BIN;

// The tutorial makes the third kind of project: Nest 12 with Vitest.
const PROJECTS = {
  'Nest 11, with nestjs-cls, JWT, the throttler, Swagger and socket.io': {
    cli: '@nestjs/cli@11',
    bin: '',
    companions: [
      ...['jwt', 'swagger', 'websockets', 'platform-socket.io'].map((name) => `@nestjs/${name}@11`),
      ...['@nestjs/throttler@6', 'nestjs-cls@6'],
    ],
  },
  'Nest 12, with Jest': {
    cli: '@nestjs/cli@12',
    flags: ['--no-observe', '--skip-skills', '--type', 'cjs'],
    bin: node24,
  },
};

const envWith = (bin) => ({ ...env, NO_COLOR: '1', PATH: [bin, env.PATH].filter(Boolean).join(delimiter) });

/** Adds a folder of stock-files, with its imports spelt as the generated code spells them. */
function addFiles(cwd, name) {
  const root = join('test/package/stock-files', name);
  const hasEndings = readFileSync(join(cwd, 'src/main.ts'), 'utf8').includes(".js'");
  for (const file of readdirSync(root, { recursive: true }).filter((path) => path.endsWith('.ts'))) {
    const code = readFileSync(join(root, file), 'utf8');
    writeFiles(cwd, { [file]: hasEndings ? code : code.replaceAll(".js'", "'") });
  }
  return hasEndings ? '.js' : '';
}

function addToAppModule(cwd, list, entry, from) {
  const code = readFileSync(join(cwd, 'src/app.module.ts'), 'utf8').replace(`${list}: [`, `$&${entry}, `);
  writeFiles(cwd, { 'src/app.module.ts': `import { ${/^\w+/.exec(entry)} } from '${from}';\n${code}` });
}

describeWithRegistry('a project as `nest new` makes it', () => {
  const folder = scratchFolder();
  let tarball;
  beforeAll(async () => (tarball = await tarballIn(folder.root)), INSTALL_MS);

  for (const [index, [title, { cli, flags = [], bin, companions }]] of Object.entries(PROJECTS).entries()) {
    if (bin === undefined) {
      it.skip(`${title} (needs Node 24, or its folder in A2AT_TEST_NODE_24_BIN)`, () => undefined);
      continue;
    }
    it(
      `${title}: passes its own tests and build with an agent`,
      async () => {
        const cwd = join(folder.root, `app${index}`);
        const options = { cwd, env: envWith(bin) };
        const npm = (...args) => outputOf('npm', args, options);
        const generate = ['new', `app${index}`, '--strict', '--skip-git', '--skip-install', '-p', 'npm', ...flags];
        await outputOf('npx', ['--yes', cli, ...generate], { ...options, cwd: folder.root });
        await npm('install', tarball, 'class-validator', ...(companions ?? []));

        const ending = addFiles(cwd, 'agent');
        addToAppModule(cwd, 'imports', 'A2atModule.forRoot()', 'nestjs-a2at');
        addToAppModule(cwd, 'providers', 'DeskAgent', `./desk.agent${ending}`);
        if (companions) {
          addFiles(cwd, 'companions');
          addToAppModule(cwd, 'imports', 'CompanionsModule', `./companions.module${ending}`);
        }

        expect(await npm('test')).toMatch(/Tests:? +3 passed/);
        expect(await npm('run', 'test:e2e')).toMatch(companions ? /Tests:? +9 passed/ : /Tests:? +3 passed/);
        await npm('run', 'build');
        const port = await freePort();
        const app = await closing(startProgram('node', ['dist/main.js'], { cwd, env: { ...options.env, PORT: port } }));
        await app.printed(/successfully started/);
        // Nest logs its start a moment before it listens.
        const card = await until(() =>
          fetch(`http://127.0.0.1:${port}/.well-known/agent-card.json`).catch(() => false),
        );
        expect(await card.json()).toMatchObject({ name: 'Desk', skills: [{ id: 'quote' }] });
      },
      INSTALL_MS,
    );
  }

  const tutorial = node24 === undefined ? describe.skip : describe;
  tutorial('the tutorial (needs Node 24, or its folder in A2AT_TEST_NODE_24_BIN)', () => {
    const { root } = scratchFolder();
    const reader = new TutorialReader(root, envWith(node24));
    afterAll(() => reader.close());

    it(
      'leads from `nest new` to an approved order',
      async () => {
        cpSync(tarball, join(root, basename(tarball)));
        await reader.follow([1, 2, 3, 4, 5]);
      },
      INSTALL_MS,
    );

    describeWithPostgres('on two replicas', () => {
      const newDatabase = freshDatabases();
      it('finishes an order whose replica is killed', async () => reader.follow([6], await newDatabase()), INSTALL_MS);
    });
  });
});
