import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { RUN_TYPESCRIPT } from '../../spec-support/programs.js';

const MAIN = fileURLToPath(new URL('replica-main.ts', import.meta.url));

/** A replica in a child process, since DBOS is one per process. */
export class Replica {
  /** Its log. */
  readonly lines = [];
  /** Each callback that it ran, such as `onTask ask`. */
  readonly called = [];
  readonly exited;
  readonly ready;
  url;
  private readonly child;
  private readonly pending = new Map();
  private readonly prefix;

  /** `code` is described in replica-main.ts, and `main` is that file of another release. */
  constructor(settings, { main = MAIN, ...code } = {}) {
    this.prefix = settings.server?.pathPrefix ?? '/a2a/json';
    this.child = fork(RUN_TYPESCRIPT, [main, JSON.stringify(settings), JSON.stringify(code)], {
      execArgv: [],
    });
    this.exited = once(this.child, 'exit');
    this.ready = new Promise((resolve, reject) => {
      this.exited.then(() => reject(new Error(`The replica ended before it was ready:\n${this.lines.join('\n')}`)));
      this.child.on('message', ({ url, line, called, id, value, error }) => {
        if (url) resolve(Object.assign(this, { url }));
        else if (line) this.lines.push(line);
        else if (called) this.called.push(called);
        else if (error) this.pending.get(id).reject(Object.assign(new Error(error.message), error));
        else if (id) this.pending.get(id).resolve(value);
      });
    });
  }

  /** One of the calls in replica-main.ts. */
  call(call, ...args) {
    const id = randomUUID();
    this.child.send({ id, call, args });
    return new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }));
  }

  /** Sends its agent a message, and resolves with the task at once. */
  async send(text, { taskId, messageId = randomUUID() } = {}) {
    const message = { messageId, role: 'ROLE_USER', parts: [{ text }], taskId };
    return (await this.request('message:send', { message, configuration: { returnImmediately: true } })).task;
  }

  async request(path, body?) {
    const response = await fetch(`${this.url}${this.prefix}/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
      body: body && JSON.stringify(body),
    });
    return response.json();
  }

  signal(name) {
    this.child.kill(name);
  }

  async kill() {
    this.signal('SIGKILL');
    await this.exited;
  }
}
