import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('a run that changes replica', () => {
  const newDatabase = freshDatabases();
  const twoSteps = flow(remote('slow', ['next']), remote('next'));
  let cluster;
  beforeEach(async () => (cluster = await Cluster.start(await newDatabase())));
  afterEach(() => cluster.close());

  it('is handed over on SIGTERM without waiting for the lease, and is spared by the cleanup', async () => {
    const settings = { store: { leaseSeconds: 600 }, server: { shutdownGraceSeconds: 0.1 } };
    const old = await cluster.addReplica(settings);
    const task = await old.send(JSON.stringify(twoSteps));
    await cluster.untilFollowed('slow');
    old.signal('SIGTERM');
    await old.exited;
    expect(old.lines.filter((line) => /^(DBOS|RUNS_HANDED_OVER)/.test(line))).toEqual(['RUNS_HANDED_OVER count=1']);
    const leftover = cluster.peer.addTask();
    const next = await cluster.addReplica({ ...settings, taskCleanup: { enabled: true } });
    expect(cluster.peer.tasks.map(({ id, live }) => [id === leftover, live])).toEqual([
      [false, true],
      [true, false],
    ]);
    cluster.release();
    await until(async () => (await next.request(`tasks/${task.id}`)).status.state === 'TASK_STATE_COMPLETED');
    expect(cluster.peer.messages.map(({ text }) => text)).toEqual(['slow', 'next']);
  });

  it('does not wait out the grace period of a replica that is closing', async () => {
    const patient = { server: { shutdownGraceSeconds: 600 } };
    const [closing, dying] = await Promise.all([cluster.addReplica(patient), cluster.addReplica()]);
    await closing.call('start', { workflow: twoSteps });
    await dying.call('start', { workflow: flow(remote('slow too')), runId: 'orphan' });
    await cluster.untilFollowed('slow', 'slow too');
    closing.signal('SIGTERM');
    await dying.kill();
    await closing.call('cancel', 'orphan');
    await until(() => !cluster.taskOf('slow too').live);
    expect(cluster.taskOf('slow').live).toBe(true);
  });

  it('is not disturbed by its old owner, which was frozen and wakes up', async () => {
    const [frozen, other] = await Promise.all([cluster.addReplica(), cluster.addReplica()]);
    const seenByFrozen = frozen.call('run', { workflow: twoSteps, runId: 'run' });
    await cluster.untilFollowed('slow');
    frozen.signal('SIGSTOP');
    cluster.release();
    const result = await other.call('result', 'run');
    frozen.signal('SIGCONT');
    expect(result.success).toBe(true);
    expect(await seenByFrozen).toEqual(result);
    expect(frozen.lines.filter((line) => line.startsWith('RUN_FENCED'))).toHaveLength(1);
    expect(frozen.called).toEqual(['onTask slow']);
    expect(cluster.peer.messages.map(({ text }) => text)).toEqual(['slow', 'next']);
  });

  it('keeps its deadline', async () => {
    const HOUR_MS = 3600_000;
    const first = await cluster.addReplica();
    await first.call('start', { workflow: twoSteps, runId: 'late', timeoutMs: HOUR_MS });
    await cluster.untilFollowed('slow');
    await first.kill();
    const backdate = `UPDATE a2at.runs SET spec = jsonb_set(spec::jsonb, '{startedAt}', $1)`;
    await sql(cluster.url, backdate, [Date.now() - HOUR_MS]);
    const second = await cluster.addReplica();
    expect(await second.call('result', 'late')).toMatchObject({ errorCode: 'workflow.timeout' });
    expect(cluster.taskOf('slow').state).toBe('TASK_STATE_CANCELED');
  });

  it('fails as unknown where the agent cannot say what it received', async () => {
    const [first, second] = await Promise.all([cluster.addReplica(), cluster.addReplica()]);
    cluster.intercept = ({ operation, params }) => {
      if (operation === 'ListTasks') return { status: 400, reason: 'UNSUPPORTED_OPERATION' };
      return JSON.stringify(params).includes('unsure') ? first.kill() : undefined;
    };
    void first.call('start', { workflow: flow(remote('unsure')), runId: 'unsure' });
    await first.exited;
    expect((await second.call('result', 'unsure')).history).toMatchObject([{ errorCode: 'remote.outcome_unknown' }]);
    expect(cluster.timesSent('unsure')).toBe(1);
  });

  it('is started by another if its replica died before it told DBOS', async () => {
    const replica = await cluster.addReplica();
    await replica.call('run', { workflow: flow(remote('model')), runId: 'model' });
    await sql(
      cluster.url,
      `INSERT INTO a2at.runs (execution_id, run_id, scope, spec, owner)
       SELECT 'stranded', 'copy', scope, replace(replace(spec, execution_id, 'stranded'), 'model', 'copy'), 'dead' FROM a2at.runs`,
    );
    expect((await replica.call('result', 'copy')).stepOutputs).toEqual({ copy: { copy: ['copy answered'] } });
  });
});
