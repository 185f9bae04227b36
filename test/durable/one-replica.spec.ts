import { randomBytes } from 'node:crypto';
import { Inject } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { A2aAgent, A2atModule, TaskResult, WorkflowControlPoint, WorkflowRunner } from '../../libs/nest/src/public.js';
import { DatabaseProxy, describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { gate, until } from '../spec-support/waiting.js';
import { flow, local } from '../workflows/spec-support/workflows.js';

describeWithPostgres('an app on the store', () => {
  const newDatabase = freshDatabases();
  const closables = [];
  let onSelfTask;
  beforeEach(() => (onSelfTask = () => TaskResult.success()));
  afterEach(async () => {
    for (const closable of closables.splice(0).reverse()) await closable.close();
  });

  @WorkflowControlPoint()
  class Decisions {
    onSelfTask(request) {
      return onSelfTask(request);
    }
  }

  async function boot(store, ...providers) {
    const imports = [
      A2atModule.forRoot({ configFile: false, ignoreEnv: true, store, server: { shutdownGraceSeconds: 0 } }),
    ];
    const module = await Test.createTestingModule({ imports, providers: [Decisions, ...providers] }).compile();
    const app = module.createNestApplication({ logger: false });
    await app.init();
    closables.push(app);
    return { app, workflows: app.get(WorkflowRunner) };
  }

  it('refuses new runs during an outage, and finishes the others afterwards without repeating a step', async () => {
    const proxy = await DatabaseProxy.start(await newDatabase());
    closables.push(proxy);
    const { workflows } = await boot({ url: proxy.url, leaseSeconds: 2 });
    const [calls, finish] = [[], gate()];
    onSelfTask = async ({ stepName }) => (calls.push(stepName), await finish.opened, TaskResult.success());
    const running = workflows.run({ workflow: flow(local('a', ['b']), local('b')) });
    await until(() => calls.length === 1);
    proxy.down();
    finish.open();
    await expect(workflows.run({ workflow: flow(local('refused')) })).rejects.toMatchObject({
      code: 'server.unavailable',
    });
    await expect(workflows.find('any')).rejects.toMatchObject({ code: 'server.unavailable' });
    expect(calls).toEqual(['a']);
    proxy.up();
    expect([(await running).success, calls]).toEqual([true, ['a', 'b']]);
  });

  it("lets an accepted task's run, and a cancel by signal, wait for the database", async () => {
    const proxy = await DatabaseProxy.start(await newDatabase());
    closables.push(proxy);
    const { workflows } = await boot({ url: proxy.url, leaseSeconds: 2 });
    const controller = new AbortController();
    onSelfTask = ({ stepName }) => (stepName === 'wait' ? TaskResult.suspend({ key: 'k' }) : TaskResult.success());
    const cancelled = workflows.start({ workflow: flow(local('wait')), signal: controller.signal });
    await cancelled.started;
    proxy.down();
    controller.abort();
    const { signal } = new AbortController();
    const task = {
      id: 't',
      text: '',
      message: { messageId: 'm' },
      caller: { id: '', claims: {} },
      signal,
      progress() {},
    };
    const bound = workflows.run({ task, workflow: flow(local('a')) });
    await expect(workflows.find('any')).rejects.toMatchObject({ code: 'server.unavailable' });
    proxy.up();
    expect(await Promise.all([bound, cancelled.result])).toMatchObject([
      { success: true },
      { errorCode: 'workflow.cancelled' },
    ]);
  });

  it('closes during an outage, and the next app finishes its run', async () => {
    const url = await newDatabase();
    const proxy = await DatabaseProxy.start(url);
    closables.push(proxy);
    const first = await boot({ url: proxy.url, leaseSeconds: 1 });
    const cut = gate();
    onSelfTask = () => (cut.open(proxy.down()), TaskResult.success());
    first.workflows.start({ workflow: flow(local('a')), runId: 'run' });
    await cut.opened;
    await first.app.close();
    const { workflows } = await boot({ url, leaseSeconds: 1 });
    expect((await (await workflows.find('run')).result).success).toBe(true);
  });

  it('takes a run up again that an error of the database stopped', async () => {
    const url = await newDatabase();
    const { workflows } = await boot({ url, leaseSeconds: 1 });
    let calls = 0;
    onSelfTask = () => (calls++, TaskResult.success());
    await sql(url, 'ALTER TABLE a2at_dbos.operation_outputs ADD CONSTRAINT refuses CHECK (false)');
    const running = workflows.run({ workflow: flow(local('a')) });
    await until(() => calls === 2);
    await sql(url, 'ALTER TABLE a2at_dbos.operation_outputs DROP CONSTRAINT refuses');
    expect((await running).history).toMatchObject([{ status: 'success' }]);
  });

  it('deletes ended runs after the retention, which frees their ids, and keeps live ones', async () => {
    const url = await newDatabase();
    const { workflows } = await boot({ url, retentionSeconds: 1 });
    onSelfTask = ({ runId }) => (runId === 'live' ? TaskResult.suspend({ key: 'k' }) : TaskResult.success());
    const { executionId: live } = await workflows.start({ workflow: flow(local('a')), runId: 'live' }).started;
    const { executionId } = await workflows.run({ workflow: flow(local('a')), runId: 'ended' });
    await until(async () => (await sql(url, 'SELECT FROM a2at.runs')).length === 1);
    expect(await sql(url, 'SELECT DISTINCT workflow_uuid AS id FROM a2at_dbos.operation_outputs')).toEqual([
      { id: live },
    ]);
    expect(await workflows.find('ended')).toBeUndefined();
    expect((await workflows.run({ workflow: flow(local('a')), runId: 'ended' })).executionId).not.toBe(executionId);
  });

  it('keeps an ended run past the retention while its task may yet call for it', async () => {
    const [url, ran, finish] = [await newDatabase(), gate(), gate()];
    @A2aAgent({ card: { name: 'Host', description: 'Goes on after its run', version: '1.0.0' } })
    class Host {
      constructor(@Inject(WorkflowRunner) private readonly workflows) {}

      async handle(task) {
        ran.open(await this.workflows.run({ task, workflow: flow(local('a')) }));
        return finish.opened;
      }
    }
    const { app, workflows } = await boot({ url, retentionSeconds: 1 }, Host);
    await app.listen(0, '127.0.0.1');
    const answered = fetch(`${await app.getUrl()}/a2a/json/message:send`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
      body: JSON.stringify({ message: { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'go' }] } }),
    });
    const { executionId } = await ran.opened;
    await until(async () => (await sql(url, 'SELECT FROM a2at.runs WHERE ended_at IS NOT NULL')).length === 1);
    await workflows.run({ workflow: flow(local('a')), runId: 'later' });
    await until(async () => !(await workflows.find('later')));
    expect(await workflows.find(executionId)).toBeDefined();
    finish.open('done');
    await (await answered).json();
    await until(async () => !(await workflows.find(executionId)));
  });

  it('takes a caller whose id is longer than an index entry can be', async () => {
    const { workflows } = await boot({ url: await newDatabase() });
    const caller = { id: randomBytes(4000).toString('hex'), claims: {} };
    await workflows.run({ workflow: flow(local('a')), runId: 'run', caller });
    expect(await workflows.find('run', { caller })).toBeDefined();
  });

  it('keeps a suspended run through restarts, and tells its follower of the handover', async () => {
    const url = await newDatabase();
    const calls = [];
    onSelfTask = ({ stepName }) => (calls.push(stepName), TaskResult.suspend({ key: 'k' }));
    const first = await boot({ url });
    const handle = first.workflows.start({ workflow: flow(local('a')), runId: 'run' });
    await until(async () => (await handle.status()).state === 'suspended');
    await first.app.close();
    await expect(handle.result).rejects.toMatchObject({ code: 'app.handover' });
    await (await boot({ url })).app.close();
    const { workflows } = await boot({ url });
    await workflows.resume('run', 'k', 'at last');
    expect([(await (await workflows.find('run')).result).stepOutputs, calls]).toEqual([
      { a: { a: ['at last'] } },
      ['a'],
    ]);
  });

  it('goes past a step that DBOS stored as an error while it shut down', async () => {
    const url = await newDatabase();
    onSelfTask = () => TaskResult.suspend({ key: 'k' });
    const first = await boot({ url });
    const handle = first.workflows.start({ workflow: flow(local('a')), runId: 'run' });
    await until(async () => (await handle.status()).state === 'suspended');
    await first.app.close();
    await sql(
      url,
      `INSERT INTO a2at_dbos.operation_outputs (workflow_uuid, function_id, function_name, error, serialization)
       SELECT workflow_uuid, 1, function_name, '{"name":"TypeError","message":"overtaken"}', serialization
       FROM a2at_dbos.operation_outputs ON CONFLICT DO NOTHING`,
    );
    const { workflows } = await boot({ url });
    await workflows.resume('run', 'k', 'on');
    expect((await (await workflows.find('run')).result).stepOutputs).toEqual({ a: { a: ['on'] } });
  });

  it('is the only one in its process, and leaves no connection when it closes', async () => {
    const [url, otherUrl] = [await newDatabase(), await newDatabase()];
    const { app, workflows } = await boot({ url });
    await expect(boot({ url: otherUrl })).rejects.toMatchObject({ code: 'store.dbos_in_use' });
    expect((await workflows.run({ workflow: flow(local('a')) })).success).toBe(true);
    await app.close();
    const others =
      'SELECT FROM pg_stat_activity WHERE datname = current_database() AND usename IS NOT NULL AND pid <> pg_backend_pid()';
    for (const each of [url, otherUrl]) await until(async () => (await sql(each, others)).length === 0, 5000);
  });
});
