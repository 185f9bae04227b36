#!/usr/bin/env node
import { runCli } from './program.js';

const { stdin, stdout, stderr, env } = process;

// The first signal cancels the remote work, and a second one ends the process as usual.
const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
// A reader such as `head` may leave early, which is no failure of ours. A full disk is one.
for (const output of [stdout, stderr]) output.on('error', () => interrupt.abort());
stdout.once('error', ({ code }: NodeJS.ErrnoException) => {
  if (code === 'EPIPE') return;
  stderr.write(`error: The result cannot be written (${code}) [cli.output]\n`);
  process.exitCode = 1;
});

const exitCode = await runCli(process.argv.slice(2), { stdin, stdout, stderr, env, signal: interrupt.signal });
process.exitCode ??= exitCode;
