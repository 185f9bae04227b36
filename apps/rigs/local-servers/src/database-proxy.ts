import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A loopback relay in front of a database, so that one client can have an outage while others share the server. */
export class DatabaseProxy {
  url = '';
  private isUp = true;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => this.relay(client));

  private constructor(private readonly target: URL) {}

  static async start(url: string): Promise<DatabaseProxy> {
    const proxy = new DatabaseProxy(new URL(url));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    const { port } = proxy.server.address() as AddressInfo;
    proxy.url = Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href;
    return proxy;
  }

  /** Cuts every connection, and every new one until `up`. */
  down(): void {
    this.isUp = false;
    for (const socket of this.sockets) socket.destroy();
  }

  /** The present connections stay open and carry nothing more, as when a firewall forgets them. New ones work. */
  mute(): void {
    for (const socket of this.sockets) socket.unpipe().pause();
  }

  up(): void {
    this.isUp = true;
  }

  async close(): Promise<void> {
    this.down();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private relay(client: Socket): void {
    if (!this.isUp) return void client.destroy();
    const upstream = connect(Number(this.target.port || 5432), this.target.hostname);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      this.sockets.add(from);
      from.setNoDelay().pipe(to);
      from.on('error', () => undefined);
      from.on('close', () => {
        this.sockets.delete(from);
        to.destroy();
      });
    }
  }
}
