import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, local, remote, when } from '../workflows/spec-support/workflows.js';
import { Cluster, endedTask } from './spec-support/cluster.js';

describeWithPostgres('a replica that is killed', () => {
  const newDatabase = freshDatabases();
  let cluster, first, second, followed, task, cancelledTask;

  const workflows = {
    branches: flow(
      remote('done', [when('yes', 'slow one'), when('no', 'skipped')]),
      remote('slow one', ['merge']),
      remote('skipped', ['merge']),
      remote('any', ['merge'], { type: 'AnySuccess', tasks: ['bad', 'slow winner'] }),
      local('merge'),
    ),
    negotiated: flow(remote('slow haggle')),
    suspended: flow(local('approve', ['whoami']), local('whoami')),
    cancelled: flow(remote('slow cancelled', ['never']), remote('never')),
    unrecorded: flow(remote('slow unrecorded')),
  };

  beforeAll(async () => {
    cluster = await Cluster.start(await newDatabase());
    [first, second] = await Promise.all([cluster.addReplica(), cluster.addReplica()]);
    const start = (runId, more = {}) => first.call('start', { workflow: workflows[runId], runId, ...more });
    const caller = { id: 'alice', tenant: 'east', claims: { token: 'planted-credential' } };
    await Promise.all([
      start('branches'),
      start('negotiated'),
      start('suspended', { caller, context: 7 }),
      start('cancelled'),
    ]);
    task = await first.send(JSON.stringify(flow(remote('slow bound'))));
    cancelledTask = await first.send(JSON.stringify(flow(remote('slow abandoned'))));
    followed = second.call('events', 'branches');
    await cluster.untilFollowed(
      'slow one',
      'bad',
      'slow winner',
      'slow haggle',
      'slow cancelled',
      'slow bound',
      'slow abandoned',
    );
    await until(
      async () =>
        cluster.peer.messages.some(({ taskId }) => taskId) && (await cluster.storedText()).includes('a2a.task_failed'),
    );
    await until(async () => (await second.call('status', 'suspended')).state === 'suspended');

    // It dies when the agent has the last message and has yet to answer it.
    cluster.intercept = ({ params }) => (JSON.stringify(params).includes('slow unrecorded') ? first.kill() : undefined);
    void start('unrecorded');
    await first.exited;
    await until(() => cluster.timesSent('slow unrecorded') === 1);
    cluster.intercept = undefined;
    await second.call('cancel', 'cancelled');
    await second.request(`tasks/${cancelledTask.id}:cancel`, {});
    await second.call('resume', 'suspended', 'approval', 'granted');
    await Promise.all(['slow cancelled', 'slow abandoned'].map((text) => until(() => !cluster.taskOf(text).live)));
    cluster.release();
  }, 120_000);
  afterAll(() => cluster.close());

  it('leaves its run to another, which reattaches and keeps failures and skipped branches as they were', async () => {
    const result = await second.call('result', 'branches');
    expect(result.stepOutputs.merge).toEqual({ merge: ['slow one answered', 'slow winner answered'] });
    expect(result.history.filter(({ status }) => status === 'failed')).toMatchObject([{ task: 'bad' }]);
    expect(['done', 'slow one', 'bad', 'slow winner', 'skipped'].map((text) => cluster.timesSent(text))).toEqual([
      1, 1, 1, 1, 0,
    ]);
    expect(second.called.filter((call) => call.startsWith('onTask'))).toEqual([]);
  });

  it('costs a follower no event', async () => {
    const events = await followed;
    expect(events).toEqual(await second.call('events', 'branches'));
    expect(events.filter(({ type }) => type === 'step_start')).toHaveLength(4);
    expect(events.at(-1).type).toBe('close');
  });

  it('does not answer a Propose again', async () => {
    expect((await second.call('result', 'negotiated')).history).toMatchObject([{ outputs: ['slow haggle answered'] }]);
    expect(cluster.peer.messages.filter(({ taskId }) => taskId)).toHaveLength(1);
    expect(second.called).not.toContain('onNegotiation slow haggle');
  });

  it('has the task found that it sent and never recorded', async () => {
    expect((await second.call('result', 'unrecorded')).history).toMatchObject([
      { outputs: ['slow unrecorded answered'] },
    ]);
    expect(cluster.timesSent('slow unrecorded')).toBe(1);
  });

  it('loses no answer given while nobody had the run, and has stored no claims', async () => {
    expect((await second.call('result', 'suspended')).stepOutputs).toEqual({
      approve: { approve: ['granted'] },
      whoami: { whoami: [{ id: 'alice', tenant: 'east', claims: {} }, 7] },
    });
    expect(second.called).not.toContain('onSelfTask approve');
    expect(await cluster.storedText()).not.toContain('planted-credential');
  });

  it('leaves a cancelled run cancelled, with its remote task', async () => {
    expect(await second.call('result', 'cancelled')).toMatchObject({ errorCode: 'workflow.cancelled' });
    expect([cluster.taskOf('slow cancelled').state, cluster.timesSent('never')]).toEqual(['TASK_STATE_CANCELED', 0]);
  });

  it('has its task completed by the run that backs it', async () => {
    const { status, artifacts } = await endedTask(second, task.id);
    expect(status.state).toBe('TASK_STATE_COMPLETED');
    expect(artifacts[0].parts[0].data).toEqual({ 'slow bound': { 'slow bound': ['slow bound answered'] } });
    expect(cluster.timesSent('slow bound')).toBe(1);
  });

  it('has the run of a cancelled task cancelled', async () => {
    expect((await endedTask(second, cancelledTask.id)).status.state).toBe('TASK_STATE_CANCELED');
    expect(cluster.taskOf('slow abandoned').state).toBe('TASK_STATE_CANCELED');
  });

  it('leaves no run and no remote task live', async () => {
    await until(async () => (await sql(cluster.url, 'SELECT FROM a2at.runs WHERE ended_at IS NULL')).length === 0);
    expect(cluster.peer.tasks.filter(({ live }) => live)).toEqual([]);
  });
});
