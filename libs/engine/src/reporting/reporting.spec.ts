import { closing } from '../../../../test/spec-support/closing.js';
import { recordingLogger } from '../../../../test/spec-support/logger.js';
import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { OrchestrationClient } from '../../../centers/src/index.js';
import { retryDelayMs } from '../../../centers/src/reporting/delivery.js';
import { ExecutionReporter, MemoryReportQueue } from '../../../centers/src/reporting/index.js';
import { A2atError, MessageContent } from '../../../protocol/src/index.js';
import { ScriptedOrchestrationCenter } from '../../../testing/src/scripted-orchestration-center.js';
import { RouteDecision, TaskResult } from '../../../workflow/src/index.js';
import { WorkflowRunner } from '../workflow-runner.js';
import { reportingObserver } from './index.js';

const account = { username: 'admin', password: 'password' };
const local = (name, next = []) => ({ name, type: 'SelfLoop', subtasks: [{ agent: 'Host', description: name }], next });
const chain = (id, length) => ({
  id,
  steps: Array.from({ length }, (_, n) => local(`n${n}`, n + 1 < length ? [`n${n + 1}`] : [])),
});
const workflows = [
  { id: 'branch', steps: [local('first', [{ step: 'second', condition: 'never' }]), local('second')] },
  { id: 'remote', steps: [{ name: 'call', subtasks: [{ agent: 'City', description: 'call' }] }] },
  chain('two', 2),
  chain('long', 60),
];

async function setUp({ onSelfTask = () => TaskResult.success(['planted-output']), engineClient, ...options } = {}) {
  const center = closing(await ScriptedOrchestrationCenter.start({ workflows, account }));
  const orchestration = closing(new OrchestrationClient({ url: center.url, ...account }));
  const logger = recordingLogger();
  const reporter = closing(
    new ExecutionReporter({ center: orchestration, logger, intervalMs: 5, closeTimeoutMs: 10, ...options }),
  );
  const controlPoints = {
    default: {
      onSelfTask,
      onTask: () => MessageContent.text('planted'),
      onRoute: () => RouteDecision.deny(),
      onItems: () => ['a', 'b'],
      onUndo: () => TaskResult.success(),
    },
  };
  const runner = closing(new WorkflowRunner({ orchestration, engineClient, controlPoints, logger: recordingLogger() }));
  runner.observe(reportingObserver(reporter));
  const reportOf = ({ executionId }) =>
    eventually(() => {
      const events = center.reportedEvents(executionId);
      expect(events.at(-1)?.type).toContain('execution.finished');
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => String(index + 1)));
      return events;
    });
  const onReport = (answer) =>
    (center.intercept = (request) => (request.path.endsWith('-events') ? answer(request) : undefined));
  const reports = () => center.requests.filter(({ path }) => path.endsWith('-events'));
  return { center, runner, reporter, logger, reportOf, onReport, reports };
}

const outline = (events) =>
  events.map(({ type, data }) =>
    [type.slice(20, -3), data.task_ref ?? data.step_ref, data.outcome ?? data.reason_code ?? data.interaction?.phase]
      .filter(Boolean)
      .join(' '),
  );

describe('reporting a run', () => {
  it('tells of steps, tasks and skipped branches, and of no content', async () => {
    const { runner, reportOf } = await setUp();
    const events = await reportOf(await runner.run({ workflow: 'branch', runId: 'ticket-7', intent: 'planted' }));
    expect(outline(events)).toEqual([
      ...['execution.started', 'step.started s0', 'task.started s0/t0', 'task.finished s0/t0 succeeded'],
      ...['step.finished s0 succeeded', 'step.finished s1 skipped', 'execution.finished succeeded'],
    ]);
    expect(events[0].data).toMatchObject({ psop_id: 'branch', business_ref: 'ticket-7' });
    expect(JSON.stringify(events)).not.toContain('planted');
  });

  it('tells of items, tries and undos as attempts of their subtask', async () => {
    const onSelfTask = ({ item, attempt }) =>
      item === 'a' ? TaskResult.success() : TaskResult.failure(`no${attempt}`);
    const { runner, reportOf } = await setUp({ onSelfTask });
    const policies = { n0: { forEach: {}, retry: { attempts: 2, delaySeconds: 0.001, on: ['no1'] }, undo: true } };
    const events = await reportOf(await runner.run({ workflow: 'two', policies }));
    const finished = events.filter(({ type }) => type.includes('task.finished')).map(({ data }) => data);
    expect(finished.map(({ attempt, summary, outcome }) => `${attempt}: ${summary} ${outcome}`)).toEqual([
      '1: item 0, try 1 succeeded',
      '2: item 1, try 1 failed',
      '3: item 1, try 2 failed',
      '4: undo, item 0, try 1 succeeded',
    ]);
    expect(new Set(finished.map(({ task_id }) => task_id)).size).toBe(1);
    expect(events.at(-1).data).toMatchObject({ outcome: 'failed', summary: '1 undone, 0 not undone' });
  });

  it("tells of a task's calls and negotiation", async () => {
    const sendTask = async (agent, _content, { onEvent }) => {
      for (const type of [
        'agent_request',
        'agent_status_update',
        'negotiation_request',
        'negotiation_resolved',
        'agent_response',
      ]) {
        onEvent({ type, agent });
      }
      return { success: true, contextId: 'c', outputs: [], text: '', receivedMessages: [] };
    };
    const { runner, reportOf } = await setUp({ engineClient: { sendTask } });
    const progress = outline(await reportOf(await runner.run({ workflow: 'remote' }))).slice(3, -3);
    expect(progress).toEqual(
      ['sent', 'requested', 'resolved', 'received'].map((phase) => `task.progressed s0/t0 ${phase}`),
    );
  });

  it("gives a failure's code, and its message redacted and cut", async () => {
    const { runner, reportOf } = await setUp({
      onSelfTask: () => TaskResult.failure('port.down', `token=planted ${'😀'.repeat(2000)}`),
    });
    const events = await reportOf(await runner.run({ workflow: 'two' }));
    expect(outline(events).slice(3)).toEqual([
      'task.finished s0/t0 failed',
      'step.finished s0 failed',
      'step.finished s1 skipped',
      'execution.finished failed',
    ]);
    expect(events[3].data.error).toEqual({ code: 'port.down', message: `token=*** ${'😀'.repeat(1014)}` });
  });

  it('leaves out a blank business reference, which the center would refuse', async () => {
    const { runner, reportOf } = await setUp();
    const [started] = await reportOf(await runner.run({ workflow: 'two', runId: ' ' }));
    expect(started.data).not.toHaveProperty('business_ref');
  });

  it('tells of a cancel', async () => {
    const controller = new AbortController();
    const { runner, reportOf } = await setUp({ onSelfTask: () => (controller.abort(), gate().opened) });
    const events = await reportOf(await runner.run({ workflow: 'two', signal: controller.signal }));
    expect(outline(events).slice(3)).toEqual([
      'task.finished s0/t0 cancelled',
      'step.finished s0 cancelled',
      'step.finished s1 skipped',
      'execution.finished cancelled',
    ]);
  });

  it('sends a long run in batches, on close at the latest, and nothing of a local definition', async () => {
    const { runner, reporter, reportOf, reports } = await setUp({ intervalMs: 600_000, closeTimeoutMs: 30_000 });
    await runner.run({ workflow: chain('local', 1) });
    const result = await runner.run({ workflow: 'long' });
    await runner.close();
    await reporter.close();
    expect(reports().map(({ body }) => body.length)).toEqual([100, 100, 42]);
    expect(await reportOf(result)).toHaveLength(242);
  });
});

describe('a center in trouble', () => {
  it('holds up no run, and its unsent events are logged at close', async () => {
    const { runner, reporter, onReport, reports, logger } = await setUp();
    onReport(() => gate().opened);
    await runner.run({ workflow: 'two' });
    await eventually(() => expect(reports()).toHaveLength(1));
    expect((await runner.run({ workflow: 'two' })).success).toBe(true);
    await runner.close();
    await reporter.close();
    expect(logger.tagged('REPORTS_LOST')).toEqual([expect.stringContaining('events=20')]);
  });

  it('gets everything once it is back, after outages, a lost session and a gateway page', async () => {
    const { runner, center, onReport, reportOf, logger } = await setUp();
    const faults = [{ status: 503 }, { status: 429 }, { status: 200, body: '<html>' }, { status: 404 }];
    onReport(() => (faults.length === 1 && center.revokeTokens(), faults.shift()));
    expect(await reportOf(await runner.run({ workflow: 'two' }))).toHaveLength(10);
    expect([center.logins, logger.tagged('REPORTING_DELAYED').length]).toEqual([2, 1]);
  });

  it('is told of the gap when the queue was full, which takes no new run', async () => {
    const queue = new MemoryReportQueue();
    const { runner, reporter, center, onReport, reportOf, logger } = await setUp({ maxQueuedEvents: 3, queue });
    const back = gate();
    onReport(() => back.opened);
    const degraded = await runner.run({ workflow: 'long' });
    const unreported = await runner.run({ workflow: 'two' });
    await eventually(() => expect(logger.tagged('REPORTS_LOST runs=1')).toHaveLength(1));
    expect(await queue.size()).toBe(5);
    back.open();
    const events = await reportOf(degraded);
    expect(outline(events).slice(3)).toEqual(['execution.gap.declared spool_loss', 'execution.finished succeeded']);
    expect(events.at(-1).data.capture_status).toBe('degraded');
    expect(center.reportedEvents(unreported.executionId)).toEqual([]);
    await eventually(() => expect(reporter.begin({ source: 'any', subject: 'any' })).toBeDefined());
  });

  it('gets a gap in place of one event that it refuses', async () => {
    const { runner, onReport, reportOf } = await setUp();
    onReport(({ body }) => {
      const index = body.findIndex(({ seq, type }) => seq === '3' && type.includes('task'));
      return index < 0 ? undefined : { status: 422, body: { code: 'INVALID_TASK_REF', event_index: index } };
    });
    const events = outline(await reportOf(await runner.run({ workflow: 'two' })));
    expect([events.length, events[2]]).toEqual([10, 'execution.gap.declared permanent_rejection']);
  });

  it('is not asked again about a run that it refuses, and gets the next', async () => {
    const { runner, onReport, reportOf, reports, logger } = await setUp();
    onReport(({ body }) =>
      body[0].data.psop_id === 'long' ? { status: 403, body: { code: 'PSOP_FORBIDDEN' } } : undefined,
    );
    const { executionId } = await runner.run({ workflow: 'long' });
    await reportOf(await runner.run({ workflow: 'two' }));
    expect(reports().filter(({ body }) => body[0].subject === executionId)).toHaveLength(1);
    expect(logger.tagged('REPORT_REFUSED')).toEqual([expect.stringContaining(executionId)]);
  });

  it.each([
    ['center.unavailable', {}, 3, 2_000],
    ['center.unavailable', {}, 5_000, 60_000],
    ['center.rate_limited', { retryAfter: '7' }, 1, 7_000],
    ['auth.login_failed', { httpStatus: 401 }, 1, 900_000],
  ])('is left alone after %s %j, failure %d, for %d ms', (code, details, failures, waitMs) => {
    const delayMs = retryDelayMs(new A2atError(code, '', { details }), failures, 500);
    expect(delayMs).toBeLessThanOrEqual(waitMs);
    expect(delayMs).toBeGreaterThanOrEqual('retryAfter' in details ? waitMs : waitMs / 2);
  });
});
