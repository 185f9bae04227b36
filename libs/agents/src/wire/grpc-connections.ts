import { isIP } from 'node:net';
import type { PeerCertificate, SecureContext } from 'node:tls';
import type { Client, ClientReadableStream } from '@grpc/grpc-js';
import type { ClientTls } from '../../../net/src/index.js';
import { abortable } from '../../../platform/src/index.js';
import { AbortCode, abortErrorOf, hasCode } from '../../../protocol/src/index.js';
import type { WireRequest } from './binding.js';
import { GrpcTunnel } from './grpc-tunnel.js';

type Grpc = typeof import('@grpc/grpc-js');

/**
 * The server name for a host that is an IP address. grpc-js always sends a name, and TLS forbids an address there. The
 * certificate is still checked against the address.
 */
const NO_SERVER_NAME = 'address.invalid';
/** If a call is aborted after this long with no sign of life, its connection is taken for dead. */
const SUSPICIOUS_SILENCE_MS = 1_000;

const CHANNEL_OPTIONS = {
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
  'grpc.use_local_subchannel_pool': 1,
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 2_000,
  // Java's, Python's and Go's servers hang up on a client that pings more often than every 5 minutes, or with no call.
  'grpc.keepalive_time_ms': 310_000,
  'grpc.keepalive_timeout_ms': 20_000,
  // An unused connection is closed before a firewall silently drops it.
  'grpc.client_idle_timeout_ms': 60_000,
};

/** One connection to an agent, and the calls on it. */
export class GrpcConnection {
  isRetired = false;
  heardAt = -Infinity;
  private readonly calls = new Set<ClientReadableStream<unknown>>();

  constructor(
    readonly client: Client,
    readonly secureContext: SecureContext | undefined,
    readonly tunnel: GrpcTunnel | undefined,
    private readonly onClosed: () => void,
  ) {}

  /** Returns the function to call once the call has ended. */
  hold(call: ClientReadableStream<unknown>): () => void {
    this.calls.add(call);
    return () => {
      if (this.calls.delete(call) && this.isRetired) this.retire();
    };
  }

  /**
   * Is called when a call was aborted. If the call waited long and nothing arrived on the connection meanwhile, the
   * next call connects anew.
   */
  retireIfSilent(startedAt: number, signal: AbortSignal): void {
    const hasTimedOut = hasCode(abortErrorOf(signal), 'net.timeout', AbortCode.timeout);
    const hasWaited = hasTimedOut || performance.now() - startedAt > SUSPICIOUS_SILENCE_MS;
    if (hasWaited && this.heardAt < startedAt) this.retire();
  }

  /**
   * Takes no new calls, and closes once those under way have ended. Closing the client earlier would fail their pings.
   */
  retire(): void {
    this.isRetired = true;
    if (this.calls.size === 0) this.close();
  }

  close(): void {
    for (const call of this.calls) call.cancel();
    this.client.close();
    this.tunnel?.close();
    this.onClosed();
  }
}

/** The gRPC connections of one channel. The SDK's own transport can be neither closed nor observed. */
export class GrpcConnections {
  private readonly latest = new Map<string, GrpcConnection>();
  private readonly open = new Set<GrpcConnection>();

  constructor(
    private readonly grpc: Grpc,
    private readonly tls: ClientTls,
  ) {}

  /** Waits for the attempt to connect. If it failed, the call that follows fails with the cause. */
  async connect(request: WireRequest): Promise<GrpcConnection> {
    const { signal } = request;
    const startedAt = performance.now();
    const connection = this.connectionFor(request);
    try {
      const isUp = await abortable(this.attempted(connection), signal);
      if (!isUp && connection.tunnel?.fault) throw connection.tunnel.fault;
    } catch (error) {
      connection.retireIfSilent(startedAt, signal);
      throw error;
    }
    signal.throwIfAborted();
    return connection === this.connectionFor(request) ? connection : this.connect(request);
  }

  close(): void {
    for (const connection of this.open) connection.close();
    this.latest.clear();
  }

  private connectionFor({ url, maxBytes }: WireRequest): GrpcConnection {
    const { grpc } = this;
    const tls = /^http:/i.test(url) ? undefined : this.tls.forGrpc();
    const known = this.latest.get(url);
    if (known && !known.isRetired && known.secureContext === tls?.secureContext) return known;
    known?.retire();
    const host = hostOf(url);
    const checksHost = {
      checkServerIdentity: (_: string, cert: PeerCertificate) => this.tls.checkIdentity(host, cert),
    };
    const credentials = tls
      ? grpc.credentials.createFromSecureContext(tls.secureContext, { ...checksHost, ...tls.verifyOptions })
      : grpc.credentials.createInsecure();
    const [target, port, { proxy }] = [targetOf(url), portOf(url), this.tls];
    const tunnel = proxy?.carries(host, port) ? new GrpcTunnel(proxy, host, port) : undefined;
    const dialled = tunnel ? `dns:${tunnel.proxy.address}` : target;
    const client = new grpc.Client(dialled, tunnel?.wrap(credentials, target) ?? credentials, {
      ...CHANNEL_OPTIONS,
      ...(tunnel && { 'grpc.default_authority': target }),
      ...(tls && isIP(host) && { 'grpc.ssl_target_name_override': NO_SERVER_NAME }),
      'grpc.max_receive_message_length': maxBytes,
    });
    const connection: GrpcConnection = new GrpcConnection(client, tls?.secureContext, tunnel, () =>
      this.open.delete(connection),
    );
    this.latest.set(url, connection);
    this.open.add(connection);
    return connection;
  }

  /** Waits for the attempt to connect, and returns false if it failed. */
  private async attempted({ client }: GrpcConnection): Promise<boolean> {
    const { IDLE, CONNECTING, TRANSIENT_FAILURE } = this.grpc.connectivityState;
    const channel = client.getChannel();
    for (let state; (state = channel.getConnectivityState(true)) === IDLE || state === CONNECTING;) {
      const from = state;
      await new Promise((changed) => channel.watchConnectivityState(from, Infinity, changed));
    }
    return channel.getConnectivityState(false) !== TRANSIENT_FAILURE;
  }
}

/** Cards give `host:port`, with or without a scheme. */
export function targetOf(url: string): string {
  const address = url.replace(/^[a-z]+:\/\/\/?/i, '').replace(/\/.*$/, '');
  return /:\d+$/.test(address) ? address : `${address}:${/^http:/i.test(url) ? 80 : 443}`;
}

const portOf = (url: string): number => Number(targetOf(url).split(':').at(-1));
const hostOf = (url: string): string => targetOf(url).replace(/^\[|\]?:\d+$/g, '');
