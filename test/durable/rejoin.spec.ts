import { randomUUID } from 'node:crypto';
import { Database } from '../../libs/durable/src/database/index.js';
import { DurableDriver, runMigrations } from '../../libs/durable/src/runs/index.js';
import { PostgresTaskStorage, taskMigrations } from '../../libs/durable/src/tasks/index.js';
import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { servers } from '../../libs/server/src/spec-support/harness.js';
import { TaskResult } from '../../libs/workflow/src/index.js';
import { recordingLogger } from '../spec-support/logger.js';
import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { gate, until } from '../spec-support/waiting.js';
import { local } from '../workflows/spec-support/workflows.js';

/** One step that does the work, by default named after it. */
const workflow = (id, work, { step = work, agent = 'Host' } = {}) => ({
  id,
  name: id,
  steps: [local(step, [], { subtasks: [{ agent, description: work }] })],
});
const AMBIGUOUS = { code: 'workflow.ambiguous_rejoin' };

describeWithPostgres('a resumed task', () => {
  const newDatabase = freshDatabases();
  const logger = recordingLogger();
  const serve = servers();
  let url, database, runner;

  beforeAll(async () => {
    url = await newDatabase();
    database = await Database.open({ url, migrations: [taskMigrations, runMigrations], logger });
    const onSelfTask = ({ instruction }) =>
      instruction === 'wait' ? TaskResult.suspend({ key: 'go' }) : TaskResult.success([instruction]);
    const driver = new DurableDriver({ database, retentionSeconds: 3600, logger });
    runner = new WorkflowRunner({ driver, logger, controlPoints: { default: { onSelfTask } } });
  });
  afterAll(async () => {
    await runner.close();
    await database.close();
  });

  it('gets no further run from its old owner, which has yet to hear of the takeover', async () => {
    const ended = gate();
    const handle = async (task) => {
      await runner.run({ task, workflow: workflow('first', 'look') });
      await sql(url, 'UPDATE a2at.tasks SET turn = turn + 1, owner = NULL, state = 3 WHERE id = $1', [task.id]);
      const deaf = Object.create(task, { signal: { value: new AbortController().signal } });
      ended.open([
        task.id,
        await runner.run({ task: deaf, workflow: workflow('second', 'fix') }).catch((error) => error),
      ]);
    };
    const server = await serve(handle, { storage: new PostgresTaskStorage({ database, retentionSeconds: 3600 }) });
    void server.send().catch(() => undefined);
    const [taskId, outcome] = await ended.opened;
    expect(outcome).toMatchObject({ code: 'app.handover' });
    expect(await sql(url, 'SELECT FROM a2at.runs WHERE task_id = $1', [taskId])).toHaveLength(1);
  });

  describe.each(['2', '1'])('with runs of format %s', (format) => {
    /** One call of a handler. Its `run` resolves with the execution id. */
    function handler(id, messageIds, resumed) {
      const history = messageIds.map((messageId) => ({ messageId }));
      const caller = { id: 'alice', claims: {} };
      const { signal } = new AbortController();
      const task = { id, text: 'go', message: history.at(-1), history, caller, signal, resumed, progress() {} };
      const start = (workflow, more?) => runner.start({ task, workflow, ...more });
      const run = async (workflow, more?) => (await start(workflow, more).result).executionId;
      return { start, run };
    }

    function newTask() {
      const id = randomUUID();
      const rows = () => sql(url, 'SELECT ended_at FROM a2at.runs WHERE task_id = $1', [id]);
      return {
        id,
        begin: (messageIds = ['m']) => handler(id, messageIds, false),
        async resume({ messageIds = ['m'], live = 0 } = {}) {
          await until(async () => (await rows()).filter(({ ended_at }) => !ended_at).length === live);
          if (format === '1') await sql(url, 'UPDATE a2at.runs SET origin = NULL WHERE task_id = $1', [id]);
          return handler(id, messageIds, true);
        },
        runCount: async () => (await rows()).length,
      };
    }

    it.concurrent('rejoins a waiting run under another id, and steers it by its handle', async () => {
      const task = newTask();
      const before = await task.begin().start(workflow('v1', 'wait')).started;
      const handle = (await task.resume({ live: 1 })).start(workflow('v2', 'wait'));
      expect(await handle.started).toMatchObject({ executionId: before.executionId, workflow: { id: 'v1' } });
      await until(async () => (await handle.status()).state === 'suspended');
      await runner.resume(handle.runId, 'go', 'yes');
      expect((await handle.result).stepOutputs).toEqual({ wait: { wait: ['yes'] } });
      expect(logger.lines).toContain(`RUN_REJOINED executionId=${before.executionId} workflow=v1 askedFor=v2`);
    });

    it.concurrent.each([
      ['its step names', workflow('v2', 'fix', { step: 'repair' }), {}],
      ['its run id', workflow('v2', 'fix'), { runId: randomUUID() }],
      ['its caller', workflow('v2', 'fix'), { caller: { id: 'bob', claims: {} } }],
    ])("rejoins a run where a deploy changed the workflow's id and %s", async (_, changed, options) => {
      const task = newTask();
      const before = await task.begin().run(workflow('v1', 'fix'));
      expect(await (await task.resume()).run(changed, options)).toBe(before);
    });

    const withInput = {
      ...workflow('unlock', 'fix'),
      steps: [local('fix', [], { subtasks: [{ agent: 'Host', description: 'fix', input: 'off' }] })],
    };
    it.concurrent.each([
      ['instructions', workflow('unlock', 'mend', { step: 'fix' }), {}],
      ['agent', workflow('unlock', 'fix', { agent: 'Desk' }), {}],
      ["subtask's input", withInput, {}],
      ['context', workflow('unlock', 'fix'), { context: 'cell 2' }],
      ['intent', workflow('unlock', 'fix'), { intent: 'cell 2' }],
      ['run id and context', workflow('lock', 'fix'), { runId: randomUUID(), context: 'cell 2' }],
    ])('does not take a workflow for one that was left out, where only its %s tell', async (_, later, options) => {
      const task = newTask();
      await task.begin().run(workflow('lock', 'fix'));
      await expect((await task.resume()).run(later, options)).rejects.toMatchObject(AMBIGUOUS);
      expect(await task.runCount()).toBe(1);
    });

    it.concurrent('does not take the same work for a run that the handler has gone past', async () => {
      const task = newTask();
      const old = task.begin();
      await old.run(workflow('before', 'restart'));
      await old.run(workflow('main', 'fix'));
      const { run } = await task.resume();
      await run(workflow('main', 'fix'));
      await expect(run(workflow('after', 'restart'))).rejects.toMatchObject(AMBIGUOUS);
    });

    it.concurrent(
      'fails where a loop without run ids leaves out an item, and would get its run for the next',
      async () => {
        const task = newTask();
        const old = task.begin();
        for (const context of ['cell 1', 'cell 2']) await old.run(workflow('tune', 'fix'), { context });
        const next = (await task.resume()).run(workflow('tune', 'fix'), { context: 'cell 2' });
        await expect(next).rejects.toMatchObject(AMBIGUOUS);
      },
    );

    it.concurrent('rejoins by id with a warning where the context differs, as one with the time does', async () => {
      const task = newTask();
      const before = await task.begin().run(workflow('tune', 'fix'), { context: { now: 1 } });
      expect(await (await task.resume()).run(workflow('tune', 'fix'), { context: { now: 2 } })).toBe(before);
      expect(logger.lines).toContain(`RUN_INPUT_CHANGED executionId=${before} workflow=tune`);
    });

    it.concurrent('rejoins runs in turn, starts the rest, and does so again after a second takeover', async () => {
      const task = newTask();
      const old = task.begin();
      const before = [await old.run(workflow('a', 'fix')), await old.run(workflow('b', 'fix'))];
      const inTurn = async ({ run }) => [
        await run(workflow('c', 'fix')),
        await run(workflow('c', 'fix')),
        await run(workflow('c', 'fix')),
      ];
      const after = await inTurn(await task.resume());
      expect([after.slice(0, 2), await task.runCount()]).toEqual([before, 3]);
      expect(await inTurn(await task.resume())).toEqual(after);
    });

    it.concurrent('tells runs that began at once by their steps, in any order', async () => {
      const task = newTask();
      const old = task.begin();
      const [east, west] = await Promise.all([old.run(workflow('a', 'east')), old.run(workflow('b', 'west'))]);
      const { run } = await task.resume();
      const after = await Promise.all(['north', 'west', 'east'].map((work) => run(workflow(`new ${work}`, work))));
      expect([after.slice(1), await task.runCount()]).toEqual([[west, east], 3]);
    });

    it.concurrent('tells runs of one workflow that began at once by their order', async () => {
      const task = newTask();
      const atOnce = ({ run }, id) => Promise.all([1, 2, 3].map(() => run(workflow(id, 'fix'))));
      const before = await atOnce(task.begin(), 'v1');
      expect(await atOnce(await task.resume(), 'v2')).toEqual(before);
    });

    it.concurrent('leaves a run to the call that has its name, though a like call comes first', async () => {
      const task = newTask();
      const before = await task.begin().run(workflow('b', 'fix'));
      const { run } = await task.resume();
      const [a, b] = await Promise.all([run(workflow('a', 'fix')), run(workflow('b', 'fix'))]);
      expect([a === before, b === before]).toEqual([false, true]);
    });

    it.concurrent("does not take an earlier message's run for this one's", async () => {
      const task = newTask();
      const before = await task.begin(['first']).run(workflow('v1', 'fix'));
      const { run } = await task.resume({ messageIds: ['first', 'second'] });
      expect(await run(workflow('v2', 'fix'))).not.toBe(before);
    });

    it.concurrent('starts the next item where the handler leaves out those that are done', async () => {
      const task = newTask();
      const item = (cell) => [workflow('tune', 'fix'), { runId: `${task.id} ${cell}`, context: cell }];
      const before = await task.begin().run(...item(1));
      expect(await (await task.resume()).run(...item(2))).not.toBe(before);
    });

    it.concurrent('starts a new workflow that has no step or agent of an earlier one', async () => {
      const task = newTask();
      const before = await task.begin().run(workflow('main', 'fix'));
      const { run } = await task.resume();
      expect(await run(workflow('new', 'ask', { agent: 'Desk' }))).not.toBe(before);
      expect(await run(workflow('main', 'fix'))).toBe(before);
    });

    it.concurrent('starts nothing where runs that began at once cannot be told apart', async () => {
      const task = newTask();
      const atOnce = ({ run }, ids) => Promise.allSettled(ids.map((id) => run(workflow(id, 'fix'))));
      await atOnce(task.begin(), ['a', 'b']);
      const resumed = await task.resume();
      expect(await atOnce(resumed, ['c', 'd'])).toMatchObject([{ reason: AMBIGUOUS }, { reason: AMBIGUOUS }]);
      await expect(resumed.run(workflow('new', 'ask', { agent: 'Desk' }))).rejects.toMatchObject(AMBIGUOUS);
      expect(await task.runCount()).toBe(2);
    });

    it.concurrent('starts nothing where a rewritten workflow may repeat what its agent has done', async () => {
      const task = newTask();
      await task.begin().run(workflow('v1', 'fix'));
      await expect((await task.resume()).run(workflow('v2', 'mend'))).rejects.toMatchObject({
        ...AMBIGUOUS,
        message: expect.stringMatching(/began "v1".* by "v2"/),
      });
      expect(await task.runCount()).toBe(1);
    });

    it.concurrent('fails where a later call names the run that an earlier one was given', async () => {
      const task = newTask();
      await task.begin().run(workflow('main', 'fix'));
      const { run } = await task.resume();
      await run(workflow('inserted', 'fix'));
      await expect(run(workflow('main', 'fix'))).rejects.toMatchObject(AMBIGUOUS);
      expect(await task.runCount()).toBe(1);
    });
  });
});
