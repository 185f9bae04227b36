import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { outputOf } from '../../spec-support/programs.js';
import { describeIf } from '../../spec-support/skipping.js';

export const INSTALL_MS = 900_000;

const isAsked = process.env.CI || process.env.npm_lifecycle_event === 'test:package';
export const describeWithRegistry = describeIf(isAsked, 'the npm registry: npm run test:package');

// Without the variables of the npm and Jest that run this test.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(?!config_)|npm_config_local_prefix|NODE_(ENV|OPTIONS)$|A2AT_)/.test(name),
);
export const env = {
  ...Object.fromEntries(inherited),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};

/** Copies the work tree's files into `folder`, without what git ignores. */
async function copyWorkTree(folder) {
  const files = (await outputOf('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])).split('\0');
  for (const file of files.filter((name) => name && existsSync(name))) cpSync(file, join(folder, file));
}

/** The URL of a git repository, made in `root`, that holds the work tree. */
export async function gitUrlIn(root) {
  const cwd = join(root, 'repository');
  await copyWorkTree(cwd);
  const git = (...args) =>
    outputOf('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd });
  await git('init', '-q');
  await git('add', '.');
  await git('commit', '-qm', 'Snapshot');
  return `git+${pathToFileURL(cwd).href}`;
}

/** The path of the packed package. CI packs it once for all tests; otherwise a copy in `root` is built and packed. */
export async function tarballIn(root) {
  if (process.env.A2AT_TEST_TARBALL) return process.env.A2AT_TEST_TARBALL;
  const cwd = join(root, 'source');
  await copyWorkTree(cwd);
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'), 'junction');
  const [tarball] = /nestjs-a2at-\S+\.tgz/.exec(await outputOf('npm', ['pack', '--silent'], { cwd, env }));
  return join(cwd, tarball);
}

export const APPS = {
  'an ESM Nest 12 app': { type: 'module', nest: '^12', typescript: '~6.0', module: 'nodenext' },
  'a CommonJS Nest 11 app': { type: 'commonjs', nest: '^11', typescript: '~5.9', module: 'commonjs' },
};

export function writeFiles(cwd, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

/** A new app with the package installed as a user would. */
export async function installApp(cwd, { type, nest, typescript, module }, source) {
  const dependencies = {
    ...Object.fromEntries(['common', 'core', 'platform-express'].map((name) => [`@nestjs/${name}`, nest])),
    ...{ 'reflect-metadata': '^0.2', rxjs: '^7', typescript, '@types/node': '^20' },
  };
  const compilerOptions = {
    ...{ module, target: 'es2023', strict: true, skipLibCheck: true, rootDir: 'src', outDir: 'dist', types: ['node'] },
    ...{ experimentalDecorators: true, emitDecoratorMetadata: true },
  };
  writeFiles(cwd, {
    'package.json': { private: true, type, dependencies },
    'tsconfig.json': { compilerOptions, include: ['src'] },
  });
  await outputOf('npm', ['install', source], { cwd, env });
}
