import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { gate, until } from '../spec-support/waiting.js';
import { flow, local, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('the history of runs on two replicas', () => {
  const newDatabase = freshDatabases();
  let cluster, one, other;

  beforeAll(async () => {
    cluster = await Cluster.start(await newDatabase());
    [one, other] = await Promise.all([cluster.addReplica(), cluster.addReplica()]);
  });
  afterAll(() => cluster.close());

  it("lists and approves the other's run, and makes one retry of six", async () => {
    const workflow = flow(remote('before', ['approve']), local('approve', ['bad']), remote('bad'));
    await one.call('start', { runId: 'night', workflow, intent: 'Lower cell 7' });
    const waiting = await until(async () => (await other.call('list', { waiting: true })).runs[0]);
    expect(waiting).toMatchObject({ runId: 'night', intent: 'Lower cell 7', waiting: [{ key: 'approval' }] });
    await other.call('resume', 'night', 'approval', 'yes', { actor: 'ana' });
    await other.call('result', 'night');
    const held = gate();
    cluster.intercept = () => held.opened;
    await Promise.all([one, other, one, other, one, other].map((each) => each.call('retry', 'night', { actor: 'bo' })));
    held.open();
    expect((await one.call('result', 'night')).history).toHaveLength(4);
    expect([cluster.timesSent('before'), cluster.timesSent('bad')]).toEqual([1, 2]);
    const trail = (await other.call('audit', 'night')).map(({ type, actor = '' }) => `${type} ${actor}`.trim());
    expect(trail).toEqual(['start', 'answer ana', 'end', 'retry bo', 'end']);
  });

  it('mends a listing that a killed owner left behind, and keeps a retry through the kill', async () => {
    await one.call('run', { runId: 'kept', workflow: flow(remote('bad')) });
    const held = gate();
    cluster.intercept = () => held.opened;
    await one.call('retry', 'kept', { actor: 'bo' });
    await Promise.all([one.kill(), other.kill()]);
    held.open();
    await sql(cluster.url, `UPDATE a2at.runs SET summary = '{}', state = 'suspended' WHERE run_id = 'kept'`);
    const next = await cluster.addReplica();
    const listed = await until(async () => (await next.call('list', { text: 'kept', state: 'failed' })).runs[0]);
    expect(listed).toMatchObject({ runId: 'kept', retries: 1 });
    expect((await next.call('audit', 'kept')).map(({ type }) => type)).toEqual(['start', 'end', 'retry', 'end']);
  });
});
