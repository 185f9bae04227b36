import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../apps/rigs/local-servers/src/programs.js';
import { closing } from '../spec-support/closing.js';
import { outputOf, startProgram } from '../spec-support/programs.js';
import { scratchFolder } from '../spec-support/scratch.js';
import {
  APPS,
  describeWithRegistry,
  env,
  gitUrlIn,
  INSTALL_MS,
  installApp,
  tarballIn,
  writeFiles,
} from './spec-support/consumer.js';
import { anchorsOf, codeBlocks } from './spec-support/markdown.js';

describeWithRegistry('the installed package', () => {
  const folder = scratchFolder();
  let sources;
  beforeAll(
    async () => (sources = { 'npm pack': await tarballIn(folder.root), 'a git URL': await gitUrlIn(folder.root) }),
    INSTALL_MS,
  );

  it('passes publint and Are the Types Wrong', async () => {
    expect(
      await outputOf('npx', ['--no', '--', 'publint', '--strict', '--level', 'warning', sources['npm pack']], { env }),
    ).toContain('All good');
    expect(await outputOf('npx', ['--no', '--', 'attw', sources['npm pack']], { env })).toContain('No problems found');
  }, 300_000);

  describe.each([
    ['npm pack', 'a CommonJS Nest 11 app'],
    ['a git URL', 'an ESM Nest 12 app'],
  ])('from %s in %s', (source, app) => {
    const cwd = join(folder.root, `${source} ${app}`.replaceAll(' ', '-'));
    const node = (...args) => outputOf(process.execPath, args, { cwd, env });
    beforeAll(() => installApp(cwd, APPS[app], sources[source]), INSTALL_MS);

    it("compiles and runs the README's samples, and the agent that hands its work to them", async () => {
      const ports = { 3000: await freePort(), 3001: await freePort() };
      const onFreePorts = (code) => code.replace(/\b300[01]\b/g, (port) => ports[port]);
      const samples = ['README.md', 'docs/guides/agents.md']
        .flatMap((page) => codeBlocks(page, 'ts'))
        .filter(({ file }) => file);
      expect(samples.map(({ file }) => file)).toEqual(['src/greeter.ts', 'src/plain.ts', 'src/host.ts']);
      writeFiles(cwd, Object.fromEntries(samples.map(({ file, code }) => [file, onFreePorts(code)])));
      await node('node_modules/typescript/bin/tsc');

      for (const name of ['greeter', 'host']) {
        const server = await closing(startProgram(process.execPath, [`dist/${name}.js`], { cwd, env }));
        await server.printed(/successfully started/);
      }
      expect(await node('dist/plain.js')).toContain('Hello, Ana');

      const send = codeBlocks('README.md', 'sh').find(({ code }) => code.startsWith('npx a2at')).code;
      for (const command of [send, send.replace('3000', '3001')]) {
        const script = onFreePorts(command).replace('npx ', 'npx --no ');
        expect(await outputOf('sh', ['-ec', script], { cwd, env })).toContain('Hello, Ana');
      }
    }, 300_000);

    it('has its resources, its command and its testing door', async () => {
      const prompts = (language) =>
        `console.log(new (require('nestjs-a2at/content').A2atContent)({ language: '${language}' }).getPrompts().length)`;
      const script = [
        prompts('en-US'),
        prompts('zh-CN'),
        "console.log(require('nestjs-a2at/testing').fakeTask('hi').text)",
      ].join(';');
      expect(await node('--no-warnings', '--input-type=commonjs', '-e', script)).toBe('17\n17\nhi\n');
      expect(await outputOf('npx', ['--no', 'a2at', 'keygen'], { cwd, env })).toMatch(/^[0-9a-f]{64}$/m);
    });

    it('gives `import` and `require` the same classes and tokens', async () => {
      const script = `
        const require = (await import('node:module')).createRequire(process.cwd() + '/');
        for (const door of ['', '/engine', '/content', '/testing']) {
          const [imported, required] = [await import('nestjs-a2at' + door), require('nestjs-a2at' + door)];
          console.log(Object.keys(imported).every((name) => imported[name] === required[name]));
        }`;
      expect(await node('--no-warnings', '--input-type=module', '-e', script)).toBe('true\n'.repeat(4));
    });

    it('has every page and picture that its README links to', () => {
      const root = join(cwd, 'node_modules/nestjs-a2at');
      const links = [...readFileSync(join(root, 'README.md'), 'utf8').matchAll(/\]\((?!https:)([^)]+)\)/g)];
      expect(links.length).toBeGreaterThan(10);
      const isAlive = (link) => {
        const [file, anchor] = link.split('#');
        const path = join(root, file || 'README.md');
        return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor));
      };
      expect(links.map(([, link]) => link).filter((link) => !isAlive(link))).toEqual([]);
    });

    it('names the packages that an optional part lacks', async () => {
      const script = `
        const { A2atModule } = await import('nestjs-a2at');
        const { NestFactory } = await import('@nestjs/core');
        const module = A2atModule.forRoot({ configFile: false, store: { url: 'postgres://127.0.0.1:1/none' } });
        await NestFactory.createApplicationContext(module, { logger: false, abortOnError: false }).catch((error) => console.log(error.message));`;
      expect(await node('--input-type=module', '-e', script)).toMatch(/npm install .*pg/);
    });
  });

  it(
    'gives a program without Nest the engine, the content layer and the command',
    async () => {
      const cwd = join(folder.root, 'no-nest');
      writeFiles(cwd, { 'package.json': { private: true } });
      await outputOf('npm', ['install', sources['npm pack']], { cwd, env });
      const script = `
      for (const door of ['engine', 'content', 'testing']) await import('nestjs-a2at/' + door);
      console.log(await import('@nestjs/common').catch((error) => error.code));`;
      expect(await outputOf(process.execPath, ['--input-type=module', '-e', script], { cwd, env })).toBe(
        'ERR_MODULE_NOT_FOUND\n',
      );
      expect(await outputOf('npx', ['--no', '--', 'a2at', '--help'], { cwd, env })).toContain('doctor');
    },
    INSTALL_MS,
  );
});
