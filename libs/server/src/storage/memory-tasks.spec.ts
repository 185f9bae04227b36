import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import fc from 'fast-check';
import { bob, servers, stateOf } from '../spec-support/harness.js';
import { taskBehaviour } from '../spec-support/task-behaviour.js';
import { OrderedList } from './ordered-list.js';
import { TaskIndex } from './task-index.js';

describe('an agent with its tasks in memory', () => taskBehaviour(() => ({})));

describe('the bounds of the in-memory store', () => {
  const serve = servers();
  const parksOrEchoes = (task) => (task.text === 'park' ? task.inputRequired() : task.text);

  it('forgets the oldest ended tasks with their messages, and never a live one', async () => {
    const agent = await serve(parksOrEchoes, { maxStoredTasks: 2 });
    const parked = await agent.send('park');
    const ended = [];
    for (const messageId of 'abcd') ended.push((await agent.send({ messageId })).id);
    expect((await agent.list()).ids).toEqual([ended[3], ended[2], parked.id]);
    await expect(agent.get(ended[0])).rejects.toThrow(TaskNotFoundError);
    expect((await agent.send({ messageId: 'a' })).id).not.toBe(ended[0]);
  });

  it('refuses a new task while the live ones are too large, and still takes their follow-ups', async () => {
    const agent = await serve((task) => (task.text === 'end' ? 'ended' : task.inputRequired()), { maxLiveBytes: 5000 });
    const { id } = await agent.send('x'.repeat(9000));
    await expect(agent.send('end')).rejects.toMatchObject({ code: 'server.busy' });
    await agent.send({ taskId: id, text: 'end' });
    expect(stateOf(await agent.send('end'))).toBe('COMPLETED');
  });

  it.each([
    ['extensions', { extensions: ['x'.repeat(9000)] }],
    ['references', { referenceTaskIds: ['x'.repeat(9000)] }],
    ['media type', { parts: [{ text: 'hi', mediaType: 'x'.repeat(9000) }] }],
  ])("counts a message's %s in its size", async (_, fields) => {
    const agent = await serve(() => 'done', { maxStoredBytes: 5000 });
    await agent.send('small');
    const large = await agent.send(fields);
    expect((await agent.list()).ids).toEqual([large.id]);
  });

  it('is bounded in bytes too, and keeps the newest task whatever its size', async () => {
    const agent = await serve(parksOrEchoes, { maxStoredBytes: 5000 });
    await agent.send('small');
    const large = await agent.send('x'.repeat(9000));
    expect((await agent.list()).ids).toEqual([large.id]);
  });

  it('lets one identified caller fill the limits that the user set', async () => {
    const agent = await serve(parksOrEchoes, { maxLiveTasks: 100, maxStreams: 8 });
    const parked = [];
    while (parked.length < 100) parked.push(await agent.send('park'));
    for (const { id } of parked.slice(0, 8)) expect(await agent.subscribe(id).next()).toHaveProperty('task');
    await expect(agent.subscribe(parked[8].id).next()).rejects.toThrow('limit of 8 streams');
    await expect(agent.as({ caller: bob }).send()).rejects.toThrow('limit of 100 live tasks');
  });

  it('keeps a quarter of the default limit from one identified caller', async () => {
    const agent = await serve(parksOrEchoes);
    for (let count = 0; count < 7500; count++) await agent.send('park');
    await expect(agent.send('park')).rejects.toThrow('its whole share');
    expect(stateOf(await agent.as({ caller: bob }).send())).toBe('COMPLETED');
  });

  it('counts parked tasks as live, and still takes their follow-ups', async () => {
    const agent = await serve(parksOrEchoes, { maxLiveTasks: 1 });
    const { id } = await agent.send('park');
    await expect(agent.send()).rejects.toMatchObject({ code: 'server.busy' });
    expect(stateOf(await agent.send({ taskId: id }))).toBe('COMPLETED');
  });
});

describe('TaskIndex', () => {
  it('pages as a filter over all entries would', () => {
    const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
    const state = fc.integer({ min: 1, max: 3 });
    const changes = fc.array(fc.record({ id: fc.nat(11), state: maybe(state) }), { maxLength: 60, size: 'max' });
    const queries = fc.record({
      contextId: maybe(fc.constantFrom('c0', 'c1')),
      state: maybe(state),
      since: maybe(fc.nat(30)),
      pageSize: fc.integer({ min: 1, max: 5 }),
    });
    const property = fc.property(changes, queries, (steps, query) => {
      const index = new TaskIndex();
      const model = new Map();
      steps.forEach(({ id, state }, step) => {
        const entry = model.get(id)?.entry ?? { id, contextId: `c${id % 3}`, order: 0 };
        if (model.delete(id) && state === undefined) index.remove(entry);
        if (state === undefined) return;
        model.set(id, { entry, state, at: step >> 1 });
        index.put(entry, state, step >> 1);
      });
      const expected = [...model.values()]
        .filter(({ entry }) => (query.contextId ?? entry.contextId) === entry.contextId)
        .filter(({ state, at }) => (query.state ?? state) === state && at >= (query.since ?? 0))
        .map(({ entry }) => entry.id)
        .reverse();
      const listed = [];
      let pageToken = '';
      do {
        const page = index.page({ ...query, pageToken });
        expect(page.totalSize).toBe(expected.length);
        listed.push(...page.entries.map(({ id }) => id));
        pageToken = page.nextPageToken;
      } while (pageToken);
      expect(listed).toEqual(expected);
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });
});

describe('OrderedList', () => {
  it('behaves as an array does, across its blocks', () => {
    const position = fc.nat(1000);
    const property = fc.property(fc.array(fc.tuple(position, fc.nat(300))), position, position, (gaps, from, to) => {
      const list = new OrderedList();
      const model = Array.from({ length: 1000 }, (_, order) => ({ order }));
      for (const item of model) list.push(item);
      for (const [start, count] of gaps) for (const item of model.splice(start, count)) list.remove(item);
      expect([list.size, list.first, list.last]).toEqual([model.length, model[0], model.at(-1)]);
      expect(list.firstWhere(({ order }) => order >= from)).toBe(model.filter(({ order }) => order < from).length);
      expect(list.descending(from, to)).toEqual(model.slice(from, to).reverse());
    });
    fc.assert(property, { seed: 7 });
  });
});
