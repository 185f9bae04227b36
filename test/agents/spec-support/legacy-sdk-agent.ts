import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { DefaultRequestHandler, InMemoryTaskStore } from 'a2a-sdk-0.3/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from 'a2a-sdk-0.3/server/express';
import { A2AService, grpcService } from 'a2a-sdk-0.3/server/grpc';
import express from 'express';
import { A2atExtension } from '../../../libs/protocol/src/index.js';
import { closeAfterTest } from '../../spec-support/closing.js';
import { listen, NAME } from './harness.js';

/** By its first part's text a task is `wait`, `ask`, `negotiate`, `echo`, `say`, or chunks that `|` divides. */
function executorOf(received, waiting) {
  return {
    async execute({ taskId, contextId, userMessage, task, context }, bus) {
      const messageOf = (text, metadata?) => ({
        ...{ kind: 'message', messageId: randomUUID(), role: 'agent', contextId, metadata },
        parts: [{ kind: 'text', text }],
      });
      const setState = (state, message?) =>
        bus.publish({
          kind: 'status-update',
          taskId,
          contextId,
          status: { state, message },
          final: state !== 'working',
        });
      const addParts = (parts, append) =>
        bus.publish({ kind: 'artifact-update', taskId, contextId, artifact: { artifactId: 'a', parts }, append });
      const { text } = userMessage.parts[0];
      received.push({ message: userMessage, extensions: context.requestedExtensions });
      if (text === 'say') return bus.publish(messageOf('said'));
      if (!task)
        bus.publish({ kind: 'task', id: taskId, contextId, status: { state: 'submitted' }, history: [userMessage] });
      setState('working');
      if (text === 'wait') {
        const state = await new Promise((resolve) => waiting.set(taskId, resolve));
        if (state === 'completed') addParts([{ kind: 'text', text: 'waited' }], false);
        setState(state);
      } else if (text === 'ask') {
        setState('input-required', messageOf('Which port?'));
      } else if (text === 'negotiate') {
        const negotiationContext = { id: 'n', round: 1, maxRounds: 5, performative: 'PROPOSE' };
        setState('input-required', messageOf('Port?', { [A2atExtension.negotiation]: 'Port?', negotiationContext }));
      } else {
        if (text === 'echo') addParts(userMessage.parts, false);
        else text.split('|').forEach((chunk, index) => addParts([{ kind: 'text', text: chunk }], index > 0));
        setState('completed');
      }
      bus.finished();
    },
    cancelTask: async (taskId) => waiting.get(taskId)('canceled'),
  };
}

/** An agent made of the official SDK at 0.3 alone. It serves its card at `url`. */
export async function startLegacyAgent({ binding = 'JSONRPC', streaming = true } = {}) {
  const [received, waiting] = [[], new Map()];
  const { url, server } = await listen(undefined);
  const card = {
    ...{ name: NAME, description: 'Speaks 0.3', version: '1', protocolVersion: '0.3.0' },
    ...{ url: `${url}/a2a`, preferredTransport: binding, supportsAuthenticatedExtendedCard: true },
    ...{ skills: [], defaultInputModes: [], defaultOutputModes: [] },
    capabilities: { streaming, pushNotifications: true, extensions: [{ uri: A2atExtension.negotiation }] },
  };
  const extended = async () => ({
    ...card,
    description: 'For members',
    securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } },
  });
  const defaults = [undefined, undefined, undefined];
  const executor = executorOf(received, waiting);
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor, ...defaults, extended);
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  const app = express().use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  server.on('request', app.use('/a2a', binding === 'JSONRPC' ? jsonRpcHandler(options) : restHandler(options)));
  let { port } = server.address();
  if (binding === 'GRPC') {
    const grpc = new Server();
    grpc.addService(A2AService, grpcService(options));
    port = await promisify(grpc.bindAsync.bind(grpc))('127.0.0.1:0', ServerCredentials.createInsecure());
    closeAfterTest(() => grpc.forceShutdown());
    card.url = `http://127.0.0.1:${port}`;
  }
  return { url, port, card, received, waiting };
}
