import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { flow, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('a replica that is killed amid items and undos', () => {
  const newDatabase = freshDatabases();
  let cluster;
  afterAll(() => cluster?.close());

  it('leaves each sent once, and their tasks are spared by the cleanup of the next', async () => {
    cluster = await Cluster.start(await newDatabase());
    const first = await cluster.addReplica();
    const policy = { for_each: {}, undo: true };
    const runs = {
      applying: [1, 2, 3].map((n) => ({ apply: n === 2 ? 'slow a2' : `a${n}`, undo: `undo a${n}` })),
      undoing: [1, 2, 3].map((n) => ({ apply: `b${n}`, undo: n === 2 ? 'slow undo b2' : `undo b${n}` })),
    };
    const workflow = flow(remote('apply', ['bad'], { policy }), remote('bad'));
    for (const [runId, context] of Object.entries(runs)) await first.call('start', { workflow, runId, context });
    await cluster.untilFollowed('slow a2', 'slow undo b2');
    await first.kill();

    const stray = cluster.peer.addTask();
    const second = await cluster.addReplica({ taskCleanup: { enabled: true } });
    const isLive = (id) => cluster.peer.tasks.find((task) => task.id === id).live;
    expect([stray, cluster.taskOf('slow a2').id, cluster.taskOf('slow undo b2').id].map(isLive)).toEqual([
      false,
      true,
      true,
    ]);
    cluster.release();

    for (const [runId, items] of Object.entries(runs)) {
      const { undo } = await second.call('result', runId);
      expect([undo.done.map(({ itemIndex }) => itemIndex), undo.failed]).toEqual([[2, 1, 0], []]);
      expect(items.flatMap(Object.values).map((text) => cluster.timesSent(text))).toEqual(Array(6).fill(1));
    }
    expect(second.called).not.toContain('onItems');
  }, 90_000);
});
