import type { Client, ClientBase, ClientConfig, Pool } from 'pg';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import type { DatabaseUrl } from './database-url.js';
import { findServer, requireWritable, type Server } from './server-search.js';
import { thriftyClientClass } from './thrifty-client.js';
import { MUTE, watchedClientClass, type WatchedClient, type WatchedClientClass } from './watched-client.js';

interface Driver {
  readonly Client: typeof Client;
  readonly Pool: typeof Pool;
}

export interface Timeouts {
  readonly connectMs: number;
  readonly statementMs: number;
}

const DEFAULTS: ClientConfig = { fallback_application_name: 'nestjs-a2at', keepAlive: true };
/** @limit Trying one host of `store.url` at start-up, unless the URL has a `connect_timeout`. */
const SEARCH_TIMEOUT_MS = 10_000;

/**
 * Makes all of a replica's connections, to whichever of the URL's hosts takes writes, and cuts those that stop
 * answering.
 */
export class Connections {
  private readonly Client: WatchedClientClass;
  private readonly ThriftyClient: WatchedClientClass;
  private readonly open = new Set<WatchedClient>();
  private readonly idle = new WeakSet<ClientBase>();
  private server!: Server;
  private search: Promise<void> | undefined;

  private constructor(
    private readonly pg: Driver,
    private readonly url: DatabaseUrl,
    private readonly leaseMs: number,
    private readonly logger: A2atLogger,
  ) {
    this.Client = watchedClientClass(pg.Client);
    this.ThriftyClient = thriftyClientClass(this.Client);
  }

  static async open(pg: Driver, url: DatabaseUrl, leaseMs: number, logger: A2atLogger): Promise<Connections> {
    const connections = new Connections(pg, url, leaseMs, logger);
    connections.moveTo(await connections.findServer(SEARCH_TIMEOUT_MS));
    return connections;
  }

  get sharesSessions(): boolean {
    return this.server.sharesSessions;
  }

  newClient({ connectMs, statementMs }: Timeouts, Client = this.Client): WatchedClient {
    const config = { ...DEFAULTS, ...this.server.config, connectionTimeoutMillis: connectMs };
    const client = new Client(config, statementMs);
    this.open.add(client);
    client.once('end', () => this.open.delete(client)).once(MUTE, () => this.suspectAll());
    return client;
  }

  newPool(max: number, timeouts: Timeouts, { isThrifty = false } = {}): Pool {
    const newClient = () =>
      this.newClient(timeouts, isThrifty && !this.server.isPooled ? this.ThriftyClient : this.Client);
    const pool = new this.pg.Pool({
      max,
      connectionTimeoutMillis: timeouts.connectMs,
      // The pool calls it with `new`.
      Client: function () {
        return newClient();
      } as unknown as typeof Client,
      verify: (client, done) => void this.prepare(client as unknown as WatchedClient).then(() => done(), done),
    });
    return pool
      .on('error', () => undefined)
      .on('acquire', (client) => this.idle.delete(client))
      .on('release', (_, client) => this.idle.add(client));
  }

  /** Looks through the URL's hosts again, since another may have taken over. */
  followFailover(connectMs: number): void {
    if (this.url.hosts.flat().length === 1) return;
    this.search ??= this.findServer(connectMs)
      .then(
        (server) => this.moveTo(server),
        () => undefined,
      )
      .finally(() => (this.search = undefined));
  }

  private moveTo(server: Server): void {
    const hasMoved = server.config !== this.server?.config;
    this.server = server;
    if (!hasMoved) return;
    for (const client of this.open) client.cut();
    const { host, lacks } = server.config;
    /**
     * @log The connection lacks encryption, or a check of the certificate or its name. The default `sslmode` on
     * loopback is not reported.
     */
    if (lacks) log(this.logger, 'warn', 'STORE_UNPROTECTED', { host, lacks, fix: 'Set sslmode=verify-full' });
  }

  private findServer(timeoutMs: number): Promise<Server> {
    return findServer(this.url, async (config) => {
      const client = new this.Client({ ...DEFAULTS, connectionTimeoutMillis: timeoutMs, ...config }, timeoutMs);
      await client.connect().catch((error: unknown) => {
        client.cut();
        throw error;
      });
      return client;
    });
  }

  /** Sets a new connection up. It uses SET and no start-up parameters, since PgBouncer refuses those. */
  private async prepare(client: WatchedClient): Promise<void> {
    await requireWritable(client);
    // The locks of a frozen replica must not outlast its lease.
    const idleLimit = `idle_in_transaction_session_timeout = ${this.leaseMs}`;
    if (this.sharesSessions) client.transactionSetup = `SET LOCAL ${idleLimit}`;
    else await client.query(`SET ${idleLimit}; SET default_transaction_isolation = 'read committed'`);
  }

  /**
   * Called when one connection has gone silent. The cause, such as a firewall that forgets connections, tends to hit
   * all that are as old, so idle ones are cut and busy ones get less time.
   */
  private suspectAll(): void {
    for (const client of this.open) {
      if (this.idle.has(client)) client.cut();
      else client.hurry(this.leaseMs / 2);
    }
  }
}
