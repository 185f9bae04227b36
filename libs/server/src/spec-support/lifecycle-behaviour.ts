import { setTimeout as delay } from 'node:timers/promises';
import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { aborted, alice, bob, errorCodeOf, gist, stateOf, textsOf } from './harness.js';

export const asksOnce = (task) => (task.history.length === 1 ? task.inputRequired('which port?') : `port ${task.text}`);

/** A handler that runs until its signal aborts, and notes why. */
export function untilAborted() {
  const reasons: string[] = [];
  const handle = async (task) => {
    await aborted(task.signal);
    reasons.push(task.signal.reason.code);
    return 'finished anyway';
  };
  return { handle, reasons };
}

export function lifecycleBehaviour(serve) {
  describe('the life of a task', () => {
    it('runs to its end after the caller has left the stream', async () => {
      const left = gate();
      const agent = await serve(async function* () {
        await left.opened;
        yield* ['a', 'b'];
      });
      const stream = agent.stream();
      const { task } = await stream.next();
      const pending = stream.next();
      await stream.leave();
      expect(await pending).toBeUndefined();
      left.open();
      expect(textsOf(await agent.reaches(task.id, 'COMPLETED'))).toEqual(['ab']);
    });

    it('aborts the signal on a cancel, and the first ending stands', async () => {
      const handler = untilAborted();
      const agent = await serve(handler);
      const { id } = await agent.start();
      const subscriber = agent.subscribe(id);
      await subscriber.next();
      expect(stateOf(await agent.cancel(id))).toBe('CANCELED');
      await eventually(() => expect(handler.reasons).toEqual(['workflow.cancelled']));
      expect(await subscriber.gists()).toEqual(['CANCELED']);
      const again = await agent.cancel(id);
      expect([stateOf(again), again.artifacts, agent.logs]).toEqual(['CANCELED', undefined, []]);
    });

    it('fails at the deadline', async () => {
      const handler = untilAborted();
      const task = await (await serve(handler, { taskTimeoutSeconds: 0.02 })).send();
      expect([stateOf(task), errorCodeOf(task)]).toEqual(['FAILED', 'workflow.timeout']);
      await eventually(() => expect(handler.reasons).toEqual(['workflow.timeout']));
    });

    it('fails when its input does not come', async () => {
      const agent = await serve(asksOnce, { inputTimeoutSeconds: 0.02 });
      expect(errorCodeOf(await agent.reaches((await agent.send()).id, 'FAILED'))).toBe('server.input_timeout');
    });

    it('refuses a message, a subscriber and a cancel once it has ended', async () => {
      const agent = await serve(() => 'done');
      const { id } = await agent.send();
      await expect(agent.send({ taskId: id })).rejects.toThrow(UnsupportedOperationError);
      await expect(agent.subscribe(id).next()).rejects.toThrow(UnsupportedOperationError);
      await expect(agent.cancel(id)).rejects.toThrow(TaskNotCancelableError);
    });

    it('calls handle again for a follow-up, with the history', async () => {
      const calls = [];
      const agent = await serve((task) => (calls.push(task), asksOnce(task)));
      const { id, contextId } = await agent.send('diagnose');
      await expect(agent.send({ taskId: id, contextId: 'other' })).rejects.toThrow(RequestMalformedError);
      expect(textsOf(await agent.send({ taskId: id, text: '7' }))).toEqual(['port 7']);
      expect(calls[1]).toMatchObject({ id, contextId, caller: alice, text: '7' });
      expect(calls[1].history.map(({ role, text }) => `${role}: ${text}`)).toEqual([
        'user: diagnose',
        'agent: which port?',
        'user: 7',
      ]);
      expect((await agent.get(id, 1)).history).toMatchObject([{ contextId, parts: [{ text: '7' }] }]);
      expect((await agent.get(id, 0)).history).toBeUndefined();
    });

    it('shows a subscriber the parked task, then what follows the answer', async () => {
      const agent = await serve(asksOnce);
      const { id } = await agent.send();
      const subscriber = agent.subscribe(id);
      expect(gist(await subscriber.next())).toBe('task INPUT_REQUIRED');
      const answered = await agent.stream({ taskId: id, text: '7' }).gists();
      expect(answered).toEqual(['task WORKING', 'artifact port 7', 'COMPLETED']);
      expect(await subscriber.gists()).toEqual(['WORKING', 'artifact port 7', 'COMPLETED']);
    });

    it('takes one of two follow-ups that come at once', async () => {
      const agent = await serve(asksOnce);
      const { id } = await agent.send();
      const results = await Promise.allSettled(['1', '2'].map((text) => agent.send({ taskId: id, text })));
      expect(results.flatMap(({ reason }) => reason ?? [])).toEqual([expect.any(UnsupportedOperationError)]);
      const task = await agent.get(id);
      expect([task.history.length, textsOf(task).length]).toEqual([3, 1]);
    });

    it('gives live tasks their grace on close, and takes no new ones', async () => {
      const finish = gate();
      const agent = await serve(() => finish.opened.then(() => 'in time'), { shutdownGraceSeconds: 600 });
      const stream = agent.stream();
      await stream.next();
      const closed = agent.server.close();
      expect(agent.server.accepting).toBe(false);
      await expect(agent.send()).rejects.toMatchObject({ code: 'server.unavailable' });
      finish.open();
      await closed;
      expect(await stream.gists()).toEqual(['artifact in time', 'COMPLETED']);
    });

    it('fails what outlives the grace, and ends every stream', async () => {
      const handler = untilAborted();
      const agent = await serve((task) => (task.text === 'park' ? task.inputRequired() : handler.handle(task)));
      const parked = agent.subscribe((await agent.send('park')).id);
      const running = agent.stream();
      await Promise.all([parked.next(), running.next()]);
      await agent.server.close();
      expect(handler.reasons).toEqual(['app.shutdown']);
      expect(await running.gists()).toEqual([expect.stringMatching(/^FAILED .*shut down/)]);
      expect(await parked.rest()).toEqual([]);
    });
  });

  describe('a message that is sent again', () => {
    it('makes one task, at once or later, in any order of keys', async () => {
      let calls = 0;
      const agent = await serve(async () => `call ${await delay(5, ++calls)}`);
      const message = { messageId: 'm', metadata: { a: 1, b: 2 } };
      const tasks = await Promise.all([agent.send(message), agent.send(message), agent.send(message)]);
      tasks.push((await agent.stream({ ...message, metadata: { b: 2, a: 1 } }).rest())[0].task);
      expect(tasks).toEqual(Array(4).fill(tasks[0]));
      expect([calls, textsOf(tasks[0])]).toEqual([1, ['call 1']]);
    });

    it('is a follow-up only once', async () => {
      const agent = await serve(asksOnce);
      const followUp = { messageId: 'm', taskId: (await agent.send()).id };
      const first = await agent.send(followUp);
      expect(await agent.send(followUp)).toEqual(first);
    });

    it('is another message from another caller, with other content, or with the setting off', async () => {
      const agent = await serve(() => 'done');
      const off = await serve(() => 'done', { deduplicateMessages: false });
      const message = { messageId: 'm' };
      const tasks = [
        await agent.send(message),
        await agent.as({ caller: bob }).send(message),
        await agent.send({ ...message, text: 'something else' }),
        await off.send(message),
        await off.send(message),
      ];
      expect(new Set(tasks.map(({ id }) => id)).size).toBe(5);
    });
  });

  describe('callers', () => {
    it.each([
      ['another caller', { caller: bob }],
      ['the same id in another tenant', { caller: { ...alice, tenant: 'north' } }],
      ['the same id naming a tenant', { caller: alice, tenant: 'north' }],
      ['an anonymous caller', {}],
    ])("keeps %s from a caller's task", async (_name, call) => {
      const agent = await serve(asksOnce);
      const { id } = await agent.send();
      const other = agent.as(call);
      for (const attempt of [other.get, other.cancel, (taskId) => other.send({ taskId })]) {
        await expect(attempt(id)).rejects.toThrow(TaskNotFoundError);
      }
      await expect(other.subscribe(id).next()).rejects.toThrow(TaskNotFoundError);
      expect(await other.list()).toMatchObject({ tasks: [], totalSize: 0, nextPageToken: '' });
      expect(stateOf(await agent.get(id))).toBe('INPUT_REQUIRED');
    });

    it.each(['unknown', 'nul\u0000', 'x'.repeat(5000)])('finds no task for an odd id (%#)', async (id) => {
      await expect((await serve(asksOnce)).get(id)).rejects.toThrow(TaskNotFoundError);
    });
  });

  describe('ListTasks', () => {
    async function withFiveTasks() {
      const agent = await serve((task) => (task.text === 'park' ? task.inputRequired('?') : 'done'));
      const tasks = [];
      for (const [text, contextId] of ['park a', 'go a', 'park b', 'go b', 'go a'].map((row) => row.split(' '))) {
        tasks.push(await agent.send({ text, contextId }));
        await delay(3);
      }
      return { agent, tasks, ids: (...indexes) => indexes.map((index) => tasks[index].id) };
    }

    it('pages from the most recently changed', async () => {
      const { agent, tasks, ids } = await withFiveTasks();
      await agent.cancel(tasks[0].id);
      const first = await agent.list({ pageSize: 2 });
      const second = await agent.list({ pageSize: 2, pageToken: first.nextPageToken });
      const third = await agent.list({ pageSize: 2, pageToken: second.nextPageToken });
      expect([first.ids, second.ids, third.ids]).toEqual([ids(0, 4), ids(3, 2), ids(1)]);
      expect(third).toMatchObject({ totalSize: 5, pageSize: 2, nextPageToken: '' });
    });

    it('filters by context, state and time', async () => {
      const { agent, tasks, ids } = await withFiveTasks();
      const between = new Date(Date.parse(tasks[3].status.timestamp) - 1).toISOString();
      expect((await agent.list({ contextId: 'a' })).ids).toEqual(ids(4, 1, 0));
      expect((await agent.list({ status: 'TASK_STATE_INPUT_REQUIRED' })).ids).toEqual(ids(2, 0));
      expect((await agent.list({ contextId: 'a', status: 'TASK_STATE_COMPLETED' })).ids).toEqual(ids(4, 1));
      expect(await agent.list({ statusTimestampAfter: between })).toMatchObject({ ids: ids(4, 3), totalSize: 2 });
    });

    it('gives artifacts only on request, and as much history as is asked for', async () => {
      const { agent } = await withFiveTasks();
      expect((await agent.list()).tasks[0].artifacts).toBeUndefined();
      const [task] = (await agent.list({ includeArtifacts: true, historyLength: 0 })).tasks;
      expect([textsOf(task), task.history]).toEqual([['done'], undefined]);
    });

    it.each([
      { pageSize: 0 },
      { pageSize: 101 },
      { historyLength: -1 },
      { status: 'BUSY' },
      { statusTimestampAfter: 'yesterday' },
      { pageToken: 'nonsense' },
    ])('refuses %j', async (query) => {
      await expect((await serve(asksOnce)).list(query)).rejects.toThrow(RequestMalformedError);
    });
  });

  describe('limits', () => {
    it('refuses a task past the limit, until one ends', async () => {
      const agent = await serve(untilAborted(), { maxLiveTasks: 2 });
      const [first] = [await agent.start({ messageId: 'first' }), await agent.start()];
      await expect(agent.start()).rejects.toMatchObject({ code: 'server.busy' });
      await expect(agent.stream().next()).rejects.toMatchObject({ code: 'server.busy' });
      expect((await agent.start({ messageId: 'first' })).id).toBe(first.id);
      await agent.cancel(first.id);
      await eventually(async () => expect(stateOf(await agent.start())).toBe('WORKING'));
    });

    it('refuses a stream past the limit, until one leaves', async () => {
      const agent = await serve(asksOnce, { maxStreams: 1 });
      const { id } = await agent.send();
      await expect(agent.subscribe('unknown').next()).rejects.toThrow(TaskNotFoundError);
      const first = agent.subscribe(id);
      await first.next();
      await expect(agent.subscribe(id).next()).rejects.toMatchObject({ code: 'server.busy' });
      await first.leave();
      expect(gist(await agent.subscribe(id).next())).toBe('task INPUT_REQUIRED');
    });

    async function withLateReader(handle) {
      const go = gate();
      const agent = await serve((task) => go.opened.then(() => handle(task)), { maxStreamBacklogBytes: 10_000 });
      const stream = agent.stream();
      const { task } = await stream.next();
      go.open();
      await agent.reaches(task.id, 'COMPLETED');
      return { agent, stream };
    }
    const burst = Array(100).fill('x'.repeat(1000));

    it('ends the stream of a reader that falls behind, and not the task', async () => {
      const { agent, stream } = await withLateReader((task) => burst.forEach((text) => task.progress(text)));
      await eventually(() => expect(agent.logs).toEqual([expect.stringMatching(/^STREAM_DROPPED/)]));
      expect(await stream.rest()).toEqual([]);
    });

    it('keeps the stream through a burst of chunks', async () => {
      const { stream } = await withLateReader(async function* () {
        yield* burst;
      });
      expect(await stream.rest()).toHaveLength(burst.length + 1);
    });
  });
}
