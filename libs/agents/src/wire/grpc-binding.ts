import * as a2a from '@a2a-js/sdk';
import type { Metadata, MethodDefinition, StatusObject } from '@grpc/grpc-js';
import { tlsAdviceOn, type ClientTls, type ProtocolLog } from '../../../net/src/index.js';
import { loadOptionalPeer, onAbort, redactText } from '../../../platform/src/index.js';
import { A2atError, abortErrorOf, decodeJson, measureProtobuf } from '../../../protocol/src/index.js';
import { invalidResponse, pastLimits, RemoteA2AError, responseTooLarge } from '../remote-error.js';
import { LINGER_MS, type Operation, type WireRequest } from './binding.js';
import { GrpcConnections, targetOf, type GrpcConnection } from './grpc-connections.js';

interface GrpcModules {
  readonly grpc: typeof import('@grpc/grpc-js');
  readonly A2AService: typeof import('@a2a-js/sdk/server/grpc').A2AService;
  readonly errors: typeof import('@a2a-js/sdk/errors/grpc');
}

let loading: Promise<GrpcModules> | undefined;

// The imports run one at a time, since Jest cannot link a module that two concurrent imports share.
const importGrpc = async () => ({
  grpc: await import('@grpc/grpc-js'),
  A2AService: (await import('@a2a-js/sdk/server/grpc')).A2AService,
  errors: await import('@a2a-js/sdk/errors/grpc'),
});

export const loadGrpc = (): Promise<GrpcModules> =>
  (loading ??= loadOptionalPeer('gRPC', '@grpc/grpc-js @bufbuild/protobuf', importGrpc));

interface Codec {
  fromJSON(json: unknown): unknown;
  toJSON(message: unknown): unknown;
}

const METHODS = {
  SendMessage: ['sendMessage', a2a.SendMessageRequest, a2a.SendMessageResponse],
  SendStreamingMessage: ['sendStreamingMessage', a2a.SendMessageRequest, a2a.StreamResponse],
  SubscribeToTask: ['subscribeToTask', a2a.SubscribeToTaskRequest, a2a.StreamResponse],
  GetTask: ['getTask', a2a.GetTaskRequest, a2a.Task],
  ListTasks: ['listTasks', a2a.ListTasksRequest, a2a.ListTasksResponse],
  CancelTask: ['cancelTask', a2a.CancelTaskRequest, a2a.Task],
  GetExtendedAgentCard: ['getExtendedAgentCard', a2a.GetExtendedAgentCardRequest, a2a.AgentCard],
} as const satisfies Record<Operation, readonly [string, Codec, Codec]>;

/** The HTTP status of each gRPC code, as google.rpc.Code gives them. */
const HTTP_STATUSES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

const PLAIN_TEXT_FIX = 'To allow that, start its url with http:// or turn ssl-verify off';

/** A request as the gRPC service of one A2A version takes it. */
interface GrpcCall {
  readonly method: MethodDefinition<unknown, unknown>;
  readonly message: unknown;
  /** The message for the PROTOCOL log. */
  readonly shown: unknown;
  /** A decoded answer as A2A's protobuf JSON. */
  readonly jsonOf: (answer: unknown) => unknown;
}

/** The gRPC calls of one channel. */
export class GrpcBinding {
  private readonly connections: GrpcConnections;

  constructor(
    private readonly modules: GrpcModules,
    tls: ClientTls,
    private readonly protocolLog: ProtocolLog,
  ) {
    this.connections = new GrpcConnections(modules.grpc, tls);
  }

  async request(request: WireRequest, call = this.callOf(request)): Promise<void> {
    if (request.auth.query) {
      const problem = 'wants an API key in a query, which gRPC cannot carry; see preferred-protocol';
      throw new A2atError('auth.missing_credentials', `${JSON.stringify(request.agent)} ${problem}`);
    }
    const connection = await this.connections.connect(request);
    request.signal.throwIfAborted();
    if (connection.isRetired) return this.request(request, call);
    const metadata = this.metadataOf(request);
    request.beforeWrite?.();
    await this.exchange(connection, call, metadata, request);
  }

  close(): void {
    this.connections.close();
  }

  private callOf({ operation, params }: WireRequest): GrpcCall {
    const { A2AService } = this.modules;
    const [name, requestCodec, responseCodec]: readonly [keyof typeof A2AService, Codec, Codec] = METHODS[operation];
    const method = A2AService[name] as MethodDefinition<unknown, unknown>;
    return {
      method,
      message: decodeJson(requestCodec, params),
      shown: params,
      jsonOf: (answer) => responseCodec.toJSON(answer),
    };
  }

  private metadataOf({ headers, auth }: WireRequest): Metadata {
    const metadata = new this.modules.grpc.Metadata();
    for (const [name, value] of Object.entries({ ...headers, ...auth.headers })) {
      try {
        metadata.set(name, value);
      } catch {
        // The library's error quotes the value.
        throw new A2atError('auth.invalid_header', `gRPC cannot carry the header ${name}`);
      }
    }
    return metadata;
  }

  private exchange(
    connection: GrpcConnection,
    { method, message, shown, jsonOf }: GrpcCall,
    metadata: Metadata,
    request: WireRequest,
  ): Promise<void> {
    const { auth, fields, signal } = request;
    const { path, requestSerialize, responseDeserialize } = method;
    const sent = requestSerialize(message);
    const startedAt = performance.now();
    const observed = this.protocolLog.exchange({ auth, fields });
    observed?.request('GRPC', targetOf(request.url) + path, metadata.getMap());
    observed?.message('request', shown);

    return new Promise((resolve, reject) => {
      // On the wire a unary call is a stream of one message.
      const decode = (bytes: Buffer) => {
        try {
          measureProtobuf(bytes, 'The answer');
        } catch (error) {
          // grpc-js would keep only the message of what is thrown here.
          if (!settled) fail(pastLimits(request.agent, error));
          throw error;
        }
        return [jsonOf(responseDeserialize(bytes)), bytes.length] as const;
      };
      const call = connection.client.makeServerStreamRequest(path, (bytes: Buffer) => bytes, decode, sent, metadata);
      const release = connection.hold(call);
      const heard = () => (connection.heardAt = performance.now());
      let settled = false;
      let linger: NodeJS.Timeout | undefined;
      const fail = (error: Error) => {
        settled = true;
        observed?.end(error);
        reject(error);
        call.cancel();
      };
      const stopWatching = onAbort(signal, () => {
        if (settled) return;
        connection.retireIfSilent(startedAt, signal);
        fail(abortErrorOf(signal));
      });
      const finish = () => {
        release();
        clearTimeout(linger);
        stopWatching();
        observed?.end();
        resolve();
      };
      call.on('metadata', heard).on('data', heard);
      call.on('metadata', (headers: Metadata) => observed?.response(undefined, headers.getMap()));
      call.on('data', ([json, bytes]: ReturnType<typeof decode>) => {
        observed?.message('response', json);
        if (settled) return;
        try {
          request.onActivity?.();
          settled = request.onPayload(json, bytes);
        } catch (error) {
          return fail(error as Error);
        }
        if (!settled) return;
        resolve();
        linger = setTimeout(() => call.cancel(), LINGER_MS).unref();
      });
      call.on('end', finish);
      call.on('error', (status: StatusObject) => {
        if (!settled) fail(this.errorOf(status, request, sent.length));
        finish();
      });
    });
  }

  private errorOf({ code, details: text, metadata }: StatusObject, request: WireRequest, sentBytes: number): A2atError {
    const { status } = this.modules.grpc;
    const { agent, auth, maxBytes } = request;
    const details = this.errorInfosOf(metadata);
    const headers = metadata.getMap();
    // grpc-js reports its own failures in the form of a peer's status.
    if (details.length === 0 && !headers['retry-after']) {
      const peer = `agent ${JSON.stringify(agent)} at ${targetOf(request.url)}`;
      const why = `${peer}: ${redactText(text, auth.secrets)}`;
      // A server refuses a large request with the same words that grpc-js has for a large response. Only the size in
      // them tells which it was.
      if (code === status.RESOURCE_EXHAUSTED && new RegExp(`\\b${sentBytes}\\b`).test(text)) {
        const error = {
          code,
          status: status[code],
          message: `The request of ${sentBytes} bytes is too large for ${why}`,
        };
        return new RemoteA2AError({ agent, error, equivalentStatus: 413 });
      }
      if (text.startsWith('Response message parsing error')) {
        return invalidResponse(agent, 'sent a gRPC message that is not the protobuf that A2A gives it');
      }
      if (/^Received message.* larger than/.test(text)) return responseTooLarge(agent, maxBytes);
      if (/^(No connection established|Name resolution failed)/.test(text)) {
        if (/wrong version number/i.test(text)) {
          return new A2atError('net.tls', `TLS failed with ${peer}, which speaks plain text. ${PLAIN_TEXT_FIX}`);
        }
        return /certificate|SSL|TLS/i.test(text)
          ? new A2atError('net.tls', `TLS failed with ${why}${tlsAdviceOn(text)}`)
          : new A2atError('net.unreachable', `Cannot reach ${why}`);
      }
      if (code === status.UNAVAILABLE || code === status.CANCELLED || text.startsWith('Received RST_STREAM')) {
        return new A2atError('net.failed', `The connection failed to ${why}`);
      }
    }
    const error = { code, status: status[code], message: text, details };
    return new RemoteA2AError({ agent, error, equivalentStatus: HTTP_STATUSES[code], headers, secrets: auth.secrets });
  }

  private errorInfosOf(metadata: Metadata): object[] {
    const { decodeStatus, decodeErrorInfo, GRPC_STATUS_DETAILS_BIN } = this.modules.errors;
    const [encoded] = metadata.get(GRPC_STATUS_DETAILS_BIN);
    try {
      const { details } = decodeStatus(Buffer.from(encoded ?? ''));
      const infos = details.filter(({ typeUrl }) => typeUrl.endsWith('/google.rpc.ErrorInfo'));
      return infos.map(({ typeUrl, value }) => ({ '@type': typeUrl, ...decodeErrorInfo(Buffer.from(value)) }));
    } catch {
      // The status code and its message still tell the refusal.
      return [];
    }
  }
}
