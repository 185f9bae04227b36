import { escapeLines, trailingBackslashes, unescapeLines } from '../text/escaping.js';
import type { NegotiationItem } from './types.js';
import type { Vocabulary } from './vocabulary.js';

const NUMBER = /^(\d+)\. /;

export interface ItemList {
  readonly items: readonly NegotiationItem[];
  readonly relationship: string | null;
}

/** Writes and reads `1. name: value` lines, and the relationship line after them. */
export class ItemListFormat {
  private readonly colon: string;
  private readonly label: string;

  constructor(vocabulary: Vocabulary) {
    this.colon = vocabulary['punct.list_colon'];
    this.label = vocabulary['label.relationship'];
  }

  write(items: readonly NegotiationItem[], relationship?: string | null): string {
    const entries = items.map((item, index) => `${index + 1}. ${this.joined(item)}`);
    if (relationship) entries.push(this.label + relationship);
    return entries.map((entry) => escapeLines(entry, this.startsEntry)).join('\n');
  }

  /** Undefined unless the text is a list numbered from 1, since other numbers may belong to a value. */
  read(text: string): ItemList | undefined {
    const entries: string[][] = [];
    for (const line of text ? text.split('\n') : []) {
      if (this.startsEntry(line)) entries.push([line]);
      else if (entries.length === 0) return undefined;
      else entries.at(-1)?.push(line);
    }
    const texts = entries.map((lines) => unescapeLines(lines.join('\n'), this.startsEntry));
    const relationship = texts.at(-1)?.startsWith(this.label) ? texts.pop()?.slice(this.label.length).trim() : null;
    if (!texts.every((entry, index) => NUMBER.exec(entry)?.[1] === String(index + 1))) return undefined;
    const items = texts.map((entry) => this.split(entry.replace(NUMBER, '')));
    return items.every(({ name }) => name) ? { items, relationship: relationship || null } : undefined;
  }

  private readonly startsEntry = (line: string) => NUMBER.test(line) || line.startsWith(this.label);

  // A colon in a name gets a backslash, and backslashes before any colon in or after a name are doubled.
  private joined({ name, value }: NegotiationItem): string {
    const doubled = (piece: string) => piece + '\\'.repeat(trailingBackslashes(piece));
    const pieces = name.split(this.colon);
    const last = pieces.pop() ?? '';
    const start = pieces.map((piece) => `${doubled(piece)}\\${this.colon}`).join('');
    return value ? start + doubled(last) + this.colon + value : start + last;
  }

  private split(entry: string): NegotiationItem {
    const pieces = entry.split(this.colon);
    let name = '';
    for (const [index, piece] of pieces.slice(0, -1).entries()) {
      const backslashes = trailingBackslashes(piece);
      name += piece.slice(0, piece.length - Math.ceil(backslashes / 2));
      if (backslashes % 2 === 0) {
        return {
          name: name.trim(),
          value:
            pieces
              .slice(index + 1)
              .join(this.colon)
              .trim() || null,
        };
      }
      name += this.colon;
    }
    return { name: (name + (pieces.at(-1) ?? '')).trim(), value: null };
  }
}
