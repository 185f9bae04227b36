import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import pg from 'pg';

/** A PostgreSQL server on which the tests may create and drop databases. */
export const serverUrl = process.env.A2AT_TEST_DATABASE_URL;

/** `describe`, skipped visibly where no server is given. */
export const describeWithPostgres = (title, body) =>
  serverUrl ? describe(title, body) : describe.skip(`${title} (needs A2AT_TEST_DATABASE_URL)`, () => it('runs', body));

/** The rows of one statement, on a connection of its own. */
export async function sql(url, text, values?) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A new, empty database. */
export async function createDatabase() {
  const name = `a2at_test_${randomBytes(8).toString('hex')}`;
  await sql(serverUrl, `CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  return { url, drop: () => sql(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`) };
}

/** Call it in a `describe`. The function that it returns gives the URL of a new database, dropped after the suite. */
export function freshDatabases() {
  const made = [];
  afterAll(() => Promise.all(made.map(({ drop }) => drop())));
  return async () => {
    const database = await createDatabase();
    made.push(database);
    return database.url;
  };
}

/** A loopback relay in front of a database, so that one test can have an outage while others share the server. */
export class DatabaseProxy {
  url: string;
  private isUp = true;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => this.relay(client));

  private constructor(private readonly target: URL) {}

  static async start(url) {
    const proxy = new DatabaseProxy(new URL(url));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    const { port } = proxy.server.address() as AddressInfo;
    proxy.url = Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href;
    return proxy;
  }

  /** Cuts every connection, and every new one until `up`. */
  down() {
    this.isUp = false;
    for (const socket of this.sockets) socket.destroy();
  }

  /** The present connections stay open and carry nothing more, as when a firewall forgets them. New ones work. */
  mute() {
    for (const socket of this.sockets) socket.unpipe().pause();
  }

  up() {
    this.isUp = true;
  }

  async close() {
    this.down();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private relay(client: Socket) {
    if (!this.isUp) return void client.destroy();
    const upstream = connect(Number(this.target.port || 5432), this.target.hostname);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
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
