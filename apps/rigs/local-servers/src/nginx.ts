import { spawn, type ChildProcess } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endProcess, hasExited } from './programs.js';
import { until } from './until.js';

const TEMPORARY_FOLDERS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

/** An nginx of this process's own, which writes nothing outside a temporary folder. */
export class LocalNginx {
  private readonly folder = mkdtempSync(join(tmpdir(), 'a2at-nginx-'));
  private server: ChildProcess | undefined;

  constructor(private readonly program: string) {}

  /** `directives` is the body of the `http` block. */
  async start(directives: string): Promise<void> {
    const { folder } = this;
    const temporary = TEMPORARY_FOLDERS.map((name) => `${name}_temp_path ${name};`).join(' ');
    writeFileSync(
      join(folder, 'nginx.conf'),
      `daemon off; master_process off; pid nginx.pid; events {}\nhttp { access_log off; ${temporary}\n${directives} }`,
    );
    const server = (this.server = spawn(this.program, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
      stdio: ['ignore', 'ignore', 'pipe'],
    }));
    let log = '';
    server.stderr.on('data', (text) => (log = `${log}${text}`.slice(-2000)));
    // It writes its pid once it is listening.
    await until('nginx to listen', () => {
      if (hasExited(server)) throw new Error(`nginx did not start: ${log}`);
      return existsSync(join(folder, 'nginx.pid'));
    });
  }

  async close(): Promise<void> {
    if (this.server) await endProcess(this.server, 'SIGTERM');
    rmSync(this.folder, { recursive: true, force: true });
  }
}
