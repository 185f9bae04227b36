import { createReadStream } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { SendMessageRequest } from '@a2a-js/sdk';
import { BadRequestException, HttpException, InternalServerErrorException, StreamableFile } from '@nestjs/common';
import { of, throwError } from 'rxjs';
import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { MessageContent } from '../../../protocol/src/index.js';
import { errorCodeOf, servers, stateOf } from '../spec-support/harness.js';

const serve = servers();
const partsOf = (task) => task.artifacts.flatMap(({ parts }) => parts);
const csv = (disposition?) => new StreamableFile(Readable.from(['a,', 'b']), { type: 'text/csv', disposition });
const CSV = { raw: 'YSxi', mediaType: 'text/csv' };

describe('what a task knows', () => {
  it("has the request's metadata, its output modes and the message's files", async () => {
    let seen;
    const agent = await serve((task) => void (seen = task));
    const parts = [{ text: 'see' }, { ...CSV, filename: 'a.csv' }, { url: 'https://example.com/b.png' }];
    const request = SendMessageRequest.fromJSON({
      message: { messageId: 'm', role: 'ROLE_USER', parts },
      metadata: { ticket: 'TT-1' },
      configuration: { acceptedOutputModes: ['text/csv'] },
    });
    await agent.server.sendMessage(request, agent.context());
    expect([seen.metadata, seen.acceptedOutputModes, seen.resumed]).toEqual([{ ticket: 'TT-1' }, ['text/csv'], false]);
    expect(seen.files).toEqual([
      { bytes: Buffer.from('a,b'), filename: 'a.csv', mediaType: 'text/csv' },
      { url: 'https://example.com/b.png' },
    ]);
    await agent.send();
    expect([seen.metadata, seen.acceptedOutputModes, seen.files]).toEqual([{}, [], []]);
  });

  it('gives a status update its own metadata', async () => {
    const agent = await serve((task) => task.progress('half', { metadata: { step: 2 } }));
    const [, { statusUpdate }] = await agent.stream().rest();
    expect([statusUpdate.metadata, statusUpdate.status.message.metadata]).toEqual([{ step: 2 }, undefined]);
  });

  it('parks as AUTH_REQUIRED, and goes on at the next message', async () => {
    const agent = await serve((task) => (task.history.length > 1 ? 'done' : task.authRequired('Log in')));
    const parked = await agent.send();
    expect([stateOf(parked), parked.status.message.parts]).toEqual(['AUTH_REQUIRED', [{ text: 'Log in' }]]);
    expect(stateOf(await agent.send({ taskId: parked.id }))).toBe('COMPLETED');
  });
});

describe('files', () => {
  it.each([
    ['a StreamableFile', () => csv('attachment; filename="a \\"1\\".csv"'), { ...CSV, filename: 'a "1".csv' }],
    ['a bare name', () => csv('inline; filename=a.csv'), { ...CSV, filename: 'a.csv' }],
    [
      'an encoded name',
      () => csv(`inline; filename=a; filename*=UTF-8''%E7%AB%AF.csv`),
      { ...CSV, filename: '端.csv' },
    ],
    ['one of bytes', () => new StreamableFile(Buffer.from('a,b')), { ...CSV, mediaType: 'application/octet-stream' }],
    ['one in an Observable', () => of(csv()), CSV],
    ['a File', () => new File(['a,b'], 'a.csv', { type: 'text/csv' }), { ...CSV, filename: 'a.csv' }],
    ['bytes', () => MessageContent.file(Buffer.from('-a,b').subarray(1), { mediaType: 'text/csv' }), CSV],
    ['a URL', () => MessageContent.file(new URL('https://example.com/a')), { url: 'https://example.com/a' }],
  ])('sends %s as one part', async (_name, handle, part) => {
    const task = await (await serve(handle)).send();
    expect([stateOf(task), partsOf(task)]).toEqual(['COMPLETED', [part]]);
  });

  it('refuses a path in place of bytes', () => {
    expect(() => MessageContent.file('reports/a.csv')).toThrow('bytes of a file, or its URL');
  });

  it('fails the task for a file that cannot be read, without its path', async () => {
    const agent = await serve(() => new StreamableFile(createReadStream('/no/such/report')));
    const task = await agent.send();
    expect(task.status.message.parts).toEqual([{ text: 'The agent failed' }]);
    expect(agent.logs).toEqual([expect.stringContaining('/no/such/report')]);
  });

  it('fails the task for a StreamableFile that Nest could not use either', async () => {
    const agent = await serve(() => of(new StreamableFile(new ReadableStream())));
    expect([stateOf(await agent.send()), agent.logs]).toEqual(['FAILED', [expect.stringContaining('a Node stream')]]);
  });

  it('stops reading a file that the task has no room for', async () => {
    const endless = new Readable({ read: () => endless.push('x'.repeat(1000)) });
    const task = await (await serve(() => new StreamableFile(endless), { maxTaskBytes: 20_000 })).send();
    expect([errorCodeOf(task), endless.destroyed]).toEqual(['server.task_too_large', true]);
  });
});

describe('task.artifact', () => {
  it('adds named artifacts in order, awaited or not', async () => {
    const agent = await serve(async function* (task) {
      yield 'text';
      await task.artifact({ up: 2 }, { name: 'counts', description: 'Ports by state' });
      void task.artifact(csv(), { name: 'table' });
      void task.artifact('last');
    });
    const task = await agent.send();
    expect(stateOf(task)).toBe('COMPLETED');
    expect(task.artifacts.map(({ artifactId, ...artifact }) => artifact)).toEqual([
      { parts: [{ text: 'text' }] },
      { name: 'counts', description: 'Ports by state', parts: [{ data: { up: 2 } }] },
      { name: 'table', parts: [CSV] },
      { parts: [{ text: 'last' }] },
    ]);
  });

  it('fails the task for content that cannot be sent', async () => {
    const agent = await serve((task) => task.artifact({ count: 1n }).then(() => 'done'));
    expect([stateOf(await agent.send()), agent.logs]).toEqual(['FAILED', [expect.stringContaining('BigInt')]]);
  });
});

describe('streams', () => {
  it.each([
    ['a web stream', () => ReadableStream.from(['a', 'b'])],
    ["an object's textStream", () => ({ textStream: ReadableStream.from(['a', 'b']), apiKey: 'secret' })],
  ])('sends the chunks of %s', async (_name, handle) => {
    const gists = await (await serve(handle)).stream().gists();
    expect(gists).toEqual(['task WORKING', 'artifact a', 'artifact b', 'COMPLETED']);
  });

  it.each([
    ['a web stream', (stopped) => new ReadableStream({ cancel: stopped })],
    ['a Node stream', (stopped) => new PassThrough().on('close', stopped)],
    ['a StreamableFile', (stopped) => new StreamableFile(new PassThrough().on('close', stopped))],
  ])('stops %s that is silent when the task is cancelled', async (_name, make) => {
    const stopped = gate();
    const agent = await serve(() => make(stopped.open));
    const { id } = await agent.start();
    await agent.cancel(id);
    await stopped.opened;
    await agent.reaches(id, 'CANCELED');
    expect(agent.logs).toEqual([]);
  });

  it('logs a failing web stream once', async () => {
    const agent = await serve(() => new ReadableStream({ pull: (controller) => controller.error(new Error('cut')) }));
    expect(stateOf(await agent.send())).toBe('FAILED');
    await eventually(() => expect(agent.logs).toEqual([expect.stringContaining('cut')]));
  });

  it.each([
    ['a Node stream', () => ({ body: new PassThrough() })],
    ['a web stream', () => ({ rows: [{ body: new ReadableStream() }] })],
    ['an Observable', () => ({ values: of(1) })],
    ['a StreamableFile', () => ({ report: csv() })],
    ['the body of a Response', () => new Response('text')],
  ])('refuses an object that holds %s', async (_name, handle) => {
    const agent = await serve(handle);
    const task = await agent.send();
    expect([stateOf(task), task.artifacts]).toEqual(['FAILED', undefined]);
    expect(agent.logs).toEqual([expect.stringContaining('holds a stream or a file')]);
  });

  class Port {
    textStream = 'main';
    getStream() {}
  }
  class Entity {
    textStream = new PassThrough();
    toJSON = () => ({ id: 7 });
    subscribe() {}
  }
  it.each([
    ['a DTO', new Port(), { textStream: 'main' }],
    ['what has toJSON', new Entity(), { id: 7 }],
  ])('leaves %s as data', async (_name, result, data) => {
    expect(partsOf(await (await serve(() => result)).send())).toEqual([{ data }]);
  });
});

describe('an HttpException', () => {
  it.each([
    [new BadRequestException('No such port'), 'http.400', 'No such port'],
    [new BadRequestException(['a is empty', 'b is long']), 'http.400', 'a is empty; b is long'],
    [new HttpException('Locked', 423), 'http.423', 'Locked'],
    [new InternalServerErrorException('db-7 is down'), 'agent.failed', 'The agent failed'],
  ])('%s fails the task with %s', async (error, code, text) => {
    for (const handle of [() => Promise.reject(error), () => throwError(() => error)]) {
      const task = await (await serve(handle)).send();
      expect([stateOf(task), errorCodeOf(task), task.status.message.parts]).toEqual(['FAILED', code, [{ text }]]);
    }
  });
});
