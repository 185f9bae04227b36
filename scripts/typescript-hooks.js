// For `node --import`. It runs our TypeScript without a build: the demos, the rigs, and the programs that tests start.
// Add `--enable-source-maps` for stack traces with the source's line numbers.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire, register } from 'node:module';
import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { swcOptions } from './swc-options.js';

if (isMainThread) register(import.meta.url);

const require = createRequire(import.meta.url);
const CACHE = fileURLToPath(new URL('../node_modules/.cache/typescript-hooks/', import.meta.url));
const OPTIONS = { ...swcOptions, swcrc: false, sourceMaps: 'inline', inlineSourcesContent: false };
const COMPILER = JSON.stringify([require('@swc/core/package.json').version, OPTIONS]);

/** The tests start over a hundred processes, so each file is compiled once and kept under the hash of its text. */
function compiled(filename) {
  const source = readFileSync(filename, 'utf8');
  const kept = CACHE + createHash('sha1').update(`${COMPILER}${filename}${source}`).digest('hex');
  if (!existsSync(kept)) {
    mkdirSync(CACHE, { recursive: true });
    // Written aside and renamed, so that another process never reads half of it.
    writeFileSync(`${kept}.${process.pid}`, require('@swc/core').transformSync(source, { ...OPTIONS, filename }).code);
    renameSync(`${kept}.${process.pid}`, kept);
  }
  return readFileSync(kept, 'utf8');
}

export function resolve(specifier, context, next) {
  const url = /^\..*\.js$/.test(specifier) && new URL(specifier.replace(/js$/, 'ts'), context.parentURL);
  const isOurs = url && !url.pathname.includes('/node_modules/') && existsSync(url);
  return isOurs ? { url: url.href, shortCircuit: true } : next(specifier, context);
}

export function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  return { format: 'module', source: compiled(fileURLToPath(url)), shortCircuit: true };
}
