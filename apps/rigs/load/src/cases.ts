import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { SendMessageRequest } from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { dataMessage, emptyObjects, measurements, newKeys, textMessage, times } from './documents.js';
import { taskIn, type Answer, type Target } from './target.js';

export interface Run {
  readonly app: Target;
  readonly hasStore: boolean;
  /** The count for the full form or for the short one. */
  readonly pick: (full: number, short: number) => number;
}

/** It throws where the app does wrong, and resolves with what is worth showing. */
type Case = (run: Run) => Promise<string>;

const LARGE = 'x'.repeat(4_000_000);
const GZIP = { 'content-encoding': 'gzip' };
const RESOURCE_EXHAUSTED = 8;

/** Counts the outcomes, which must all be among those that are allowed. */
function tally<T>(outcomes: readonly T[], ...allowed: T[]): string {
  const kinds = [...new Set(outcomes)];
  const shown = kinds.map((kind) => `${outcomes.filter((one) => one === kind).length} × ${String(kind)}`).join(', ');
  assert.ok(
    kinds.every((kind) => allowed.includes(kind)),
    `Got ${shown}`,
  );
  return shown;
}

async function inTurn<T>(count: number, step: () => Promise<T>): Promise<T[]> {
  const outcomes: T[] = [];
  while (outcomes.length < count) outcomes.push(await step());
  return outcomes;
}

const atOnce = <T>(count: number, step: () => Promise<T>) => Promise.all(times(count, step));
const statusOf = async (answer: Promise<Answer>) => (await answer).status;
const protobufOf = (json: string) =>
  A2AService.sendMessage.requestSerialize(SendMessageRequest.fromJSON(JSON.parse(json)));

const reads =
  (document: string, expected: string): Case =>
  async ({ app, pick }) =>
    tally(await inTurn(pick(5, 1), () => app.ask(`read ${document}`)), expected);

const calls =
  (kind: string, full: number, short: number, ...expected: string[]): Case =>
  async ({ app, pick }) =>
    tally(await atOnce(pick(3, 1), () => app.ask(`call ${kind} ${pick(full, short)}`)), ...expected);

/** While connections are stalled, others are still served. */
const meanwhile = async (app: Target) => tally([await app.ask('ping')], 'ping');

/** The short form runs these. */
export const CASES: Record<string, Case> = {
  'YAML of 20,000 nested [': reads(`name: ${'['.repeat(20_000)}`, 'document.malformed,document.malformed'),
  'YAML of 20,000 keys': reads(times(20_000, (key) => `k${key}: 1`).join('\n'), 'card.invalid,workflow.invalid'),
  'gzip of 4 MiB of [{},…]': async ({ app, pick }) => {
    const body = gzipSync(dataMessage(emptyObjects(4_190_000)));
    return tally(await atOnce(pick(100, 5), () => statusOf(app.send(body, GZIP))), 413, 429);
  },
  'an event of 9 MB of [{},…]': calls('dense', 1, 1, 'remote.response_too_large'),
  'status messages of 320 KB from an agent': calls('chatter', 1000, 50, 'ok'),
  'messages of 4 MB in turn': async ({ app, pick, hasStore }) =>
    tally(await inTurn(pick(100, hasStore ? 3 : 40), () => statusOf(app.send(textMessage(LARGE)))), 200),
  'ListTasks over tasks of 4 MB': async ({ app }) => {
    const paths = ['historyLength=0', 'includeArtifacts=true'].map((query) => `/tasks?pageSize=100&${query}`);
    return tally(await Promise.all(paths.map((path) => statusOf(app.request(path)))), 200);
  },
  'messages of 4 MB at once': async ({ app, pick }) => {
    const statuses = await atOnce(pick(100, 40), () => statusOf(app.send(textMessage(LARGE))));
    assert.ok(statuses.includes(200), 'None was served');
    return tally(statuses, 200, 429);
  },
  'unfinished uploads of 4 MB': async ({ app, pick }) => {
    const body = Buffer.from(textMessage(LARGE));
    await atOnce(pick(150, 40), () => app.stall('/message:send', body, 10));
    return meanwhile(app);
  },
  'unfinished gRPC uploads of 4 MB': async ({ app, pick }) => {
    const message = protobufOf(textMessage(LARGE));
    const statuses = await atOnce(pick(150, 20), () => app.grpcSend(message, { withheld: 10 }));
    assert.ok(statuses.includes(RESOURCE_EXHAUSTED), 'None was refused');
    return meanwhile(app);
  },
};

/** The full form runs these too. */
export const MORE_CASES: Record<string, Case> = {
  'YAML of 4 MB of [a,a,…]': reads(`name: [${'a,'.repeat(2_000_000)}]`, 'document.too_large,document.too_large'),
  'YAML just under its limit': reads(`name: [${'a,'.repeat(150_000)}]\nx: ]`, 'document.malformed,document.malformed'),
  'YAML whose aliases multiply': reads(
    `a0: &a0 {x: 1}\n${times(50, (n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`).join('\n')}`,
    'document.malformed,document.malformed',
  ),
  'a table of 3 MB': async ({ app }) =>
    tally(await inTurn(20, () => statusOf(app.send(dataMessage(measurements(35_000))))), 200),
  'dense data under the limits': async ({ app }) => {
    const bodies = [() => emptyObjects(900_000), () => newKeys(100_000), () => newKeys(180_000), () => newKeys(2000)];
    const round = () => Promise.all(bodies.map((data) => statusOf(app.send(dataMessage(data())))));
    return tally((await inTurn(4, round)).flat(), 200, 400, 413, 429);
  },
  'Chinese text of 4 MB at once': async ({ app }) =>
    tally(await atOnce(60, () => statusOf(app.send(gzipSync(textMessage(`网${LARGE}`)), GZIP))), 200, 429),
  'gRPC: 4 MB of [{},…]': async ({ app }) => {
    const message = protobufOf(dataMessage(emptyObjects(3_000_000)));
    return tally(await atOnce(10, () => app.grpcSend(message)), RESOURCE_EXHAUSTED);
  },
  'gRPC: gzipped messages of 4 MB at once': async ({ app }) => {
    const send = () => app.grpcSend(gzipSync(protobufOf(textMessage(LARGE))), { isGzipped: true });
    return tally(await atOnce(100, send), 0, RESOURCE_EXHAUSTED);
  },
  'many dense artifacts from an agent': calls('pieces', 200, 0, 'remote.response_too_large'),
  'artifacts of new keys from an agent': calls('keys', 10, 0, 'remote.response_too_large'),
  'a run of 200 outputs of 2 MB': async ({ app }) =>
    tally([await app.ask('chain 200')], 'workflow.too_large', 'remote.response_too_large'),
  'tasks of 4 MB for a webhook that hangs': async ({ app }) => {
    const webhook = createServer((request) => request.resume());
    await once(webhook.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
    const configuration = JSON.stringify({ historyLength: 0, taskPushNotificationConfig: { url } });
    const send = () => statusOf(app.send(textMessage(LARGE).replace('{', `{"configuration":${configuration},`)));
    try {
      return `${tally(await inTurn(40, send), 200, 429)}, ${await meanwhile(app)}`;
    } finally {
      webhook.on('request', (_request, response) => response.end()).unref();
      webhook.closeAllConnections();
    }
  },
  'answers of 8 MB that nobody reads': async ({ app }) => {
    const { id } = taskIn(await app.send(textMessage(LARGE)));
    await atOnce(100, () => app.stall(`/tasks/${id}`, Buffer.alloc(0)));
    return meanwhile(app);
  },
  'streams that nobody reads': async ({ app }) => {
    await atOnce(30, () => app.stall('/message:stream', Buffer.from(textMessage('chatter 60'))));
    await app.ask('chatter 60');
    return meanwhile(app);
  },
  // These come last, as parked tasks stay.
  'one caller parks 10,000 tasks': async ({ app }) => {
    const park = () => statusOf(app.send(textMessage('park'), { 'x-caller': 'first' }));
    const statuses = (await atOnce(20, () => inTurn(500, park))).flat();
    assert.equal(await app.ask('ping', { 'x-caller': 'second' }), 'ping');
    return tally(statuses, 200, 429);
  },
  'one caller parks tasks of 4 MB': async ({ app }) => {
    const statuses = await inTurn(30, () => statusOf(app.send(textMessage(`park ${LARGE}`), { 'x-caller': 'third' })));
    assert.equal(await statusOf(app.send(textMessage(LARGE.slice(3_000_000)), { 'x-caller': 'second' })), 200);
    return tally(statuses, 200, 429);
  },
};
