import { randomUUID } from 'node:crypto';
import { Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { A2atExtension, parseAgentCard } from '../../../libs/protocol/src/index.js';

const said = (text) => ({ messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] });

/** An Express app made of the SDK alone. By its text a task is `chunks`, `wait`, `ask`, `consent <url>` or `negotiate`. */
export function sdkAgentApp(card) {
  const waiting = new Map();
  const executor = {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      const setState = (state, message?) =>
        bus.publish({
          kind: 'statusUpdate',
          data: TaskStatusUpdateEvent.fromJSON({
            taskId,
            contextId,
            status: { state: `TASK_STATE_${state}`, message },
          }),
        });
      const text = userMessage.parts[0].content.value;
      const fresh = {
        ...Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } }),
        history: [userMessage],
      };
      bus.publish({ kind: 'task', data: task ?? fresh });
      setState('WORKING');
      if (text === 'wait') {
        await new Promise((resolve) => waiting.set(taskId, resolve));
        setState('CANCELED');
      } else if (text === 'ask') {
        setState('INPUT_REQUIRED', said('Which port?'));
      } else if (text.startsWith('consent ')) {
        const url = text.replace('consent ', '');
        setState('AUTH_REQUIRED', said(`Visit ${url}`));
        await fetch(url);
        setState('COMPLETED');
      } else if (text === 'negotiate') {
        const negotiationContext = { id: 'n', round: 1, maxRounds: 5, performative: 'PROPOSE' };
        const metadata = { [A2atExtension.negotiation]: 'Port?', negotiationContext };
        setState('INPUT_REQUIRED', {
          messageId: randomUUID(),
          role: 'ROLE_AGENT',
          parts: [{ text: 'Port?' }],
          metadata,
        });
      } else {
        for (const [index, part] of text.split(' ').entries()) {
          const artifact = { artifactId: 'a', parts: [{ text: part }] };
          bus.publish({
            kind: 'artifactUpdate',
            data: TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact, append: index > 0 }),
          });
        }
        setState('COMPLETED');
      }
      bus.finished();
    },
    cancelTask: async (taskId) => waiting.get(taskId)(),
  };
  const served = parseAgentCard({ ...card, capabilities: { ...card.capabilities, extendedAgentCard: true } });
  const extended = async () => ({ ...served, description: 'For members' });
  const defaults = [undefined, undefined, undefined];
  const requestHandler = new DefaultRequestHandler(served, new InMemoryTaskStore(), executor, ...defaults, extended);
  const legacyCompat = { enabled: card.supportedInterfaces[0].protocolVersion === '0.3' };
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat };
  const isRpc = card.supportedInterfaces[0].protocolBinding === 'JSONRPC';
  return express().use('/a2a', isRpc ? jsonRpcHandler(options) : restHandler(options));
}
