import { firstValueFrom, toArray } from 'rxjs';
import { EngineClient } from '../../../libs/agents/src/index.js';
import { WorkflowRunner } from '../../../libs/engine/src/index.js';
import { MessageContent } from '../../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { TaskResult } from '../../../libs/workflow/src/index.js';
import { recordingLogger } from '../../spec-support/logger.js';
import { gate, until } from '../../spec-support/waiting.js';
import { flow, local, remote } from './workflows.js';

const LOCAL_RESULTS = {
  bad: () => TaskResult.failure('kpi.drop', 'Throughput fell'),
  approve: () => TaskResult.suspend({ key: 'approval', prompt: 'Go on?' }),
  hurry: () => TaskResult.suspend({ key: 'quick', timeoutMs: 20, onTimeout: 'nobody' }),
  sleep: () => TaskResult.sleepUntil(Date.now() + 3_600_000),
};

/** What `list`, `retry` and `audit` do on every driver. `newDriver` gives undefined for the built-in one. */
export function describeHistoryBehaviour(newDriver) {
  const logger = recordingLogger();
  let peer, engineClient, runner, script, received, caller;
  let callerCount = 0;

  const start = (runId, steps, options = {}) => runner.start({ runId, workflow: flow(...steps), caller, ...options });
  const run = (runId, steps = [local('a')], options = {}) => start(runId, steps, options).result;
  const listed = async (query = {}) => (await runner.list({ caller, ...query })).runs;
  const ids = async (query = {}) => (await listed(query)).map(({ runId }) => runId);
  const trail = async (runId) => (await runner.audit(runId, { caller })).map(({ type, actor }) => [type, actor]);
  const failFirst = (text) => (task) =>
    task.text === text && received.filter((each) => each === text).length === 1 ? task.fail('Locked') : 'done';

  async function startWaiting(runId, steps) {
    const asked = gate();
    const handle = start(runId, steps, { onEvent: ({ type }) => type === 'task_suspended' && asked.open() });
    await asked.opened;
    return handle;
  }

  beforeAll(async () => {
    peer = await ScriptedAgent.start({ name: 'Peer', script: (task) => (received.push(task.text), script(task)) });
    engineClient = new EngineClient({ agentCards: [peer.card], cancelTimeoutSeconds: 1, logger });
    const point = {
      onItems: () => ['a', 'b', 'c'],
      onTask: ({ instruction, item }) => MessageContent.text(item ?? instruction),
      onUndo: ({ instruction }) => MessageContent.text(`undo ${instruction}`),
      onSelfTask: ({ instruction }) => LOCAL_RESULTS[instruction]?.() ?? TaskResult.success(),
    };
    runner = new WorkflowRunner({ engineClient, controlPoints: { default: point }, logger, driver: await newDriver() });
  });
  afterAll(async () => {
    await runner.close();
    await engineClient.close();
    await peer.close();
  });
  beforeEach(() => {
    [received, script] = [[], () => 'done'];
    caller = { id: `caller ${++callerCount}`, tenant: 'north', claims: { token: 'secret' } };
  });

  describe('list', () => {
    it('tells runs apart by intent, caller, time and outcome, as soon as each has ended', async () => {
      const before = Date.now();
      await run('first', [local('a')], { intent: 'Lower cell 7' });
      const { executionId } = await run('second', [local('a', ['bad']), local('bad')], { intent: 'Lower cell 8' });
      const [second, first] = await listed();
      expect(first).toMatchObject({ runId: 'first', state: 'succeeded', intent: 'Lower cell 7' });
      expect(second).toEqual({
        ...{ runId: 'second', executionId, workflow: { id: 'flow', name: 'Flow' }, intent: 'Lower cell 8' },
        ...{ caller: { id: caller.id, tenant: 'north' }, startedAt: expect.any(Number), endedAt: expect.any(Number) },
        ...{ state: 'failed', failedStep: 'bad', error: expect.stringContaining('Throughput fell') },
        ...{ errorCode: expect.any(String), retries: 0, waiting: [], waitingCount: 0 },
      });
      const times = [before, first.startedAt, first.endedAt, second.startedAt, second.endedAt, Date.now()];
      expect(times).toEqual(times.toSorted((a, b) => a - b));
    });

    it('shows who waits for a person, for what and until when, even beside a branch at work', async () => {
      const held = gate();
      script = () => held.opened;
      const asking = await startWaiting('asking', [local('approve')]);
      const { expiresAt } = (await asking.status()).waiting[0];
      const waiting = [{ key: 'approval', step: 'approve', prompt: 'Go on?', expiresAt }];
      expect(await listed()).toMatchObject([{ state: 'suspended', waiting, waitingCount: 1, wakesAt: expiresAt }]);
      const busy = await startWaiting('busy', [local('a', ['approve', 'work']), local('approve'), remote('work')]);
      const sleeping = start('sleeping', [local('sleep')]);
      await until(async () => (await ids({ state: 'suspended' })).includes('sleeping'));
      expect(await ids({ waiting: true })).toEqual(['busy', 'asking']);
      expect(await ids({ waiting: false })).toEqual(['sleeping']);
      expect(await ids({ state: 'running' })).toEqual(['busy']);
      held.open('done');
      await Promise.all([asking, busy, sleeping].map((handle) => handle.cancel().then(() => handle.result)));
      expect([await ids({ waiting: true }), await ids({ state: 'cancelled' })]).toEqual([
        [],
        ['sleeping', 'busy', 'asking'],
      ]);
    });

    it('filters by workflow, time and caller', async () => {
      await run('old');
      const since = new Date((await listed())[0].startedAt + 1);
      await until(() => Date.now() > since.getTime());
      await run('other', [], { workflow: { ...flow(local('a')), id: 'other' } });
      await run('south', undefined, { caller: { ...caller, tenant: 'south' } });
      expect(await ids({ workflow: 'flow' })).toEqual(['old']);
      expect(await ids({ since })).toEqual(['other']);
      expect(await ids({ since, caller: undefined })).toEqual(['south', 'other']);
      expect(await ids({ since, workflow: 'flow' })).toEqual([]);
    });

    it('lists a run that was refused', async () => {
      const { errorCode } = await run('refused', [local('x', ['nowhere'])]);
      expect(await listed()).toMatchObject([{ state: 'failed', errorCode }]);
      await expect(runner.retry('refused', { caller })).rejects.toMatchObject({ code: 'workflow.not_retryable' });
    });

    it('searches for text, which is no pattern', async () => {
      const intents = { percent: '100% of Zone_Q', plain: '100 of zoneXq', odd: "降低功率 ÉTÉ\n\\ '.*' \0" };
      for (const [runId, intent] of Object.entries(intents)) await run(runId, undefined, { intent });
      await run('long', [local('bad')], { intent: `${'x'.repeat(5000)} ＮＥＥＤＬＥ` });
      for (const [text, found] of [
        ...['%', 'zone_q', '100% OF'].map((text) => [text, ['percent']]),
        ...['功率', 'été \\', '.*', "'", 'ODD'].map((text) => [text, ['odd']]),
        ...['needle', 'throughput FELL'].map((text) => [text, ['long']]),
        ['zone.q', []],
        ['', ['long', 'odd', 'plain', 'percent']],
      ]) {
        expect([text, await ids({ text })]).toEqual([text, found]);
      }
      expect((await listed({ pageSize: 1 }))[0].intent).toHaveLength(1000);
    });

    it('confirms no guess at a secret', async () => {
      await run('login', undefined, { intent: 'Log in with password=hunter2 tonight' });
      expect([await ids({ text: 'hunter' }), await ids({ text: 'tonight' })]).toEqual([[], ['login']]);
    });

    it('keeps no part of a password that the cut of an intent would split', async () => {
      await run('long', undefined, { intent: `${'x'.repeat(980)} https://ops:hunter2hunter2@oss.test` });
      expect((await listed({}))[0].intent).toBe(`${'x'.repeat(980)} https://`);
    });

    it('keeps its pages while runs arrive', async () => {
      for (const runId of 'abcdef') await run(runId);
      const pages = [];
      let pageToken;
      do {
        const page = await runner.list({ caller, pageSize: 2, pageToken });
        pages.push(page.runs.map(({ runId }) => runId).join(''));
        pageToken = page.nextPageToken;
        await run(`new ${pages.length}`);
      } while (pageToken);
      expect(pages).toEqual(['fe', 'dc', 'ba']);
    });

    it.each([
      ...[{ state: 'done' }, { status: 'failed' }, { since: new Date('never') }, { text: 'x'.repeat(257) }],
      ...[{ pageSize: 0 }, { pageSize: 201 }, { pageToken: 'mine' }],
    ])('refuses the query %#', async (query) => {
      await expect(runner.list(query)).rejects.toMatchObject({ code: 'workflow.invalid_options' });
    });
  });

  it('shows each active step with its agent, remote task, try and start', async () => {
    const held = gate();
    script = () => held.opened;
    const handle = start('active', [remote('apply')]);
    const job = await until(async () => (await handle.status()).active.find(({ remoteTaskId }) => remoteTaskId));
    expect(job).toMatchObject({ step: 'apply', agent: 'Peer', attempt: 1, remoteTaskId: peer.tasks.at(-1).id });
    held.open('done');
    await handle.result;
  });

  describe('retry', () => {
    it('goes on from what failed, and repeats nothing that succeeded', async () => {
      script = failFirst('b');
      const each = remote('each', ['last'], { policy: { for_each: { concurrency: 1 } } });
      await run('change', [remote('first', ['each']), each, remote('last')]);
      const handle = await runner.retry('change', { caller, actor: 'ana' });
      expect((await handle.status()).state).not.toBe('failed');
      expect(await (await runner.find('change', { caller })).result).toMatchObject({ success: true });
      expect(received).toEqual(['first', 'a', 'b', 'b', 'c', 'last']);
      const events = await firstValueFrom(handle.events.pipe(toArray()));
      expect(events.filter(({ type }) => type === 'start').map(({ data }) => data.retry)).toEqual([undefined, 1]);
      const [summary] = await listed();
      expect([summary.state, summary.retries, summary.error]).toEqual(['succeeded', 1, undefined]);
    });

    it('checks again a change that was undone and is made again', async () => {
      script = failFirst('report');
      const apply = remote('apply', ['verify'], { policy: { undo: true } });
      await run('stale', [remote('plan', ['apply']), apply, remote('verify', ['report']), remote('report')]);
      expect(await (await runner.retry('stale', { caller })).result).toMatchObject({ success: true });
      expect(received).toEqual(['plan', 'apply', 'verify', 'report', 'undo apply', 'apply', 'verify', 'report']);
    });

    it('makes one of two at once, and can follow a retry that failed', async () => {
      const held = gate();
      script = async (task) => (received.length > 1 && (await held.opened), task.fail('Locked'));
      await run('twice', [remote('apply')]);
      const handles = await Promise.all(['ana', 'bo'].map((actor) => runner.retry('twice', { caller, actor })));
      expect(await ids({ state: 'running' })).toEqual(['twice']);
      held.open();
      for (const { result } of handles) expect((await result).history).toHaveLength(2);
      script = () => 'done';
      expect(await (await runner.retry('twice', { caller })).result).toMatchObject({ success: true });
      expect(received).toHaveLength(3);
      expect((await trail('twice')).map(([type]) => type).join()).toBe('start,end,retry,end,retry,end');
    });

    it('sends a job of unknown outcome again only if it is named', async () => {
      script = (task) => (received.length > 2 ? 'done' : task.untilCancelled());
      const handle = start('unknown', [remote('apply', [], { tasks: ['x', 'y'], policy: { timeout_seconds: 1 } })]);
      await handle.result;
      const taskIds = (await handle.status()).unknown.map(({ taskId }) => taskId);
      const retry = (resend) => runner.retry('unknown', { caller, resend });
      await expect(retry([])).rejects.toMatchObject({ code: 'workflow.outcome_unknown', details: { taskIds } });
      await expect(retry([taskIds[0]])).rejects.toMatchObject({ details: { taskIds: [taskIds[1]] } });
      await expect(retry([...taskIds, 'other'])).rejects.toMatchObject({ code: 'workflow.invalid_options' });
      expect(received).toHaveLength(2);
      expect(await (await retry(taskIds)).result).toMatchObject({ success: true });
      expect(received).toHaveLength(4);
    });

    it('can be cancelled at once', async () => {
      script = (task) => (received.length === 1 ? task.fail('Locked') : task.untilCancelled());
      await run('regret', [remote('apply')]);
      const handle = await runner.retry('regret', { caller });
      await runner.cancel('regret', { caller, actor: 'bo' });
      expect(await handle.result).toMatchObject({ errorCode: 'workflow.cancelled' });
      expect((await trail('regret')).slice(2)).toEqual([
        ['retry', caller.id],
        ['cancel', 'bo'],
        ['end', undefined],
      ]);
    });

    it("refuses a run that has not failed, and finds no other caller's", async () => {
      await run('good');
      await run('bad', [local('bad')]);
      const waiting = await startWaiting('waiting', [local('approve')]);
      const code = (promise) => promise.catch((error) => error.code);
      expect(await code(runner.retry('good', { caller }))).toBe('workflow.not_retryable');
      expect(await code(runner.retry('waiting', { caller }))).toBe('workflow.not_retryable');
      await waiting.cancel().then(() => waiting.result);
      expect(await code(runner.retry('waiting', { caller }))).toBe('workflow.not_retryable');
      const stranger = { caller: { ...caller, tenant: 'south' } };
      expect(await code(runner.retry('bad', stranger))).toBe('workflow.run_not_found');
      expect(await code(runner.audit('bad', stranger))).toBe('workflow.run_not_found');
    });
  });

  describe('audit', () => {
    it('tells who started, approved and retried, and what was undone', async () => {
      script = failFirst('verify');
      const apply = remote('apply', ['verify'], { policy: { undo: true } });
      const handle = await startWaiting('night', [local('approve', ['apply']), apply, remote('verify')]);
      await runner.resume('night', 'approval', { note: 'Fine' }, { caller, actor: 'ana' });
      await handle.result;
      await (
        await runner.retry('night', { caller, actor: 'bo' })
      ).result;
      expect(received).toEqual(['apply', 'verify', 'undo apply', 'apply', 'verify']);
      const entries = await runner.audit('night', { caller });
      expect(entries).toMatchObject([
        { type: 'start', actor: caller.id },
        { type: 'answer', actor: 'ana', step: 'approve', key: 'approval', value: { note: 'Fine' } },
        { type: 'undo', step: 'apply', agent: 'Peer', success: true },
        { type: 'end', state: 'failed', step: 'verify' },
        { type: 'retry', actor: 'bo', resend: [] },
        { type: 'end', state: 'succeeded' },
      ]);
      expect(entries).toEqual(entries.toSorted((a, b) => a.at - b.at));
    });

    it('tells a timeout from an answer, and has only the cancel that counted', async () => {
      const handle = start('late', [local('hurry', ['approve']), local('approve')]);
      await until(async () => (await handle.status()).waiting[0]?.key === 'approval');
      for (const actor of ['ana', 'bo']) await runner.cancel('late', { caller, actor });
      const result = await handle.result;
      expect(JSON.stringify(result)).not.toContain('actor');
      expect(await trail('late')).toEqual([
        ['start', caller.id],
        ['timeout', undefined],
        ['cancel', 'ana'],
        ['end', undefined],
      ]);
    });
  });
}
