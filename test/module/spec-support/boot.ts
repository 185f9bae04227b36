import { Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { A2atModule } from '../../../libs/nest/src/public.js';

export const ISOLATED = { configFile: false, ignoreEnv: true };

const opened = [];
afterEach(async () => {
  for (const each of opened.splice(0).reverse()) await each.close();
});

/** Closes a server or an app after the test. */
export async function closing(pending) {
  const each = await pending;
  opened.push(each);
  return each;
}

/** A module of the app that exports nothing. */
export function featureModule(...providers) {
  @Module({ providers })
  class FeatureModule {}
  return FeatureModule;
}

export function recordingLogger(lines) {
  const record = (...parts) => lines.push(parts.join(' '));
  return { log: record, warn: record, error: record, debug: record, verbose: record, fatal: record };
}

/** A listening app with A2atModule and these options. `lines` has all that it logged. */
export async function boot(options, { imports = [], providers = [], controllers = [], ...rest } = {}) {
  const { root = A2atModule.forRoot({ ...ISOLATED, ...options }), customise, prepare, adapter, lines = [] } = rest;
  const builder = Test.createTestingModule({ imports: [root, ...imports], providers, controllers });
  customise?.(builder);
  const logger = recordingLogger(lines);
  const module = await builder.setLogger(logger).compile();
  const app = await closing(
    adapter ? module.createNestApplication(adapter, { logger }) : module.createNestApplication({ logger }),
  );
  prepare?.(app);
  await app.listen(0, '127.0.0.1');
  return { app, lines, url: await app.getUrl() };
}

/** A workflow of one remote step. */
export const oneStep = (agent, id = 'one-step') => ({
  id,
  name: id,
  steps: [{ name: 'ask', subtasks: [{ agent, description: 'Say hello' }] }],
});

export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}
