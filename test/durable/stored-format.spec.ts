import { existsSync, readFileSync } from 'node:fs';
import { FORMAT_VERSION } from '../../libs/durable/src/database/index.js';
import { DurableStore } from '../../libs/durable/src/index.js';
import { PostgresReportQueue } from '../../libs/durable/src/reporting/index.js';
import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

const dumpOf = (version) => new URL(`dumps/format-${version}.sql`, import.meta.url);
const DAY_MS = 24 * 3600 * 1000;

/** Moves every time in the dump forward, as if it had just been made. Deadlines would otherwise end all its work. */
function broughtForward(dump, dumpedAt) {
  const shift = Date.now() - dumpedAt;
  const shifted = (time) => (Math.abs(time - dumpedAt) < 30 * DAY_MS ? time + shift : time);
  return dump
    .replace(/\b\d{13}\b/g, (ms) => String(shifted(Number(ms))))
    .replace(/\d{4}-\d\d-\d\d[ T][\d:.]+(\+00|Z)/g, (time) => new Date(shifted(Date.parse(time))).toISOString());
}

const SCHEMA = `
  SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default) AS line
  FROM information_schema.columns WHERE table_schema = 'a2at'
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'a2at'
  UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'a2at'::regnamespace
  ORDER BY 1`;

it('the present stored format has a dump', () => expect(existsSync(dumpOf(FORMAT_VERSION))).toBe(true));

// Every later release must pass this with the dumps unchanged.
for (let version = 1; version <= FORMAT_VERSION; version++) {
  describeWithPostgres(`a database in format ${version}, whose only replica was killed`, () => opensWhole(version));
}

function opensWhole(version) {
  const newDatabase = freshDatabases();
  let cluster, replica, manifest;

  beforeAll(async () => {
    let dump = readFileSync(dumpOf(version), 'utf8');
    manifest = JSON.parse(dump.slice(3, dump.indexOf('\n')));
    cluster = await Cluster.start(await newDatabase());
    for (const { text, id, contextId } of manifest.remoteTasks) {
      const state = text === 'slow cancelled' ? 'TASK_STATE_WORKING' : 'TASK_STATE_COMPLETED';
      dump = dump.replaceAll(id, cluster.peer.addTask(state, contextId));
    }
    await sql(cluster.url, broughtForward(dump, manifest.dumpedAt));
    replica = await cluster.addReplica({
      server: { pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] } },
    });
  });
  afterAll(() => cluster.close());

  const completed = (id) =>
    until(async () => {
      const task = await replica.request(`tasks/${id}`);
      return task.status.state === 'TASK_STATE_COMPLETED' && task.artifacts[0].parts[0].data;
    });

  it('is migrated to the schema of a new database', async () => {
    const url = await newDatabase();
    await (await DurableStore.open({ url })).close();
    expect(await sql(cluster.url, SCHEMA)).toEqual(await sql(url, SCHEMA));
  });

  it("still has what had ended, a webhook, and a message's task", async () => {
    const { stepOutputs } = await replica.call('result', 'ended', { id: 'alice', tenant: 'east' });
    expect(stepOutputs).toEqual({ finished: { finished: ['finished answered'] } });
    expect(await completed(manifest.endedTask)).toEqual({ earlier: { earlier: ['earlier answered'] } });
    const webhook = await replica.request(`tasks/${manifest.endedTask}/pushNotificationConfigs/hook`);
    expect(webhook.url).toBe('http://127.0.0.1/hook');
    expect((await replica.send('ask', { messageId: 'question' })).id).toBe(manifest.parkedTask);
  });

  it('lists its runs, ended and waiting', async () => {
    const { runs } = await replica.call('list', {});
    expect(runs).toHaveLength((await sql(cluster.url, 'SELECT FROM a2at.runs')).length);
    expect((await replica.call('list', { caller: { id: 'alice', tenant: 'east' } })).runs).toMatchObject([
      { runId: 'ended', state: 'succeeded', endedAt: expect.any(Number) },
    ]);
    expect(runs.find(({ runId }) => runId === 'suspended').waiting).toMatchObject([{ key: 'approval' }]);
    expect(await replica.call('audit', 'ended')).toMatchObject([{ type: 'start', actor: 'alice' }, { type: 'end' }]);
  });

  it('still has a negotiation and an unsent report', async () => {
    const store = await DurableStore.open({ url: cluster.url });
    const found = Promise.all([
      store.negotiations.update('negotiation', (state) => state),
      new PostgresReportQueue(store.database).peek(10),
    ]);
    expect(await found.finally(() => store.close())).toMatchObject([
      { round: 2, status: 'in-progress' },
      [{ seq: '1', data: { step_ref: 's0' } }],
    ]);
  });

  it('finishes its runs', async () => {
    await replica.call('resume', 'suspended', 'approval', 'granted');
    const ids = ['answered', 'branches', 'negotiated', 'suspended', 'unrecorded', 'cancelled'];
    const [answered, branches, negotiated, suspended, unrecorded, cancelled] = await Promise.all(
      ids.map((id) => replica.call('result', id)),
    );
    expect(answered.stepOutputs).toEqual({ approve: { approve: ['in time'] } });
    expect(branches.stepOutputs.merge).toEqual({ merge: ['done answered', 'last answered'] });
    expect(suspended.stepOutputs).toMatchObject({
      approve: { approve: ['granted'] },
      whoami: { whoami: [{ id: '' }, 'suspended'] },
    });
    expect([negotiated.success, unrecorded.success, cancelled.errorCode]).toEqual([true, true, 'workflow.cancelled']);
  });

  it('finishes the task that a run backs, and the one that waited for its caller', async () => {
    expect(await completed(manifest.boundTask)).toMatchObject({
      'after bound': { 'after bound': ['after bound answered'] },
    });
    await replica.send(JSON.stringify(flow(remote('follow-up'))), { taskId: manifest.parkedTask });
    expect(await completed(manifest.parkedTask)).toEqual({ 'follow-up': { 'follow-up': ['follow-up answered'] } });
  });

  it('has sent only what was never sent, and left no task live', () => {
    expect(cluster.peer.messages.map(({ text }) => text).sort()).toEqual(['after bound', 'follow-up', 'last']);
    expect(cluster.peer.tasks.filter(({ live }) => live)).toEqual([]);
  });
}
