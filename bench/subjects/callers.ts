// The load generator. It treats every server alike, and throws unless each answer is the right one.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import autocannon from 'autocannon';
import { elapsedMs, meanOf, quantile } from '../harness/statistics.js';
import { CHATTER, CHUNKS, chunkText, COMPLETED, TURN, WAIT, type WireTask } from './script.js';
import { dataBody, fetchJson, HEADERS, messageBody, open, readEvents, type WireEvent } from './wire.js';

const CONNECTIONS = 64;
const PAGE_SIZE = 50;

export interface EchoLoad {
  readonly count: number;
  readonly perSecond: number;
  readonly p99Ms: number;
}

let echoes = 0;

function isEchoOf(text: string | undefined, status: number, body: string): boolean {
  const task = status === 200 ? (JSON.parse(body) as WireEvent).task : undefined;
  return task?.status.state === COMPLETED && text !== undefined && task.artifacts?.[0]?.parts[0]?.text === text;
}

/** Sends for `duration` seconds, or an `amount` of messages. With a `skillId`, the text is in a data part. */
export async function echo(
  url: string,
  extent: { duration: number } | { amount: number },
  skillId?: string,
): Promise<EchoLoad> {
  const latencies: number[] = [];
  const connected = new Set<unknown>();
  let wrongAnswer: string | undefined;
  const send: autocannon.Request = {
    setupRequest(request, connection: { text?: string }) {
      connection.text = `hello ${echoes++}`;
      return Object.assign(request, {
        body: skillId ? dataBody(connection.text, skillId) : messageBody(connection.text),
      });
    },
    onResponse(status, body, connection: { text?: string }) {
      if (!isEchoOf(connection.text, status, body)) wrongAnswer ??= `${status} ${body}`;
    },
  };
  const options = { url: `${url}/message:send`, method: 'POST', headers: HEADERS } as const;
  const startedAt = performance.now();
  let lastAnswerAt = startedAt;
  const { errors } = await new Promise<autocannon.Result>((resolve, reject) => {
    const load = autocannon(
      { ...options, ...extent, requests: [send], connections: CONNECTIONS, sampleInt: 100 },
      (error: Error | null, result) => (error ? reject(error) : resolve(result)),
    );
    load.on('response', (client, _status, _bytes, ms) => {
      // A connection's first request also waits for a busy server to accept it.
      if (connected.has(client)) latencies.push(ms);
      else connected.add(client);
      lastAnswerAt = performance.now();
    });
  });
  assert.equal(wrongAnswer, undefined);
  assert.equal(errors, 0, 'Requests failed or timed out');
  const count = latencies.length + connected.size;
  if ('amount' in extent) assert.equal(count, extent.amount);
  return { count, perSecond: (count * 1000) / (lastAnswerAt - startedAt), p99Ms: quantile(latencies, 0.99) };
}

/** The mean time from the request to the end of a stream of chunks. */
export function streamChunks(url: string, count: number, runs: number): Promise<number> {
  const stream = async () => {
    const artifactIds = new Set<string>();
    let received = 0;
    let state: string | undefined;
    await readEvents(await open(`${url}/message:stream`, messageBody(`${CHUNKS}${count}`)), (event) => {
      state = event.statusUpdate?.status.state;
      if (!event.artifactUpdate) return;
      const { artifact, append = false } = event.artifactUpdate;
      artifactIds.add(artifact.artifactId);
      assert.equal(append, received > 0);
      for (const { text } of artifact.parts) assert.equal(text, chunkText(received++));
    });
    assert.deepEqual([received, artifactIds.size, state], [count, 1, COMPLETED]);
  };
  return meanOf(runs, () => elapsedMs(stream));
}

/** The mean time of a page, walking from the newest task on. */
export function listPages(url: string, totalSize: number, pages: number): Promise<number> {
  const seen = new Set<string>();
  let pageToken = '';
  let newest = Infinity;
  return meanOf(pages, async () => {
    const query = `pageSize=${PAGE_SIZE}${pageToken && `&pageToken=${encodeURIComponent(pageToken)}`}`;
    const startedAt = performance.now();
    const page = await fetchJson<{ tasks: WireTask[]; nextPageToken: string; totalSize: number }>(
      `${url}/tasks?${query}`,
    );
    const ms = performance.now() - startedAt;
    assert.deepEqual([page.tasks.length, page.totalSize], [PAGE_SIZE, totalSize]);
    for (const { id, status } of page.tasks) {
      assert.ok(!seen.has(id) && Date.parse(status.timestamp) <= newest, 'A task is repeated or out of order');
      seen.add(id);
      newest = Date.parse(status.timestamp);
    }
    pageToken = page.nextPageToken;
    return ms;
  });
}

/** Takes tasks, one after the other, through so many turns of 2 KB that no compression shrinks. */
export async function talk(url: string, turns: number, tasks: number): Promise<void> {
  for (let count = 0; count < tasks; count++) {
    let taskId: string | undefined;
    for (let turn = 0; turn < turns; turn++) {
      const body = messageBody(TURN + randomBytes(1536).toString('base64'), { historyLength: 0 }, taskId);
      const { task } = await fetchJson<WireEvent>(`${url}/message:send`, body);
      assert.deepEqual([task?.status.state, task?.id], ['TASK_STATE_INPUT_REQUIRED', (taskId ??= task?.id)]);
    }
    const { history } = await fetchJson<{ history: unknown[] }>(`${url}/tasks/${taskId}`);
    assert.equal(history.length, 2 * turns);
  }
}

async function inParallel<T>(count: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  let next = 0;
  const worker = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await work(index);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, worker));
  return results;
}

async function startTask(url: string, text: string): Promise<string> {
  const { task } = await fetchJson<WireEvent>(`${url}/message:send`, messageBody(text, { returnImmediately: true }));
  assert.equal(task?.status.state, 'TASK_STATE_WORKING');
  return task.id;
}

export function startWaitingTasks(url: string, count: number): Promise<string[]> {
  return inParallel(count, () => startTask(url, WAIT));
}

const lastStates: Promise<string | undefined>[] = [];

/** Resolves once each task has a subscriber, on a connection of its own, that has been sent the task. */
export async function subscribe(url: string, taskIds: readonly string[]): Promise<void> {
  await inParallel(taskIds.length, async (index) => {
    const response = await open(`${url}/tasks/${taskIds[index]}:subscribe`, '{}');
    const first = await new Promise<WireEvent | undefined>((resolve) => {
      let state: string | undefined;
      const read = readEvents(response, (event) => {
        state = event.statusUpdate?.status.state;
        resolve(event);
      });
      lastStates.push(read.then(() => state, String).finally(() => resolve(undefined)));
    });
    assert.equal(first?.task?.id, taskIds[index]);
  });
}

/** Waits for the subscriptions to end, and counts those that saw their task complete. */
export async function completedSubscriptions(): Promise<number> {
  return (await Promise.all(lastStates.splice(0))).filter((state) => state === COMPLETED).length;
}

let unread: IncomingMessage | undefined;

export async function subscribeAndNeverRead(url: string): Promise<void> {
  unread = await open(`${url}/tasks/${await startTask(url, CHATTER)}:subscribe`, '{}');
  unread.on('error', () => undefined);
}

/** What the subscriber's socket took before its buffer was full. */
export const unreadSubscriberBytes = (): number => unread?.socket.bytesRead ?? 0;
