import 'reflect-metadata';
import assert from 'node:assert';
import { Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { A2atModule } from '../../libs/nest/src/public.js';
import { closing } from './closing.js';

export const PLATFORMS = ['express', 'fastify'];

/** Keeps the module from reading the developer's configuration file and environment. */
export const ISOLATED = { configFile: false, ignoreEnv: true };

function nestLogger(lines) {
  const record = (...parts) => lines.push(parts.join(' '));
  return { log: record, warn: record, error: record, debug: record, verbose: record, fatal: record };
}

/**
 * Boots an app on a loopback port, and closes it after the test. `lines` holds all that it logged.
 * `override` gets the testing module's builder, and `setUp` gets the app before it initialises.
 */
export async function boot(
  settings,
  {
    root = A2atModule.forRoot({ ...ISOLATED, ...settings }),
    imports = [],
    providers = [],
    controllers = [],
    platform = 'express',
    fastify = undefined,
    override = undefined,
    setUp = undefined,
    lines = [],
    logger = nestLogger(lines),
    outlivesTest = false,
    ...unknown
  } = {},
) {
  // A misspelt option would leave a test passing without its set-up.
  assert.deepEqual(unknown, {});
  const builder = Test.createTestingModule({ imports: [root, ...imports], providers, controllers });
  override?.(builder);
  const module = await builder.setLogger(logger).compile();
  const adapter =
    platform === 'fastify' ? [new (await import('@nestjs/platform-fastify')).FastifyAdapter(fastify)] : [];
  const app = module.createNestApplication(...adapter, { logger });
  if (!outlivesTest) closing(app);
  await setUp?.(app);
  await app.listen(0, '127.0.0.1');
  return { app, lines, url: await app.getUrl() };
}

/** A module of the app that exports nothing. */
export function featureModule(...providers) {
  @Module({ providers })
  class FeatureModule {}
  return FeatureModule;
}

/** A workflow of one remote step. */
export const oneStep = (agent, id = 'one-step') => ({
  id,
  name: id,
  steps: [{ name: 'ask', subtasks: [{ agent, description: 'Say hello' }] }],
});
