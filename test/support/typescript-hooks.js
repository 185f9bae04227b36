// For `node --import`. It loads our TypeScript in about half the time of @swc-node/register, and tests boot many replicas.
import { readFileSync } from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { transformSync } from '@swc/core';
import { swcOptions } from './swc-options.js';

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  if (!context.parentURL?.endsWith('.ts') || !/^\..*\.js$/.test(specifier)) return next(specifier, context);
  return { url: new URL(specifier.replace(/js$/, 'ts'), context.parentURL).href, shortCircuit: true };
}

export function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  const { code } = transformSync(readFileSync(new URL(url), 'utf8'), { ...swcOptions, swcrc: false });
  return { format: 'module', source: code, shortCircuit: true };
}
