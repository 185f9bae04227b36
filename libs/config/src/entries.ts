import { closest } from 'fastest-levenshtein';
import { isRecord } from '../../protocol/src/index.js';
import { relaxed } from './names.js';
import { Setting, settingsOf, type Section } from './setting.js';

/** What is wrong at a key: what it should hold, the key that was probably meant, or else what to do. */
export type Fault =
  { readonly expected: string; readonly given?: unknown } | { readonly meant: string } | { readonly fix: string };

/** How one source is read against the tables. The settings and each constructor have their own. */
export interface Reader {
  /** A file may spell a key in any letter case, with `-` or `_`, and dotted as Spring allows. Code may not. */
  readonly keys: 'relaxed' | 'exact';
  /** Written values, such as `"12"` and `"yes"`, are converted to their types. Typed ones must have them already. */
  readonly values: 'written' | 'typed';
  /** The folders in which a `classpath:` path is looked for. */
  readonly classpath?: readonly string[];
  /** Spells a dotted camelCase key for a message. */
  nameOf(this: void, key: string): string;
  refuse(this: void, name: string, fault: Fault): void;
}

/** The values of a nested object, by dotted camelCase key. A key that the table lacks is refused. */
export function entriesOf(root: Section, given: unknown, { keys, nameOf, refuse }: Reader): Map<string, unknown> {
  const isExact = keys === 'exact';
  const entries = new Map<string, unknown>();

  const walk = (section: Section, value: unknown, prefix: string): void => {
    const sectionName = nameOf(prefix).replace(/\.$/, '');
    if (value == null) return;
    if (!isRecord(value))
      return refuse(sectionName, { expected: isExact ? 'an object' : 'a section of keys here, not a value' });
    const names = Object.keys(section);
    for (const [written, item] of Object.entries(value)) {
      if (isExact && item == null) continue;
      const [head = '', ...rest] = isExact ? [written] : written.split('.');
      const name = names.find((known) => (isExact ? known === head : relaxed(known) === relaxed(head)));
      const node = name === undefined ? undefined : section[name];
      const key = prefix + (name ?? head);
      if (node && !(node instanceof Setting)) {
        walk(node, rest.length > 0 ? { [rest.join('.')]: item } : item, `${key}.`);
      } else if (!node || rest.length > 0) {
        const unknown = sectionName ? `${sectionName}.${written}` : written;
        refuse(unknown, { meant: isExact ? closest(written, names) : likelyKey(unknown, names, prefix) });
      } else if (entries.has(key)) {
        refuse(nameOf(key), { fix: 'it is given twice, in two spellings; keep one' });
      } else {
        entries.set(key, item);
      }
    }
  };

  // A key in a file is as often in the wrong section as misspelt.
  const likelyKey = (unknown: string, neighbours: readonly string[], prefix: string): string => {
    const names = [...neighbours.map((name) => prefix + name), ...settingsOf(root).map(([key]) => key)].map(nameOf);
    const last = (name: string) => relaxed(name.slice(name.lastIndexOf('.')));
    return names.find((name) => last(name) === last(unknown)) ?? closest(unknown, names);
  };

  walk(root, given, '');
  return entries;
}
