import { closest } from 'fastest-levenshtein';
import { isRecord } from '../../protocol/src/index.js';
import { JVM_ONLY_KEYS, relaxed, yamlName } from './names.js';
import { Setting, settingsOf, type Section } from './setting.js';

/** One value as a source gave it. */
export interface Entry {
  /** Dotted camelCase. */
  readonly key: string;
  readonly value: unknown;
  readonly source: string;
  /** Set where the value is made with a placeholder that nothing fills. */
  readonly unfilledPlaceholder?: string;
}

export interface Problem {
  /** As YAML spells it. */
  readonly key: string;
  readonly source: string;
  readonly fix: string;
}

export interface Findings {
  readonly problems: Problem[];
  readonly warnings: Problem[];
}

/**
 * The values of a nested object by key. Names may be in any letter case, with `-` or `_`, and dotted as Spring allows.
 * `nameOf` spells a key for the findings.
 */
export function entriesOf(
  root: Section,
  given: unknown,
  source: string,
  findings: Findings,
  nameOf = yamlName,
): Entry[] {
  const entries = new Map<string, Entry>();
  const refuse = (key: string, fix: string) => void findings.problems.push({ key, source, fix });

  const walk = (section: Section, value: unknown, prefix: string): void => {
    const sectionName = nameOf(prefix).replace(/\.$/, '');
    if (value == null) return;
    if (!isRecord(value)) return refuse(sectionName, 'give a section of keys here, not a value');
    for (const [written, item] of Object.entries(value)) {
      const [head = '', ...rest] = written.split('.');
      const name = Object.keys(section).find((known) => relaxed(known) === relaxed(head));
      const node = name === undefined ? undefined : section[name];
      const key = prefix + (name ?? head);
      if (node && !(node instanceof Setting)) {
        walk(node, rest.length > 0 ? { [rest.join('.')]: item } : item, `${key}.`);
      } else if (!node || rest.length > 0) {
        unknownKey(`${sectionName}.${written}`, section, prefix);
      } else if (entries.has(key)) {
        refuse(nameOf(key), 'it is given twice, in two spellings; keep one');
      } else {
        entries.set(key, { key, value: item, source });
      }
    }
  };

  const unknownKey = (written: string, section: Section, prefix: string): void => {
    if (JVM_ONLY_KEYS.some((key) => relaxed(nameOf(key)) === relaxed(written))) {
      findings.warnings.push({ key: written, source, fix: 'it applies only to the Java starter, and is ignored' });
      return;
    }
    const keys = [...Object.keys(section).map((name) => prefix + name), ...settingsOf(root).map(([key]) => key)];
    const names = keys.map((key) => nameOf(key));
    const last = (name: string) => relaxed(name.slice(name.lastIndexOf('.')));
    const misplaced = names.find((name) => last(name) === last(written));
    refuse(written, `there is no such key; did you mean ${misplaced ?? closest(written, names)}?`);
  };

  walk(root, given, '');
  return [...entries.values()];
}
