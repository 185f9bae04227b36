import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { endProcess, freePort, hasExited, serverFolder, serverUser } from './programs.js';
import { until } from './until.js';

export interface LocalPostgresOptions {
  /** Such as `ssl=on`. The server runs in `data`, one below its `files`. */
  readonly settings?: readonly string[];
  readonly files?: Record<string, string>;
}

/** A PostgreSQL server of this process's own, on loopback, with a random password and the default durability. */
export class LocalPostgres {
  /** It also holds the server's Unix socket, if a setting asks for one in `..`. */
  readonly folder: string;
  private password = randomBytes(16).toString('hex');
  private readonly user = serverUser();
  private port = 0;
  private server: ChildProcess | undefined;
  private isClosed = false;

  constructor(
    private readonly initdb: string,
    private readonly options: LocalPostgresOptions = {},
  ) {
    this.folder = serverFolder('postgres', { ...options.files, password: this.password });
  }

  get url(): string {
    return `postgres://postgres:${this.password}@127.0.0.1:${this.port}/postgres`;
  }

  async start(): Promise<void> {
    const { folder, user } = this;
    const access = ['-U', 'postgres', '-A', 'scram-sha-256', '--pwfile=password'];
    const options = ['-D', 'data', '-E', 'UTF8', '--no-locale', '--no-sync', ...access];
    await promisify(execFile)(this.initdb, options, { cwd: folder, ...user });
    this.port = await freePort();
    await this.resume();
  }

  /** Starts as a streaming copy of `primary`, until `SELECT pg_promote()`. */
  async startAsStandbyOf(primary: LocalPostgres): Promise<void> {
    this.password = primary.password;
    const options = ['-D', 'data', '-d', primary.url, '--write-recovery-conf', '--checkpoint=fast', '--no-sync'];
    await promisify(execFile)(this.programNamed('pg_basebackup'), options, { cwd: this.folder, ...this.user });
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
      ...(this.options.settings ?? []),
    ];
    const program = this.programNamed('postgres');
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

  /** The rows of one statement, on a connection of its own. A pooler's URL takes it through the pooler. */
  async query<Row extends object>(text: string, url = this.url): Promise<Row[]> {
    const client = new pg.Client(url).on('error', () => undefined);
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

  private programNamed(name: string): string {
    return join(dirname(realpathSync(this.initdb)), name);
  }
}
