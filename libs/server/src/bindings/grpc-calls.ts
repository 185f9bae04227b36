import type { IncomingHttpHeaders } from 'node:http';
import type { PeerCertificate } from 'node:tls';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type * as Grpc from '@grpc/grpc-js';
import { Holding, loadOptionalPeer, observe, weigh } from '../../../platform/src/index.js';
import { measureProtobuf, type Caller } from '../../../protocol/src/index.js';
import { holderOf } from '../call-context.js';
import { callOf, type Endpoint } from './endpoint.js';
import type { GrpcSettings } from './grpc-credentials.js';
import { LegacyCall } from './legacy.js';
import { drained } from './open-responses.js';
import {
  checkDepth,
  OPERATIONS,
  type Call,
  type Events,
  type Operation,
  type OperationName,
  type WireRequest,
} from './operations.js';
import { Refusal, refusalOf } from './refusals.js';
import { activatedExtensions, checkVersion, contextOf, namedVersion, type Version } from './service-parameters.js';
import { holdAnswer, isReadOperation, MIN_HELD_BYTES } from './unread-answers.js';
import { assignBody, holdBody, noMemory } from './uploads.js';

/** What the app's guards get to see of a gRPC call. */
export interface GrpcRequest {
  readonly operation: OperationName;
  /** The request in its JSON form. */
  readonly json: Readonly<Record<string, unknown>>;
  readonly headers: IncomingHttpHeaders;
  /** `address:port` of the caller. */
  readonly peer: string;
  readonly isEncrypted: boolean;
  readonly certificate: PeerCertificate | undefined;
}

export interface GrpcBindingOptions extends GrpcSettings {
  readonly maxBodyBytes: number;
  readonly stalledStreamTimeoutSeconds: number;
  /** Runs the app's guards. It resolves with the caller, or rejects. */
  admit(request: GrpcRequest): Promise<Caller>;
  /** The app's HTTP origin, for a caller that reached gRPC at this host. */
  httpOrigin(authority: string): string;
}

type UnaryCall = Grpc.ServerUnaryCall<WireRequest, unknown>;
type StreamCall = Grpc.ServerWritableStream<WireRequest, unknown>;
type AnyCall = UnaryCall | StreamCall;
type Callback = Grpc.sendUnaryData<unknown>;
type Method = (call: AnyCall, callback?: Callback) => void | Promise<void>;

/** The 0.3 methods whose name differs from their operation's. */
const LEGACY_NAMES: Record<string, OperationName> = {
  taskSubscription: 'SubscribeToTask',
  listTaskPushNotificationConfig: 'ListTaskPushNotificationConfigs',
  getAgentCard: 'GetExtendedAgentCard',
};

export const loadPeers = () =>
  loadOptionalPeer('The gRPC server', '@grpc/grpc-js @bufbuild/protobuf', async () => ({
    grpc: await import('@grpc/grpc-js'),
    current: await import('@a2a-js/sdk/server/grpc'),
    legacy: await import('@a2a-js/sdk/compat/v0_3/server/grpc'),
    errors: await import('@a2a-js/sdk/errors/grpc'),
  }));

export type GrpcPeers = Awaited<ReturnType<typeof loadPeers>>;

/** Answers the gRPC calls to one agent: decodes a request, asks the guards, runs the operation and writes its answer. */
export class GrpcCalls {
  private readonly bodies = new WeakMap<object, Holding>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: GrpcBindingOptions,
    private readonly peers: GrpcPeers,
  ) {}

  /** The implementation of one method of the service. It takes its request as bytes. */
  methodFor(name: string, definition: Grpc.MethodDefinition<WireRequest, unknown>, version: Version): Method {
    const operation = LEGACY_NAMES[name] ?? ((name.charAt(0).toUpperCase() + name.slice(1)) as OperationName);
    const labels = { 'a2at.agent': this.endpoint.card.name, 'a2at.binding': 'GRPC', 'a2at.operation': operation };
    return (call, callback) =>
      observe('request', { labels, incomingHeaders: headersOf(call) }, async (observation) => {
        try {
          this.decode(call, definition);
          if (version === '1.0') await this.serve(operation, call, callback);
          else await this.serveLegacy(operation, call, callback, name);
        } catch (error) {
          observation.fail(this.refuse(error, call, callback).code);
        }
      });
  }

  private decode(call: AnyCall, definition: Grpc.MethodDefinition<WireRequest, unknown>): void {
    const bytes = call.request as unknown as Buffer;
    const holding = new Holding();
    holdBody(holding, bytes.length, () => measureProtobuf(bytes, 'The request'));
    this.bodies.set(call, holding);
    releaseAtEnd(holding, call);
    try {
      call.request = definition.requestDeserialize(bytes);
    } catch (cause) {
      throw new Refusal('INVALID_REQUEST', 'The request is not the protobuf that A2A gives it', { cause });
    }
  }

  private async serve(name: OperationName, grpcCall: AnyCall, callback?: Callback): Promise<void> {
    const operation: Operation = OPERATIONS[name];
    const { request } = grpcCall;
    checkDepth(request);
    const call = await this.admit(name, grpcCall, '1.0', operation.request.toJSON(request));
    if (grpcCall.cancelled) return;
    if (operation.stream)
      return this.openStream(
        grpcCall as StreamCall,
        operation.stream(request, call),
        call.context,
        isReadOperation(name),
      );
    const response = await operation.call(request, call);
    if (!holdResponse(grpcCall, response, call.context, isReadOperation(name))) throw noMemory();
    this.echoExtensions(grpcCall, call.context);
    callback?.(null, response);
  }

  private async admit(operation: OperationName, call: AnyCall, version: Version, json: unknown): Promise<Call> {
    const { endpoint, options } = this;
    const headers = headersOf(call);
    const caller = await options.admit({
      operation,
      json: json as GrpcRequest['json'],
      headers,
      peer: call.getPeer(),
      isEncrypted: options.certPath !== undefined,
      certificate: call.getAuthContext()?.sslPeerCertificate,
    });
    checkVersion(namedVersion(headers), version);
    const context = contextOf(caller, headers, version, [call.request.tenant]);
    assignBody(this.bodies.get(call), holderOf(context));
    return callOf(endpoint, context, () => options.httpOrigin(call.getHost()));
  }

  private async openStream(
    call: StreamCall,
    events: Events,
    context: ServerCallContext,
    mayRefuse: boolean,
  ): Promise<void> {
    const release = () => void events.return().catch(() => undefined);
    const pending = events.next();
    call.on('cancelled', release);
    const first = await pending;
    this.echoExtensions(call, context);
    if (!first.done && !writeEvent(call, first.value, context, mayRefuse)) throw noMemory();
    void this.pump(call, events, context)
      .catch((error: unknown) => this.refuse(error, call))
      .finally(release);
  }

  private async pump(call: StreamCall, events: Events, context: ServerCallContext): Promise<void> {
    for (;;) {
      if (call.writableNeedDrain && !(await this.isReadAgain(call))) return;
      const next = await events.next();
      if (next.done || call.cancelled || !writeEvent(call, next.value, context, true)) return void call.end();
    }
  }

  private async isReadAgain(call: StreamCall): Promise<boolean> {
    let isStalled = false;
    await drained(call, this.options.stalledStreamTimeoutSeconds * 1000, () => {
      isStalled = true;
      call.emit('error', { code: this.peers.grpc.status.RESOURCE_EXHAUSTED, details: 'The stream was left unread' });
    });
    return !isStalled;
  }

  private async serveLegacy(
    operation: OperationName,
    grpcCall: AnyCall,
    callback: Callback | undefined,
    name: string,
  ): Promise<void> {
    checkDepth(grpcCall.request);
    const call = await this.admit(operation, grpcCall, '0.3', {});
    if (grpcCall.cancelled) return;
    const legacy = new LegacyCall(call, this.endpoint.logger);
    legacy.beforeEvent = async () => {
      const stream = grpcCall as StreamCall;
      if (stream.cancelled || (stream.writableNeedDrain && !(await this.isReadAgain(stream)))) legacy.release();
    };
    grpcCall.on('cancelled', () => legacy.release());
    const service = this.peers.legacy.legacyGrpcService({
      requestHandler: legacy.handler,
      userBuilder: () => Promise.resolve({ isAuthenticated: false, userName: '' }),
      contextBuilder: () => call.context,
    }) as unknown as Record<string, Method>;
    const answer: Callback = (error, value) => {
      if (legacy.refusal) this.refuse(legacy.refusal, grpcCall, callback);
      else if (holdResponse(grpcCall, value, call.context, isReadOperation(operation))) callback?.(error, value);
      else this.refuse(noMemory(), grpcCall, callback);
    };
    await service[name]?.(grpcCall, answer);
  }

  private echoExtensions(call: AnyCall, context: ServerCallContext): void {
    const uris = activatedExtensions(context);
    if (!uris) return;
    const metadata = new this.peers.grpc.Metadata();
    metadata.set('a2a-extensions', uris);
    call.sendMetadata(metadata);
  }

  private refuse(error: unknown, call: AnyCall, callback?: Callback): Refusal {
    const refusal = refusalOf(error, this.endpoint.logger);
    if (callback) callback(this.statusOf(refusal));
    else call.emit('error', this.statusOf(refusal));
    return refusal;
  }

  statusOf(refusal: Refusal): Grpc.StatusObject {
    const { grpc, errors } = this.peers;
    const { grpcCode: code, message: details, reason, retryAfterSeconds } = refusal;
    const metadata = new grpc.Metadata();
    metadata.set(
      errors.GRPC_STATUS_DETAILS_BIN,
      errors.encodeGrpcStatusDetails(code, details, reason, refusal.metadata),
    );
    if (retryAfterSeconds !== undefined) metadata.set('retry-after', String(retryAfterSeconds));
    return { code, details, metadata };
  }
}

/** grpc-js emits `cancelled` for every call that is over, however it ended. */
function releaseAtEnd(holding: Holding, call: AnyCall): void {
  if (call.cancelled) holding.release();
  else call.on('cancelled', () => holding.release());
}

/** Counts a large answer against the memory budget until the call ends. Returns false where there is no room for it. */
function holdResponse(call: AnyCall, response: unknown, context: ServerCallContext, mayRefuse: boolean): boolean {
  const size = Math.ceil(weigh(response) / 2);
  const holding = size > MIN_HELD_BYTES && holdAnswer(size, holderOf(context), mayRefuse);
  if (holding) releaseAtEnd(holding, call);
  return holding !== undefined;
}

/**
 * Writes an event, and counts a large one against the memory budget until it is sent. Returns false where there is no
 * room for it.
 */
function writeEvent(call: StreamCall, event: object, context: ServerCallContext, mayRefuse: boolean): boolean {
  const size = Math.ceil(weigh(event) / 2);
  if (size <= MIN_HELD_BYTES || call.cancelled) return (call.write(event), true);
  const holding = holdAnswer(size, holderOf(context), mayRefuse);
  if (!holding) return false;
  const release = () => {
    call.off('cancelled', release);
    holding.release();
  };
  // Each buffered event listens until it is sent, and Node would warn of a leak at the eleventh.
  call.setMaxListeners(0);
  call.on('cancelled', release).write(event, release);
  return true;
}

function headersOf(call: AnyCall): IncomingHttpHeaders {
  const entries = Object.entries(call.metadata.toJSON()).filter(([name]) => !name.endsWith('-bin'));
  return { ...Object.fromEntries(entries.map(([name, values]) => [name, values.join(', ')])), host: call.getHost() };
}
