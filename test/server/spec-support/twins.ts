// One agent twice: on this package, and on the server of the SDK's 0.3 release.
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { DefaultRequestHandler, InMemoryTaskStore } from 'a2a-sdk-0.3/server';
import { jsonRpcHandler, restHandler, UserBuilder } from 'a2a-sdk-0.3/server/express';
import express from 'express';
import { A2aAgent } from '../../../libs/nest/src/server/index.js';

/** What the agent does with a message, in words of neither version. */
async function act(text, parts, isFollowUp, say) {
  if (text === 'reply') return say.message('A bare reply');
  if (!isFollowUp) say.task();
  say.status('working');
  if (text === 'wait') return new Promise(() => undefined);
  await delay(20);
  if (text === 'ask') return say.status('input-required', 'Which port?');
  if (text === 'login') return say.status('auth-required', 'Sign in');
  if (text === 'fail') return say.status('failed', 'No light');
  say.artifact(parts, { lastChunk: text !== 'chunks' });
  if (text === 'chunks') say.artifact(parts, { append: true, lastChunk: true });
  say.status('completed');
}

const timestamp = () => new Date().toISOString();

function legacyVoice({ taskId, contextId, userMessage }, bus) {
  const ids = { taskId, contextId };
  const said = (text) => ({ kind: 'message', messageId: 'said', role: 'agent', parts: [{ kind: 'text', text }] });
  const status = (state, text?) => ({ state, message: text && { ...said(text), ...ids }, timestamp: timestamp() });
  return {
    message: (text) => bus.publish({ ...said(text), contextId }),
    task: () =>
      bus.publish({ kind: 'task', id: taskId, contextId, status: status('submitted'), history: [userMessage] }),
    status: (state, text?) =>
      bus.publish({ kind: 'status-update', ...ids, status: status(state, text), final: state !== 'working' }),
    artifact: (parts, flags) =>
      bus.publish({ kind: 'artifact-update', ...ids, artifact: { artifactId: 'a', parts: [...parts] }, ...flags }),
  };
}

function currentVoice({ taskId, contextId, userMessage }, bus) {
  const ids = { taskId, contextId };
  const said = (text) => ({ messageId: 'said', role: 'ROLE_AGENT', parts: [{ text }] });
  const status = (state, text?) => ({
    state: `TASK_STATE_${state.toUpperCase().replace('-', '_')}`,
    message: text && { ...said(text), ...ids },
    timestamp: timestamp(),
  });
  return {
    message: (text) => bus.publish(AgentEvent.message(Message.fromJSON({ ...said(text), contextId }))),
    task() {
      const task = Task.fromJSON({ id: taskId, contextId, status: status('submitted') });
      bus.publish(AgentEvent.task({ ...task, history: [userMessage] }));
    },
    status: (state, text?) =>
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: status(state, text) }))),
    artifact(parts, flags) {
      const event = TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact: { artifactId: 'a' }, ...flags });
      bus.publish(AgentEvent.artifactUpdate({ ...event, artifact: { ...event.artifact, parts } }));
    },
  };
}

class Executor {
  private readonly voices = new Map();

  constructor(private readonly voiceOf) {}

  async execute(request, bus) {
    const { parts } = request.userMessage;
    const say = this.voiceOf(request, bus);
    this.voices.set(request.taskId, say);
    await act(parts[0].text ?? parts[0].content.value, parts, request.task !== undefined, say);
    bus.finished();
  }

  async cancelTask(taskId) {
    this.voices.get(taskId).status('canceled');
  }
}

@A2aAgent({ card: { name: 'Twin' } })
export class Twin extends Executor {
  constructor() {
    super(currentVoice);
  }
}

export async function serveLegacyTwin() {
  const card = { name: 'Twin', capabilities: { streaming: true, pushNotifications: true } };
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), new Executor(legacyVoice));
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  const server = express().use(restHandler(options), jsonRpcHandler(options)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { base: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
