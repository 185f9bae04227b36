import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { endProcess, freePort, hasExited } from './programs.js';
import { until } from './until.js';

/** PostgreSQL refuses to run as root. */
function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** A PostgreSQL server of this process's own, on loopback, with a random password and the default durability. */
export class LocalPostgres {
  private readonly folder = mkdtempSync(join(tmpdir(), 'a2at-postgres-'));
  private readonly password = randomBytes(16).toString('hex');
  private readonly user = serverUser();
  private port = 0;
  private server: ChildProcess | undefined;
  private isClosed = false;

  constructor(private readonly initdb: string) {}

  get url(): string {
    return `postgres://postgres:${this.password}@127.0.0.1:${this.port}/postgres`;
  }

  async start(): Promise<void> {
    const { folder, user } = this;
    writeFileSync(join(folder, 'password'), this.password, { mode: 0o600 });
    if (user) for (const path of [folder, join(folder, 'password')]) chownSync(path, user.uid, user.gid);
    const access = ['-U', 'postgres', '-A', 'scram-sha-256', '--pwfile=password'];
    const options = ['-D', 'data', '-E', 'UTF8', '--no-locale', '--no-sync', ...access];
    await promisify(execFile)(this.initdb, options, { cwd: folder, ...user });
    this.port = await freePort();
    await this.resume();
  }

  /** Stops without a checkpoint, so that the next start recovers from the log. */
  async crash(): Promise<void> {
    if (this.server) await endProcess(this.server, 'SIGQUIT');
  }

  /** Starts the server on its data and its port, and resolves once it answers. */
  async resume(): Promise<void> {
    if (this.isClosed) throw new Error('The database has been removed');
    const settings = [
      'listen_addresses=127.0.0.1',
      `port=${this.port}`,
      'unix_socket_directories=',
      'max_connections=200',
    ];
    const program = join(dirname(realpathSync(this.initdb)), 'postgres');
    const server = (this.server = spawn(program, ['-D', 'data', ...settings.flatMap((each) => ['-c', each])], {
      cwd: this.folder,
      stdio: ['ignore', 'ignore', 'pipe'],
      ...this.user,
    }));
    let log = '';
    server.stderr.on('data', (text) => (log = `${log}${text}`.slice(-2000)));
    await until('PostgreSQL to answer', () => {
      if (hasExited(server)) throw new Error(`PostgreSQL did not start: ${log}`);
      return this.query('SELECT').catch(() => undefined);
    });
  }

  /** The rows of one statement, on a connection of its own. */
  async query<Row extends object>(text: string): Promise<Row[]> {
    const client = new pg.Client(this.url).on('error', () => undefined);
    await client.connect();
    try {
      return (await client.query<Row>(text)).rows;
    } finally {
      await client.end();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.crash();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
