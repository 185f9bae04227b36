// An agent that says too much, in the way that a message names.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { emptyObjects, newKeys } from './documents.js';

const remoteCard = (url: string) => ({
  name: 'Remote',
  description: 'Says too much',
  version: '1.0.0',
  capabilities: { streaming: true },
  supportedInterfaces: [{ url, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' }],
});

interface Sent {
  readonly message: { readonly contextId: string; readonly parts: readonly { readonly text: string }[] };
}

function* eventsFor({ message }: Sent): Generator<string> {
  const [kind, count] = message.parts[0]!.text.split(' ');
  const [id, { contextId }] = [randomUUID(), message];
  const ids = `"taskId":"${id}","contextId":"${contextId}"`;
  const status = (state: string, more = '') => `{"statusUpdate":{${ids},"status":{"state":"${state}"${more}}}}`;
  const artifact = (data: string) =>
    `{"artifactUpdate":{${ids},"artifact":{"artifactId":"${randomUUID()}","parts":[{"data":${data}}]}}}`;
  yield JSON.stringify({ task: { id, contextId, status: { state: 'TASK_STATE_WORKING' } } });
  for (let index = 0; index < Number(count); index++) {
    if (kind === 'dense') yield artifact(emptyObjects(9_000_000));
    else if (kind === 'pieces') yield artifact(emptyObjects(300_000));
    else if (kind === 'keys') yield artifact(newKeys(200_000));
    else if (kind === 'report') yield artifact(`"${'x'.repeat(2_000_000)}"`);
    else {
      const said = { messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text: 'x'.repeat(320_000) }] };
      yield status('TASK_STATE_WORKING', `,"message":${JSON.stringify(said)}`);
    }
  }
  yield status('TASK_STATE_COMPLETED');
}

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.url?.endsWith('agent-card.json')) {
    return void response.end(JSON.stringify(remoteCard(`http://${request.headers.host}`)));
  }
  if (!request.url?.endsWith('message:stream')) return void response.writeHead(404).end();
  const events = Readable.from(eventsFor((await json(request)) as Sent), { highWaterMark: 1 });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  await pipeline(
    events.map((event: string) => `data: ${event}\n\n`),
    response,
  );
}

export async function startRemoteAgent(): Promise<{ url: string; close(): Promise<void> }> {
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => Promise.resolve(server.close().closeAllConnections()),
  };
}
