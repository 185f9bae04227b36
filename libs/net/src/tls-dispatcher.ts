import { TLSSocket, type SecureContext } from 'node:tls';
import { Agent, buildConnector, Dispatcher } from 'undici';
import type { Connector } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type { ClientTls } from './client-tls.js';
import { watchForRefusal } from './tls-causes.js';

/**
 * Covers the TCP connection and the TLS handshake.
 * @limit The wait for an HTTP connection to open.
 */
const CONNECT_TIMEOUT_MS = 30_000;

interface Pool {
  readonly context: SecureContext;
  readonly agent: Agent;
}

/**
 * An undici dispatcher with a TLS policy of its own. It follows no redirect, and has no header or body timeout, since
 * each call brings its own signal. After the TLS files change, new requests get new connections, while open requests
 * run to their end.
 */
export class TlsDispatcher extends Dispatcher {
  private pool: Pool;
  private readonly retiring = new Set<Agent>();
  /** A function for each connection that is still being made, which gives it up. undici cannot abort those. */
  private readonly connecting = new Set<() => void>();
  private ended = false;

  constructor(private readonly tls: ClientTls) {
    super();
    this.pool = this.openPool(tls.secureContext());
  }

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const context = this.ended ? this.pool.context : this.tls.secureContext();
    if (context !== this.pool.context) {
      this.retire(this.pool.agent);
      this.pool = this.openPool(context);
    }
    return this.pool.agent.dispatch(options, handler);
  }

  /** The same as `destroy`, since a stream may never end by itself. */
  override close(): Promise<void> {
    return this.destroy();
  }

  /** Fails open requests and closes every socket. May be called again. */
  override async destroy(): Promise<void> {
    this.ended = true;
    const destroyed = [this.pool.agent, ...this.retiring].map((agent) => agent.destroy());
    for (const abandon of this.connecting) abandon();
    await Promise.all(destroyed);
  }

  private retire(agent: Agent): void {
    const forget = () => this.retiring.delete(agent);
    this.retiring.add(agent);
    agent.close().then(forget, forget);
  }

  private openPool(context: SecureContext): Pool {
    const agent = new Agent({ connect: this.connector(context), headersTimeout: 0, bodyTimeout: 0 });
    return { context, agent };
  }

  private connector(secureContext: SecureContext): buildConnector.connector {
    const { verification, proxy } = this.tls;
    const direct = buildConnector({
      secureContext,
      rejectUnauthorized: verification === 'full',
      checkServerIdentity: (host, certificate) => this.tls.checkIdentity(host, certificate),
      timeout: CONNECT_TIMEOUT_MS,
      // A resumed session shows no certificate to check the host name against.
      maxCachedSessions: verification === 'host-name' ? 0 : undefined,
    });
    const connect = proxy?.connector(direct) ?? (direct as Connector);

    return (target, done) => {
      const abandon = () => pending.destroy(new A2atError('net.closed', 'The client is closed'));
      const pending = connect(target, (...result) => {
        this.connecting.delete(abandon);
        const [, socket] = result;
        watchForRefusal(socket);
        // undici writes nothing until `done`, so no byte of a request reaches a server of the wrong name.
        const wrongName =
          verification === 'host-name' && socket instanceof TLSSocket
            ? this.tls.checkIdentity(target.hostname, socket.getPeerCertificate())
            : undefined;
        if (!wrongName) return done(...result);
        socket?.destroy();
        done(wrongName, null);
      });
      this.connecting.add(abandon);
    };
  }
}
