import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { firstValueFrom, toArray } from 'rxjs';
import { EngineClient } from '../../../libs/agents/src/index.js';
import { WorkflowRunner } from '../../../libs/engine/src/index.js';
import { MessageContent } from '../../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { RouteDecision, TaskResult } from '../../../libs/workflow/src/index.js';
import { recordingLogger } from '../../spec-support/logger.js';
import { gate, until } from '../../spec-support/waiting.js';
import { flow, local, remote } from './workflows.js';

const QUICKLY = { attempts: 3, delay_seconds: 0.01 };
const onFailure = (step, condition?) => ({ step, on: 'failure', condition });
const coded = (errorCode) => MessageContent.of({ parts: [{ text: 'It is locked' }], metadata: { errorCode } });

const DEFAULT_CALLBACKS = {
  onItems: () => ['a', 'b', 'c'],
  onTask: ({ instruction, item }) => MessageContent.text([instruction, item].join(' ').trim()),
  onUndo: ({ instruction, item, outcome }) => MessageContent.text(`undo ${item ?? instruction} ${outcome}`),
  onSelfTask: ({ instruction }) => (instruction === 'bad' ? TaskResult.failure('kpi.drop') : TaskResult.success()),
  onRoute: ({ condition }) => (condition === 'yes' ? RouteDecision.allow() : RouteDecision.deny()),
};

/** What policies, failure edges and timers do on every driver. `newDriver` gives undefined for the built-in one. */
export function describePolicyBehaviour(newDriver) {
  const logger = recordingLogger();
  let peers, gateway, engineClient, runner, callbacks, script, received, atGateway;

  function start(workflow, options = {}) {
    const events = [];
    const handle = runner.start({ workflow, onEvent: (event) => events.push(event), ...options });
    const dataOf = (type) => events.filter((event) => event.type === type).map(({ data }) => data);
    return { handle, result: handle.result, events, dataOf };
  }
  const run = (...steps) => start(flow(...steps)).result;
  const texts = () => received.map(({ text }) => text);

  beforeAll(async () => {
    const serve = (agent) => (task) => (
      received.push({ agent, text: task.text, contextId: task.contextId }),
      script(task)
    );
    peers = await Promise.all(
      ['Peer', 'Other', 'Narrow'].map((name) => ScriptedAgent.start({ name, script: serve(name) })),
    );
    gateway = createServer((request, response) => request.resume().on('end', () => atGateway(request, response)));
    await once(gateway.listen(0, '127.0.0.1'), 'listening');
    const gone = await ScriptedAgent.start({ name: 'Gone' });
    await gone.close();
    const url = `http://127.0.0.1:${gateway.address().port}`;
    const behind = {
      ...gone.card,
      name: 'Behind',
      supportedInterfaces: [{ ...gone.card.supportedInterfaces[0], url }],
    };
    engineClient = new EngineClient({
      agentCards: [...peers.map(({ card }) => card), gone.card, behind],
      ...{ perAgent: { Narrow: { maxConcurrentCalls: 5 } }, cancelTimeoutSeconds: 1, logger },
    });
    const controlPoints = () => ({ default: { ...DEFAULT_CALLBACKS, ...callbacks } });
    runner = new WorkflowRunner({ engineClient, controlPoints, logger, driver: await newDriver() });
  });
  afterAll(async () => {
    await runner.close();
    await engineClient.close();
    await Promise.all(peers.map((peer) => peer.close()));
    gateway.close().closeAllConnections();
  });
  beforeEach(() => {
    [callbacks, received, script] = [{}, [], (task) => `${task.text} done`];
  });

  describe('for_each', () => {
    it("keeps the concurrency and the items' order, whatever finishes first, and reads back the same", async () => {
      const first = gate();
      let [open, most] = [0, 0];
      callbacks.onItems = () => [...'abcde'];
      script = async ({ text }) => {
        most = Math.max(most, ++open);
        if (text === 'apply a') await first.opened;
        else await until(() => received.length > 1);
        if (text === 'apply e') setImmediate(first.open);
        open--;
        return text;
      };
      let upstream;
      callbacks.onSelfTask = ({ workflowInput }) => ((upstream = workflowInput.upstreamResults), TaskResult.success());
      const started = start(
        flow(remote('apply', ['merge'], { policy: { for_each: { concurrency: 2 } } }), local('merge')),
      );
      const { stepOutputs, history } = await started.result;
      expect(stepOutputs.apply).toEqual({ apply: [...'abcde'].map((item) => `apply ${item}`) });
      expect(upstream[0].taskResults.map(({ item, itemIndex }) => item + itemIndex).join()).toBe('a0,b1,c2,d3,e4');
      expect([most, history[0].itemIndex]).toEqual([2, 1]);
      expect(new Set(received.map(({ contextId }) => contextId)).size).toBe(5);
      expect(started.dataOf('task_request')[4]).toMatchObject({ itemIndex: 4, itemCount: 5, attempt: 1 });
      const again = await runner.find(started.handle.runId);
      expect(await firstValueFrom(again.events.pipe(toArray()))).toEqual(started.events);
    });

    it('starts no further item past max_failures', async () => {
      callbacks.onItems = () => [...'abcde'];
      script = (task) => (/[ac]$/.test(task.text) ? task.fail(coded('cell.locked')) : 'done');
      const allowing = (max_failures) => run(remote('apply', [], { policy: { for_each: { max_failures } } }));
      expect((await allowing(1)).error).toBe(
        'Step "apply" failed at item 2 (2 items failed, and 1 may): the call to the agent "Peer" ended in cell.locked: It is locked',
      );
      expect(texts()).toEqual(['apply a', 'apply b', 'apply c']);
      expect((await allowing(2)).success).toBe(true);
    });

    it('sends each item, and its undo, to the agent that it names', async () => {
      callbacks.onItems = () => [{ vendor: 'Other' }, { vendor: 'Peer' }];
      const policy = { for_each: { agent_from: 'vendor' }, undo: true };
      await run(remote('apply', ['bad'], { agent: '', policy }), local('bad'));
      expect(received.map(({ agent }) => agent)).toEqual(['Other', 'Peer', 'Peer', 'Other']);
    });

    it('succeeds with no items', async () => {
      callbacks.onItems = () => [];
      expect(await run(remote('apply', [], { policy: { for_each: {} } }))).toMatchObject({
        success: true,
        history: [],
      });
    });

    it.each([
      ['is no array', () => 'abc', 'onItems must return an array'],
      ['is too long', () => Array(100_001).fill(0), '100001 items are more than the 100000'],
      ['is too large', () => Array(17).fill('x'.repeat(2 ** 20)), 'over 16777216 bytes'],
      ['lacks an agent', () => [{ vendor: 'Peer' }, {}], 'Item 1 names no agent in its field "vendor"'],
    ])('sends nothing for a list that %s', async (_, onItems, problem) => {
      callbacks.onItems = onItems;
      const { error } = await run(remote('apply', [], { policy: { for_each: { agent_from: 'vendor' } } }));
      expect([error, received]).toEqual([expect.stringContaining(problem), []]);
    });

    it.each([
      ['onItems', { for_each: {} }],
      ['onUndo', { undo: true }],
    ])('begins no step where %s is missing', async (callback, policy) => {
      callbacks[callback] = undefined;
      const { error, errorCode } = await run(remote('first', ['apply']), remote('apply', [], { policy }));
      expect([errorCode, error, received]).toEqual([
        'workflow.missing_callback',
        expect.stringContaining(callback),
        [],
      ]);
    });
  });

  describe('retry', () => {
    it("repeats a 429 and the agent's own 503 with new ids, and honours Retry-After", async () => {
      const attempts = [];
      callbacks.onTask = ({ attempt }) => (attempts.push(attempt), MessageContent.text('go'));
      const refusals = [
        { status: 429, retryAfter: '0.2' },
        { status: 503, reason: 'UNAVAILABLE' },
      ];
      script = (task) => (refusals.length > 0 ? task.refuse(refusals.shift()) : 'done');
      const since = peers[0].requests.length;
      const started = start(flow(remote('apply', [], { policy: { retry: QUICKLY } })));
      const { history, stepOutputs } = await started.result;
      expect(history.map(({ attempt, errorCode }) => `${attempt}${errorCode}`)).toEqual([
        '1a2a.http.429',
        '2a2a.unavailable',
        '3',
      ]);
      expect([attempts, stepOutputs]).toEqual([[1, 2, 3], { apply: { apply: ['done'] } }]);
      expect(started.dataOf('task_response').map(({ retryInMs }) => retryInMs)).toEqual([200, 20, undefined]);
      const [first, second] = started.events.filter(({ type }) => type === 'task_request');
      expect(second.timestamp - first.timestamp).toBeGreaterThan(0.199);
      expect(new Set(peers[0].requests.slice(since).map(({ params }) => params.message.messageId)).size).toBe(3);
    });

    it('tries an agent that cannot be reached as often as it may, and has nothing to undo', async () => {
      const { history, undo, error } = await run(
        remote('apply', [], { agent: 'Gone', policy: { retry: QUICKLY, undo: true } }),
      );
      expect([history.length, undo]).toEqual([3, { done: [], failed: [] }]);
      expect(error).toMatch(/^Step "apply" failed on try 3: the call to the agent "Gone"/);
    });

    it.each([
      [[], 1],
      [['cell.locked'], 3],
      [['a2a.task_failed'], 3],
    ])('repeats a failed task by its code alone: on %j', async (on, tries) => {
      script = (task) => task.fail(coded('cell.locked'));
      const { history } = await run(remote('apply', [], { policy: { retry: { ...QUICKLY, on } } }));
      expect(history.map(({ errorCode }) => errorCode)).toEqual(Array(tries).fill('a2a.task_failed'));
    });

    const page = (status) => (response) => response.writeHead(status, { 'retry-after': '0' }).end('<h1>Sorry</h1>');
    const json = (error) => (response) =>
      response.writeHead(error.code, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
    const foreignInfo = { reason: 'BACKEND_DOWN', domain: 'gateway.example' };
    const taskThenRefusal = (response) => {
      const task = { id: 't1', contextId: 'c', status: { state: 'TASK_STATE_WORKING' } };
      const error = { code: 429, status: 'RESOURCE_EXHAUSTED', message: 'Busy' };
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(`data: ${JSON.stringify({ task })}\n\ndata: ${JSON.stringify({ error })}\n\n`);
    };
    it.each([
      ['a 502', page(502)],
      ['a 504', page(504)],
      ["a gateway's 503", page(503)],
      ["a gateway's 503 in JSON", json({ code: 503, status: 'UNAVAILABLE', message: 'Upstream reset' })],
      ["a gateway's 500 with a reason of its own", json({ code: 500, details: [foreignInfo] })],
      ['a cut connection', (response) => response.destroy()],
      ['a 429 after the task began', taskThenRefusal],
      ['a timeout', () => undefined],
    ])('never repeats %s, and offers it to onUndo as unknown', async (_, answer) => {
      let sends = 0;
      atGateway = ({ url }, response) =>
        url.includes('message') ? (sends++, answer(response)) : response.writeHead(404).end();
      callbacks.onUndo = ({ outcome, outputs }) => TaskResult.success([outcome, outputs]);
      const on = [502, 503, 504, 429]
        .map((status) => `a2a.http.${status}`)
        .concat('a2a.backend_down', 'remote.outcome_unknown', 'workflow.timeout');
      const policy = { retry: { ...QUICKLY, on }, undo: true, timeout_seconds: 1.5 };
      const started = start(flow(remote('apply', [], { agent: 'Behind', policy })));
      const { history, undo } = await started.result;
      expect([sends, history[0].outcomeUnknown, undo.done[0].outputs]).toEqual([1, true, ['unknown', []]]);
      expect((await started.handle.status()).unknown).toEqual([history[0]]);
    });

    it('gives up a pause when the run fails elsewhere', async () => {
      script = (task) => task.refuse({ status: 429 });
      const failure = gate();
      callbacks.onSelfTask = () => failure.opened;
      const started = start(flow(remote('apply', [], { policy: { retry: { delay_seconds: 3600 } } }), local('other')));
      await until(() => started.dataOf('task_response').length);
      expect((await started.handle.status()).active).toMatchObject([
        { kind: 'local' },
        { step: 'apply', kind: 'timer' },
      ]);
      failure.open(TaskResult.failure('no'));
      expect([(await started.result).error, received.length]).toEqual([
        'Step "other" failed: onSelfTask ended in no',
        1,
      ]);
    });
  });

  describe('time in a queue', () => {
    const tasks = Array.from({ length: 40 }, (_, index) => `t${index}`);

    it("does not count toward a subtask's timeout", async () => {
      script = async () => (await sleep(400), 'done');
      const { history } = await run(remote('wide', [], { agent: 'Narrow', tasks, policy: { timeout_seconds: 2.5 } }));
      expect(history.map(({ status }) => status)).toEqual(Array(40).fill('success'));
    });

    it("ends at the run's deadline with another code than work that is cut off", async () => {
      script = (task) => task.untilCancelled();
      const started = start(flow(remote('wide', [], { agent: 'Narrow', tasks, policy: { undo: true } })), {
        timeoutMs: 2000,
      });
      callbacks.onUndo = () => TaskResult.success();
      const { undo } = await started.result;
      const codes = started.dataOf('task_response').flatMap(({ errorCode, undo }) => (undo ? [] : errorCode));
      expect(codes.sort()).toEqual([...Array(35).fill('workflow.not_sent'), ...Array(5).fill('workflow.timeout')]);
      expect(undo.done).toHaveLength(5);
    });
  });

  describe('undo', () => {
    it('takes later steps and items first, tries again, and goes on past a failure', async () => {
      let isBusy = true;
      script = (task) => {
        if (task.text === 'undo b succeeded') return task.fail('Stuck');
        if (task.text !== 'undo a succeeded' || !isBusy) return 'done';
        isBusy = false;
        task.refuse({ status: 429 });
      };
      const { undo, errorCode } = await run(
        remote('lock', ['look'], { policy: { undo: true } }),
        remote('look', ['apply']),
        remote('apply', ['bad'], { policy: { for_each: {}, retry: QUICKLY, undo: true } }),
        local('bad'),
      );
      expect(texts().slice(5)).toEqual(['c', 'b', 'a', 'a', 'lock'].map((what) => `undo ${what} succeeded`));
      expect(undo).toMatchObject({
        done: [{ itemIndex: 2, undo: true }, { itemIndex: 0, attempt: 2 }, { step: 'lock' }],
        failed: [{ itemIndex: 1, error: 'Stuck' }],
      });
      expect(errorCode).toBe('workflow.step_failed');
    });

    it('follows a cancel, once the work in progress has stopped, and is not itself cancelled', async () => {
      const undoing = gate();
      const states = [];
      script = async (task) => {
        if (task.text === 'apply b') return task.untilCancelled();
        if (task.text === 'undo b unknown')
          states.push(peers[0].tasks.find(({ contextId }) => contextId === received[1].contextId).state);
        if (task.text.startsWith('undo')) await undoing.opened;
        return 'done';
      };
      const { handle, result, dataOf } = start(flow(remote('apply', [], { policy: { for_each: {}, undo: true } })));
      await until(() => dataOf('agent_status_update').some(({ itemIndex }) => itemIndex === 1));
      await handle.cancel();
      await until(() => received.length === 3);
      expect(await handle.status()).toMatchObject({ phase: 'undoing', active: [{ kind: 'undo', itemIndex: 1 }] });
      await handle.cancel();
      undoing.open();
      expect(await result).toMatchObject({ errorCode: 'workflow.cancelled', undo: { failed: [] } });
      expect([texts().slice(2), states]).toEqual([['undo b unknown', 'undo a succeeded'], ['TASK_STATE_CANCELED']]);
    });

    it('leaves a run that succeeds alone', async () => {
      expect(await run(remote('apply', [], { policy: { undo: true } }))).not.toHaveProperty('undo');
      expect(texts()).toEqual(['apply']);
    });
  });

  describe('a failure edge', () => {
    it('is taken in place of the others, and shows the error to the next step', async () => {
      let upstream;
      callbacks.onTask = ({ stepName, workflowInput }) => (
        (upstream = workflowInput.upstreamResults),
        MessageContent.text(stepName)
      );
      const { success } = await run(
        local('bad', ['next', onFailure('ticket'), 'always', onFailure('always')]),
        ...[remote('next'), local('always'), remote('ticket')],
      );
      expect([success, texts()]).toEqual([true, ['ticket']]);
      expect(upstream).toMatchObject([
        { error: 'Step "bad" failed: onSelfTask ended in kpi.drop', taskResults: [{ errorCode: 'kpi.drop' }] },
      ]);
    });

    it('is not taken on success, and handles nothing where its condition is denied', async () => {
      expect((await run(local('good', [onFailure('ticket')]), remote('ticket'))).success).toBe(true);
      expect((await run(local('bad', [onFailure('ticket', 'no')]), remote('ticket'))).success).toBe(false);
      expect(received).toEqual([]);
    });
  });

  it('blames onTask for what it throws, and not the agent', async () => {
    callbacks.onTask = () => Promise.reject(new TypeError('planted-secret'));
    expect(await run(remote('apply'))).toMatchObject({
      error: 'Step "apply" failed: onTask ended in workflow.execution_failed: TypeError',
      errorCode: 'workflow.step_failed',
      history: [{ callback: 'onTask' }],
    });
  });

  describe('waiting', () => {
    it('sleeps until the time, and not at all for one that has passed', async () => {
      const times = { past: 0, window: Date.now() + 300 };
      callbacks.onSelfTask = ({ stepName }) => TaskResult.sleepUntil(new Date(times[stepName]));
      expect((await run(local('past', ['window']), local('window'))).success).toBe(true);
      expect(Date.now()).toBeGreaterThanOrEqual(times.window);
    });

    it('shows a sleep of months, and can be cancelled in it', async () => {
      const wakesAt = Date.now() + 90 * 86_400_000;
      callbacks.onSelfTask = () => TaskResult.sleepUntil(wakesAt);
      const { handle, result } = start(flow(local('window')));
      await until(async () => (await handle.status()).state === 'suspended');
      expect((await handle.status()).active).toMatchObject([{ step: 'window', kind: 'timer', wakesAt }]);
      await handle.cancel();
      expect((await result).errorCode).toBe('workflow.cancelled');
    });

    const taskEndingAt = (deadlineAt) => ({
      ...{ id: 'task', text: '', message: { messageId: 'm' }, caller: { id: 'alice', claims: {} } },
      ...{ signal: new AbortController().signal, progress: () => undefined, deadlineAt },
    });
    it.each([
      ["the run's timeoutMs", () => ({ timeoutMs: 60_000 })],
      ['server.task-timeout-seconds', () => ({ task: taskEndingAt(Date.now() + 60_000) })],
    ])('fails at once for a sleep past %s', async (limit, options) => {
      callbacks.onSelfTask = () => TaskResult.sleepUntil(Date.now() + 3_600_000);
      const { history } = await start(flow(local('window')), options()).result;
      expect(history).toMatchObject([
        { errorCode: 'workflow.sleep_past_deadline', error: expect.stringContaining(limit) },
      ]);
    });

    it.each([[{ approved: false }], [null]])(
      'takes onTimeout %j for the answer that nobody gave',
      async (onTimeout) => {
        callbacks.onSelfTask = () => TaskResult.suspend({ key: 'approval', timeoutMs: 20, onTimeout });
        expect((await run(local('approve'))).stepOutputs).toEqual({ approve: { approve: [onTimeout] } });
      },
    );
  });
}
