// Writes the dump of a new format version. A dump that exists is never written again.
//   A2AT_TEST_DATABASE_URL=… node scripts/run-typescript.js test/durable/spec-support/make-dump.ts
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { executionEvent } from '../../../libs/centers/src/reporting/execution-event.js';
import { FORMAT_VERSION } from '../../../libs/durable/src/database/index.js';
import { DurableStore } from '../../../libs/durable/src/index.js';
import { PostgresReportQueue } from '../../../libs/durable/src/reporting/index.js';
import { RunTable } from '../../../libs/durable/src/runs/run-table.js';
import { createDatabase } from '../../spec-support/postgres.js';
import { until } from '../../spec-support/waiting.js';
import { flow, local, remote, when } from '../../workflows/spec-support/workflows.js';
import { Cluster } from './cluster.js';

const database = await createDatabase();
const cluster = await Cluster.start(database.url);
const replica = await cluster.addReplica({
  server: { pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] } },
});
const start = (runId, ...steps) => replica.call('start', { runId, workflow: flow(...steps), context: runId });

const caller = { id: 'alice', tenant: 'east', claims: {} };
await replica.call('run', { runId: 'ended', workflow: flow(remote('finished')), caller });
const ended = await replica.send(JSON.stringify(flow(remote('earlier'))));
await until(async () => (await replica.request(`tasks/${ended.id}`)).status.state === 'TASK_STATE_COMPLETED');
await replica.request(`tasks/${ended.id}/pushNotificationConfigs`, { id: 'hook', url: 'http://127.0.0.1/hook' });
await start(
  'branches',
  remote('done', [when('yes', 'slow one'), when('no', 'skipped')]),
  remote('slow one', ['last']),
  remote('skipped', ['last']),
  remote('any', ['last'], { type: 'AnySuccess', tasks: ['bad', 'slow winner'] }),
  remote('last', ['merge']),
  local('merge', [], { contextFrom: ['done', 'last'] }),
);
await start('negotiated', remote('slow haggle'));
await start('suspended', local('approve', ['whoami']), local('whoami'));
await start('answered', local('approve'));
await start('cancelled', remote('slow cancelled'));
const parked = await replica.send('ask', { messageId: 'question' });
const bound = await replica.send(JSON.stringify(flow(remote('slow bound', ['after bound']), remote('after bound'))));
await cluster.untilFollowed('slow one', 'bad', 'slow winner', 'slow haggle', 'slow cancelled', 'slow bound');
await until(async () => (await cluster.storedText()).includes('negotiation_resolved'));
await until(() => cluster.peer.messages.some(({ taskId }) => taskId));
await until(async () => (await replica.request(`tasks/${parked.id}`)).status.state === 'TASK_STATE_INPUT_REQUIRED');
await until(async () => (await replica.call('status', 'answered')).state === 'suspended');
await replica.call('run', { runId: 'settling', workflow: flow(remote('settled')) });

cluster.intercept = ({ params }) => (JSON.stringify(params).includes('slow unrecorded') ? replica.kill() : undefined);
void start('unrecorded', remote('slow unrecorded'));
await until(() => cluster.taskOf('slow unrecorded'));

// What reaches the database while no replica has the runs.
const store = await DurableStore.open({ url: database.url });
const table = new RunTable(store.database, 0);
const executionIdOf = async (runId) => (await table.find(runId, undefined))[0].spec.executionId;
const cancellation = { error: 'The run was cancelled', errorCode: 'workflow.cancelled' };
await table.cancel('execution_id', await executionIdOf('cancelled'), cancellation);
await table.answer(await executionIdOf('answered'), 's0/t0', { value: 'in time' });
const negotiation = {
  ...{ negotiationType: 'information', negotiationId: 'negotiation', role: 'server' },
  ...{ round: 2, status: 'in-progress', extra: {} },
};
await store.negotiations.update('negotiation', () => negotiation);
const started = { kind: 'step.started', time: new Date().toISOString(), data: { step_ref: 's0' } };
const report = executionEvent({ source: 'urn:center', subject: await executionIdOf('ended') }, 1, started);
await new PostgresReportQueue(store.database).append([report]);
await store.close();

const live = cluster.peer.messages.map(({ text }) => text).filter((text) => text.startsWith('slow'));
const remoteTasks = live.map((text) => ({
  text,
  id: cluster.taskOf(text).id,
  contextId: cluster.taskOf(text).contextId,
}));
const manifest = { dumpedAt: Date.now(), endedTask: ended.id, parkedTask: parked.id, boundTask: bound.id, remoteTasks };
const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', database.url], {
  encoding: 'utf8',
  env: { ...process.env, PGTZ: 'UTC' },
});
const statements = dump.split('\n').filter((line) => !/^(--|\\|$)/.test(line));
const path = new URL(`../dumps/format-${FORMAT_VERSION}.sql`, import.meta.url);
writeFileSync(path, [`-- ${JSON.stringify(manifest)}`, ...statements, ''].join('\n'), { flag: 'wx' });
await cluster.close();
await database.drop();
