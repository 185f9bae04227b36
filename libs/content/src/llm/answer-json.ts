import { jsonOf, snapshot } from '../../../protocol/src/index.js';

const FENCE = '```';
const END_OF_REASONING = '</think>';

/**
 * Models add a code fence or their reasoning even when told not to. The opening tag may be missing, since some chat
 * templates write it themselves, and the closing one may also be quoted, in the reasoning or in the JSON.
 */
export function jsonIn(answer: string): unknown {
  const after = (index: number) => (index < 0 ? '' : answer.slice(index + END_OF_REASONING.length));
  const candidates = [answer, after(answer.indexOf(END_OF_REASONING)), after(answer.lastIndexOf(END_OF_REASONING))];
  for (const text of candidates) {
    const json = parsed(text) ?? parsed(fenced(text));
    if (json !== undefined) return json;
  }
  return undefined;
}

/** A fence within the reasoning holds a draft, which is no answer. */
function fenced(text: string): string {
  const [start, end] = [text.indexOf(FENCE), text.lastIndexOf(FENCE)];
  if (end <= start || text.includes(END_OF_REASONING, end)) return '';
  return text.slice(start + FENCE.length, end).replace(/^json/i, '');
}

function parsed(json: string): unknown {
  try {
    const value = jsonOf(json.trim());
    return value === undefined ? undefined : snapshot(value, 'The answer');
  } catch {
    return undefined;
  }
}
