import { Readable } from 'node:stream';
import { runCli } from '../program.js';

/** Starts a command line in this process, with no ambient settings. `output` fills as it runs. */
export function startCli(argv, { stdin = '', env = {}, signal = new AbortController().signal } = {}) {
  const output = { stdout: '', stderr: '' };
  const stream = (name) => ({ write: (text) => (output[name] += text) });
  const input = stdin instanceof Readable ? stdin : Readable.from([Buffer.from(stdin)]);
  const args = argv.includes('--config') ? argv : ['--no-config', ...argv];
  const finished = runCli(args, { stdin: input, stdout: stream('stdout'), stderr: stream('stderr'), env, signal });
  const lines = () =>
    output.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { output, result: finished.then((code) => ({ code, ...output, lines })) };
}

export const cli = (argv, options) => startCli(argv, options).result;
