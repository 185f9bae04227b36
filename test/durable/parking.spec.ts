import { Inject } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { firstValueFrom, toArray } from 'rxjs';
import { A2aAgent, A2atModule, TaskResult, WorkflowControlPoint, WorkflowRunner } from '../../libs/nest/src/public.js';
import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, local } from '../workflows/spec-support/workflows.js';

describeWithPostgres('a run at a long wait', () => {
  const newDatabase = freshDatabases();
  const approval = flow(local('approve', ['after']), local('after'));
  let url, app, calls, lines;
  beforeEach(async () => ([url, calls, lines] = [await newDatabase(), [], []]));
  afterEach(() => app.close());

  function decisions(version?) {
    @WorkflowControlPoint({ version })
    class Decisions {
      onSelfTask({ stepName, runId, caller }) {
        calls.push(`${runId} ${stepName}`);
        if (stepName.startsWith('approve')) return TaskResult.suspend({ key: stepName });
        if (stepName === 'expire') return TaskResult.suspend({ key: 'k', timeoutMs: 4000, onTimeout: 'nobody' });
        if (stepName === 'sleep') return TaskResult.sleepUntil(new Date(Date.now() + 4000));
        return TaskResult.success([stepName === 'claims' ? caller.claims : (version ?? 'done')]);
      }
    }
    return Decisions;
  }

  async function boot(settings = {}, providers = [decisions()]) {
    // With this lease, nothing is found by a regular look.
    const store = { url, leaseSeconds: 600, ...settings.store };
    const server = { shutdownGraceSeconds: 0, ...settings.server };
    const imports = [A2atModule.forRoot({ configFile: false, ignoreEnv: true, ...settings, store, server })];
    const module = await Test.createTestingModule({ imports, providers }).compile();
    const line = (text) => lines.push(String(text));
    app = module.createNestApplication({ logger: { log: line, warn: line, error: line } });
    await app.listen(0, '127.0.0.1');
    return app.get(WorkflowRunner);
  }

  const untilRows = (count, from) => until(async () => (await sql(url, `SELECT FROM ${from}`)).length === count);
  const untilParked = (count, segment = 0) =>
    untilRows(count, `a2at.runs WHERE wake_at > now() AND segment = ${segment}`);

  it('leaves the replica, and is one run to its handle, to a follower and to the retention', async () => {
    const workflows = await boot({ workflow: { maxLiveRuns: 1 }, store: { retentionSeconds: 2 } });
    const workflow = flow(local('approve', ['approve again']), local('approve again', ['after']), local('after'));
    const handle = workflows.start({ workflow, runId: 'run' });
    await untilParked(1);
    await untilRows(0, `a2at_dbos.workflow_status WHERE status = 'PENDING'`);
    expect((await workflows.run({ workflow: flow(local('fits')), runId: 'other' })).success).toBe(true);
    expect(await handle.status()).toMatchObject({ state: 'suspended', waiting: [{ key: 'approve' }] });
    const followed = firstValueFrom((await workflows.find('run')).events.pipe(toArray()));
    await workflows.resume('run', 'approve', 1);
    await untilParked(1, 1);
    await workflows.resume('run', 'approve again', 2);
    const events = await followed;
    expect(await firstValueFrom(handle.events.pipe(toArray()))).toEqual(events);
    expect(events.filter(({ type }) => type === 'step_start')).toHaveLength(3);
    expect((await handle.result).history.map(({ outputs }) => outputs)).toEqual([[1], [2], ['done']]);
    expect(calls).toEqual(['run approve', 'other fits', 'run approve again', 'run after']);
    await untilRows(0, 'a2at_dbos.workflow_status');
  });

  it('is woken by its timer, its expiry, its deadline or a cancel, after a restart too', async () => {
    const first = await boot();
    first.start({ workflow: flow(local('sleep', ['after']), local('after')), runId: 'timer' });
    first.start({ workflow: flow(local('expire')), runId: 'expiry' });
    first.start({ workflow: approval, runId: 'deadline', timeoutMs: 4000 });
    first.start({ workflow: approval, runId: 'cancel' });
    await untilParked(4);
    await app.close();
    const workflows = await boot();
    await workflows.cancel('cancel');
    const results = ['timer', 'expiry', 'deadline', 'cancel'].map(async (id) => (await workflows.find(id)).result);
    expect(await Promise.all(results)).toMatchObject([
      { success: true },
      { stepOutputs: { expire: { expire: ['nobody'] } } },
      { errorCode: 'workflow.timeout' },
      { errorCode: 'workflow.cancelled' },
    ]);
    expect(calls.filter((call) => call.startsWith('timer'))).toEqual(['timer sleep', 'timer after']);
  });

  it('goes on once when answers race with its parking and with each other', async () => {
    const workflows = await boot();
    const ids = Array.from({ length: 40 }, (_, index) => `run${index}`);
    const answer = async (runId, index) => {
      const handle = workflows.start({ workflow: approval, runId });
      await until(async () => (await handle.status()).state === 'suspended');
      await new Promise((resolve) => setTimeout(resolve, 600 + 15 * index));
      const tries = await Promise.allSettled(['a', 'b'].map((value) => workflows.resume(runId, 'approve', value)));
      const taken = ['a', 'b'].filter((_, at) => tries[at].status === 'fulfilled');
      expect((await handle.result).stepOutputs.approve.approve).toEqual(taken);
    };
    await Promise.all(ids.map(answer));
    expect(calls.sort()).toEqual(ids.flatMap((id) => [`${id} after`, `${id} approve`]).sort());
  });

  it("keeps its caller's claims for as long as whoever began it awaits it", async () => {
    const workflows = await boot();
    const caller = { id: 'ann', claims: { role: 'admin' } };
    const awaited = workflows.run({
      workflow: flow(local('approve', ['claims']), local('claims')),
      runId: 'run',
      caller,
    });
    await untilRows(1, 'a2at_dbos.operation_outputs');
    workflows.start({ workflow: approval });
    await untilParked(1);
    await workflows.resume('run', 'approve');
    expect((await awaited).stepOutputs.claims.claims).toEqual([caller.claims]);
  });

  describe('with parkTask', () => {
    @A2aAgent({ card: { name: 'Host', description: 'Parks its tasks', version: '1.0.0' } })
    class Host {
      constructor(@Inject(WorkflowRunner) private readonly workflows) {}

      async handle(task) {
        calls.push(`${task.text} handle${task.resumed ? ' again' : ''}`);
        const result = await this.workflows.run({ task, workflow: approval, runId: task.text, parkTask: true });
        return result.stepOutputs;
      }
    }
    async function request(path, body?) {
      const headers = { 'content-type': 'application/json', 'a2a-version': '1.0' };
      const options = { method: body ? 'POST' : 'GET', headers, body: body && JSON.stringify(body) };
      return (await fetch(`${await app.getUrl()}/a2a/json/${path}`, options)).json();
    }
    const send = (text, returnImmediately = true) =>
      request('message:send', {
        message: { messageId: text, role: 'ROLE_USER', parts: [{ text }] },
        configuration: { returnImmediately },
      });
    const untilTasksParked = (count) => untilRows(count, 'a2at.tasks WHERE state = 2 AND wake_at > now()');

    it('takes its task out of memory, and has the handler rejoin it once', async () => {
      const workflows = await boot({ server: { maxLiveTasks: 1 } }, [decisions(), Host]);
      const blocked = send('first', false);
      await untilTasksParked(1);
      const { task } = await send('second');
      await untilTasksParked(2);
      expect((await request(`tasks/${task.id}`)).status.state).toBe('TASK_STATE_WORKING');
      await workflows.resume('first', 'approve', 'yes');
      expect((await blocked).task.artifacts[0].parts[0].data).toMatchObject({ approve: { approve: ['yes'] } });
      expect(calls.filter((call) => call.includes('handle'))).toEqual([
        'first handle',
        'second handle',
        'first handle again',
      ]);
    });

    it("ends when its task is cancelled, or passes the task's deadline", async () => {
      const workflows = await boot({ store: { leaseSeconds: 2 }, server: { taskTimeoutSeconds: 5 } }, [
        decisions(),
        Host,
      ]);
      const [{ task }, late] = [await send('cancelled'), send('late', false)];
      await untilTasksParked(2);
      await request(`tasks/${task.id}:cancel`, {});
      expect((await late).task.status.state).toBe('TASK_STATE_FAILED');
      for (const id of ['cancelled', 'late'])
        expect((await (await workflows.find(id)).result).errorCode).toBe('workflow.cancelled');
    });
  });

  it('stays with the version that began it, and says so where no replica has that', async () => {
    const begin = async (providers, ...ids) => {
      const workflows = await boot({}, providers);
      for (const runId of ids) workflows.start({ workflow: approval, runId });
      await until(() => ids.every((id) => calls.includes(`${id} approve`)));
      for (const id of ids) await until(async () => (await (await workflows.find(id)).status()).state === 'suspended');
      await app.close();
    };
    await begin([decisions()], 'unversioned');
    await begin([decisions(9)], 'old', 'cancelled');
    let workflows = await boot({}, [decisions(10)]);
    await workflows.resume('old', 'approve');
    await workflows.cancel('cancelled');
    expect((await (await workflows.find('cancelled')).result).errorCode).toBe('workflow.cancelled');
    expect(await (await workflows.find('old')).status()).toMatchObject({ missingControlPoint: 'default (version 9)' });
    await until(() => lines.some((line) => line.startsWith('CONTROL_POINT_MISSING')));
    await app.close();
    expect(calls).not.toContain('old after');

    workflows = await boot({}, [decisions(10), decisions(9)]);
    await workflows.resume('unversioned', 'approve');
    workflows.start({ workflow: flow(local('after')), runId: 'new' });
    const versionOf = async (id) => (await (await until(() => workflows.find(id))).result).stepOutputs.after.after[0];
    expect(await Promise.all(['old', 'unversioned', 'new'].map(versionOf))).toEqual([9, 9, 10]);
  });
});
