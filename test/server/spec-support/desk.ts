import { Observable } from 'rxjs';
import { A2aAgent } from '../../../libs/nest/src/server/index.js';

/** An agent that does what its message says. A `wait` goes on until `release` or an abort. */
export class Desk {
  calls = [];
  aborts = [];
  subscribers = 0;
  waiting = [];

  release() {
    for (const resolve of this.waiting.splice(0)) resolve();
  }

  handle(task) {
    this.calls.push(task.text);
    if (task.text === 'wait') return this.wait(task);
    if (task.text === 'flood') return this.flood();
    if (task.text === 'ask') return task.inputRequired('Which port?');
    if (task.text === 'reply') return task.reply('A bare reply');
    if (task.text === 'who') return { id: task.caller.id, tenant: task.tenant ?? null };
    if (task.text === 'throw') throw new Error('the internals');
    return `echo ${task.text.length > 100 ? task.text.length : task.text}`;
  }

  handleSubscription() {
    return new Observable((observer) => {
      this.subscribers++;
      observer.next('subscribed');
      return () => this.subscribers--;
    });
  }

  async wait(task) {
    const released = new Promise((resolve) => {
      this.waiting.push(resolve);
      task.signal.addEventListener('abort', () => resolve(this.aborts.push(task.signal.reason.code)));
    });
    await task.progress('waiting');
    await released;
    return 'released';
  }

  async *flood() {
    for (let chunk = 0; chunk < 200; chunk++) yield 'x'.repeat(64 * 1024);
  }
}

/** A provider of a Desk with the given options, found under the token `Desk` unless another is given. */
export function desk(options = {}, token = Desk) {
  @A2aAgent({ card: { name: 'Desk' }, ...options })
  class DeskAgent extends Desk {}
  return { provide: token, useClass: DeskAgent };
}
