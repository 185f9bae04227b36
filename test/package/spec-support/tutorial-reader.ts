import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../apps/rigs/local-servers/src/programs.js';
import { outputOf, startProgram } from '../../spec-support/programs.js';
import { until } from '../../spec-support/waiting.js';
import { writeFiles } from './consumer.js';

const PAGE = 'docs/tutorial.md';
const BLOCK = /^(?:(?<lead>[^`\n].*|`[^`].*)\n\n)?```(?<language>\w+)\n(?<code>[^]*?)^```$/gm;
/** Commands that only look, and so can be repeated until what they look at is ready. */
const LOOKS = /^(npx a2at|curl(?!.* -d ))/s;

/** What a `text` block matches: `…` is any text, and `<pid>` a number that later commands use. */
function patternOf(shown) {
  const literal = shown.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return new RegExp(literal.replaceAll('…', '.*').replaceAll('<pid>', '(?<pid>\\d+)').replace(/\s+/g, '\\s+'));
}

/**
 * Does what the tutorial says, in `folder`: writes its files, runs its commands in the terminal that the paragraph
 * before them names, and checks each output. Only the ports and the database's URL differ from the page.
 */
export class TutorialReader {
  #terminals = new Map();
  #pid;

  constructor(folder, env) {
    Object.assign(this, { folder, env });
  }

  async follow(steps, databaseUrl?) {
    this.ports ??= { 3000: await freePort(), 3001: await freePort(), 3002: await freePort() };
    const text = readFileSync(PAGE, 'utf8')
      .split(/^## /m)
      .filter((section) => steps.includes(parseInt(section)))
      .join('')
      .replace(/\b300[012]\b/g, (port) => this.ports[port])
      .replace(/postgres:\/\/\S+/, databaseUrl);
    const blocks = [...text.matchAll(BLOCK)].map(({ groups }) => groups);
    expect(blocks).toHaveLength(text.match(/^```\w/gm).length);

    for (let block; (block = blocks.shift());) {
      const { lead = '', language, code } = block;
      const terminal = /terminal ([2-4])/.exec(lead)?.[1];
      if (language === 'text') await this.#see(terminal, code);
      else if (language !== 'sh') writeFiles(this.#cwd, { [/^(?:\/\/|#) (\S+)\n/.exec(code)[1]]: code });
      else {
        const shown = blocks[0]?.language === 'text' ? blocks.shift().code : '';
        await (terminal ? this.#start(terminal, code, shown) : this.#run(code, shown));
      }
    }
  }

  async close() {
    await Promise.all([...this.#terminals.keys()].map((terminal) => this.#interrupt(terminal, 'SIGKILL')));
  }

  get #cwd() {
    const project = join(this.folder, 'shop');
    return existsSync(project) ? project : this.folder;
  }

  async #run(commands, shown) {
    const run = () => outputOf('sh', ['-ec', commands.replace('<pid>', this.#pid)], { cwd: this.#cwd, env: this.env });
    let output;
    if (LOOKS.test(commands)) {
      await until(async () => patternOf(shown).test((output = await run().catch(String)))).catch(() => undefined);
    } else output = await run();
    expect(output).toMatch(patternOf(shown));
  }

  async #start(terminal, commands, shown) {
    await this.#interrupt(terminal, 'SIGINT');
    const env = { ...this.env, PORT: undefined };
    this.#terminals.set(terminal, startProgram('sh', ['-ec', commands], { cwd: this.#cwd, env, detached: true }));
    await this.#see(terminal, shown);
  }

  async #see(terminal, shown) {
    const { groups } = await this.#terminals.get(terminal).printed(patternOf(shown));
    this.#pid = groups?.pid ?? this.#pid;
  }

  /** Signals the terminal's whole process group, as Ctrl-C does. */
  async #interrupt(terminal, signal) {
    const { child, exited } = this.#terminals.get(terminal) ?? {};
    if (child?.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
    await exited;
  }
}
