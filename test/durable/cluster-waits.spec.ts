import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, local, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('two replicas, of which one is killed,', () => {
  const newDatabase = freshDatabases();
  let cluster;
  beforeEach(async () => (cluster = await Cluster.start(await newDatabase())));
  afterEach(() => cluster.close());

  const untilRows = (count, from) =>
    until(async () => (await sql(cluster.url, `SELECT FROM ${from}`)).length === count);

  it('wake each parked run, and send what follows once', async () => {
    const settings = { agents: { cards: [cluster.peer.url], recoveryWaitSeconds: 0.5 } };
    const [killed, other] = await Promise.all([cluster.addReplica(settings), cluster.addReplica(settings)]);
    const ids = Array.from({ length: 30 }, (_, index) => `run${index}`);
    for (const runId of ids)
      await killed.call('start', { workflow: flow(local('approve', [runId]), remote(runId)), runId });
    await untilRows(ids.length, 'a2at.runs WHERE wake_at > now()');
    const results = Promise.all(ids.map((id) => other.call('result', id)));
    const answers = Promise.all(ids.map((id) => other.call('resume', id, 'approval', id)));
    await until(() => cluster.peer.messages.length > 0);
    await Promise.all([killed.kill(), answers]);
    expect((await results).map(({ stepOutputs }) => stepOutputs.approve.approve[0])).toEqual(ids);
    expect(cluster.peer.messages.map(({ text }) => text).sort()).toEqual(ids.toSorted());
  });

  it("keep to one cap on an agent's tasks, and leave no slot taken", async () => {
    const settings = { agents: { cards: [cluster.peer.url], maxConcurrentCalls: 2 } };
    const [killed, other] = await Promise.all([cluster.addReplica(settings), cluster.addReplica(settings)]);
    let mostLive = 0;
    cluster.intercept = ({ params }) => {
      if (params?.message) mostLive = Math.max(mostLive, cluster.peer.tasks.filter(({ live }) => live).length + 1);
    };
    const start = (replica, runId) => replica.call('start', { workflow: flow(remote(runId)), runId });
    for (const id of ['slow 1', 'slow 2']) await start(killed, id);
    await cluster.untilFollowed('slow 1', 'slow 2');
    for (const [index, id] of ['slow 3', 'never', 'fourth'].entries()) {
      await start(other, id);
      await untilRows(3 + index, 'a2at.agent_slots');
    }
    await killed.kill();
    await until(() => other.lines.some((line) => line.startsWith('RUNS_ADOPTED')));
    await other.call('cancel', 'never');
    await untilRows(4, 'a2at.agent_slots');
    expect(cluster.peer.messages).toHaveLength(2);

    await other.call('cancel', 'slow 1');
    await cluster.untilFollowed('slow 3');
    expect(cluster.timesSent('fourth')).toBe(0);
    cluster.release();
    for (const id of ['slow 2', 'slow 3', 'fourth']) expect((await other.call('result', id)).success).toBe(true);
    await untilRows(0, 'a2at.agent_slots');
    expect([mostLive, cluster.timesSent('never')]).toEqual([2, 0]);
  });
});
