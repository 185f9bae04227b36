/**
 * The longest text that is rendered or parsed.
 * @limit A text that is rendered or parsed.
 */
export const MAX_TEXT_CHARS = 1_000_000;

/** The text before the first heading is a section whose heading is empty. */
export interface Section {
  readonly heading: string;
  readonly body: string;
  /** Two blank lines follow the heading, which is how Python's renderer leaves a blank value. */
  readonly opensBlank?: boolean;
}

const HEADING_LINE = /^ {0,3}##(?!#)(.+)$/s;

/** Trimmed, with LF line ends. */
export const tidy = (text: string) => text.replace(/\r\n?/g, '\n').trim();

export function splitSections(text: string): Section[] {
  const sections = [{ heading: '', lines: [] as string[] }];
  for (const line of tidy(text).split('\n')) {
    const heading = HEADING_LINE.exec(line.trimEnd())?.[1];
    if (heading) sections.push({ heading: heading.trim(), lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections
    .map(({ heading, lines }) => ({
      heading,
      body: lines.join('\n').trim(),
      opensBlank: lines[0] === '' && lines[1] === '',
    }))
    .filter(({ heading, body }) => heading || body);
}

export function joinSections(sections: readonly Section[]): string {
  return sections.map(({ heading, body }) => (heading ? `## ${heading}\n${body}` : body).trim()).join('\n\n');
}

/** Equal for two spellings that differ only in letter case, spaces or the width of punctuation. */
export const spellingKey = (text: string) => text.normalize('NFKC').toLowerCase().replace(/\s+/g, '');
