// Compiles the benchmarks and the code that they measure as the package is compiled, but leaves dist/ alone.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const out = 'node_modules/.cache/bench';
rmSync(out, { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const { status } = spawnSync(process.execPath, [tsc, '-p', 'bench', '--noCheck'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

writeFileSync(join(out, 'package.json'), '{ "type": "module" }\n');
for (const room of readdirSync('libs')) {
  const resources = join('libs', room, 'resources');
  if (existsSync(resources)) cpSync(resources, join(out, resources), { recursive: true });
}
