// One rule everywhere: a line of a value that would read as structure gets a backslash in front. A line that already
// has backslashes in front of such a start gets one more, so that reading is exact.

// Other readers end a line at more characters than LF, so a heading is escaped after those too.
const LINE_START = '(^|[\\n\\v\\f\\x1c-\\x1e\\x85\\u2028\\u2029])([ \\t\\u00a0\\u3000]*)';
const HEADING = new RegExp(`${LINE_START}(\\\\*##(?!#))`, 'g');
const ESCAPED_HEADING = new RegExp(`${LINE_START}\\\\(\\\\*##(?!#))`, 'g');

export const escapeHeadings = (value: string) => value.replace(HEADING, '$1$2\\$3');
export const unescapeHeadings = (text: string) => text.replace(ESCAPED_HEADING, '$1$2$3');

type LineTest = (line: string) => boolean;

/** Escapes the lines after the first that start like structure. */
export function escapeLines(value: string, isStructure: LineTest): string {
  return mapLaterLines(value, isStructure, (line) => `\\${line}`);
}

export function unescapeLines(text: string, isStructure: LineTest): string {
  return mapLaterLines(text, isStructure, (line) => line.replace(/^\\/, ''));
}

function mapLaterLines(text: string, isStructure: LineTest, change: (line: string) => string): string {
  return text
    .split('\n')
    .map((line, index) => (index > 0 && isStructure(line.replace(/^\\+/, '')) ? change(line) : line))
    .join('\n');
}

export function trailingBackslashes(text: string): number {
  let count = 0;
  while (text[text.length - 1 - count] === '\\') count++;
  return count;
}
