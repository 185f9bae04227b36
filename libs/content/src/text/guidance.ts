// OpenAN's Java renderer leaves a template's marker and guidance behind a value. They are cut off when reading, and a
// value of ours that would be cut the same way is sent with a backslash at its end.
import { trailingBackslashes } from './escaping.js';

const MARKER = '[(（][^()（）\\n]{0,80}(?:required|optional|必|选)[^()（）\\n]{0,80}[)）]';
// Its guidance opens with a fixed word, or is one numbered line with an example.
const GUIDANCE = '(?:Requirements?:|要求[:：]|1\\. [^\\n]{0,80}(?:Example:|举例：)[^\\n]{0,80}$)';
const LEFTOVER = new RegExp(`${MARKER}[ \\t]{0,8}\\n\\s{0,8}${GUIDANCE}`, 'gi');

/** `tail` is what follows the placeholder in the known template. */
export function withoutGuidance(body: string, tail: string): string {
  if (isProtected(body, tail)) return body.slice(0, -1);
  return body.slice(0, guidanceStart(body, tail)).trim();
}

export function protectFromCut(value: string, tail: string): string {
  return guidanceStart(value, tail) !== undefined || isProtected(value, tail) ? `${value}\\` : value;
}

function isProtected(text: string, tail: string): boolean {
  const count = trailingBackslashes(text);
  return count > 0 && [text, text.slice(0, -count)].some((form) => guidanceStart(form, tail) !== undefined);
}

function guidanceStart(text: string, tail: string): number | undefined {
  if (tail && text.endsWith(tail)) return text.length - tail.length;
  return [...text.matchAll(LEFTOVER)].at(-1)?.index;
}
