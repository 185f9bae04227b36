// Compiles into dist/, then adds what tsc does not emit: every `resources` folder, and the CommonJS copy.
// Types are checked by `npm run typecheck`. Checking them here would double the time of every install from git.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildCommonJs } from './commonjs-build.js';

rmSync('dist', { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const { status } = spawnSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

for (const parent of ['libs', 'apps/examples']) {
  for (const room of readdirSync(parent)) {
    const resources = join(parent, room, 'resources');
    if (existsSync(resources)) cpSync(resources, join('dist', resources), { recursive: true });
  }
}

await buildCommonJs(JSON.parse(readFileSync('package.json', 'utf8')).exports);
