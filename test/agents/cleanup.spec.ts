import { cleanUpTasks } from '../../libs/agents/src/index.js';
import { until } from '../spec-support/waiting.js';
import {
  BINDINGS,
  NAME,
  operationsOf,
  startAgent,
  startClient,
  startPair,
  startRawPair,
  statesOf,
  task,
} from './spec-support/harness.js';

const idsOf = (entries) => entries.map(({ taskId }) => taskId);

it.each(BINDINGS)('cancels every live task over %s, page by page, on connections that it closes', async (binding) => {
  const { agent, client, lines } = await startPair({ binding });
  const states = ['SUBMITTED', 'WORKING', 'WORKING', 'WORKING', 'INPUT_REQUIRED', 'AUTH_REQUIRED'];
  const live = states.map((state) => agent.addTask(`TASK_STATE_${state}`));
  agent.addTask('TASK_STATE_COMPLETED');
  const report = await cleanUpTasks(client, { pageSize: 2 });

  expect(idsOf(report.cancelled).sort()).toEqual(live.toSorted());
  expect(statesOf(agent)).toEqual([...states.map(() => 'CANCELED'), 'COMPLETED']);
  expect(operationsOf(agent).filter((operation) => operation === 'ListTasks')).toHaveLength(5);
  expect(lines.join()).toContain(`TASK_CLEANUP_CANCELLED agent=City remoteTaskId=${live[0]}`);
  await until(() => agent.connections === 0);
});

it('cancels a task once that shows under several states, and none that has ended', async () => {
  const tasks = [task('WORKING'), { ...task('COMPLETED'), id: 't2' }];
  const { client, seen } = await startRawPair(({ route, json }) =>
    json(route === 'GET /tasks' ? { tasks } : task('CANCELED')),
  );
  await cleanUpTasks(client);
  expect(seen.map(({ route }) => route).filter((route) => route.endsWith('cancel'))).toEqual(['POST /tasks/t1:cancel']);
});

it('takes a task that ended after the listing as done, but not one that the agent will not cancel', async () => {
  const { agent, client } = await startPair();
  const id = agent.addTask();
  const spare = () => client.cancelTask(NAME, id).then(() => new Set());
  expect(await cleanUpTasks(client, { spare })).toMatchObject({ cancelled: [], alreadyEnded: [{ taskId: id }] });

  const stubborn = await startPair({
    intercept: ({ operation }) =>
      operation === 'CancelTask' ? { status: 400, reason: 'TASK_NOT_CANCELABLE' } : undefined,
  });
  stubborn.agent.addTask();
  await expect(cleanUpTasks(stubborn.client)).rejects.toMatchObject({
    code: 'cleanup.failed',
    cause: { code: 'a2a.task_not_cancelable' },
  });
});

it.each([
  ['COMPLETED', 'alreadyEnded', []],
  [
    'WORKING',
    'unconfirmed',
    ['warn CANCEL_UNCONFIRMED agent=City channel=cleanup remoteTaskId=t1 state=TASK_STATE_WORKING'],
  ],
])('does not report a cancel that is answered with a %s task as done', async (state, list, warnings) => {
  const { client, lines } = await startRawPair(({ route, json }) =>
    json(route === 'GET /tasks' ? { tasks: [task('WORKING')] } : task(state)),
  );
  expect(await cleanUpTasks(client)).toMatchObject({ cancelled: [], [list]: [{ taskId: 't1' }] });
  expect(lines.slice(0, -1)).toEqual(warnings);
});

it('spares tasks by their id or their context', async () => {
  const { agent, client } = await startPair();
  const [byId, byContext] = [agent.addTask(), agent.addTask('TASK_STATE_WORKING', 'live-run'), agent.addTask()];
  const report = await cleanUpTasks(client, { spare: () => new Set([byId, 'live-run']) });
  expect(idsOf(report.spared)).toEqual([byId, byContext]);
  expect(statesOf(agent)).toEqual(['WORKING', 'WORKING', 'CANCELED']);
});

it('cancels nothing past max-tasks, and stops at pages without end', async () => {
  const { agent, client } = await startPair();
  for (let count = 0; count < 3; count++) agent.addTask();
  await expect(cleanUpTasks(client, { maxTasks: 2 })).rejects.toMatchObject({
    cause: { code: 'cleanup.too_many_tasks' },
  });
  expect(operationsOf(agent)).not.toContain('CancelTask');
  expect((await cleanUpTasks(client, { maxTasks: 3 })).cancelled).toHaveLength(3);
  await expect(cleanUpTasks(client, { pageSize: 101 })).rejects.toMatchObject({ code: 'config.invalid' });

  const endless = await startRawPair(({ json }) => json({ nextPageToken: 'again' }));
  await expect(cleanUpTasks(endless.client)).rejects.toMatchObject({ cause: { code: 'remote.invalid_response' } });
});

it('stops at the first failure, or with fail-fast off logs it and goes on', async () => {
  const [down, up] = [await startAgent({ name: 'Down' }), await startAgent()];
  await down.close();
  up.addTask();
  const { client, lines } = startClient({ agentCards: [down.card, up.card] });
  await expect(cleanUpTasks(client)).rejects.toMatchObject({
    code: 'cleanup.failed',
    message: expect.stringContaining('"Down"'),
  });
  expect(statesOf(up)).toEqual(['WORKING']);

  expect(await cleanUpTasks(client, { failFast: false })).toMatchObject({
    failures: [{ code: 'cleanup.failed' }],
    cancelled: [{ agent: NAME }],
  });
  expect(lines.join()).toContain('warn TASK_CLEANUP_FAILED agent=Down');
  expect((await cleanUpTasks(client, { except: ['Down'] })).failures).toEqual([]);
});

it("cleans the source's agents where no card is configured", async () => {
  const agent = await startAgent();
  agent.addTask();
  const { client } = startClient({ cardSource: { get: async () => agent.card, list: async () => [agent.card] } });
  expect((await cleanUpTasks(client)).cancelled).toHaveLength(1);
});

it('names the agent, the task and the way past it, where a cancel is never answered', async () => {
  const intercept = ({ operation }) => (operation === 'CancelTask' ? new Promise(() => undefined) : undefined);
  const { agent, client } = await startPair({ intercept }, { sendTimeoutSeconds: 3 });
  const id = agent.addTask();
  await expect(cleanUpTasks(client)).rejects.toMatchObject({
    code: 'cleanup.failed',
    message: expect.stringMatching(`"${NAME}": the task "${id}" was not cancelled .* task-cleanup.fail-fast`),
  });
});
