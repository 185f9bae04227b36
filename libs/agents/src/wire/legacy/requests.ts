import { CancelTaskRequest, GetTaskRequest, SendMessageRequest, SubscribeToTaskRequest } from '@a2a-js/sdk';
import type { Transport } from '@a2a-js/sdk/client';
import { A2atError, messageOf } from '../../../../protocol/src/index.js';
import type { Operation, Params, WireRequest } from '../binding.js';
import type { Route } from '../http-binding.js';

type LegacyTransport = new (options: { endpoint: string; fetchImpl: typeof fetch }) => Transport;

const CALLS: Record<Operation, (transport: Transport, params: Params) => Promise<unknown>> = {
  SendMessage: (transport, params) => transport.sendMessage(SendMessageRequest.fromJSON(params)),
  SendStreamingMessage: (transport, params) => transport.sendMessageStream(SendMessageRequest.fromJSON(params)).next(),
  SubscribeToTask: (transport, params) => transport.resubscribeTask(SubscribeToTaskRequest.fromJSON(params)).next(),
  GetTask: (transport, params) => transport.getTask(GetTaskRequest.fromJSON(params)),
  CancelTask: (transport, params) => transport.cancelTask(CancelTaskRequest.fromJSON(params)),
  GetExtendedAgentCard: (transport) => transport.getExtendedAgentCard({ tenant: '' }),
  ListTasks: () => Promise.reject(new Error('It has no list of tasks')),
};

/**
 * The request as the SDK's 0.3 transport would send it, with a path below the agent's URL. The SDK exports its request
 * codecs only inside these transports, so the transport is given a `fetch` that captures the request and never answers.
 */
export function encodedBy(Transport: LegacyTransport, { agent, operation, params }: WireRequest): Promise<Route> {
  return new Promise((resolve, reject) => {
    const fetchImpl: typeof fetch = (path, { method, body } = {}) => {
      resolve({ method, path, body } as Route);
      return new Promise(() => undefined);
    };
    CALLS[operation](new Transport({ endpoint: '', fetchImpl }), params).catch((cause) => {
      const message = `${JSON.stringify(agent)} speaks A2A 0.3, which cannot carry this request: ${messageOf(cause)}`;
      reject(new A2atError('agent.invalid_request', message, { cause }));
    });
  });
}
