import { Injectable } from '@nestjs/common';
import { EngineClient } from '../../libs/nest/src/public.js';
import { ScriptedAgent } from '../../libs/testing/src/public.js';
import { boot } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { until } from '../spec-support/waiting.js';

const LIVE = ['SUBMITTED', 'WORKING', 'INPUT_REQUIRED', 'AUTH_REQUIRED'].map((name) => `TASK_STATE_${name}`);
const operations = (agent, name) => agent.requests.filter(({ operation }) => operation === name);
const liveTasks = (agent) => agent.tasks.filter(({ live }) => live);

async function agentWith(states, options = {}) {
  const agent = await closing(ScriptedAgent.start({ name: 'City', ...options }));
  for (const state of states) agent.addTask(state);
  return agent;
}

const bootOn = (agents, taskCleanup = {}, rest = {}) =>
  boot({ agents: { cards: agents.map(({ url }) => url) }, taskCleanup: { enabled: true, ...taskCleanup } }, rest);

it('is off by default', async () => {
  const agent = await agentWith(LIVE);
  await boot({ agents: { cards: [agent.url] } });
  expect(agent.requests).toEqual([]);
});

it("follows every page, logs each cancel, and ends before the app's own start-up hooks", async () => {
  const agent = await agentWith([...LIVE, ...Array(4).fill('TASK_STATE_WORKING'), 'TASK_STATE_COMPLETED']);
  const leftovers = liveTasks(agent);
  let liveAtStart;
  @Injectable()
  class Starter {
    onApplicationBootstrap() {
      liveAtStart = liveTasks(agent);
    }
  }
  const { lines } = await bootOn([agent], { pageSize: 2 }, { providers: [Starter] });
  expect(liveAtStart).toEqual([]);
  expect(operations(agent, 'ListTasks').filter(({ params }) => params.pageToken)).toHaveLength(2);
  expect(operations(agent, 'CancelTask')).toHaveLength(8);
  for (const { id } of leftovers) expect(lines).toContainEqual(expect.stringMatching(`TASK_CLEANUP_CANCELLED.*${id}`));
});

it('cancels once a task that two listings show', async () => {
  // As if it had moved from one state to the next between the listings.
  const intercept = ({ operation, params }) => void (operation === 'ListTasks' && delete params.status);
  const agent = await agentWith(['TASK_STATE_WORKING'], { intercept });
  const { lines } = await bootOn([agent]);
  expect(operations(agent, 'ListTasks').map(({ params }) => params.status)).toEqual(LIVE.map(() => undefined));
  expect(operations(agent, 'CancelTask')).toHaveLength(1);
  expect(lines).toContainEqual(expect.stringContaining('cancelled=1'));
});

it('takes a task that ended between the listing and the cancel as no failure', async () => {
  let other;
  const intercept = async ({ operation, params }) => {
    if (operation !== 'CancelTask' || other) return;
    other = await closing(new EngineClient({ agentCards: [agent.card] }));
    await other.cancelTask('City', params.id);
    return { status: 400, reason: 'TASK_NOT_CANCELABLE' };
  };
  const agent = await agentWith(['TASK_STATE_WORKING'], { intercept });
  const { lines } = await bootOn([agent]);
  expect(lines).toContainEqual(expect.stringContaining('cancelled=0 alreadyEnded=1 spared=0 failures=0'));
});

it('cancels nothing and stops the boot past max-tasks', async () => {
  const agent = await agentWith(LIVE);
  await expect(bootOn([agent], { maxTasks: 3 })).rejects.toThrow('More than 3 tasks are live');
  expect(liveTasks(agent)).toHaveLength(4);
  await bootOn([agent], { maxTasks: 4 });
  expect(liveTasks(agent)).toEqual([]);
});

describe('with an agent that fails', () => {
  const intercept = ({ operation }) => (operation === 'ListTasks' ? { status: 500 } : undefined);
  const agents = async () => [await agentWith([], { name: 'Broken', intercept }), await agentWith(LIVE)];

  it('stops the boot by default, and leaves no connection', async () => {
    const [broken, healthy] = await agents();
    await expect(bootOn([broken, healthy])).rejects.toMatchObject({
      code: 'cleanup.failed',
      message: expect.stringContaining('Broken'),
    });
    expect(liveTasks(healthy)).toHaveLength(4);
    await until(() => broken.connections + healthy.connections === 0);
  });

  it('goes on to the others without fail-fast', async () => {
    const [broken, healthy] = await agents();
    const { lines } = await bootOn([broken, healthy], { failFast: false });
    expect(liveTasks(healthy)).toEqual([]);
    expect(lines).toContainEqual(expect.stringContaining('TASK_CLEANUP_FAILED agent=Broken'));
  });
});
