import { randomUUID } from 'node:crypto';
import { firstValueFrom, toArray } from 'rxjs';
import { EngineClient } from '../../../libs/agents/src/index.js';
import { WorkflowRunner } from '../../../libs/engine/src/index.js';
import {
  A2atExtension,
  A2atMessages,
  BusinessFailure,
  MessageContent,
  NegotiationReply,
} from '../../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { RouteDecision, TaskResult } from '../../../libs/workflow/src/index.js';
import { recordingLogger } from '../../spec-support/logger.js';
import { gate, until } from '../../spec-support/waiting.js';
import { flow, local, remote, when } from './workflows.js';

const never = () => new Promise(() => undefined);
const alice = { id: 'alice', claims: { token: 'for-this-request' } };
const bob = { id: 'bob', claims: {} };

const DEFAULT_CALLBACKS = {
  onTask: ({ instruction }) => MessageContent.text(instruction),
  onSelfTask: ({ instruction }) => TaskResult.success([`${instruction} done`]),
  onRoute: ({ condition }) => (condition === 'yes' ? RouteDecision.allow('so it is') : RouteDecision.deny('it is not')),
};

/** What holds on every driver. `newDriver` gives undefined for the built-in one. */
export function describeRunnerBehaviour(newDriver) {
  const logger = recordingLogger();
  let peer, engineClient, runner, callbacks, script;

  async function replaceRunner(options = {}) {
    await runner?.close();
    const controlPoints = () => ({ default: { ...DEFAULT_CALLBACKS, ...callbacks } });
    runner = new WorkflowRunner({ engineClient, controlPoints, logger, driver: await newDriver(), ...options });
  }

  function start(workflow, options = {}) {
    const events = [];
    const handle = runner.start({ workflow, onEvent: (event) => events.push(event), ...options });
    const dataOf = (type) => events.filter((event) => event.type === type).map(({ data }) => data);
    const seen = (type, step) => until(() => dataOf(type).find((data) => !step || data.step === step));
    return {
      handle,
      result: handle.result,
      events,
      dataOf,
      seen,
      steps: () => dataOf('step_start').map(({ step }) => step),
    };
  }

  const logged = (tag) => logger.lines.filter((line) => line.startsWith(tag));
  const statesAtPeer = (since) => peer.tasks.slice(since).map(({ state }) => state);

  beforeAll(async () => {
    peer = await ScriptedAgent.start({ name: 'Peer', script: (task) => script(task) });
    engineClient = new EngineClient({ agentCards: [peer.card], logger });
    await replaceRunner();
  });
  afterAll(async () => {
    await runner.close();
    await engineClient.close();
    await peer.close();
  });
  beforeEach(() => {
    [callbacks, script] = [{}, (task) => `${task.text} answered`];
    logger.lines.length = 0;
  });

  describe('a run', () => {
    it('sends what onTask wrote, merges locally, and tells every event in order', async () => {
      const requests = [];
      callbacks.onSelfTask = (request) => (requests.push({ ...request }), TaskResult.success([{ verdict: 'ok' }, 2]));
      const run = start(flow(remote('ask', ['merge']), local('merge', ['end'])), {
        ...{ intent: 'why', lang: 'en', caller: alice, context: { ticket: 7 } },
      });
      const result = await run.result;
      const { executionId } = result;
      const succeeded = {
        subtaskIndex: 0,
        status: 'success',
        taskId: expect.any(String),
        error: '',
        errorCode: '',
        errorDetails: {},
      };
      expect(result).toEqual({
        executionId: expect.stringMatching(/^[0-9a-f]{8}-[0-9a-f]{4}-4/),
        success: true,
        stepOutputs: { ask: { ask: ['ask answered'] }, merge: { merge: [{ verdict: 'ok' }, 2] } },
        history: [
          { ...succeeded, step: 'ask', task: 'ask', agent: 'Peer', outputs: ['ask answered'] },
          { ...succeeded, step: 'merge', task: 'merge', agent: 'Host', outputs: [{ verdict: 'ok' }, 2] },
        ],
      });
      expect(requests).toMatchObject([
        {
          ...{
            executionId,
            runId: executionId,
            taskId: result.history[1].taskId,
            stepName: 'merge',
            agentName: 'Host',
          },
          ...{ instruction: 'merge', input: { text: 'merge' }, language: 'en', caller: alice, context: { ticket: 7 } },
          workflow: { id: 'flow', name: 'Flow' },
          signal: expect.any(AbortSignal),
          workflowInput: {
            runtimeIntent: 'why',
            upstreamResults: [{ stepName: 'ask', taskResults: [{ agentName: 'Peer', outputs: ['ask answered'] }] }],
          },
        },
      ]);
      const ending = ['task_status_changed', 'task_response', 'step_complete', 'route_decision'];
      expect(run.events.map(({ type }) => type).filter((type) => type !== 'agent_status_update')).toEqual([
        ...[
          'start',
          'step_start',
          'task_request',
          'agent_request',
          'agent_artifact_update',
          'agent_response',
          ...ending,
        ],
        ...['step_start', 'task_request', ...ending, 'workflow_complete', 'complete', 'close'],
      ]);
      expect(run.dataOf('agent_request')[0].content).toStrictEqual(MessageContent.text('ask'));
      expect(run.dataOf('agent_status_update').at(-1)).toMatchObject({
        ...{
          state: 'TASK_STATE_COMPLETED',
          logicalTaskId: result.history[0].taskId,
          remoteTaskId: peer.tasks.at(-1).id,
        },
      });
      expect(run.dataOf('task_status_changed')[0]).toMatchObject({ executionId, status: 'success', state: 'success' });
      expect(run.events[0].timestamp).toBeCloseTo(Date.now() / 1000, -3);
    });

    it('starts a step as soon as its own edges are settled, and joins branches of unequal length', async () => {
      const slow = gate();
      callbacks.onSelfTask = async ({ stepName }) => (stepName === 'slow' && (await slow.opened), TaskResult.success());
      const run = start(flow(local('join'), local('slow', ['join']), local('a', ['b']), local('b', ['join'])));
      await run.seen('step_complete', 'b');
      expect(run.steps()).toEqual(['slow', 'a', 'b']);
      slow.open();
      expect((await run.result).history.map(({ step }) => step)).toEqual(['a', 'b', 'slow', 'join']);
    });

    it('judges each conditional edge alone, and leaves no trace of a skipped branch', async () => {
      const judged = [];
      callbacks.onRoute = (request) => (judged.push(request), DEFAULT_CALLBACKS.onRoute(request));
      const next = [when('yes', 'taken'), when('no', 'skipped'), when(' ', 'always'), when('yes', 'end')];
      const run = start(
        flow(local('fork', next), local('taken', ['join']), local('skipped', ['join']), local('always'), local('join')),
      );
      expect(Object.keys((await run.result).stepOutputs).sort()).toEqual(['always', 'fork', 'join', 'taken']);
      expect(judged.map(({ nextStep }) => nextStep)).toEqual(['taken', 'skipped', 'end']);
      expect(judged[0]).toMatchObject({ stepName: 'fork', currentResults: [{ outputs: ['fork done'] }] });
      expect(run.dataOf('route_decision').slice(0, 3)).toMatchObject([
        { step: 'fork', next: 'taken', conditional: true, allowed: true, reason: 'so it is' },
        { next: 'skipped', allowed: false, reason: 'it is not' },
        { next: 'always', conditional: false, allowed: true },
      ]);
      expect(run.events.filter(({ data }) => data.step === 'skipped')).toEqual([]);
    });

    it('keeps outputs apart whose descriptions repeat, under any name and with any character', async () => {
      const result = await start(flow(local('__proto__', [], { tasks: ['same', 'other\0', 'same'] }))).result;
      expect(Object.entries(result.stepOutputs)).toEqual([
        ['__proto__', { 'same [Host#0]': ['same done'], 'other\0': ['other\0 done'], 'same [Host#2]': ['same done'] }],
      ]);
    });

    it('gives later steps frozen copies of earlier outputs', async () => {
      const output = { ports: [1] };
      let upstream;
      callbacks.onSelfTask = ({ stepName, workflowInput }) => {
        if (stepName === 'a') return TaskResult.success([output]);
        output.ports.push(2);
        upstream = workflowInput.upstreamResults[0].taskResults[0].outputs[0];
        return TaskResult.success();
      };
      await start(flow(local('a', ['b']), local('b'))).result;
      expect([upstream, Object.isFrozen(upstream.ports)]).toEqual([{ ports: [1] }, true]);
    });

    it('passes a Propose to onNegotiation, and its reply to the agent', async () => {
      let asked;
      script = (task) => (task.turn === 1 ? task.propose('Which port?') : 'diagnosed');
      callbacks.onTask = () => MessageContent.text('go').withExtension(A2atExtension.negotiation);
      callbacks.onNegotiation = (request) =>
        NegotiationReply.send(A2atMessages.reply((asked = request).received, 'ACCEPT', 'Port 7'));
      const run = start(flow(remote('ask')), { context: 'mine' });
      expect((await run.result).stepOutputs).toEqual({ ask: { ask: ['diagnosed'] } });
      expect(asked).toMatchObject({
        task: { stepName: 'ask' },
        context: 'mine',
        workflow: { id: 'flow' },
        previousExchanges: [],
      });
      expect(run.dataOf('negotiation_request')[0].request.message).toBeInstanceOf(MessageContent);
      expect(run.dataOf('negotiation_resolved')).toMatchObject([{ step: 'ask', exchange: 1, reply: { kind: 'send' } }]);
    });

    it('is not changed by a listener or an observer that throws', async () => {
      const fail = () => {
        throw new Error('broken');
      };
      const observed = [];
      const stops = [
        runner.observe(() => fail),
        runner.observe((info) => (event, n) => observed.push([info, event.type, n])),
      ];
      const result = await runner.run({ workflow: flow(local('a')), caller: bob, onEvent: async () => fail() });
      await until(() => observed.at(-1)?.[1] === 'close');
      stops.forEach((stop) => stop());
      expect(result.success).toBe(true);
      expect(observed[0]).toMatchObject([
        { executionId: result.executionId, caller: bob, workflow: { steps: [{ name: 'a' }] } },
        'start',
        1,
      ]);
      expect(observed.at(-1)[2]).toBe(9);
      expect([logged('LISTENER_FAILED').length, logged('OBSERVER_FAILED').length]).toEqual([9, 9]);
    });
  });

  describe('a failure', () => {
    it('lets running work finish, starts nothing more, and keeps what succeeded', async () => {
      const slow = gate();
      script = async (task) => (task.text === 'bad' ? task.fail('port unknown') : (await slow.opened, 'fine'));
      const run = start(
        flow(
          remote('both', ['after'], { tasks: ['good', 'bad'] }),
          remote('other', ['later']),
          local('after'),
          local('later'),
        ),
      );
      await run.seen('task_response', 'both');
      slow.open();
      const result = await run.result;
      expect(result).toMatchObject({
        success: false,
        error: 'Step "both" failed: the call to the agent "Peer" ended in a2a.task_failed: port unknown',
        errorCode: 'workflow.step_failed',
      });
      expect(result.stepOutputs).toEqual({ both: { good: ['fine'], bad: [] }, other: { other: ['fine'] } });
      expect(result.history[0]).toMatchObject({
        task: 'bad',
        status: 'failed',
        error: 'port unknown',
        errorCode: 'a2a.task_failed',
      });
      expect(run.steps()).toEqual(['both', 'other']);
      expect(run.dataOf('error')).toMatchObject([
        { step: 'both', errorCode: 'workflow.step_failed' },
        { history: result.history },
      ]);
      expect(run.dataOf('complete')).toEqual([]);
      expect(logged('TASK_FAILED')).toEqual([
        `TASK_FAILED executionId=${result.executionId} step=both taskId=${result.history[0].taskId} agent=Peer errorCode=a2a.task_failed reason="port unknown"`,
      ]);
      expect(await until(() => logged('WORKFLOW_STOPPED')[0])).toContain('notRun=after,later');
    });

    it("has a refusal's stable code, and is not retried", async () => {
      const sent = peer.messages.length;
      script = (task) => task.refuse({ status: 400, reason: 'INVALID_PARAMS', message: 'No port' });
      const { history } = await start(flow(remote('ask'))).result;
      expect(history).toMatchObject([
        { errorCode: 'a2a.invalid_params', outputs: [], errorDetails: { reason: 'INVALID_PARAMS' } },
      ]);
      expect(peer.messages.length).toBe(sent + 1);
    });

    it('fails only the subtask whose agent has no card', async () => {
      const { history } = await start(flow(remote('known'), remote('unknown', [], { agent: 'Nobody' }))).result;
      expect(history.map(({ step, errorCode }) => [step, errorCode]).sort()).toEqual([
        ['known', ''],
        ['unknown', 'workflow.execution_failed'],
      ]);
    });

    const raise = (error) => () => Promise.reject(error);
    const FAILED = 'workflow.execution_failed';
    it.each([
      ['a failed result', () => TaskResult.failure('my.code', 'why', { port: 7 }), 'my.code', 'why'],
      [
        'a BusinessFailure',
        raise(new Error('wrapper', { cause: new BusinessFailure('my.code', 'why') })),
        'my.code',
        'why',
      ],
      ['any other error, by its class alone', raise(new TypeError('secret')), FAILED, 'TypeError'],
      ['a thrown value that has no text', raise(Object.create(null)), FAILED, 'Error'],
      ['an output that was not awaited', () => TaskResult.success([never()]), FAILED, expect.stringContaining('await')],
      ['a missing callback', undefined, FAILED, 'The control point has no onSelfTask'],
      ['no result', () => 'text', FAILED, expect.stringContaining('must return TaskResult')],
      ['an output that is not JSON', () => TaskResult.success([1n]), FAILED, expect.stringContaining('BigInt')],
    ])('records %s', async (_, onSelfTask, errorCode, error) => {
      callbacks.onSelfTask = onSelfTask;
      expect((await start(flow(local('a'))).result).history).toMatchObject([{ status: 'failed', errorCode, error }]);
    });

    it.each([
      ['missing', undefined],
      ['null', () => null],
      ['an error', raise(new Error('no'))],
    ])('ends the run when a decision is %s, naming both steps', async (_, onRoute) => {
      callbacks.onRoute = onRoute;
      const run = start(flow(local('a', ['b', when('yes', 'c')]), local('b'), local('c')));
      expect(await run.result).toMatchObject({ success: false, error: expect.stringContaining('from "a" to "c"') });
      expect(run.steps()).toEqual(['a']);
    });

    it("keeps a Stop's code, and cancels the remote task", async () => {
      script = (task) => task.propose('Which port?');
      callbacks.onTask = () => MessageContent.text('go').withExtension(A2atExtension.negotiation);
      callbacks.onNegotiation = () => NegotiationReply.stop('manual.required', 'Ask a person');
      const run = start(flow(remote('ask')));
      expect((await run.result).history).toMatchObject([{ errorCode: 'manual.required', error: 'Ask a person' }]);
      expect([run.dataOf('negotiation_failed').length, peer.tasks.at(-1).state]).toEqual([1, 'TASK_STATE_CANCELED']);
    });

    it('fails a step whose task pauses with no Propose, cancels it, and gives the other step its own task', async () => {
      const since = peer.tasks.length;
      script = (task) => (task.text === 'first' ? task.inputRequired('Which port?') : 'fine');
      const { history } = await start(flow(remote('first'), remote('second'))).result;
      expect(Object.fromEntries(history.map((entry) => [entry.step, entry]))).toMatchObject({
        first: { errorCode: FAILED, errorDetails: { cause: 'agent.unsupported_interaction' } },
        second: { outputs: ['fine'] },
      });
      expect(statesAtPeer(since).sort()).toEqual(['TASK_STATE_CANCELED', 'TASK_STATE_COMPLETED']);
      expect(new Set(peer.tasks.slice(since).map(({ contextId }) => contextId)).size).toBe(2);
    });

    const negotiable = () => MessageContent.text('go').withExtension(A2atExtension.negotiation);
    const abort = ({ received }) => NegotiationReply.send(A2atMessages.reply(received, 'ABORT', 'Enough'));
    it.each([
      ['no onTask', { onTask: undefined }, { errorCode: FAILED, error: 'The control point has no onTask' }],
      ['no onNegotiation', { onTask: negotiable }, { error: 'The control point has no onNegotiation' }],
      ['an Abort', { onTask: negotiable, onNegotiation: abort }, { errorCode: 'negotiation.aborted', outputs: [] }],
    ])('of a remote subtask follows %s', async (_, given, entry) => {
      [callbacks, script] = [given, (task) => (task.turn === 1 ? task.propose('Which port?') : 'done')];
      expect(await start(flow(remote('ask'))).result).toMatchObject({ success: false, history: [entry] });
    });

    it('tells the log, and not the history, what onNegotiation threw', async () => {
      script = (task) => task.propose('Which port?');
      callbacks = { onTask: negotiable, onNegotiation: raise(new TypeError('no inventory')) };
      const run = start(flow(remote('ask')));
      expect((await run.result).history).toMatchObject([{ errorDetails: { cause: 'negotiation.handler_failed' } }]);
      expect(JSON.stringify(run.events)).not.toContain('no inventory');
      expect(logged('CALLBACK_FAILED')).toEqual([expect.stringContaining('no inventory')]);
    });

    it('resolves for an invalid workflow, and runs none of it', async () => {
      const run = start(flow(local('a'), local('b', ['b'])));
      expect(await run.result).toMatchObject({
        success: false,
        errorCode: 'workflow.invalid',
        error: expect.stringContaining('cycle'),
      });
      expect(run.events.map(({ type }) => type)).toEqual(['start', 'error', 'workflow_complete', 'error', 'close']);
    });
  });

  describe('a fan-out of several slices', () => {
    const names = Array.from({ length: 600 }, (_, index) => `s${index}`);
    const wide = flow(...names.map((name) => local(name, ['join'])), local('join'));

    it('starts every step without waiting for any, and reads back the same', async () => {
      const release = gate();
      callbacks.onSelfTask = () => release.opened.then(() => TaskResult.success());
      const run = start(wide);
      await run.seen('step_start', names.at(-1));
      release.open();
      expect((await run.result).success).toBe(true);
      expect(run.steps()).toEqual([...names, 'join']);
      expect(await (await runner.find(run.handle.runId)).status()).toMatchObject({ result: await run.result });
    });

    it('starts no further slice after a failure', async () => {
      callbacks.onSelfTask = () => TaskResult.failure('no');
      const run = start(wide);
      expect((await run.result).errorCode).toBe('workflow.step_failed');
      expect(run.steps()).toEqual(names.slice(0, 256));
    });
  });

  describe('AnySuccess', () => {
    it('keeps the winner and earlier failures, and cancels the rest with their remote tasks', async () => {
      const [since, win] = [peer.tasks.length, gate()];
      script = (task) =>
        ({ bad: () => task.fail('no'), slow: () => task.untilCancelled(), good: () => win.opened })[task.text]();
      const run = start(flow(remote('any', [], { type: 'AnySuccess', tasks: ['slow', 'good', 'bad'] })));
      await run.seen('task_response');
      await until(() => run.dataOf('agent_status_update').some(({ subtaskIndex }) => subtaskIndex === 0));
      win.open('won');
      const result = await run.result;
      expect(result).toMatchObject({ success: true, history: [{ task: 'bad' }, { task: 'good' }] });
      expect(result.stepOutputs).toEqual({ any: { good: ['won'], bad: [] } });
      expect(run.dataOf('task_response').map(({ status }) => status)).toEqual(['failed', 'success', 'cancelled']);
      expect(statesAtPeer(since).sort()).toEqual(['TASK_STATE_CANCELED', 'TASK_STATE_COMPLETED', 'TASK_STATE_FAILED']);
    });

    it("gives later steps a failed task's evidence, and its status message as no output", async () => {
      const win = gate();
      let upstream;
      script = (task) => (task.text === 'bad' ? (task.artifact('partial'), task.fail('LOS')) : win.opened);
      callbacks.onSelfTask = ({ workflowInput }) => (
        ([upstream] = workflowInput.upstreamResults),
        TaskResult.success()
      );
      const run = start(flow(remote('any', ['merge'], { type: 'AnySuccess', tasks: ['bad', 'good'] }), local('merge')));
      await run.seen('task_response');
      win.open('won');
      await run.result;
      const evidence = { message: { parts: [{ text: 'LOS' }] }, artifacts: [{ parts: [{ text: 'partial' }] }] };
      expect(upstream.taskResults).toMatchObject([
        { status: 'failed', outputs: ['partial'], receivedMessages: [evidence] },
        { status: 'success' },
      ]);
    });

    it('fails when all fail', async () => {
      script = (task) => task.fail('no');
      const result = await start(flow(remote('any', [], { type: 'AnySuccess', tasks: ['a', 'b'] }))).result;
      expect([result.success, result.history.length]).toEqual([false, 2]);
    });
  });

  describe('cancellation', () => {
    it('reaches remote tasks and callbacks before the result comes', async () => {
      const since = peer.tasks.length;
      let signal;
      script = (task) => task.untilCancelled();
      callbacks.onSelfTask = (request) => ((signal = request.signal), never());
      const run = start(flow(remote('far', ['next']), local('near'), local('next')));
      await run.seen('agent_status_update');
      await runner.cancel(run.handle.runId);
      expect(await run.result).toMatchObject({ success: false, errorCode: 'workflow.cancelled', history: [] });
      expect([statesAtPeer(since), signal.reason.code]).toEqual([['TASK_STATE_CANCELED'], 'workflow.cancelled']);
      expect(run.dataOf('task_response').map(({ status }) => status)).toEqual(['cancelled', 'cancelled']);
      expect((await run.handle.status()).state).toBe('cancelled');
    });

    it('sends nothing that onTask returns afterwards', async () => {
      const [sent, asked, late, controller] = [peer.messages.length, gate(), gate(), new AbortController()];
      callbacks.onTask = () => (asked.open(), late.opened);
      const run = start(flow(remote('far')), { signal: controller.signal });
      await asked.opened;
      controller.abort();
      await run.result;
      late.open(MessageContent.text('too late'));
      callbacks = {};
      await start(flow(remote('proof'))).result;
      expect(peer.messages.slice(sent).map(({ text }) => text)).toEqual(['proof']);
    });

    it('starts nothing under a signal that has already aborted', async () => {
      const run = start(flow(local('a')), { signal: AbortSignal.abort() });
      expect([(await run.result).errorCode, run.steps()]).toEqual(['workflow.cancelled', []]);
    });

    it('ends a run at its own deadline', async () => {
      callbacks.onSelfTask = never;
      expect(await start(flow(local('a')), { timeoutMs: 50 }).result).toMatchObject({ errorCode: 'workflow.timeout' });
    });
  });

  describe('a run id', () => {
    it('starts one run per caller, however often it is given', async () => {
      const [runId, calls] = [randomUUID(), []];
      callbacks.onSelfTask = ({ caller }) => (calls.push(caller.id), TaskResult.success());
      const run = (caller) => runner.run({ workflow: flow(local('a')), runId, caller });
      const results = [...(await Promise.all([run(alice), run(alice), run(bob)])), await run(alice)];
      expect(calls.sort()).toEqual(['alice', 'bob']);
      expect([results[1], results[3]]).toEqual([results[0], results[0]]);
      expect(results[0].executionId).not.toBe(runId);
      expect(await (await runner.find(runId, { caller: bob })).result).toEqual(results[2]);
      expect(await runner.find(results[0].executionId, { caller: bob })).toBeUndefined();
      await expect(runner.find(runId)).rejects.toMatchObject({ code: 'workflow.ambiguous_run' });
      await expect(runner.cancel(runId, { caller: { ...alice, tenant: 'other' } })).rejects.toMatchObject({
        code: 'workflow.run_not_found',
      });
    });

    it('gives a later follower the same events', async () => {
      const run = start(flow(remote('a', [when('yes', 'b')]), local('b')));
      await run.result;
      const found = await runner.find(run.handle.runId);
      expect(await firstValueFrom(found.events.pipe(toArray()))).toEqual(run.events);
      expect(await found.status()).toMatchObject({ state: 'succeeded', result: await run.result });
    });
  });

  describe('a suspended step', () => {
    const approval = (options) => (request) =>
      request.stepName === 'approve'
        ? TaskResult.suspend({ key: 'approval', prompt: { change: 'reroute' }, ...options })
        : DEFAULT_CALLBACKS.onSelfTask(request);

    it('holds its branch alone, and goes on with the first value given', async () => {
      callbacks.onSelfTask = approval();
      const run = start(flow(local('approve', ['apply']), local('apply'), local('other')));
      const { runId } = run.handle;
      await run.seen('step_complete', 'other');
      await run.seen('task_suspended');
      expect(await run.handle.status()).toMatchObject({
        state: 'suspended',
        waiting: [{ key: 'approval', step: 'approve', prompt: { change: 'reroute' } }],
      });
      await expect(runner.resume(runId, 'wrong', 1)).rejects.toMatchObject({ code: 'workflow.not_waiting' });
      const answers = await Promise.allSettled([0, 1].map((by) => runner.resume(runId, 'approval', { by })));
      expect(answers.map(({ reason }) => reason?.code).sort()).toEqual(['workflow.not_waiting', undefined]);
      expect((await run.result).stepOutputs).toMatchObject({
        approve: { approve: [{ by: answers.findIndex(({ status }) => status === 'fulfilled') }] },
        apply: { apply: ['apply done'] },
      });
    });

    it('can be resumed from its own event', async () => {
      callbacks.onSelfTask = approval();
      const onEvent = ({ type, data }) => type === 'task_suspended' && runner.resume(data.executionId, data.key, null);
      expect((await runner.run({ workflow: flow(local('approve')), onEvent })).stepOutputs).toEqual({
        approve: { approve: [null] },
      });
    });

    it('fails when nobody answers in time', async () => {
      callbacks.onSelfTask = approval({ timeoutMs: 30 });
      const run = start(flow(local('approve')));
      expect((await run.result).history).toMatchObject([{ errorCode: 'workflow.timeout' }]);
      await expect(runner.resume(run.handle.runId, 'approval')).rejects.toMatchObject({ code: 'workflow.not_waiting' });
    });

    it('stops waiting when the run fails, here because a key is used twice', async () => {
      callbacks.onSelfTask = approval();
      const run = start(flow(local('approve', [], { tasks: ['first', 'second'] })));
      expect((await run.result).history).toMatchObject([{ task: 'second', errorCode: 'workflow.duplicate_key' }]);
      expect(run.dataOf('task_response').at(-1)).toMatchObject({ task: 'first', status: 'cancelled' });
    });
  });

  describe('bound to a task', () => {
    function taskFor(id, signal = new AbortController().signal) {
      const progress = [];
      const task = { id, text: 'the fault', message: { messageId: 'm1' }, caller: alice, signal };
      return { ...task, said: progress, progress: (content) => progress.push(content) };
    }

    it("takes its text and caller, and reports steps and states but no peer's words", async () => {
      const task = taskFor(randomUUID());
      callbacks.onTask = ({ workflowInput, caller }) =>
        MessageContent.text(`${caller.id}: ${workflowInput.runtimeIntent}`);
      callbacks.onSelfTask = () => TaskResult.failure('no');
      await runner.run({ task, workflow: flow(remote('ask', ['merge']), local('merge')) });
      expect(peer.messages.at(-1).text).toBe('alice: the fault');
      expect(task.said.map(({ text }) => text)).toEqual([
        'ask: running',
        'ask: success',
        'merge: running',
        'merge: failed',
      ]);
      expect(task.said[0].metadata).toEqual({ step: 'ask', state: 'running' });
    });

    it('is found again by a second call of the handler, run for run', async () => {
      const id = randomUUID();
      const handle = async (task) => [
        (await runner.run({ task, workflow: flow(local('a')) })).executionId,
        (await runner.run({ task, workflow: flow(local('a')) })).executionId,
      ];
      const first = await handle(taskFor(id));
      expect(first[0]).not.toBe(first[1]);
      expect(await handle(taskFor(id))).toEqual(first);
    });

    it('is cancelled with the task', async () => {
      const controller = new AbortController();
      callbacks.onSelfTask = () => (controller.abort(), never());
      const result = await runner.run({ task: taskFor(randomUUID(), controller.signal), workflow: flow(local('a')) });
      expect(result.errorCode).toBe('workflow.cancelled');
    });
  });

  describe('within tight limits', () => {
    beforeAll(() => replaceRunner({ taskTimeoutSeconds: 1.5, maxReplayedEvents: 3, maxLiveRuns: 2 }));

    it('times out a remote task, a callback and a decision', async () => {
      const since = peer.tasks.length;
      script = (task) => task.untilCancelled();
      callbacks = { onSelfTask: never, onRoute: never };
      const [tasks, route] = await Promise.all([
        start(flow(remote('far'), local('near'))).result,
        start(flow(local('empty', [when('?', 'end')], { tasks: [] }))).result,
      ]);
      expect([...tasks.history, route].map(({ errorCode }) => errorCode)).toEqual(Array(3).fill('workflow.timeout'));
      expect(statesAtPeer(since)).toEqual(['TASK_STATE_CANCELED']);
    });

    it('replays only the latest events to a late subscriber', async () => {
      const { handle } = await until(() =>
        ((run) =>
          run.result.then(
            () => run,
            () => false,
          ))(start(flow(local('a')))),
      );
      const replayed = await firstValueFrom(handle.events.pipe(toArray()));
      expect(replayed.map(({ type }) => type)).toEqual(['workflow_complete', 'complete', 'close']);
    });

    it('refuses a run too many, and any after closing', async () => {
      await replaceRunner({ maxLiveRuns: 1 });
      callbacks.onSelfTask = () => TaskResult.suspend({ key: 'k' });
      await start(flow(local('a'))).seen('task_suspended');
      await expect(start(flow(local('a'))).result).rejects.toMatchObject({ code: 'workflow.busy' });
      await runner.close();
      await expect(start(flow(local('a'))).result).rejects.toMatchObject({ code: 'workflow.closed' });
    });
  });
}
