import { setTimeout as delay } from 'node:timers/promises';
import { concat, Observable, of, throwError } from 'rxjs';
import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { BusinessFailure, MessageContent } from '../../../protocol/src/index.js';
import { errorCodeOf, gist, stateOf, textsOf } from './harness.js';

export function resultsBehaviour(serve) {
  describe('what handle returns', () => {
    it.each([
      ['a string', 'héllo\u0000世界', [{ text: 'héllo\u0000世界' }]],
      ['an object', { at: new Date(0), up: true }, [{ data: { at: '1970-01-01T00:00:00.000Z', up: true } }]],
      ['an array', [1, 2], [{ data: [1, 2] }]],
      ['a null as data', MessageContent.data(null), [{ data: null }]],
      ['a number', 0, [{ data: 0 }]],
      ['an object that looks like an outcome', { kind: 'fail' }, [{ data: { kind: 'fail' } }]],
      ['a file', MessageContent.of({ parts: [{ raw: 'AAH/', filename: 'a' }] }), [{ raw: 'AAH/', filename: 'a' }]],
    ])('makes one artifact of %s', async (_name, result, parts) => {
      const agent = await serve(async () => result);
      const task = await agent.send();
      expect(stateOf(task)).toBe('COMPLETED');
      expect(task.artifacts).toEqual([{ artifactId: expect.any(String), parts }]);
      expect(await agent.get(task.id)).toEqual(task);
    });

    it('keeps the metadata and extensions of generated content', async () => {
      const generated = { extensionUri: 'urn:x', promptText: 'hi', buildMetadataContent: () => ({ 'urn:x': 'hi' }) };
      const { artifacts } = await (await serve(() => generated)).send();
      expect(artifacts).toMatchObject([
        { parts: [{ text: 'hi' }], metadata: { 'urn:x': 'hi' }, extensions: ['urn:x'] },
      ]);
    });

    it('completes with no artifact for nothing', async () => {
      const task = await (await serve(() => undefined)).send();
      expect([stateOf(task), task.artifacts]).toEqual(['COMPLETED', undefined]);
    });

    it.each([
      ['fail', 'FAILED'],
      ['reject', 'REJECTED'],
      ['inputRequired', 'INPUT_REQUIRED'],
    ])('ends as task.%s says', async (method, state) => {
      const agent = await serve((task) => task[method]('because'));
      expect(await agent.stream().gists()).toEqual(['task WORKING', `${state} because`]);
    });

    it.each([
      [
        'an async iterable',
        async function* () {
          yield* ['a', 'b', 'c'];
        },
      ],
      ['an Observable', () => of('a', 'b', 'c')],
    ])('streams %s as the chunks of one artifact', async (_name, handle) => {
      const agent = await serve(handle);
      const events = await agent.stream().rest();
      const chunks = events.flatMap((event) => event.artifactUpdate ?? []);
      expect(chunks.map(({ append, lastChunk }) => [!!append, !!lastChunk])).toEqual([
        [false, false],
        [true, false],
        [true, true],
      ]);
      const task = await agent.get(events[0].task.id);
      expect([task.artifacts.length, textsOf(task)]).toEqual([1, ['abc']]);
    });

    it('stores text whole, and keeps apart the chunks that are described otherwise', async () => {
      const thought = (text) => MessageContent.of({ parts: [{ text, metadata: { thought: true } }] });
      const csv = MessageContent.of({ parts: [{ text: 'a,b', mediaType: 'text/csv' }] });
      const agent = await serve(() =>
        of(thought('H'), thought('m'), 'Por', 't 7', { port: 7 }, 'is ', 'down', csv, ',c'),
      );
      const { artifacts } = await agent.get((await agent.send()).id);
      expect(artifacts[0].parts).toEqual([
        { text: 'Hm', metadata: { thought: true } },
        { text: 'Port 7' },
        { data: { port: 7 } },
        { text: 'is down' },
        { text: 'a,b,c', mediaType: 'text/csv' },
      ]);
    });

    it('sends a chunk without waiting for the next, in order with progress', async () => {
      const more = gate();
      const agent = await serve(async function* (task) {
        yield 'a';
        void task.progress('between');
        yield 'b';
        await more.opened;
        return task.fail('no more');
      });
      const stream = agent.stream();
      const seen = [await stream.next(), await stream.next(), await stream.next(), await stream.next()];
      expect(seen.map(gist)).toEqual(['task WORKING', 'artifact a', 'WORKING between', 'artifact b']);
      more.open();
      expect(await stream.gists()).toEqual(['FAILED no more']);
    });

    it('delivers thousands of chunks, whole and in order', async () => {
      const expected = Array.from({ length: 3000 }, (_, index) => `${index}`);
      const agent = await serve(async function* () {
        yield* expected;
      });
      const events = await agent.stream().rest();
      expect(events.slice(1, -1).map(gist)).toEqual(expected.map((text) => `artifact ${text}`));
      expect(textsOf(await agent.get(events[0].task.id))).toEqual([expected.join('')]);
    });

    it.each([
      ['a throw', () => Promise.reject(new Error('db-7.internal is down'))],
      [
        'a failing Observable',
        () =>
          concat(
            of('a'),
            throwError(() => new Error('db-7.internal is down')),
          ),
      ],
      [
        'a failing generator',
        async function* () {
          yield 'a';
          throw new Error('db-7.internal is down');
        },
      ],
    ])('fails the task on %s, and tells only the log why', async (_name, handle) => {
      const agent = await serve(handle);
      const task = await agent.send();
      expect([stateOf(task), errorCodeOf(task)]).toEqual(['FAILED', 'agent.failed']);
      expect(JSON.stringify(task)).not.toContain('db-7.internal');
      expect(agent.logs).toEqual([expect.stringMatching(/^AGENT_FAILED .*db-7/)]);
    });

    it.each([
      ['returned', () => ({ count: 1n })],
      ['emitted', () => of({ count: 1n })],
    ])('fails the task where what is %s cannot be JSON', async (_name, handle) => {
      const agent = await serve(handle);
      expect(stateOf(await agent.send())).toBe('FAILED');
      expect(agent.logs[0]).toContain('BigInt');
    });

    it.each([
      ['returned', (_task, error) => error],
      ['given to task.fail', (task, error) => task.fail(error)],
      [
        'yielded',
        async function* (_task, error) {
          yield error;
        },
      ],
    ])('takes an error that is %s as thrown', async (_name, handle) => {
      const error = Object.assign(new Error('Login refused'), { host: 'db-3.internal' });
      const agent = await serve((task) => handle(task, error));
      const task = await agent.send();
      expect([stateOf(task), errorCodeOf(task)]).toEqual(['FAILED', 'agent.failed']);
      expect(JSON.stringify(task)).not.toMatch(/db-3\.internal|Login refused/);
      expect(agent.logs.join()).toMatch(/AGENT_FAILED .*Login refused/);
    });

    it('sends bytes as a file part', async () => {
      const { artifacts } = await (await serve(() => Buffer.from([0, 255]))).send();
      expect(artifacts[0].parts).toEqual([{ raw: 'AP8=' }]);
    });

    it('shows the caller a BusinessFailure', async () => {
      const agent = await serve(() => Promise.reject(new BusinessFailure('port.unknown', 'No such port')));
      const task = await agent.send();
      expect([errorCodeOf(task), task.status.message.parts]).toEqual(['port.unknown', [{ text: 'No such port' }]]);
    });

    it('replies with a bare message, and leaves no task', async () => {
      const agent = await serve((task) => task.reply(`echo ${task.text}`));
      const { message } = await agent.answer({ text: 'a', contextId: 'talk' });
      expect(message).toEqual({
        messageId: expect.any(String),
        contextId: 'talk',
        role: 'ROLE_AGENT',
        parts: [{ text: 'echo a' }],
      });
      expect(await agent.stream('b').gists()).toEqual(['message echo b']);
      expect(gist(await agent.answer('c', { returnImmediately: true }))).toBe('message echo c');
      expect((await agent.list()).totalSize).toBe(0);
    });

    it('completes the task with a reply that comes after the caller was told of it', async () => {
      const late = gate();
      const agent = await serve((task) => late.opened.then(() => task.reply('late')));
      const stream = agent.stream();
      expect(gist(await stream.next())).toBe('task WORKING');
      const blocking = agent.answer();
      late.open();
      expect(await stream.gists()).toEqual(['COMPLETED late']);
      expect(gist(await blocking)).toBe('message late');
    });

    it('keeps progress out of the history, and ignores it after the end or when it is not JSON', async () => {
      let progress;
      const agent = await serve(async (task) => {
        ({ progress } = task);
        await Promise.all([progress('one'), progress({ big: 1n }), progress('two')]);
        return 'done';
      });
      const events = await agent.stream().rest();
      expect(events.map(gist)).toEqual(['task WORKING', 'WORKING one', 'WORKING two', 'artifact done', 'COMPLETED']);
      await progress('too late');
      const task = await agent.get(events[0].task.id);
      expect([stateOf(task), task.history.length]).toEqual(['COMPLETED', 1]);
    });

    it('releases an Observable and a generator when the task is cancelled', async () => {
      const released = [];
      async function* endless() {
        try {
          for (;;) yield await delay(1, 'tick');
        } finally {
          released.push('generator');
        }
      }
      const agent = await serve(({ text }) =>
        text === 'generator' ? endless() : new Observable(() => () => released.push('observable')),
      );
      for (const kind of ['generator', 'observable']) await agent.cancel((await agent.start(kind)).id);
      await eventually(() => expect(released.sort()).toEqual(['generator', 'observable']));
    });

    it('fails a task that grows past its limit', async () => {
      const endless = async function* () {
        for (;;) yield 'x'.repeat(1000);
      };
      const task = await (await serve(endless, { maxTaskBytes: 20_000 })).send();
      expect(errorCodeOf(task)).toBe('server.task_too_large');
      expect(textsOf(task).length).toBeLessThan(20);
    });
  });
}
