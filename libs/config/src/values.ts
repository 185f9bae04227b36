import { existsSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { resolve } from 'node:path';
import { isRecord, parseDocument } from '../../protocol/src/index.js';
import { entriesOf, type Reader } from './entries.js';
import { relaxed } from './names.js';
import { describeType, settingsOf, type Section, type SettingType } from './setting.js';

export const FLAGS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
]);
export const BARE_URL = /^https?:\/\/[^\s/\\@?#]+(\/[^\s?#]*)?$/i;

/** Node's parser alone is too generous: it takes `a,b` and `$HOST` for hosts, and reads `10.0.1` as `10.0.0.1`. */
function isBareUrl(text: string): boolean {
  if (!BARE_URL.test(text) || !URL.canParse(text)) return false;
  const { hostname, port } = new URL(text);
  if (isIPv4(hostname) && text.split(/[:/]+/)[1] !== hostname) return false;
  return /^(\[.+\]|[\w.-]+)$/.test(hostname) && port !== '0';
}

/** The room that uses such an option judges it, with a code of its own, such as `file.not_found`. */
const JUDGED_BY_ROOMS: readonly SettingType['kind'][] = [
  'text',
  'secret',
  'pattern',
  'url',
  'path',
  'object',
  'function',
];

/** The values that a nested object gives for a table's keys, each in its type. */
export function checkedSection(section: Section, given: unknown, reader: Reader): Record<string, unknown> {
  const settings = new Map(settingsOf(section));
  const values = {};
  for (const [key, value] of entriesOf(section, given, reader)) {
    if (reader.values === 'written' && !isSet(value)) continue;
    setAt(values, key, checkedValue(settings.get(key)!.type, value, key, reader));
  }
  return values;
}

/** The value in its setting's type, or undefined where the reader was told of a fault. */
export function checkedValue(type: SettingType, given: unknown, key: string, reader: Reader): unknown {
  const isTyped = reader.values === 'typed';
  if (isTyped && JUDGED_BY_ROOMS.includes(type.kind)) return given;
  const isScalar = ['string', 'number', 'boolean'].includes(typeof given);
  const text = isScalar ? String(given).trim() : undefined;
  const value = isTyped ? given : converted(type, given, text);
  const expect = (expected: string) =>
    void reader.refuse(reader.nameOf(key), {
      expected,
      given: !isTyped && isScalar && mayShow(type) ? given : undefined,
    });

  switch (type.kind) {
    case 'boolean':
      return typeof value === 'boolean' ? value : expect('true or false');
    case 'integer':
    case 'number': {
      const isOfKind = type.kind === 'integer' ? Number.isInteger(value) : typeof value === 'number';
      return isOfKind && Number(value) >= type.min && Number(value) <= type.max ? value : expect(describeType(type));
    }
    case 'choice':
      return type.choices.includes(value as string) ? value : expect(describeType(type));
    case 'pattern':
      return text !== undefined && type.pattern.test(text) ? text : expect(type.expected);
    case 'text':
      return text ?? expect('text');
    case 'secret':
      // Sent as it is, it would fail each login until the account is locked.
      if (/^enc:[\w+/]{16}:/.test(text ?? '')) return expect("the secret itself; only agents' credentials may be enc:");
      // Spaces may be part of a password; the line end of a mounted secret is not.
      return isScalar ? String(given).replace(/[\r\n]+$/, '') : expect('text; quote it if it starts with [ or {');
    case 'url':
      return text && isBareUrl(text) ? text : expect('an http or https URL with no credentials, query or fragment');
    case 'path': {
      if (type.orObject && isRecord(given)) return given;
      // A key or a credentials file pasted in place of its path must not be shown as a missing path.
      if (text === undefined || /[\n{]|-----/.test(text)) return expect("a path, not a file's content");
      if (type.orUrl && /^\w+:\/\//.test(text)) return checkedValue({ kind: 'url' }, text, key, reader);
      const candidates = pathCandidates(text, reader.classpath ?? []);
      const found = candidates.find((candidate) => existsSync(candidate));
      if (found || !type.mustExist) return found ?? candidates[0];
      return reader.refuse(reader.nameOf(key), { fix: `nothing is at ${candidates.join(' or ')}; correct the path` });
    }
    case 'list':
      return Array.isArray(value) ? value.map((item) => checkedValue(type.of, item, key, reader)) : expect('a list');
    case 'map': {
      if (!isRecord(value)) return expect('sections by name');
      const entries = Object.entries(value);
      return Object.fromEntries(
        entries.map(([name, item]) => [name, checkedSection(type.of, item, within(reader, key, name))]),
      );
    }
    case 'object':
      return typeof value === 'object' ? value : expect('an object');
    case 'function':
      return typeof value === 'function' ? value : expect('a function, in code');
  }
}

/** What a written value stands for. `text` is a scalar's, trimmed. */
function converted(type: SettingType, given: unknown, text: string | undefined): unknown {
  switch (type.kind) {
    case 'boolean':
      return FLAGS.get(text?.toLowerCase() ?? '');
    case 'integer':
    case 'number':
      return Number(text);
    case 'choice':
      return type.choices.find((choice) => relaxed(choice) === relaxed(text ?? ''));
    case 'list':
      return (Array.isArray(given) ? given : (text?.split(',') ?? [given])).filter(isSet);
    case 'map':
    case 'object':
      return asObject(given);
    default:
      return given;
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

/** The reader of one entry of a map. */
function within(reader: Reader, key: string, name: string): Reader {
  const entry = reader.nameOf(key) + (reader.keys === 'exact' ? `.${name}` : `[${JSON.stringify(name)}]`);
  return { ...reader, nameOf: (inner) => `${entry}.${reader.nameOf(inner).slice(reader.nameOf('').length)}` };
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
