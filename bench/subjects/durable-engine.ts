// A replica that runs workflows on PostgreSQL, as a user writes it.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { NestFactory } from '@nestjs/core';
import pg from 'pg';
import { A2atModule, TaskResult, WorkflowControlPoint, WorkflowRunner } from '../../libs/nest/src/public.js';
import type { RunQuery, TaskRequest } from '../../libs/nest/src/public.js';
import { elapsedMs } from '../harness/statistics.js';
import { workflowOf } from './our-engine.js';

const STARTS_AT_ONCE = 20;
const WEEK_MS = 7 * 24 * 3600 * 1000;

let workflows: WorkflowRunner;
let calls = 0;

@WorkflowControlPoint()
class Decisions {
  onSelfTask({ stepName, context }: TaskRequest): TaskResult {
    calls++;
    if (context === undefined || stepName !== 'step0') return TaskResult.success([]);
    if (context === 'bad') return TaskResult.failure('kpi.drop');
    if (context === 'sleep') return TaskResult.sleepUntil(new Date(Date.now() + WEEK_MS));
    return TaskResult.suspend({ key: 'approval', timeoutMs: WEEK_MS });
  }
}

export async function boot(url: string): Promise<void> {
  const imports = [A2atModule.forRoot({ configFile: false, ignoreEnv: true, store: { url } })];
  const root = { module: class AppModule {}, imports, providers: [Decisions] };
  workflows = (await NestFactory.createApplicationContext(root, { logger: ['error'] })).get(WorkflowRunner);
}

/** The time of so many runs at once. */
export async function runChains(size: number, count: number): Promise<number> {
  const workflow = workflowOf('chain', size);
  calls = 0;
  const run = async () => assert.ok((await workflows.run({ workflow })).success);
  const ms = await elapsedMs(() => Promise.all(Array.from({ length: count }, run)));
  assert.equal(calls, size * count);
  return ms;
}

/** Starts runs that wait for a week, half for a person and half asleep, and resolves once they are stored. */
export async function startWaiting(prefix: string, count: number): Promise<void> {
  const workflow = workflowOf('chain', 2);
  const indexes = new Array<undefined>(count).keys();
  const start = async () => {
    for (const index of indexes) {
      await workflows.start({ workflow, runId: prefix + index, context: index % 2 ? 'sleep' : 'suspend' }).started;
    }
  };
  await Promise.all(Array.from({ length: STARTS_AT_ONCE }, start));
}

export async function finish(runId: string): Promise<void> {
  await workflows.resume(runId, 'approval', 'yes');
  const { history } = await (await workflows.find(runId))!.result;
  assert.deepEqual(
    history.map(({ outputs }) => outputs),
    [['yes'], []],
  );
}

export async function runGoodAndBad(): Promise<void> {
  const workflow = workflowOf('chain', 2);
  const intent = 'Lower the power of the cells around the stadium by 3 dB';
  await workflows.run({ workflow, intent });
  await workflows.run({
    workflow: { ...workflow, id: 'bad' },
    intent,
    context: 'bad',
    caller: { id: 'bad', claims: {} },
  });
}

/** The mean time of a page. It follows the page tokens, and begins again after the last. */
export async function listRuns(query: RunQuery, pages: number): Promise<number> {
  let pageToken: string | undefined;
  const ms = await elapsedMs(async () => {
    for (let count = 0; count < pages; count++) {
      const page = await workflows.list({ ...query, pageToken });
      assert.equal(page.runs.length, 50);
      pageToken = page.nextPageToken;
    }
  });
  return ms / pages;
}

/** How many statements the process sends, DBOS's included, while it is left alone. */
export async function statementsIn(ms: number): Promise<number> {
  const prototype = pg.Client.prototype as unknown as { query: (...args: unknown[]) => unknown };
  const { query } = prototype;
  let statements = 0;
  prototype.query = function (...args) {
    statements++;
    return query.apply(this, args);
  };
  await delay(ms);
  prototype.query = query;
  assert.ok(statements > 0);
  return statements;
}
