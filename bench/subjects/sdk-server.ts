// The SDK's own request handler, stores and Express handler, with nothing else in the app.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { AgentCard, Message, TaskState, type Artifact, type TaskStatus } from '@a2a-js/sdk';
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryTaskStore,
  ServerCallContext,
  UnauthenticatedUser,
  type AgentExecutor,
} from '@a2a-js/sdk/server';
import { restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { fillStore } from './fill.js';
import { AGENT_NAME, CHUNKS, chunkText, PREFIX, QUESTION, TURN, WAIT } from './script.js';

let requestHandler: DefaultRequestHandler;
let open: () => void;
const released = new Promise<void>((resolve) => (open = resolve));

const statusOf = (state: TaskState): TaskStatus => ({ state, message: undefined, timestamp: new Date().toISOString() });

function artifactOf(artifactId: string, value: string): Artifact {
  const part = { content: { $case: 'text', value }, filename: '', mediaType: '', metadata: undefined } as const;
  return { artifactId, name: '', description: '', parts: [part], metadata: undefined, extensions: [] };
}

/** It publishes the fewest events that make a completed task, which are also the ones that our server sends. */
const executor: AgentExecutor = {
  async execute({ taskId, contextId, userMessage, task }, bus) {
    const text = String(userMessage.parts[0]?.content?.value);
    const status = statusOf(TaskState.TASK_STATE_WORKING);
    const metadata = undefined;
    const fresh = { id: taskId, contextId, status, artifacts: [], history: [userMessage], metadata };
    bus.publish(AgentEvent.task(task ? { ...task, status } : fresh));
    if (text.startsWith(TURN)) {
      const message = Message.fromJSON({ messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text: QUESTION }] });
      const asking = { ...statusOf(TaskState.TASK_STATE_INPUT_REQUIRED), message };
      bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: asking, metadata }));
      return bus.finished();
    }
    const artifactId = randomUUID();
    const send = (value: string, append: boolean, lastChunk: boolean) => {
      const artifact = artifactOf(artifactId, value);
      bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact, append, lastChunk, metadata }));
    };
    if (text === WAIT) await released;
    else if (text.startsWith(CHUNKS)) {
      const count = Number(text.slice(CHUNKS.length));
      for (let index = 0; index < count; index++) send(chunkText(index), index > 0, index === count - 1);
    } else send(text, false, true);
    const completed = statusOf(TaskState.TASK_STATE_COMPLETED);
    bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: completed, metadata }));
    bus.finished();
  },
  cancelTask: () => Promise.reject(new Error('No benchmark cancels a task')),
};

export async function listen(storeUrl?: string): Promise<string> {
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`;
  const card = AgentCard.fromJSON({
    name: AGENT_NAME,
    version: '1.0.0',
    capabilities: { streaming: true },
    supportedInterfaces: [{ url, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' }],
  });
  const store = storeUrl ? (await import('./sdk-database.js')).databaseStore(storeUrl) : new InMemoryTaskStore();
  requestHandler = new DefaultRequestHandler(card, store, executor);
  app.use(PREFIX, restHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  return url;
}

export const fill = (count: number): Promise<void> =>
  fillStore(requestHandler, new ServerCallContext({ user: new UnauthenticatedUser() }), count);

export const release = (): void => open();
