import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { AgentCard, SendMessageRequest, TaskState } from '@a2a-js/sdk';
import { ClientFactory, RestTransportFactory, type Client } from '@a2a-js/sdk/client';
import { Agent, fetch as undiciFetch } from 'undici';
import { elapsedMs } from '../harness/statistics.js';
import { cardOf, textsFor, type RemoteAgent } from './remote-agent.js';
import { CHUNKS, wholeText } from './script.js';

let dispatcher: Agent | undefined;
let client: Client;

/** Makes a new client, which has no connection and no TLS session. */
export async function reset(agent: RemoteAgent): Promise<void> {
  await dispatcher?.close();
  // With `ca` alone, Node would parse the certificate again for each connection.
  dispatcher = new Agent({ connect: { secureContext: createSecureContext({ ca: readFileSync(agent.caPath) }) } });
  const fetchImpl = ((url: string, init: object) => undiciFetch(url, { ...init, dispatcher })) as typeof fetch;
  const factory = new ClientFactory({ transports: [new RestTransportFactory({ fetchImpl })] });
  client = await factory.createFromAgentCard(AgentCard.fromJSON(cardOf(agent)));
}

/** By blocking sends, the SDK's cheapest way to a task's result. */
export function sendAll(count: number): Promise<number> {
  const texts = textsFor(count);
  const send = async (text: string) => {
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] };
    const task = await client.sendMessage(SendMessageRequest.fromJSON({ message }));
    assert.ok('status' in task && task.status?.state === TaskState.TASK_STATE_COMPLETED);
    assert.equal(task.artifacts[0]?.parts[0]?.content?.value, text);
  };
  return elapsedMs(() => Promise.all(texts.map(send)));
}

/** The SDK hands over events, so its user joins the text. */
export async function readChunks(count: number): Promise<number> {
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: `${CHUNKS}${count}` }] };
  let text = '';
  const ms = await elapsedMs(async () => {
    for await (const { payload } of client.sendMessageStream(SendMessageRequest.fromJSON({ message }))) {
      const content = payload?.$case === 'artifactUpdate' ? payload.value.artifact?.parts[0]?.content : undefined;
      if (content?.$case === 'text') text += content.value;
    }
  });
  assert.equal(text, wholeText(count));
  return ms;
}
