import { execFileSync, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';
import { flow, local, remote, when } from '../workflows/spec-support/workflows.js';
import { Cluster, endedTask } from './spec-support/cluster.js';

const RELEASE = '688ab2d';
const MAIN = 'test/durable/spec-support/replica-main.ts';

const describeWithRelease = (title, body) =>
  spawnSync('git', ['cat-file', '-e', `${RELEASE}^{commit}`]).status === 0
    ? describeWithPostgres(title, body)
    : describe.skip(`${title} (needs commit ${RELEASE} in git)`, () => it('runs', body));

/** The path of the release's own test app. It is compiled as it loads, against the dependencies installed here. */
function unpackRelease(folder) {
  const archive = join(folder, 'release.tar');
  execFileSync('git', ['archive', '-o', archive, RELEASE, 'package.json', 'libs', MAIN]);
  execFileSync('tar', ['-xf', archive, '-C', folder]);
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  return join(folder, MAIN);
}

describeWithRelease(`release ${RELEASE}, killed in mid-work and replaced by this code`, () => {
  const newDatabase = freshDatabases();
  const { root } = scratchFolder();
  const tasks = {};
  let cluster, replica;

  const workflows = {
    'in flight': flow(
      remote('done', [when('yes', 'slow one'), when('no', 'skipped')]),
      remote('slow one', ['last']),
      remote('skipped', ['last']),
      remote('any', ['last'], { type: 'AnySuccess', tasks: ['bad', 'slow winner'] }),
      remote('last'),
    ),
    waiting: flow(remote('before', ['approve']), local('approve', ['after']), remote('after')),
    replied: flow(remote('slow haggle')),
    replying: flow(remote('cut haggle')),
    unrecorded: flow(remote('slow unrecorded')),
  };

  beforeAll(async () => {
    cluster = await Cluster.start(await newDatabase());
    const released = await cluster.addReplica({}, { main: unpackRelease(root) });
    expect(await sql(cluster.url, 'SELECT DISTINCT format_version FROM a2at.migrations')).toEqual([
      { format_version: 1 },
    ]);
    const start = (runId) => released.call('start', { workflow: workflows[runId], runId });
    const send = (id, ...steps) => released.send(JSON.stringify({ id, steps }));
    await released.call('run', { runId: 'failed', workflow: flow(local('first', ['bad']), remote('bad')) });
    await Promise.all(['in flight', 'waiting', 'replied'].map(start));
    tasks.kept = await send('kept', remote('slow kept', ['after kept']), remote('after kept'));
    tasks.renamed = await send('old id', remote('slow renamed', ['after renamed']), remote('after renamed'));
    tasks.waiting = await send('old id', remote('held', ['approve']), local('approve'));
    tasks.parked = await released.send('ask');
    await until(() => cluster.timesSent('bad') === 2);
    await cluster.untilFollowed('slow one', 'bad', 'slow winner', 'slow haggle', 'slow kept', 'slow renamed');
    await until(async () => (await cluster.storedText()).match(/"kind":"suspended"/g)?.length === 2);
    await until(async () => /INPUT_REQUIRED/.test((await released.request(`tasks/${tasks.parked.id}`)).status.state));
    await until(() => cluster.peer.messages.some(({ taskId }) => taskId));

    // It dies while the agent has yet to answer one reply and one first message.
    let cut = 0;
    cluster.intercept = async ({ params }) => {
      if (!params.message?.taskId && !JSON.stringify(params).includes('slow unrecorded')) return;
      await (++cut === 2 ? released.kill() : released.exited);
    };
    void start('replying');
    void start('unrecorded');
    await released.exited;
    cluster.intercept = undefined;
    replica = await cluster.addReplica({}, { rewrite: ['old id', 'new id'] });
    cluster.release();
  }, 120_000);
  afterAll(() => cluster.close());

  const outputsOf = async (runId) => {
    const { success, history } = await replica.call('result', runId);
    return success && history.flatMap(({ outputs }) => outputs).sort();
  };
  const resultOf = async ({ id }) => (await endedTask(replica, id)).artifacts[0].parts[0].data;

  it('finishes the runs that were in flight', async () => {
    expect(await outputsOf('in flight')).toEqual(
      ['done', 'last', 'slow one', 'slow winner'].map((s) => `${s} answered`),
    );
    expect(await outputsOf('unrecorded')).toEqual(['slow unrecorded answered']);
  });

  it('finishes the run that was waiting', async () => {
    await replica.call('resume', 'waiting', 'approval', 'granted');
    expect(await outputsOf('waiting')).toEqual(['after answered', 'before answered', 'granted']);
  });

  it('finishes the runs that were negotiating, and answers no Propose again', async () => {
    expect(await outputsOf('replied')).toEqual(['slow haggle answered']);
    expect(await outputsOf('replying')).toEqual(['cut haggle answered']);
    expect(replica.called.filter((call) => call.startsWith('onNegotiation'))).toEqual([]);
  });

  it("finishes the tasks, also where their workflow's id has changed", async () => {
    expect(await resultOf(tasks.kept)).toHaveProperty(['after kept', 'after kept'], ['after kept answered']);
    expect(await resultOf(tasks.renamed)).toHaveProperty(
      ['after renamed', 'after renamed'],
      ['after renamed answered'],
    );
    const [{ run_id }] = await sql(cluster.url, 'SELECT run_id FROM a2at.runs WHERE task_id = $1', [tasks.waiting.id]);
    await replica.call('resume', run_id, 'approval', 'granted');
    expect(await resultOf(tasks.waiting)).toMatchObject({ approve: { approve: ['granted'] } });
    await replica.send(JSON.stringify(flow(remote('follow-up'))), { taskId: tasks.parked.id });
    expect(await resultOf(tasks.parked)).toEqual({ 'follow-up': { 'follow-up': ['follow-up answered'] } });
  });

  it('has sent nothing twice, and left nothing live', async () => {
    // Two runs have a subtask `bad`.
    const { messages, tasks: remoteTasks } = cluster.peer;
    const firsts = messages.filter(({ taskId }) => !taskId).map(({ text }) => text);
    expect([firsts.length, new Set(firsts).size, messages.length - firsts.length]).toEqual([17, 16, 2]);
    expect(remoteTasks.filter(({ live }) => live)).toEqual([]);
    await until(async () => (await sql(cluster.url, 'SELECT FROM a2at.runs WHERE ended_at IS NULL')).length === 0);
  });

  it('lists the run that had failed, and retries it from there', async () => {
    const failed = async () => (await replica.call('list', { state: 'failed' })).runs;
    expect(await failed()).toMatchObject([{ runId: 'failed', failedStep: 'bad', retries: 0 }]);
    await replica.call('retry', 'failed', { actor: 'ana' });
    const { history } = await replica.call('result', 'failed');
    expect([history.map(({ step }) => step), cluster.timesSent('bad')]).toEqual([['first', 'bad', 'bad'], 3]);
    expect(await failed()).toMatchObject([{ retries: 1 }]);
  });
});
