import { TaskState } from '@a2a-js/sdk';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { InMemoryTaskStore } from '@a2a-js/sdk/server';
import { until } from '../../../../test/spec-support/waiting.js';
import { bob, gist, servers, stateOf, textsOf } from '../spec-support/harness.js';
import { asksOnce, untilAborted } from '../spec-support/lifecycle-behaviour.js';
import { taskBehaviour } from '../spec-support/task-behaviour.js';

describe("an agent on the SDK's TaskStore", () => taskBehaviour(() => ({ taskStore: new InMemoryTaskStore() })));

/** A store that pays no attention to the caller. */
class NaiveStore {
  tasks = new Map();
  saves = 0;
  isDown = false;

  async save(task) {
    if (this.isDown) throw new Error('store-3.internal refused');
    this.saves++;
    this.tasks.set(task.id, task);
  }

  async load(id) {
    if (this.isDown) throw new Error('store-3.internal refused');
    return this.tasks.get(id);
  }

  async list() {
    return { tasks: [...this.tasks.values()], nextPageToken: '', pageSize: 50, totalSize: this.tasks.size };
  }
}

describe("a user's TaskStore", () => {
  const serve = servers();

  it('has the ended task before the caller does, without a save for each chunk', async () => {
    const taskStore = new NaiveStore();
    const chunks = async function* () {
      yield* Array(2000).fill('x');
    };
    const { id } = await (await serve(chunks, { taskStore })).send();
    expect(taskStore.tasks.get(id).status.state).toBe(TaskState.TASK_STATE_COMPLETED);
    expect(taskStore.tasks.get(id).artifacts[0].parts).toMatchObject([{ content: { value: 'x'.repeat(2000) } }]);
    expect(taskStore.saves).toBeLessThan(1000);
  });

  it('gets a running task too', async () => {
    const taskStore = new NaiveStore();
    const { id } = await (await serve(untilAborted(), { taskStore })).start();
    await until(() => taskStore.tasks.has(id));
  });

  it('lets a parked task be followed, answered or cancelled after a restart', async () => {
    const taskStore = new NaiveStore();
    const before = await serve(asksOnce, { taskStore });
    const [first, second] = [await before.send(), await before.send()];
    await before.server.close();
    const after = await serve(asksOnce, { taskStore });
    const subscriber = after.subscribe(first.id);
    expect(gist(await subscriber.next())).toBe('task INPUT_REQUIRED');
    expect(textsOf(await after.send({ taskId: first.id, text: '7' }))).toEqual(['port 7']);
    expect(await subscriber.gists()).toEqual(['WORKING', 'artifact port 7', 'COMPLETED']);
    await after.cancel(second.id);
    expect(taskStore.tasks.get(second.id).status.state).toBe(TaskState.TASK_STATE_CANCELED);
  });

  it('keeps callers and agents apart though the store does not', async () => {
    const taskStore = new NaiveStore();
    const agent = await serve(() => 'done', { taskStore });
    const { id } = await agent.send();
    for (const other of [agent.as({ caller: bob }), await serve(asksOnce, { taskStore, name: 'Other' })]) {
      await expect(other.get(id)).rejects.toThrow(TaskNotFoundError);
      expect(await other.list()).toMatchObject({ tasks: [], totalSize: 0 });
    }
    expect((await agent.get(id)).metadata).toBeUndefined();
  });

  it('loses no result while the store is down', async () => {
    const taskStore = Object.assign(new NaiveStore(), { isDown: true });
    const agent = await serve(() => 'done', { taskStore });
    const { id } = await agent.send();
    expect(stateOf(await agent.get(id))).toBe('COMPLETED');
    await expect(agent.get('other')).rejects.toMatchObject({
      code: 'server.unavailable',
      message: expect.not.stringContaining('store-3'),
    });
    taskStore.isDown = false;
    await until(() => taskStore.tasks.get(id)?.status.state === TaskState.TASK_STATE_COMPLETED);
  });
});
