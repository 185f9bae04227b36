import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { closing } from '../../../test/spec-support/closing.js';
import { RUN_TYPESCRIPT } from '../../../test/spec-support/programs.js';
import { scratchFolder } from '../../../test/spec-support/scratch.js';
import { gate } from '../../../test/spec-support/waiting.js';

const scratch = scratchFolder();

function startProcess(argv, { imports = [], stdout = 'pipe' } = {}) {
  const main = fileURLToPath(new URL('main.ts', import.meta.url));
  const flags = imports.flatMap((each) => ['--import', each]);
  const child = spawn(process.execPath, [...flags, RUN_TYPESCRIPT, main, '--no-config', ...argv], {
    stdio: ['ignore', stdout, 'pipe'],
  });
  closing({ close: () => child.kill('SIGKILL') });
  return { child, exitCode: once(child, 'exit').then(([code]) => code) };
}

describe('as a process of its own', () => {
  it('runs a workflow, ends by itself, and loads no part of Nest', async () => {
    const hooks = scratch.write(
      'hooks.mjs',
      `export const resolve = (name, context, next) => { if (name.startsWith('@nestjs/')) throw new Error(name); return next(name, context); };`,
    );
    const noNest = scratch.write(
      'no-nest.mjs',
      `import { register } from 'node:module'; register(${JSON.stringify(`file://${hooks}`)});`,
    );
    const psop = scratch.write('one.yaml', 'steps: [{ name: a, subtasks: [{ agent: A, description: look }] }]');
    const { child, exitCode } = startProcess(['run', psop, '--mock'], { imports: [noNest] });
    expect([await text(child.stdout), await exitCode]).toEqual(['== a\nA (mock) did: look\n', 0]);
  });

  it('cancels the remote task when the reader of its progress leaves', async () => {
    const readerLeft = gate();
    const script = async (task) => {
      await readerLeft.opened;
      task.progress('unread');
      await task.untilCancelled();
    };
    const agent = closing(await ScriptedAgent.start({ name: 'City', script }));
    const { child, exitCode } = startProcess(['send', agent.url, 'a']);
    await once(child.stderr, 'data');
    await once(child.stderr.destroy(), 'close');
    readerLeft.open();
    expect([await exitCode, agent.tasks[0].state]).toEqual([1, 'TASK_STATE_CANCELED']);
  });

  it('fails when its result cannot be written', async () => {
    const readOnly = openSync(scratch.write('key.txt', ''), 'r');
    const { child, exitCode } = startProcess(['keygen'], { stdout: readOnly });
    closeSync(readOnly);
    expect([await text(child.stderr), await exitCode]).toEqual([expect.stringContaining('cli.output'), 1]);
  });
});
