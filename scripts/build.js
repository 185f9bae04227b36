// Compiles into dist/, then adds the files that tsc does not emit: everything in a `resources` folder.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

rmSync('dist', { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const { status } = spawnSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

for (const parent of ['libs', 'apps']) {
  for (const room of readdirSync(parent)) {
    const resources = join(parent, room, 'resources');
    if (existsSync(resources)) cpSync(resources, join('dist', resources), { recursive: true });
  }
}
