#!/usr/bin/env node
import { runCli } from './program.js';

// The first signal cancels the remote work, and a second one ends the process as usual.
const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
// A reader such as `head` may leave early.
process.stdout.on('error', () => interrupt.abort());

const { stdin, stdout, stderr, env } = process;
process.exitCode = await runCli(process.argv.slice(2), { stdin, stdout, stderr, env, signal: interrupt.signal });
