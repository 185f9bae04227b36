// OpenAN's renderers leave some of a template's guidance behind a value. It is cut off when reading, and a value of
// ours that would be cut the same way is sent with a backslash at its end.
import { trailingBackslashes } from './escaping.js';

// Java's leaves the marker and all that follows, which opens with a fixed word or is one numbered line with an example.
const MARKER = '[(（][^()（）\\n]{0,80}(?:required|optional|必|选)[^()（）\\n]{0,80}[)）]';
const OPENING = '(?:Requirements?:|要求[:：])';
const ONE_LINE = '1\\. [^\\n]{0,80}(?:Example:|[举样]例：)[^\\n]{0,80}$';
const GUIDANCE = `(?:(?:### [^\\n]{0,80}\\n|\\s{0,8})${OPENING}|\\s{0,8}${ONE_LINE})`;
// Python's leaves the guidance's `###` parts. A value may have such parts too, so only the known ones count.
const SUBSECTIONS = [
  `(?:Service Recovery Event|业务抢通事件) ?\\n${OPENING}`,
  '(?:Intent Report Basic Information|意图报告基本信息) ?\\n1\\. ',
];
const LEFTOVER = new RegExp(`${MARKER}[ \\t]{0,8}\\n${GUIDANCE}|\\n\\n### (?:${SUBSECTIONS.join('|')})`, 'gi');

/** `tail` is what follows the placeholder in the known template. */
export function withoutGuidance(body: string, tail: string): string {
  if (isProtected(body, tail)) return body.slice(0, -1).trimStart();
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
  const subsections = /\n(###[^]*)/.exec(tail)?.[1];
  const known = [tail, subsections && `\n\n${subsections}`].find((end) => end && text.endsWith(end));
  return known ? text.length - known.length : [...text.matchAll(LEFTOVER)].at(-1)?.index;
}
