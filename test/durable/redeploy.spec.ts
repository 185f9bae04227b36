import { DatabaseProxy, describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';
import { flow, local, remote } from '../workflows/spec-support/workflows.js';
import { Cluster, endedTask } from './spec-support/cluster.js';

const twoSteps = (name, id = 'flow') => ({
  id,
  steps: [remote(`slow ${name}`, [`then ${name}`]), remote(`then ${name}`)],
});
const errorCodeOf = ({ status }) => status.message?.metadata.errorCode;

describeWithPostgres('a deploy', () => {
  const newDatabase = freshDatabases();
  const { write } = scratchFolder();
  let cluster, next;
  const cardText = async () => (await fetch(`${new URL(cluster.peer.url).origin}/.well-known/agent-card.json`)).text();
  const timesSent = (...texts) => texts.map((text) => cluster.timesSent(text));

  describe("that changes workflows, limits, the agent's prefix and a remote agent's URL", () => {
    const tasks = {};
    let relay;

    beforeAll(async () => {
      cluster = await Cluster.start(await newDatabase());
      const old = await cluster.addReplica();
      const send = (workflow) => old.send(JSON.stringify(workflow));
      tasks.renamed = await send(twoSteps('renamed', 'flow v1'));
      tasks.edited = await send(twoSteps('edited v1'));
      tasks.rewritten = await send(twoSteps('rewritten v1', 'flow v1'));
      tasks.waiting = await send(flow(local('approve')));
      await cluster.untilFollowed('slow renamed', 'slow edited v1', 'slow rewritten v1');
      await until(async () => (await cluster.storedText()).includes('"suspended"'));
      await old.kill();

      relay = await DatabaseProxy.start(cluster.peer.url);
      const moved = (await cardText()).replaceAll(new URL(cluster.peer.url).host, new URL(relay.url).host);
      const settings = {
        server: { pathPrefix: '/moved', taskTimeoutSeconds: 1 },
        workflow: { maxLiveRuns: 1, taskTimeoutSeconds: 0.001 },
        agents: { cards: [write('moved.json', moved)] },
      };
      next = await cluster.addReplica(settings, { rewrite: ['v1', 'v2'], windowHasBegun: true });
    });
    afterAll(() => Promise.all([cluster.close(), relay.close()]));

    it('fails by name the task whose workflow it cannot recognise, and cancels its run', async () => {
      expect(errorCodeOf(await endedTask(next, tasks.rewritten.id))).toBe('workflow.ambiguous_rejoin');
      await until(() => !cluster.taskOf('slow rewritten v1').live);
      expect(timesSent('slow rewritten v1', 'then rewritten v1', 'slow rewritten v2')).toEqual([1, 0, 0]);
    });

    it('finishes a run whose workflow has another id, under the limits that it began with', async () => {
      cluster.release();
      expect((await endedTask(next, tasks.renamed.id)).status.state).toBe('TASK_STATE_COMPLETED');
      expect(timesSent('slow renamed', 'then renamed')).toEqual([1, 1]);
    });

    it('finishes a run by the definition that it began with', async () => {
      expect((await endedTask(next, tasks.edited.id)).status.state).toBe('TASK_STATE_COMPLETED');
      expect(timesSent('slow edited v1', 'then edited v1', 'slow edited v2', 'then edited v2')).toEqual([1, 1, 0, 0]);
    });

    it('lets a resumed handler skip a check that new tasks fail', async () => {
      const late = await next.send(JSON.stringify(flow(local('approve'))));
      expect((await endedTask(next, late.id)).status.state).toBe('TASK_STATE_REJECTED');
      const [{ run_id }] = await sql(cluster.url, 'SELECT run_id FROM a2at.runs WHERE task_id = $1', [
        tasks.waiting.id,
      ]);
      await next.call('resume', run_id, 'approval', 'granted');
      expect((await endedTask(next, tasks.waiting.id)).status.state).toBe('TASK_STATE_COMPLETED');
    });
  });

  describe('that renames the agent, a remote agent and the control point', () => {
    const DEADLINE_SECONDS = 8;
    const tasks = {};
    const stateOf = async ({ id }) =>
      (await sql(cluster.url, 'SELECT state FROM a2at.tasks WHERE id = $1', [id]))[0].state;

    beforeAll(async () => {
      cluster = await Cluster.start(await newDatabase());
      const card = JSON.parse(await cardText());
      const named = (name) => ({ cards: [cluster.peer.url, write(`${name}.json`, JSON.stringify({ ...card, name }))] });
      const settings = { agents: named('Old peer'), server: { taskTimeoutSeconds: DEADLINE_SECONDS } };
      const old = await cluster.addReplica(settings, { controlPoint: 'old' });
      await old.call('start', { runId: 'control point', workflow: twoSteps('point'), controlPoint: 'old' });
      await old.call('start', {
        runId: 'remote agent',
        workflow: flow(remote('slow peer', [], { agent: 'Old peer' })),
      });
      await cluster.untilFollowed('slow point', 'slow peer');
      tasks.working = await old.send(JSON.stringify(flow(remote('slow bound'))));
      await cluster.untilFollowed('slow bound');
      await old.kill();
      next = await cluster.addReplica({ agents: named('New peer') }, { agentName: 'New host', controlPoint: 'new' });
    });
    afterAll(() => cluster.close());

    it("ends the old agent's task by its deadline, with its run and remote task", async () => {
      await until(async () => (await stateOf(tasks.working)) === 4);
      await until(() => !cluster.taskOf('slow bound').live);
      expect(next.lines.filter((line) => line.startsWith('TASK_UNSERVED'))).toEqual([
        `TASK_UNSERVED agent=Host taskId=${tasks.working.id}`,
      ]);
    });

    it('fails the subtask whose agent has no card, and does not send it again', async () => {
      expect((await next.call('result', 'remote agent')).history).toMatchObject([
        { errorCode: 'workflow.execution_failed', error: expect.stringContaining('"Old peer"') },
      ]);
      expect(timesSent('slow peer')).toEqual([1]);
    });

    it('follows a remote task to its end, and fails the next step for its control point', async () => {
      cluster.release();
      expect((await next.call('result', 'control point')).history).toMatchObject([
        { status: 'success' },
        { errorCode: 'workflow.unknown_control_point' },
      ]);
      expect(timesSent('slow point', 'then point')).toEqual([1, 0]);
    });
  });
});
