// A section that is sent whole, with its placeholders filled in.
import { escapeLines, unescapeLines } from './escaping.js';
import type { Section } from './sections.js';

export const PLACEHOLDER = /\{\{([^{}\n]+)\}\}/g;

/** Fixed text, with one slot between each two literals. */
export interface FixedSection {
  readonly heading: string;
  readonly literals: readonly string[];
  /** With the spaces at line ends, which we drop and OpenAN sends. */
  readonly untrimmed: readonly string[];
  readonly slots: readonly string[];
}

export function fixedSection({ heading, body }: Section, knownSlots: ReadonlySet<string> | undefined): FixedSection {
  const literals: string[] = [];
  const slots: string[] = [];
  let position = 0;
  for (const { 0: placeholder, 1: name = '', index } of body.matchAll(PLACEHOLDER)) {
    if (knownSlots && !knownSlots.has(name.trim())) continue;
    literals.push(body.slice(position, index));
    slots.push(name.trim());
    position = index + placeholder.length;
  }
  const untrimmed = [...literals, body.slice(position)];
  return {
    heading,
    literals: untrimmed.map((literal) => literal.replace(/(?<![ \t])[ \t]+\n/g, '\n')),
    untrimmed,
    slots,
  };
}

export function renderFixed(section: FixedSection, valueOf: (slot: string) => string): string {
  const isStructure = lineTestOf(section);
  const values = section.slots.map((slot) => escapeLines(valueOf(slot), isStructure));
  return section.literals.map((literal, index) => literal + (values[index] ?? '')).join('');
}

/** The section's values, or why it has none. The wording as we send it is tried first, then looser forms. */
export function readFixed(section: FixedSection, body: string): string[] | string {
  const { literals, untrimmed } = section;
  const withBareLabels = literals.map((literal) => literal.replace(/(?<=[:：])[ \t]+$/, ''));
  for (const wording of [literals, untrimmed, withBareLabels]) {
    const cut = cutAt(wording, body);
    if (!cut) continue;
    if (!cut.isOnlyFit) return 'can be read in two ways';
    const isStructure = lineTestOf(section);
    return cut.values.map((value) => unescapeLines(value.trim(), isStructure));
  }
  return "does not follow the template's wording";
}

/** Splits the body where each literal first occurs. `isOnlyFit` is true if that is also where each occurs last. */
function cutAt(literals: readonly string[], body: string): { values: string[]; isOnlyFit: boolean } | undefined {
  // Where a value at either end is blank, the space next to it was trimmed off with the section's.
  const wording = literals.join('');
  const text =
    wording.slice(0, wording.length - wording.trimStart().length) + body + wording.slice(wording.trimEnd().length);
  const [first = '', ...inner] = literals;
  const last = inner.pop() ?? '';
  if (!text.startsWith(first) || !text.endsWith(last) || text.length < first.length + last.length) return undefined;
  const middle = text.slice(first.length, text.length - last.length);

  const values: string[] = [];
  const places: number[] = [];
  let position = 0;
  for (const literal of inner) {
    const place = middle.indexOf(literal, position);
    if (place < 0) return undefined;
    values.push(middle.slice(position, place));
    places.push(place);
    position = place + literal.length;
  }
  const isOnlyFit = inner.every((literal, i) => middle.slice(0, places[i + 1]).lastIndexOf(literal) === places[i]);
  return { values: [...values, middle.slice(position)], isOnlyFit };
}

/** Tells the lines that start like one of the section's own, such as `- Port:`. */
function lineTestOf({ literals }: FixedSection): (line: string) => boolean {
  const starts = literals.flatMap((literal) => literal.split('\n').slice(1)).map((line) => line.trimEnd());
  return (line) => starts.some((start) => start && line.startsWith(start));
}
