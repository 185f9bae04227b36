import { LocalNginx } from '../../apps/rigs/local-servers/src/nginx.js';
import { findProgram } from '../../apps/rigs/local-servers/src/programs.js';
import { describeIf } from './skipping.js';

const binary = findProgram('nginx');

/** `describe`, skipped visibly where nginx is not installed. In CI its absence is a failure. */
export const describeWithNginx = describeIf(binary || process.env.CI, 'nginx');

/** Runs nginx on a loopback port, with `directives` as the body of its one `server` block. */
export async function startNginx(port, directives) {
  if (!binary) throw new Error('nginx is not installed');
  const nginx = new LocalNginx(binary);
  await nginx.start(`server { listen 127.0.0.1:${port}; ${directives} }`);
  return { origin: `http://127.0.0.1:${port}`, close: () => nginx.close() };
}
