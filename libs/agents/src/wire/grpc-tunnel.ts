import type { Socket } from 'node:net';
import type { ChannelCredentials } from '@grpc/grpc-js';
import type { ForwardProxy } from '../../../platform/src/index.js';
import type { A2atError } from '../../../protocol/src/index.js';

type CreateConnector = ChannelCredentials['_createSecureConnector'];

/**
 * Takes a channel that dials the proxy on to its agent. grpc-js's own tunnel has no deadline, cannot be closed, and
 * tells the cause of a failure only to the console.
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

  /** The same credentials, which first ask for the tunnel. `target` is the agent's `host:port`. */
  before(credentials: ChannelCredentials, target: string): ChannelCredentials {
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
