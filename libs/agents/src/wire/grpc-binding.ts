import { isIP } from 'node:net';
import type { PeerCertificate, SecureContext } from 'node:tls';
import * as a2a from '@a2a-js/sdk';
import type { Client, ClientReadableStream, Metadata, MethodDefinition, StatusObject } from '@grpc/grpc-js';
import { tlsAdviceOn, type ClientTls, type ProtocolLog } from '../../../net/src/index.js';
import { abortable, loadOptionalPeer, onAbort, redactText } from '../../../platform/src/index.js';
import { A2atError, abortErrorOf } from '../../../protocol/src/index.js';
import { RemoteA2AError, responseTooLarge } from '../remote-error.js';
import { LINGER_MS, type Operation, type WireRequest } from './binding.js';

interface GrpcModules {
  readonly grpc: typeof import('@grpc/grpc-js');
  readonly A2AService: typeof import('@a2a-js/sdk/server/grpc').A2AService;
  readonly errors: typeof import('@a2a-js/sdk/errors/grpc');
}

let loading: Promise<GrpcModules> | undefined;

// One import at a time, since Jest cannot link a module that two imports share at once.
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

/** grpc-js always sends a server name, and TLS forbids an address there. The certificate must still hold the address. */
const NO_SERVER_NAME = 'address.invalid';
const PLAIN_TEXT_FIX = 'To allow that, start its url with http:// or turn ssl-verify off';

interface Connection {
  readonly client: Client;
  readonly secureContext: SecureContext | undefined;
}

/** The gRPC connections of one channel. The SDK's own transport can be neither closed nor observed. */
export class GrpcBinding {
  private readonly connections = new Map<string, Connection>();
  private readonly calls = new Set<ClientReadableStream<unknown>>();

  constructor(
    private readonly modules: GrpcModules,
    private readonly tls: ClientTls,
    private readonly wire: ProtocolLog,
  ) {}

  async request(request: WireRequest): Promise<void> {
    const client = this.clientFor(request);
    await abortable(this.connected(client), request.signal);
    request.signal.throwIfAborted();
    // A rotation may have closed the client meanwhile.
    if (client !== this.clientFor(request)) return this.request(request);
    const metadata = this.metadataOf(request);
    request.beforeWrite?.();
    await this.call(client, metadata, request);
  }

  close(): void {
    for (const call of this.calls) call.cancel();
    for (const { client } of this.connections.values()) client.close();
    this.connections.clear();
  }

  private clientFor({ url, maxBytes }: WireRequest): Client {
    const { grpc } = this.modules;
    const tls = /^http:/i.test(url) ? undefined : this.tls.forGrpc();
    const known = this.connections.get(url);
    if (known && known.secureContext === tls?.secureContext) return known.client;
    // After a rotation. Calls that have begun run to their end.
    known?.client.close();
    const target = targetOf(url);
    const host = hostOf(url);
    const checksHost = {
      checkServerIdentity: (_: string, cert: PeerCertificate) => this.tls.checkIdentity(host, cert),
    };
    const credentials = tls
      ? grpc.credentials.createFromSecureContext(tls.secureContext, { ...checksHost, ...tls.verifyOptions })
      : grpc.credentials.createInsecure();
    const client = new grpc.Client(target, credentials, {
      ...(tls && isIP(host) && { 'grpc.ssl_target_name_override': NO_SERVER_NAME }),
      'grpc.enable_retries': 0,
      'grpc.enable_http_proxy': 0,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.max_receive_message_length': maxBytes,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 2_000,
    });
    this.connections.set(url, { client, secureContext: tls?.secureContext });
    return client;
  }

  /** Waits for the attempt to connect. If it failed, the call that follows fails with the cause. */
  private async connected(client: Client): Promise<void> {
    const { IDLE, CONNECTING } = this.modules.grpc.connectivityState;
    const channel = client.getChannel();
    for (let state; (state = channel.getConnectivityState(true)) === IDLE || state === CONNECTING;) {
      const from = state;
      await new Promise((changed) => channel.watchConnectivityState(from, Infinity, changed));
    }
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

  private call(client: Client, metadata: Metadata, request: WireRequest): Promise<void> {
    const { A2AService } = this.modules;
    const { operation, auth, fields, signal } = request;
    const [name, requestCodec, responseCodec]: readonly [keyof typeof A2AService, Codec, Codec] = METHODS[operation];
    const { path, requestSerialize, responseDeserialize } = A2AService[name] as MethodDefinition<unknown, unknown>;
    const message = requestCodec.fromJSON(request.params);
    const observed = this.wire.exchange({ auth, fields });
    observed?.request('GRPC', targetOf(request.url) + path, metadata.getMap());
    observed?.message('request', requestCodec.toJSON(message));

    return new Promise((resolve, reject) => {
      // On the wire a unary call is a stream of one message.
      const decode = (bytes: Buffer) => [responseCodec.toJSON(responseDeserialize(bytes)), bytes.length] as const;
      const call = client.makeServerStreamRequest(path, requestSerialize, decode, message, metadata);
      let settled = false;
      let linger: NodeJS.Timeout | undefined;
      const fail = (error: Error) => {
        settled = true;
        observed?.end(error);
        reject(error);
        call.cancel();
      };
      const stopWatching = onAbort(signal, () => settled || fail(abortErrorOf(signal)));
      const finish = () => {
        this.calls.delete(call);
        clearTimeout(linger);
        stopWatching();
        observed?.end();
        resolve();
      };
      this.calls.add(call);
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
        if (!settled) fail(this.errorOf(status, request));
        finish();
      });
    });
  }

  private errorOf({ code, details: text, metadata }: StatusObject, request: WireRequest): A2atError {
    const { status } = this.modules.grpc;
    const { agent, auth, maxBytes } = request;
    const details = this.errorInfosOf(metadata);
    const headers = metadata.getMap();
    // grpc-js reports its own failures in the form of a peer's status.
    if (details.length === 0 && !headers['retry-after']) {
      const peer = `agent ${JSON.stringify(agent)} at ${targetOf(request.url)}`;
      const why = `${peer}: ${redactText(text, auth.secrets)}`;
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

/** Cards give `host:port`, with or without a scheme. */
function targetOf(url: string): string {
  const address = url.replace(/^[a-z]+:\/\/\/?/i, '').replace(/\/.*$/, '');
  return /:\d+$/.test(address) ? address : `${address}:${/^http:/i.test(url) ? 80 : 443}`;
}

const hostOf = (url: string): string => targetOf(url).replace(/^\[|\]?:\d+$/g, '');
