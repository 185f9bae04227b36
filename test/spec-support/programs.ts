import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

/** Starts a program. `output` grows as it prints, and `exited` gives its exit code. */
export function startProgram(command, args, options = {}) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const program = { child, output: '', exited: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (program.output += text));
  return Object.assign(program, {
    /** The first match in the output. It rejects, with the output, if the program ends without one. */
    async printed(pattern) {
      while (!pattern.test(program.output)) {
        const hasEnded = await Promise.race([
          program.exited.then(() => true),
          new Promise((resolve) => setTimeout(resolve, 20)),
        ]);
        if (hasEnded && !pattern.test(program.output)) throw new Error(`No ${pattern} in:\n${program.output}`);
      }
      return pattern.exec(program.output);
    },
    async close() {
      child.kill('SIGKILL');
      await program.exited;
    },
  });
}

/** The script that runs one of our TypeScript files, which is its first argument. */
export const RUN_TYPESCRIPT = fileURLToPath(new URL('../../scripts/run-typescript.js', import.meta.url));

export const startTypeScript = (file, args = [], options = {}) =>
  startProgram(process.execPath, [RUN_TYPESCRIPT, file, ...args], options);

/** The output of a program that must succeed. */
export async function outputOf(command, args, options = {}) {
  const program = startProgram(command, args, options);
  const code = await program.exited;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${code}:\n${program.output}`);
  return program.output;
}
