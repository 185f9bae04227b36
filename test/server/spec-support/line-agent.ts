import { A2aAgent, A2atExtension } from '../../../libs/nest/src/public.js';
import { UPPER_CASE_KEY } from '../../../libs/protocol/src/index.js';

/** Gives each kind of result, by the last keyword in its task's first message. It knows nothing of its callers' ways. */
@A2aAgent({ card: { name: 'Line', provider: { organization: 'Interop', url: 'https://example.com' } } })
export class Line {
  extensions = [A2atExtension.negotiation, UPPER_CASE_KEY];

  handle(task) {
    const [first, ...answers] = task.history.filter(({ role }) => role === 'user').map(({ text }) => text);
    const kind = first.match(/\b(stream|measure|greet|ask|repair)\b/g).at(-1);
    if (kind === 'stream') return this.stream(task);
    if (kind === 'measure') return { loss: 3 };
    if (kind === 'greet') return task.reply('Hello');
    if (kind === 'ask') return answers.length > 0 ? `told ${task.text}` : task.inputRequired('Which city?');
    if (!task.negotiation?.accepted) return task.negotiate('Which port?');
    return answers.length < 2 ? task.negotiate('Which slot?') : `${kind}: ${answers[0]}, ${task.negotiation.text}`;
  }

  async *stream(task) {
    await task.progress('Looking', { metadata: { note: 'This text is long enough to pass for a result' } });
    yield '光纤';
    yield ' is fine';
  }
}
