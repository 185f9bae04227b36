import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import { isUploading } from './request-body.js';

const SWEEP_MS = 25;

/**
 * Node's `server.close()` waits for a connection that has never sent a byte, and undici opens one whenever a stream
 * is aborted. It also waits for a connection that falls idle only afterwards, and for ever for a body that stalls.
 */
export class IdleConnections {
  private readonly sockets = new Set<Socket>();
  private sweeper: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    const { sockets } = this;
    function forget(this: Socket) {
      sockets.delete(this);
    }
    server.on(server instanceof TlsServer ? 'secureConnection' : 'connection', (socket: Socket) => {
      sockets.add(socket.on('close', forget));
    });
  }

  /** Closes them from the moment that the server stops listening, until `stop`. */
  sweep(): void {
    this.sweeper ??= setInterval(() => {
      if (this.server.listening) return;
      // An HTTP/2 server has no such method.
      (this.server as Partial<Server>).closeIdleConnections?.();
      for (const socket of this.sockets) if (socket.bytesRead === 0 || isUploading(socket)) socket.destroy();
    }, SWEEP_MS).unref();
  }

  stop(): void {
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }
}
