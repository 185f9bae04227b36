import * as a2a from '@a2a-js/sdk';
import type { sendUnaryData, ServerUnaryCall, ServerWritableStream, UntypedServiceImplementation } from '@grpc/grpc-js';
import { loadGrpc } from '../../agents/src/index.js';
import { decodeJson } from '../../protocol/src/index.js';
import { isStreaming, refusalOf, statusNameOf, type Serve } from './scripted-agent-http.js';
import type { Params } from './scripted-agent-tasks.js';

export interface ScriptedTls {
  /** PEM text. */
  readonly cert: string | Buffer;
  readonly key: string | Buffer;
  /** Set to demand a client certificate from this CA. */
  readonly ca?: string | Buffer;
}

type Call = ServerUnaryCall<never, unknown> & ServerWritableStream<never, unknown>;

const CODECS = {
  SendMessage: [a2a.SendMessageRequest, a2a.SendMessageResponse],
  SendStreamingMessage: [a2a.SendMessageRequest, a2a.StreamResponse],
  SubscribeToTask: [a2a.SubscribeToTaskRequest, a2a.StreamResponse],
  GetTask: [a2a.GetTaskRequest, a2a.Task],
  CancelTask: [a2a.CancelTaskRequest, a2a.Task],
  ListTasks: [a2a.ListTasksRequest, a2a.ListTasksResponse],
} as const;

export interface GrpcListener {
  readonly port: number;
  dropStreams(): void;
  close(): void;
}

export async function listenGrpc(port: number, tls: ScriptedTls | undefined, serve: Serve): Promise<GrpcListener> {
  const { grpc, A2AService, errors } = await loadGrpc();
  const statusOf = (error: unknown) => {
    const { status, reason, message, metadata: fields, retryAfter } = refusalOf(error);
    const code = grpc.status[statusNameOf(status) as keyof typeof grpc.status];
    const metadata = new grpc.Metadata();
    if (reason)
      metadata.set(errors.GRPC_STATUS_DETAILS_BIN, errors.encodeGrpcStatusDetails(code, message, reason, fields));
    if (retryAfter) metadata.set('retry-after', retryAfter);
    return { code, details: message, metadata };
  };

  const streams = new Set<Call>();
  const handlers = Object.entries(CODECS).map(([operation, [request, response]]) => {
    const handle = (call: Call, answer: sendUnaryData<unknown>) => {
      const streaming = isStreaming(operation);
      if (streaming) streams.add(call.on('close', () => streams.delete(call)));
      const headers = call.metadata.getMap() as Record<string, string>;
      const params = request.toJSON(call.request) as Params;
      serve({ operation, binding: 'GRPC', method: 'POST', path: call.getPath(), headers, params }, (frame, last) => {
        if (!streaming) return answer(null, decodeJson<unknown>(response, frame));
        if (!call.writable) return;
        call.write(decodeJson<unknown>(response, frame));
        if (last) call.end();
      }).catch((error) => (streaming ? call.emit('error', statusOf(error)) : answer(statusOf(error))));
    };
    return [operation.charAt(0).toLowerCase() + operation.slice(1), handle] as const;
  });

  const server = new grpc.Server();
  server.addService(A2AService, Object.fromEntries(handlers) as UntypedServiceImplementation);
  const credentials = tls
    ? grpc.ServerCredentials.createSsl(
        tls.ca ? Buffer.from(tls.ca) : null,
        [{ cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) }],
        tls.ca !== undefined,
      )
    : grpc.ServerCredentials.createInsecure();
  return {
    port: await new Promise((resolve, reject) =>
      server.bindAsync(`127.0.0.1:${port}`, credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
    ),
    dropStreams: () =>
      streams.forEach((call) => call.emit('error', { code: grpc.status.UNAVAILABLE, details: 'Dropped' })),
    close: () => server.forceShutdown(),
  };
}
