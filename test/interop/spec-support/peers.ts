import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ScriptedLlm } from '../../../libs/testing/src/public.js';
import { startProgram } from '../../spec-support/programs.js';
import { describeIf } from '../../spec-support/skipping.js';

const { INTEROP_PEERS: checkouts, INTEROP_PYTHON: python } = process.env;
const MODEL_SETTINGS = 'common/config/llm_config.json';

/** Python takes long to import a center on a busy machine. */
export const PEER_TIMEOUT = 240_000;

/** `describe`, skipped visibly where the peers are not set up. */
export const describeWithPeers = describeIf(checkouts && python, 'INTEROP_PEERS and INTEROP_PYTHON');

/** A path in the folder of checkouts, to read. */
export function peerPath(path) {
  const found = resolve(checkouts, path);
  if (!existsSync(found)) throw new Error(`INTEROP_PEERS has no ${path}. See docs/development.md`);
  return found;
}

/**
 * Starts Python with the official A2A SDK and `libraries` on its path. It inherits no variable, so no proxy or
 * model key of the developer's reaches a peer.
 */
export function startPython(args, { libraries = [], env = {}, cwd = undefined } = {}) {
  const PYTHONPATH = [...libraries, peerPath('a2a-python/src')].join(delimiter);
  const defaults = { PYTHONPATH, PYTHONDONTWRITEBYTECODE: '1', PYTHONUNBUFFERED: '1', PYTHONUTF8: '1' };
  return startProgram(resolve(python), args, { cwd, env: { ...defaults, ...env } });
}

/** Runs a script to its end, and returns the JSON on the last line that it printed. */
export async function runPython(args, options = {}) {
  const program = startPython(args, options);
  let printed = '';
  program.child.stdout.on('data', (text) => (printed += text));
  if ((await program.exited) !== 0) throw new Error(`${args[0]} failed:\n${program.output}`);
  return JSON.parse(printed.trim().split('\n').at(-1));
}

/**
 * A disposable copy of a checkout, since peers write beside their code. Its `.env` files are left behind, and every
 * model that it names is `peer.model`, a ScriptedLlm. `close()` ends what `start` started and removes the copy.
 */
export async function copyOfPeer(name) {
  const source = peerPath(name);
  const root = mkdtempSync(join(tmpdir(), 'a2at-peer-'));
  cpSync(source, root, { recursive: true, filter: (path) => !['.git', '.env'].includes(basename(path)) });
  const model = await ScriptedLlm.start();
  const programs = [];
  const peer = {
    model,
    path: (file = '') => join(root, file),
    read: (file) => readFileSync(peer.path(file), 'utf8'),
    write(file, content) {
      mkdirSync(dirname(peer.path(file)), { recursive: true });
      writeFileSync(peer.path(file), content);
    },
    edit: (file, change) => peer.write(file, change(peer.read(file))),
    /** Sets the `key=value` lines of a `.conf` or `.env` file, adding those that it lacks. */
    configure(file, values) {
      const isReplaced = (line) =>
        Object.keys(values).some((key) => line.toLowerCase().startsWith(`${key.toLowerCase()}=`));
      const lines = existsSync(peer.path(file)) ? peer.read(file).split(/\r?\n/) : [];
      const added = Object.entries(values).map(([key, value]) => `${key}=${value}`);
      peer.write(file, [...lines.filter((line) => !isReplaced(line)), ...added, ''].join('\n'));
    },
    /** Starts Python in the copy, or in its folder `cwd`, and resolves once each of `ports` is listening. */
    async start(args, { ports = [], cwd = '', ...options } = {}) {
      const program = startPython(args, { ...options, cwd: peer.path(cwd) });
      programs.push(program);
      for (const port of ports) await listening(port, program);
      return program;
    },
    async close() {
      await Promise.all([...programs.map((program) => program.close()), model.close()]);
      rmSync(root, { recursive: true, force: true });
    },
  };
  if (existsSync(peer.path(MODEL_SETTINGS))) peer.edit(MODEL_SETTINGS, (text) => withModel(text, model.options));
  return peer;
}

/** The content SDK's settings that reach a ScriptedLlm, for a peer's `.env`. */
export const modelVariables = ({ options }) => ({
  A2AT_LLM_PROVIDER: 'openai',
  A2AT_LLM_MODEL: options.model,
  A2AT_LLM_API_KEY: options.apiKey,
  A2AT_LLM_BASE_URL: options.baseUrl,
});

function withModel(settings, { model, baseUrl, apiKey }) {
  const stub = { model, url: `${baseUrl}/chat/completions`, api_key: apiKey, auth: null };
  const uses = Object.entries(JSON.parse(settings));
  return JSON.stringify(Object.fromEntries(uses.map(([use, entry]) => [use, { ...entry, ...stub }])));
}

async function listening(port, program) {
  for (;;) {
    const { exitCode, signalCode } = program.child;
    if (exitCode !== null || signalCode) throw new Error(`The peer ended before it listened:\n${program.output}`);
    const socket = connect(port, '127.0.0.1');
    const isOpen = await once(socket, 'connect').then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isOpen) return;
    await delay(100);
  }
}
