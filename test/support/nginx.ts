import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const binary = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'nginx'))
  .find(existsSync);

/** `describe`, skipped visibly where nginx is not installed. In CI its absence is a failure. */
export const describeWithNginx = (title, body) =>
  binary || process.env.CI === 'true'
    ? describe(title, body)
    : describe.skip(`${title} (needs nginx)`, () => it('runs', body));

/** A loopback port that was free a moment ago, for a program that cannot take port 0. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs nginx on a loopback port, with `directives` as the body of its one `server` block. */
export async function startNginx(port, directives) {
  if (!binary) throw new Error('nginx is not installed');
  const folder = mkdtempSync(join(tmpdir(), 'a2at-nginx-'));
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; ${temporary.join(' ')} server { listen 127.0.0.1:${port}; ${directives} } }`,
  );
  const nginx = spawn(binary, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let errors = '';
  nginx.stderr.on('data', (text) => (errors += text));
  const exited = once(nginx, 'close');
  // It writes its pid once it is listening.
  while (!existsSync(join(folder, 'nginx.pid'))) {
    if (nginx.exitCode !== null) throw new Error(`nginx did not start: ${errors}`);
    await delay(10);
  }
  return {
    origin: `http://127.0.0.1:${port}`,
    async close() {
      nginx.kill();
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
