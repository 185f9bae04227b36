import { setTimeout as sleep } from 'node:timers/promises';
import { EngineClient } from '../../libs/agents/src/index.js';
import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { MessageContent } from '../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../libs/testing/src/scripted-agent.js';
import { TaskResult } from '../../libs/workflow/src/index.js';
import { recordingLogger } from '../spec-support/logger.js';
import { gate, until } from '../spec-support/waiting.js';
import { describeHistoryBehaviour } from './spec-support/history-behaviour.js';
import { describePolicyBehaviour } from './spec-support/policy-behaviour.js';
import { describeRunnerBehaviour } from './spec-support/runner-behaviour.js';
import { flow, local, remote } from './spec-support/workflows.js';

describe('workflows in memory', () => {
  describeRunnerBehaviour(() => undefined);
});

describe('policies in memory', () => {
  describePolicyBehaviour(() => undefined);
});

describe('history in memory', () => {
  describeHistoryBehaviour(() => undefined);
});

describe('the in-memory driver', () => {
  const runnerWith = (onSelfTask, options = {}) =>
    new WorkflowRunner({ controlPoints: { default: { onSelfTask } }, logger: recordingLogger(), ...options });

  it('runs a 10,000-step chain and a 10,000-wide fan-out', async () => {
    const names = Array.from({ length: 10_000 }, (_, index) => `s${index}`);
    const chain = names.map((name, index) => local(name, [names[index + 1] ?? 'end'], { contextFrom: '*' }));
    const fanOut = [local('root', names), ...names.map((name) => local(name, ['join'])), local('join')];
    const runner = runnerWith(() => TaskResult.success());
    expect((await runner.run({ workflow: flow(...chain) })).history).toHaveLength(10_000);
    expect((await runner.run({ workflow: flow(...fanOut) })).history.at(-1).step).toBe('join');
  });

  it('forgets the oldest ended runs, and never a live one', async () => {
    const onSelfTask = ({ runId }) => (runId === 'live' ? TaskResult.suspend({ key: 'k' }) : TaskResult.success());
    const runner = runnerWith(onSelfTask, { maxStoredRuns: 1 });
    runner.start({ workflow: flow(local('a')), runId: 'live' });
    for (const runId of ['old', 'new']) await runner.run({ workflow: flow(local('a')), runId });
    const found = await Promise.all(['live', 'old', 'new'].map((runId) => runner.find(runId)));
    expect(found.map((handle) => handle?.runId)).toEqual(['live', undefined, 'new']);
    await runner.close();
  });

  it('forgets ended runs by their size too, and keeps the newest whatever its size', async () => {
    const onSelfTask = ({ context }) => TaskResult.success([{ text: 'x'.repeat(context) }]);
    const runner = runnerWith(onSelfTask, { maxStoredBytes: 25_000 });
    const kept = [];
    for (const [runId, context] of Object.entries({ a: 10_000, b: 10_000, c: 10_000, d: 30_000 })) {
      await runner.run({ workflow: flow(local('a')), runId, context });
      kept.push((await Promise.all([...'abcd'].map((id) => runner.find(id)))).map((run) => run?.runId).join(''));
    }
    expect(kept).toEqual(['a', 'ab', 'bc', 'd']);
  });

  it("counts an agent's files in a run's size", async () => {
    const file = MessageContent.of({ parts: [{ raw: Buffer.alloc(30_000).toString('base64') }] });
    const peer = await ScriptedAgent.start({ name: 'Peer', script: () => file });
    const engineClient = new EngineClient({ agentCards: [peer.card] });
    const controlPoints = { default: { onTask: () => MessageContent.text('go') } };
    const runner = new WorkflowRunner({ engineClient, controlPoints, maxStoredBytes: 25_000 });
    for (const runId of ['old', 'new']) await runner.run({ workflow: flow(remote('a')), runId });
    await Promise.all([engineClient.close(), peer.close()]);
    expect([await runner.find('old'), (await (await runner.find('new')).result).success]).toEqual([undefined, true]);
  });

  it("does not count a subtask's time in the queue, with no policy either", async () => {
    const peer = await ScriptedAgent.start({ name: 'Peer', script: () => sleep(200, 'done') });
    const engineClient = new EngineClient({ agentCards: [peer.card], maxConcurrentCalls: 5, sendTimeoutSeconds: 1.4 });
    const runner = new WorkflowRunner({
      engineClient,
      controlPoints: { default: { onTask: () => MessageContent.text('go') } },
    });
    const { history } = await runner.run({ workflow: flow(remote('wide', [], { tasks: Array(40).fill('t') })) });
    await Promise.all([engineClient.close(), peer.close()]);
    expect(history.map(({ status }) => status)).toEqual(Array(40).fill('success'));
  });

  it('on closing sends no undo, and says what is left in force', async () => {
    const logger = recordingLogger();
    const onSelfTask = ({ stepName }) => (stepName === 'a' ? TaskResult.success() : TaskResult.suspend({ key: 'k' }));
    const controlPoints = { default: { onSelfTask, onUndo: () => TaskResult.success() } };
    const runner = new WorkflowRunner({ controlPoints, logger });
    const handle = runner.start({ workflow: flow(local('a', ['b'], { policy: { undo: true } }), local('b')) });
    await until(async () => (await handle.status()).state === 'suspended');
    await runner.close();
    expect((await handle.result).undo).toMatchObject({ done: [], failed: [{ step: 'a', errorCode: 'app.shutdown' }] });
    expect(logger.lines).toContainEqual(expect.stringMatching(/^UNDO_INCOMPLETE.* notUndone=\W*a\W*$/));
  });

  it('on closing lets a run finish within the grace period, and stops one that does not', async () => {
    const quick = gate();
    const runner = runnerWith(({ runId }) => (runId === 'quick' ? quick.opened : new Promise(() => undefined)));
    const runs = ['quick', 'slow'].map((runId) => runner.start({ workflow: flow(local('a')), runId }));
    await Promise.all(runs.map(({ started }) => started));
    const closed = runner.close({ graceMs: 50 });
    quick.open(TaskResult.success());
    await closed;
    expect(await Promise.all(runs.map(({ result }) => result))).toMatchObject([
      { success: true },
      { errorCode: 'app.shutdown' },
    ]);
  });
});
