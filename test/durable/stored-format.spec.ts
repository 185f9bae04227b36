import { existsSync, readFileSync } from 'node:fs';
import { FORMAT_VERSION } from '../../libs/durable/src/database/index.js';
import { describeWithPostgres, freshDatabases, sql } from '../support/postgres.js';
import { until } from '../workflows/spec-support/until.js';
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

it('the present stored format has a dump', () => expect(existsSync(dumpOf(FORMAT_VERSION))).toBe(true));

// Every later release must pass this with the dump unchanged.
describeWithPostgres('a database in format 1, whose only replica was killed', () => {
  const newDatabase = freshDatabases();
  let cluster, replica, manifest;

  beforeAll(async () => {
    let dump = readFileSync(dumpOf(1), 'utf8');
    manifest = JSON.parse(dump.slice(3, dump.indexOf('\n')));
    cluster = await Cluster.start(await newDatabase());
    for (const { text, id, contextId } of manifest.remoteTasks) {
      const state = text === 'slow cancelled' ? 'TASK_STATE_WORKING' : 'TASK_STATE_COMPLETED';
      dump = dump.replaceAll(id, cluster.peer.addTask(state, contextId));
    }
    await sql(cluster.url, broughtForward(dump, manifest.dumpedAt));
    replica = await cluster.addReplica();
  });
  afterAll(() => cluster.close());

  const completed = (id) =>
    until(async () => {
      const task = await replica.request(`tasks/${id}`);
      return task.status.state === 'TASK_STATE_COMPLETED' && task.artifacts[0].parts[0].data;
    });

  it('finishes its runs', async () => {
    await replica.call('resume', 'suspended', 'approval', 'granted');
    const ids = ['ended', 'branches', 'negotiated', 'suspended', 'unrecorded', 'cancelled'];
    const [ended, branches, negotiated, suspended, unrecorded, cancelled] = await Promise.all(
      ids.map((id) => replica.call('result', id)),
    );
    expect(ended.stepOutputs).toEqual({ finished: { finished: ['finished answered'] } });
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
    await replica.send(JSON.stringify(flow(remote('follow-up'))), manifest.parkedTask);
    expect(await completed(manifest.parkedTask)).toEqual({ 'follow-up': { 'follow-up': ['follow-up answered'] } });
  });

  it('has sent only what was never sent, and left no task live', () => {
    expect(cluster.peer.messages.map(({ text }) => text).sort()).toEqual(['after bound', 'follow-up', 'last']);
    expect(cluster.peer.tasks.filter(({ live }) => live)).toEqual([]);
  });
});
