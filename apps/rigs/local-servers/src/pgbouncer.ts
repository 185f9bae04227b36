import { spawn, type ChildProcess } from 'node:child_process';
import { rmSync } from 'node:fs';
import { endProcess, freePort, hasExited, serverFolder, serverUser } from './programs.js';
import { until } from './until.js';

/** A PgBouncer of this process's own, on loopback, with its default settings but for the mode and the sizes. */
export class LocalPgBouncer {
  private folder: string | undefined;
  private server: ChildProcess | undefined;

  constructor(private readonly program: string) {}

  /** Pools the server at `url`, and resolves with the URL that reaches the same database through it. */
  async start(url: string, mode: 'session' | 'transaction'): Promise<string> {
    const target = new URL(url);
    const port = await freePort();
    const settings = [
      '[databases]',
      `* = host=${target.hostname} port=${target.port || 5432}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      `auth_type = ${target.password ? 'scram-sha-256' : 'trust'}`,
      'auth_file = users',
      `pool_mode = ${mode}`,
      `default_pool_size = ${mode === 'session' ? 150 : 20}`,
      'max_client_conn = 300',
    ];
    const cwd = (this.folder = serverFolder('pgbouncer', {
      'pgbouncer.ini': `${settings.join('\n')}\n`,
      users: decodeURIComponent(`"${target.username}" "${target.password}"\n`),
    }));
    const server = (this.server = spawn(this.program, ['pgbouncer.ini'], {
      cwd,
      stdio: ['ignore', 'ignore', 'pipe'],
      ...serverUser(),
    }));
    let log = '';
    server.stderr.on('data', (text) => (log = `${log}${text}`.slice(-2000)));
    await until('PgBouncer to listen', () => {
      if (hasExited(server)) throw new Error(`PgBouncer did not start: ${log}`);
      return log.includes('process up');
    });
    return Object.assign(target, { host: `127.0.0.1:${port}` }).href;
  }

  async close(): Promise<void> {
    if (this.server) await endProcess(this.server, 'SIGKILL');
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }
}
