import { STATUS_CODES, type Server } from 'node:http';
import type { Caller } from '../../../protocol/src/index.js';
import { Refusal, restRouteOf, type GrpcRequest } from '../../../server/src/bindings/index.js';
import { inMemoryRequest } from '../internals/in-memory-request.js';
import { markInbound } from './inbound.js';
import type { ServedAgent } from './served-agent.js';

/** @limit The app's middleware and guards, on one gRPC call. Past it, the caller gets `UNAVAILABLE`. */
const ADMISSION_TIMEOUT_MS = 60_000;

/**
 * Asks the app who a gRPC caller is, by passing the call through it in memory as the HTTP+JSON request of the same
 * operation. So every middleware and guard that protects the HTTP routes protects gRPC, with nothing written twice.
 */
export function admitThroughApp(server: Server, agent: ServedAgent, call: GrpcRequest): Promise<Caller> {
  const { request, response, socket } = httpTwinOf(call, agent.options.prefix);
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Caller>((admitted, refused) => {
    const route = { kind: 'rest', operation: call.operation } as const;
    markInbound(request, { agent, route, body: { json: call.json }, admission: { admitted, refused }, isTaken: false });
    timer = setTimeout(() => socket.destroy(), ADMISSION_TIMEOUT_MS).unref();
    socket.once('close', () => refused(new Refusal('UNAVAILABLE', 'The app gave no answer')));
    response.once('finish', () => {
      // A middleware answered by itself. Whatever it said, the call has not reached the agent.
      const status = response.statusCode < 400 ? 401 : response.statusCode;
      refused(Refusal.ofHttpStatus(status, STATUS_CODES[status] ?? 'Refused'));
      socket.destroy();
    });
    server.emit('request', request, response);
  }).finally(() => clearTimeout(timer));
}

function httpTwinOf({ operation, json, headers, ...connection }: GrpcRequest, prefix: string) {
  const segment = (id: unknown) => (typeof id === 'string' ? encodeURIComponent(id) : undefined);
  const { method, path } = restRouteOf(operation, { id: segment(json.id), taskId: segment(json.taskId) });
  const { 'content-length': _length, 'content-type': _type, ...kept } = headers;
  return inMemoryRequest({ ...connection, method, url: prefix + path, headers: kept });
}
