import { jest } from '@jest/globals';
import { Inject } from '@nestjs/common';
import { filter, firstValueFrom } from 'rxjs';
import { DurableStore } from '../../libs/durable/src/index.js';
import { signDispatch } from '../../libs/engine/src/dispatch/proof.js';
import {
  A2aAgent,
  MessageContent,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { fakeTask, ScriptedAgent, ScriptedOrchestrationCenter } from '../../libs/testing/src/public.js';
import { boot, oneStep } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { recordingLogger } from '../spec-support/logger.js';
import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { as, BearerGuard, blocksOf, call, message, open } from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';

const key = 'k'.repeat(32);
const local = (id, fields = {}, agent = '') => ({
  id,
  name: id,
  steps: [{ name: 'myStep', type: 'SelfLoop', subtasks: [{ agent, description: id }] }],
  ...fields,
});
const role = {
  id: 'role',
  steps: [local('first').steps[0], { name: 'b', subtasks: [{ agent: 'r1', binding: 'role' }] }],
};
const WORKFLOWS = [...['chosen', 'searched', 'named', 'failing', 'waiting', 'huge'].map((id) => local(id)), role];

let ran;
beforeEach(() => (ran = []));
afterEach(() => jest.restoreAllMocks());

@A2aAgent({ card: { name: 'Host' }, guards: [BearerGuard] })
class Host {
  constructor(@Inject(WorkflowRunner) private readonly workflows) {}

  async handle(task) {
    if (task.text === 'crash') throw new Error('Secret');
    if (task.text === 'ask') return task.inputRequired('Which site?');
    const { success, errorCode } = await this.workflows.run({
      task,
      workflow: task.text === 'named' ? 'named' : undefined,
    });
    return success ? 'done' : task.fail(errorCode);
  }
}

@WorkflowControlPoint()
class Decisions {
  onTask = ({ instruction }) => MessageContent.text(instruction);

  onSelfTask({ instruction }) {
    ran.push(instruction);
    if (instruction === 'waiting') return TaskResult.suspend({ key: 'k' });
    if (instruction === 'huge') return TaskResult.success(['x'.repeat(2_000_000)]);
    return instruction === 'failing' ? TaskResult.failure('no.luck') : TaskResult.success([{ cellId: 7 }]);
  }
}

async function start(dispatch, { workflows = WORKFLOWS, orchestration = {}, ...options } = {}) {
  const center = await closing(ScriptedOrchestrationCenter.start({ workflows }));
  const settings = { url: center.url, dispatch: { enabled: true, ...dispatch }, ...orchestration };
  const host = await boot({ orchestration: settings, ...options }, { providers: [Host, Decisions] });
  const base = `${host.url}/a2a/json`;
  const execute = ({ caller = 'center', ...fields } = {}) =>
    center.execute(base, { intent: 'searched', workflowId: 'chosen', headers: as(caller), ...fields });
  const send = (metadata, route = 'send') =>
    call(`${base}/message:${route}`, { body: message('searched', { metadata }), headers: as('center') });
  return { ...host, center, base, execute, send };
}

const typesOf = ({ events }) => events.map(({ type }) => type);
const refused = (reason) => ({ status: 'failed', error: expect.stringMatching(reason) });

describe("the center's Execute button", () => {
  it('runs the PSOP that it chose, and gets each event once, in its own field names', async () => {
    const city = await closing(ScriptedAgent.start({ name: 'City' }));
    const { execute } = await start({}, { workflows: [oneStep('City', 'chosen')], agents: { cards: [city.url] } });
    const record = await execute();
    const dataOf = (wanted) => record.events.filter(({ type }) => type === wanted).map(({ data }) => data);

    expect(record.status).toBe('success');
    expect(typesOf(record).filter((type) => !type.endsWith('_update'))).toEqual([
      ...['start', 'step_start', 'task_request', 'task_status_changed', 'agent_request', 'agent_response'],
      ...['task_status_changed', 'task_response', 'step_complete', 'workflow_complete', 'complete'],
    ]);
    expect(dataOf('task_status_changed')).toMatchObject(
      ['running', 'success'].map((status) => ({ step: 'ask', subtask_index: 0, status })),
    );
    expect(dataOf('agent_status_update').at(-1)).toMatchObject({ is_final: true });
    expect([...dataOf('agent_request'), ...dataOf('task_response')]).toMatchObject([
      { request: 'Say hello' },
      { output: 'Say hello' },
    ]);
  });

  it("keeps the names in a step's outputs", async () => {
    const { events } = await (await start({})).execute();
    expect(events.at(-1).data).toMatchObject({
      step_outputs: { myStep: { chosen: [{ cellId: 7 }] } },
      history: [{ subtask_index: 0, error_code: '' }],
    });
  });

  it('records a run as a success whose failure an edge has handled', async () => {
    const [step] = local('failing').steps;
    const handled = { id: 'chosen', steps: [{ ...step, next: [{ step: 'end', on: 'failure' }] }] };
    const record = await (await start({}, { workflows: [handled] })).execute();
    expect([record.status, ran, typesOf(record).includes('error')]).toEqual(['success', ['failing'], false]);
  });

  it('shortens an event that is too large', async () => {
    const { status, events } = await (await start({})).execute({ workflowId: 'huge' });
    expect([status, events.at(-1).data.truncated]).toEqual(['success', true]);
    expect(events.find(({ type }) => type === 'task_response').data.output).toHaveLength(16_384);
  });

  it("searches where it chose none, and gives way to the handler's own choice", async () => {
    const { execute } = await start({});
    const records = [await execute({ workflowId: undefined }), await execute({ intent: 'named' })];
    expect([ran, records.map((record) => typesOf(record).at(-1))]).toEqual([
      ['searched', 'named'],
      ['complete', 'complete'],
    ]);
  });

  it.each([
    ['a step that fails', { workflowId: 'failing' }, /failed/, ['failing']],
    ['an unknown PSOP', { workflowId: 'gone' }, /gone/, []],
    ['a search without a hit', { workflowId: undefined, intent: 'nothing' }, /no workflow/, []],
    ['a role that is not resolved', { workflowId: 'role' }, /role "r1"/, []],
    ['a handler that throws', { intent: 'crash' }, /^The agent failed$/, []],
    ['a question, which it cannot answer,', { intent: 'ask' }, /^Which site\?$/, []],
    ['a handler that throws where it chose none', { intent: 'crash', workflowId: undefined }, /^The agent failed$/, []],
  ])('records %s as a failure', async (_case, fields, reason, steps) => {
    const record = await (await start({})).execute(fields);
    expect([record, typesOf(record).at(-1), ran]).toMatchObject([refused(reason), 'error', steps]);
  });

  it("records a task's deadline as a failure", async () => {
    const { execute } = await start({}, { server: { taskTimeoutSeconds: 0.2 } });
    expect(await execute({ workflowId: 'waiting' })).toMatchObject(refused(/deadline/));
  });

  it('hears of a cancel, as ROLE_USER too', async () => {
    const { base } = await start({});
    const headers = as('center');
    const body = message('x', { metadata: { __orch_psop_id__: 'waiting' } });
    const types = [];
    for await (const { statusUpdate } of blocksOf(await open(`${base}/message:stream`, { body, headers }))) {
      if (statusUpdate?.metadata) types.push(JSON.parse(statusUpdate.metadata.__sdk_event__).type);
      if (types.at(-1) === 'task_suspended')
        await call(`${base}/tasks/${statusUpdate.taskId}:cancel`, { body: {}, headers });
    }
    expect(types.slice(-2)).toEqual(['error', 'cancelled']);
  });

  it('is an ordinary caller while dispatch is off', async () => {
    const { execute } = await start({ enabled: false });
    expect([(await execute({ snapshot: true, key })).events, ran]).toEqual([[], ['searched']]);
  });
});

describe('who may dispatch', () => {
  const warnings = ({ lines }) => lines.filter((line) => line.includes('DISPATCH_OPEN')).length;

  it('is anybody with neither key nor callers, but for a snapshot, and the boot warns', async () => {
    const host = await start({});
    expect([await host.execute({ snapshot: true }), ran]).toMatchObject([refused(/its own workflow/), []]);
    expect([host, await start({ key }), await start({ callers: ['center'] })].map(warnings)).toEqual([1, 0, 0]);
  });

  it.each([
    ['a proof', { key }, { key }],
    ['a listed caller', { callers: ['center'] }, {}],
  ])('is %s, whose snapshot runs without a request to the center', async (_case, dispatch, fields) => {
    const { execute, center } = await start(dispatch);
    expect([(await execute({ snapshot: true, ...fields })).status, ran]).toEqual(['success', ['chosen']]);
    expect(center.requests).toEqual([]);
  });

  it.each([
    ['no proof', {}, /no proof/],
    ['another key', { key: 'x'.repeat(32) }, /wrong signature/],
  ])('is nobody else: with %s, no choice and no outputs', async (_case, fields, reason) => {
    const { execute } = await start({ key, callers: ['center'] });
    const asStranger = (more) => execute({ caller: 'eve', ...fields, ...more });
    expect([await asStranger(), await asStranger({ snapshot: true }), ran]).toMatchObject([
      refused(reason),
      refused(reason),
      [],
    ]);
    expect([(await asStranger({ workflowId: undefined })).events, ran]).toEqual([[], ['searched']]);
  });

  it("is not a listed caller's namesake in another tenant", async () => {
    const { execute } = await start({ callers: ['center', 'ops/center'] });
    const from = (tenant) => execute({ snapshot: true, caller: `center@${tenant}` });
    expect([await from('guests'), ran]).toMatchObject([refused(/not in orchestration.dispatch.callers/), []]);
    expect([(await from('ops')).status, ran]).toEqual(['success', ['chosen']]);
  });

  it('needs a key of 32 bytes', async () => {
    await expect(start({ key: 'short' })).rejects.toThrow(/dispatch.key[^]*32 bytes/);
  });

  it.each([
    ['is not a PSOP', { __orch_psop__: '{"id":"chosen"}', __orch_psop_id__: 'chosen' }, 'workflow.invalid'],
    ['is cut short', { __orch_psop__: '{"id":', __orch_psop_id__: 'chosen' }, 'document.malformed'],
    ['is no string', { __orch_psop__: local('chosen') }, 'dispatch.invalid'],
    ['is of another id', { __orch_psop__: JSON.stringify(local('a')), __orch_psop_id__: 'chosen' }, 'dispatch.invalid'],
    ['has a blank id', { __orch_psop_id__: ' ' }, 'dispatch.invalid'],
    ['has another revision', { __orch_psop_id__: 'chosen', __orch_psop_revision__: 'old' }, 'dispatch.invalid'],
  ])('runs nothing else where the choice %s', async (_case, metadata, code) => {
    const { json } = await (await start({ callers: ['center'] })).send(metadata);
    expect([json.task.status.message.parts[0].text, ran]).toEqual([code, []]);
  });
});

describe('a proof', () => {
  const ID = '8b1c1c0e-52f1-4b0a-9c55-0d6c2f6b7a11';
  const chosen = { __orch_psop_id__: 'p1', __orch_psop__: '{"id": "p1"}' };

  it.each([
    [chosen, '0e7da1ebc4b74af6ab6d060516bf388167a80d326e58b73d8ca41270d6ffa705'],
    [{ ...chosen, __orch_psop_revision__: 'r1' }, '3810c36ea7ef4eff1b3353219b907fb7aa9da593e22995773ca917321e8a90d8'],
    [{}, 'd1dc0acbfd0404d8fd443c51bd3641733c27cedbd94429c40543cc9d9444dda3'],
  ])("is signed as Python's json and hmac sign it", (metadata, signature) => {
    expect(signDispatch(key, ID, '1798000000', '诊断 "专线"\n', metadata)).toBe(signature);
  });

  function provenTask(age, fields = {}) {
    const metadata = { __orch_psop__: JSON.stringify(local('chosen')) };
    const issued_at = String(Math.floor(Date.now() / 1000) - age);
    const proof = { execution_id: ID, issued_at, signature: signDispatch(key, ID, issued_at, 'go', metadata) };
    const content = { parts: [{ text: 'go' }], metadata: { ...metadata, __orch_center_dispatch__: proof }, ...fields };
    return fakeTask({ message: MessageContent.of(content) });
  }
  const newRunner = (options = {}) =>
    closing(
      new WorkflowRunner({
        dispatch: { enabled: true, key },
        controlPoints: { default: new Decisions() },
        logger: recordingLogger(),
        ...options,
      }),
    );

  it.each([
    [300, true],
    [301, false],
    [-30, true],
    [-31, false],
  ])('of %i seconds ago is good: %s', async (age, success) => {
    jest.spyOn(Date, 'now').mockReturnValue(1_798_000_000_000);
    expect(await (await newRunner()).run({ task: provenTask(age) })).toMatchObject({ success });
  });

  it('covers the intent', async () => {
    const result = await (await newRunner()).run({ task: provenTask(0, { parts: [{ text: 'other' }] }) });
    expect(result.errorCode).toBe('dispatch.refused');
  });

  it('still gives the events to a handler that is called again once it is old', async () => {
    const [runner, task] = [await newRunner(), provenTask(0)];
    await runner.run({ task });
    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
    const drawn = [];
    await runner.run({ task: { ...task, progress: (_content, { metadata }) => drawn.push(metadata.__sdk_event__) } });
    expect([JSON.parse(drawn.at(-1)).type, ran]).toEqual(['complete', ['chosen']]);
  });

  it('is good once', async () => {
    const { execute } = await start({ key });
    const records = await Promise.all([1, 2].map(() => execute({ key, executionId: ID })));
    expect([records.map(({ error }) => error).sort(), ran]).toEqual([
      [expect.stringMatching(/used before/), undefined],
      ['chosen'],
    ]);
  });

  it('leaves the record to the center, so its run is not reported', async () => {
    const reporting = { orchestration: { reporting: { enabled: true } } };
    const { execute, center, app } = await start({ key, callers: ['center'] }, reporting);
    const records = [await execute({ key }), await execute()];
    await app.close();
    expect(records.map(({ events }) => center.reportedEvents(events[0].data.execution_id).length > 0)).toEqual([
      false,
      true,
    ]);
  });

  describeWithPostgres('on PostgreSQL', () => {
    const freshDatabase = freshDatabases();

    it('is good once among replicas, and after a restart', async () => {
      const store = { url: await freshDatabase() };
      const first = await start({ key }, { store });
      expect(typesOf(await first.execute({ key, executionId: ID, snapshot: true })).at(-1)).toBe('complete');
      await first.app.close();
      const second = await start({ key }, { store });
      expect([await second.execute({ key, executionId: ID }), ran]).toMatchObject([refused(/used before/), ['chosen']]);
    });

    it('is told that the host has closed in mid-run', async () => {
      const host = await start({ key }, { store: { url: await freshDatabase() }, server: { shutdownGraceSeconds: 0 } });
      const record = host.execute({ key, workflowId: 'waiting' });
      await until(() => ran.length > 0);
      await host.app.close();
      expect(await record).toMatchObject(refused(/another replica/));
    });

    it('holds for the replica that takes its task over, however late', async () => {
      const options = { store: { url: await freshDatabase() }, server: { shutdownGraceSeconds: 0 } };
      const first = await start({ key }, options);
      const record = first.execute({ key, workflowId: 'waiting', snapshot: true });
      await until(() => ran.length > 0);
      await first.app.close();
      // Another key refuses the proof, as its age would.
      const { app, base } = await start({ key: 'x'.repeat(32) }, options);
      const runId = (await record).events[0].data.execution_id;
      const runner = app.get(WorkflowRunner);
      await firstValueFrom((await runner.find(runId)).events.pipe(filter(({ type }) => type === 'task_suspended')));
      await runner.resume(runId, 'k');
      const stateOf = async () => (await call(`${base}/tasks`, { headers: as('center') })).json.tasks[0].status.state;
      await until(async () => (await stateOf()) !== 'TASK_STATE_WORKING');
      expect(await stateOf()).toBe('TASK_STATE_COMPLETED');
    });

    it('goes to one of many that ask at once, and to that one again', async () => {
      const { proofClaims } = await closing(DurableStore.open({ url: await freshDatabase() }));
      const claimAll = () => Promise.all([...'abcdefgh'].map((holder) => proofClaims.claim(ID, holder)));
      const granted = await claimAll();
      expect([granted.filter(Boolean), await claimAll()]).toEqual([[true], granted]);
    });
  });
});

describe('a search', () => {
  const hit = (id, fields, agent) => local(id, { description: 'searched', ...fields }, agent);
  const theirs = hit('theirs', { workflow_host: 'Other' }, 'Host');

  it.each([
    [
      'whose workflow_host is us',
      [theirs, hit('broken', { steps: [] }), hit('ours', { workflow_host: 'Host' })],
      'ours',
    ],
    ['whose SelfLoop agent is us', [theirs, hit('ours', {}, 'Host')], 'ours'],
    ['that is best, where none names us', [theirs, hit('nobody')], 'theirs'],
  ])('takes the PSOP %s', async (_case, workflows, expected) => {
    const { send, center } = await start({ enabled: false }, { workflows });
    await send();
    expect([ran, center.requests[0].body.top_n]).toEqual([[expected], 10]);
  });
});
