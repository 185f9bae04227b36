// `node scripts/run-typescript.js FILE ...args` runs a demo, a rig or a program of the tests without a build.
// It compiles what has changed into .compiled/ and runs that. Node's loader hooks would double the time of each start,
// and the tests start over a hundred processes. `node --enable-source-maps` gives stack traces the source's lines.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { swcOptions } from './swc-options.js';

const FOLDERS = ['apps', 'bench', 'libs', 'scripts', 'test'];
const require = createRequire(import.meta.url);
const main = resolve(process.argv[2]);

// The file may belong to another checkout, such as the release that the upgrade test unpacks.
const rootOf = (folder) =>
  existsSync(join(folder, 'package.json')) || folder === dirname(folder) ? folder : rootOf(dirname(folder));
const root = rootOf(dirname(main));
const outputOf = (source) => join(root, '.compiled', relative(root, source).replace(/\.ts$/, '.js'));
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;

function compile(filename, output) {
  const options = { ...swcOptions, filename, swcrc: false, sourceMaps: 'inline', inlineSourcesContent: false };
  const { code } = require('@swc/core').transformSync(readFileSync(filename, 'utf8'), options);
  mkdirSync(dirname(output), { recursive: true });
  // A file finds its resources from where its source lies.
  const url = JSON.stringify(pathToFileURL(filename));
  // It is written aside and renamed, so that a process that starts meanwhile never reads half of it.
  writeFileSync(`${output}.${process.pid}`, code.replaceAll('import.meta.url', url));
  renameSync(`${output}.${process.pid}`, output);
}

const sources = FOLDERS.map((name) => join(root, name))
  .filter(existsSync)
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((path) => /(?<!\.spec|\.d)\.[jt]s$/.test(path));
const optionsChangedAt = changedAt(require.resolve('./swc-options.js'));
for (const source of sources) {
  const output = outputOf(source);
  if (changedAt(output) <= Math.max(changedAt(source), optionsChangedAt)) compile(source, output);
}

process.argv.splice(1, 2, main);
await import(pathToFileURL(outputOf(main)));
