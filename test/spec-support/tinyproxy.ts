import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram, freePort } from '../../apps/rigs/local-servers/src/programs.js';
import { describeIf } from './skipping.js';
import { until } from './waiting.js';

const binary = findProgram('tinyproxy');

/** `describe`, skipped visibly where tinyproxy is not installed. In CI its absence is a failure. */
export const describeWithProxy = describeIf(binary || process.env.CI, 'tinyproxy');

/** Runs a forward proxy on a loopback port. `tunnels()` gives the `host:port` of each CONNECT so far. */
export async function startProxy({ password = '', directives = '' } = {}) {
  if (!binary) throw new Error('tinyproxy is not installed');
  const folder = mkdtempSync(join(tmpdir(), 'a2at-proxy-'));
  const [port, config, logFile] = [await freePort(), join(folder, 'conf'), join(folder, 'log')];
  const lines = [`Port ${port}`, 'Listen 127.0.0.1', 'MaxClients 500', `LogFile "${logFile}"`, 'LogLevel Info'];
  writeFileSync(config, [...lines, password && `BasicAuth ops ${password}`, directives, ''].join('\n'));
  writeFileSync(logFile, '');
  const proxy = spawn(binary, ['-d', '-c', config], { stdio: 'ignore' });
  const exited = once(proxy, 'close');
  const log = () => readFileSync(logFile, 'utf8');
  await until(() => {
    if (proxy.exitCode !== null) throw new Error(`tinyproxy did not start: ${log()}`);
    return log().includes('Starting main loop');
  });
  return {
    address: `127.0.0.1:${port}`,
    url: `http://${password && `ops:${password}@`}127.0.0.1:${port}`,
    tunnels: () => Array.from(log().matchAll(/: CONNECT (\S+) HTTP/g), ([, target]) => target),
    async close() {
      proxy.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
