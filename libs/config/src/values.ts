import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isURL, matches } from 'class-validator';
import { isRecord, parseDocument } from '../../protocol/src/index.js';
import { entriesOf, type Findings } from './entries.js';
import { relaxed, yamlName } from './names.js';
import { describeType, isInRange, settingsOf, type Section, type SettingType } from './setting.js';

export interface Place {
  /** As YAML spells it. */
  readonly key: string;
  readonly source: string;
  /** The folders in which a `classpath:` path is looked for. */
  readonly classpath: readonly string[];
  readonly findings: Findings;
}

const FLAGS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
]);
const URL_RULES = { protocols: ['http', 'https'], require_protocol: true, require_tld: false, allow_underscores: true };
const BARE_URL_RULES = { ...URL_RULES, disallow_auth: true, allow_query_components: false, allow_fragments: false };

/** The value in its setting's type, or undefined with a problem added to the findings. */
export function checkedValue(type: SettingType, given: unknown, place: Place): unknown {
  const refuse = (fix: string) => void place.findings.problems.push({ key: place.key, source: place.source, fix });
  const isScalar = ['string', 'number', 'boolean'].includes(typeof given);
  const text = isScalar ? String(given).trim() : undefined;
  const expect = (what: string) =>
    refuse(`give ${what}${isScalar && mayShow(type) ? `, not ${JSON.stringify(given)}` : ''}`);

  switch (type.kind) {
    case 'boolean':
      return FLAGS.get(text?.toLowerCase() ?? '') ?? expect('true or false');
    case 'integer':
    case 'number': {
      const value = typeof given === 'boolean' ? NaN : Number(text);
      return isInRange(type, value) ? value : expect(describeType(type));
    }
    case 'choice':
      return type.choices.find((choice) => relaxed(choice) === relaxed(text ?? '')) ?? expect(describeType(type));
    case 'pattern':
      return text !== undefined && matches(text, type.pattern) ? text : expect(type.expected);
    case 'text':
      return text ?? expect('text');
    case 'secret':
      // Sent as it is, it would fail each login until the account is locked.
      if (/^enc:[\w+/]{16}:/.test(text ?? '')) return expect("the secret itself; only agents' credentials may be enc:");
      // Spaces may be part of a password; the line end of a mounted secret is not.
      return isScalar ? String(given).replace(/[\r\n]+$/, '') : expect('text; quote it if it starts with [ or {');
    case 'url':
      return text && isURL(text, BARE_URL_RULES)
        ? text
        : expect('an http or https URL with no credentials, query or fragment');
    case 'path': {
      if (type.orObject && isRecord(given)) return given;
      // A key or a credentials file pasted in place of its path must not be shown as a missing path.
      if (text === undefined || /[\n{]|-----/.test(text)) return expect("a path, not a file's content");
      if (type.orUrl && /^\w+:\/\//.test(text)) return checkedValue({ kind: 'url' }, text, place);
      const candidates = pathCandidates(text, place.classpath);
      const found = candidates.find((candidate) => existsSync(candidate));
      return (
        found ?? (type.mustExist ? refuse(`nothing is at ${candidates.join(' or ')}; correct the path`) : candidates[0])
      );
    }
    case 'list': {
      const items: unknown[] = Array.isArray(given) ? given : (text?.split(',') ?? [given]);
      return items.filter(isSet).map((item) => checkedValue(type.of, item, place));
    }
    case 'map': {
      const value = asObject(given);
      if (!isRecord(value)) return expect('sections by name');
      const entries = Object.entries(value).map(([name, item]) => [name, checkedSection(type.of, item, name, place)]);
      return Object.fromEntries(entries);
    }
    case 'object': {
      const value = asObject(given);
      return typeof value === 'object' ? value : expect('an object');
    }
    case 'function':
      return typeof given === 'function' ? given : expect('a function, in code');
  }
}

/** An empty value counts as not given, so that `${NAME:}` and `KEY=` leave the default. */
export function isSet(value: unknown): boolean {
  return value != null && (typeof value !== 'string' || value.trim() !== '');
}

/** Sets a dotted key in a nested object. */
export function setAt(target: Record<string, unknown>, key: string, value: unknown): void {
  const names = key.split('.');
  const section = names.slice(0, -1).reduce((parent, name) => (parent[name] ??= {}) as Record<string, unknown>, target);
  section[names.at(-1) ?? key] = value;
}

function checkedSection(section: Section, given: unknown, name: string, place: Place): Record<string, unknown> {
  const nameOf = (key: string) => yamlName(key).replace('a2at', () => `${place.key}[${JSON.stringify(name)}]`);
  const settings = new Map(settingsOf(section));
  const values = {};
  for (const { key, value } of entriesOf(section, given, place.source, place.findings, nameOf)) {
    const type = settings.get(key)?.type;
    if (type && isSet(value)) setAt(values, key, checkedValue(type, value, { ...place, key: nameOf(key) }));
  }
  return values;
}

function mayShow(type: SettingType): boolean {
  return type.kind === 'pattern' ? !type.secret : ['boolean', 'integer', 'number', 'choice'].includes(type.kind);
}

// An environment variable carries an object as JSON.
function asObject(given: unknown): unknown {
  try {
    return typeof given === 'string' ? parseDocument(given, 'The value') : given;
  } catch {
    return undefined;
  }
}

function pathCandidates(written: string, classpath: readonly string[]): string[] {
  const path = written.replaceAll('\\', '/');
  const resource = /^classpath\*?:\/*(.*)$/i.exec(path)?.[1];
  if (resource === undefined) return [resolve(path.replace(/^file:(\/\/)?/i, ''))];
  return [...new Set(classpath.map((root) => resolve(root, resource)))];
}
