import type { Socket } from 'node:net';
import type { ChannelCredentials } from '@grpc/grpc-js';
import type { ForwardProxy } from '../../../platform/src/index.js';
import type { A2atError } from '../../../protocol/src/index.js';

type CreateConnector = ChannelCredentials['_createSecureConnector'];

/**
 * Tunnels a gRPC channel, which connects to the proxy, through to its agent. grpc-js's own tunnel has no deadline,
 * cannot be closed, and reports the cause of a failure only on the console.
 */
export class GrpcTunnel {
  /** Why the last attempt got no tunnel. */
  fault: A2atError | undefined;
  private readonly lifetime = new AbortController();

  constructor(
    readonly proxy: ForwardProxy,
    private readonly host: string,
    private readonly port: number,
  ) {
    this.beginAttempt();
  }

  /** Wraps the credentials so that they open the tunnel before their handshake. `target` is the agent's `host:port`. */
  wrap(credentials: ChannelCredentials, target: string): ChannelCredentials {
    // The hook is private to grpc-js. Without it, the channel would take the proxy for the agent.
    if (typeof credentials._createSecureConnector !== 'function') {
      throw this.proxy.unreachable(this.host, this.port, 'this version of @grpc/grpc-js cannot be tunnelled; use 1.14');
    }
    const _createSecureConnector: CreateConnector = (_proxyTarget, ...rest) => {
      const inner = credentials._createSecureConnector({ scheme: 'dns', path: target }, ...rest);
      return {
        waitForReady: () => (this.beginAttempt(), inner.waitForReady()),
        connect: async (socket) => inner.connect(await this.open(socket)),
        getCallCredentials: () => inner.getCallCredentials(),
        destroy: () => inner.destroy(),
      };
    };
    return Object.assign(Object.create(credentials) as ChannelCredentials, { _createSecureConnector });
  }

  close(): void {
    this.lifetime.abort();
  }

  private beginAttempt(): void {
    this.fault = this.proxy.unreachable(this.host, this.port, 'no connection to the proxy');
  }

  private async open(toProxy: Socket): Promise<Socket> {
    try {
      const socket = await this.proxy.tunnel(this.host, this.port, this.lifetime.signal, toProxy);
      this.fault = undefined;
      return socket;
    } catch (error) {
      throw (this.fault = error as A2atError);
    }
  }
}
