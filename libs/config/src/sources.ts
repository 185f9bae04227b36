import { closest, distance } from 'fastest-levenshtein';
import { readTextFile } from '../../platform/src/index.js';
import { isRecord, parseDocuments } from '../../protocol/src/index.js';
import { entriesOf } from './entries.js';
import { settingsReader, type Findings } from './findings.js';
import { envNames, relaxed, springNames } from './names.js';
import { settingsOf } from './setting.js';
import { settingsTree } from './tree.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** One value as a source gave it. */
export interface Entry {
  /** Dotted camelCase. */
  readonly key: string;
  readonly value: unknown;
  readonly source: string;
  /** Set where the value is made with a placeholder that nothing fills. */
  readonly unfilledPlaceholder?: string;
}

const KEYS = settingsOf(settingsTree).map(([key]) => key);
const MAX_TYPO_DISTANCE = 2;
const MAX_PLACEHOLDER_DEPTH = 10;

/** The entries of what stands under `a2at`, in a file or in code. */
export function treeEntries(given: unknown, source: string, findings: Findings): Entry[] {
  const values = entriesOf(settingsTree, given, settingsReader(source, findings));
  return [...values].map(([key, value]) => ({ key, value, source }));
}

export function environmentEntries(env: Environment, findings: Findings): Entry[] {
  const known = KEYS.flatMap(envNames);
  // Only a near miss is reported, since the app and Kubernetes may have A2AT_ variables of their own.
  for (const name of Object.keys(env).filter((given) => /^A2AT?_/i.test(given) && !known.includes(given))) {
    const nearest = closest(name.toUpperCase(), known);
    if (distance(name.toUpperCase(), nearest) > MAX_TYPO_DISTANCE) continue;
    findings.warnings.push({ key: name, source: 'environment', fix: `it is not read; did you mean ${nearest}?` });
  }
  return KEYS.flatMap((key) => {
    const name = envNames(key).find((candidate) => env[candidate]?.trim());
    return name ? { key, value: env[name], source: `environment variable ${name}` } : [];
  });
}

/** The entries of our YAML or of a Spring `application.yml`, whose later documents win. */
export function fileEntries(path: string, env: Environment, findings: Findings): Entry[] {
  const documents = parseDocuments(readTextFile(path), path, { keepSpelling: true });
  const active = activeDocuments(documents, env, (fix) =>
    findings.problems.push({ key: 'spring.config.activate.on-profile', source: path, fix }),
  );
  const properties = new Map(
    active.flatMap((document) => propertiesOf(document)).map(([name, value]) => [relaxed(name), value]),
  );
  const isOurs = (name: string) => /^a2at?(\.|$)/i.test(name);
  if (documents.length > 0 && !documents.some((document) => isRecord(document) && Object.keys(document).some(isOurs))) {
    findings.problems.push({ key: 'a2at', source: path, fix: 'put the settings under a top-level `a2at:` key' });
  }
  return active
    .flatMap((document) => [...springEntries(document, path, findings), ...ownEntries(document, path, findings)])
    .map((entry) => withPlaceholdersFilled(entry, (name) => env[name] ?? properties.get(relaxed(name))));
}

function ownEntries(document: Record<string, unknown>, source: string, findings: Findings): Entry[] {
  return Object.entries(document).flatMap(([name, value]) => {
    const [, root, rest] = /^(a2at)(?:\.(.+))?$/i.exec(name) ?? [];
    return root ? treeEntries(rest ? { [rest]: value } : value, source, findings) : [];
  });
}

function springEntries(document: Record<string, unknown>, source: string, findings: Findings): Entry[] {
  return propertiesOf(document)
    .filter(([name]) => /^a2a\./i.test(name))
    .flatMap(([name, value]) => {
      const key = KEYS.find((known) => springNames(known).some((spring) => relaxed(spring) === relaxed(name)));
      if (key) return { key, value, source: `${source}, as ${name}` };
      findings.warnings.push({ key: name, source, fix: 'it has no counterpart here, and is ignored' });
      return [];
    });
}

function propertiesOf(section: Record<string, unknown>, prefix = ''): [name: string, value: unknown][] {
  return Object.entries(section).flatMap(([name, value]) =>
    isRecord(value) ? propertiesOf(value, `${prefix}${name}.`) : [[prefix + name, value] as const],
  );
}

// A Spring document that names profiles counts only while one of them is active.
function activeDocuments(
  documents: unknown[],
  env: Environment,
  refuse: (fix: string) => void,
): Record<string, unknown>[] {
  const records = documents.filter(isRecord);
  const listAt = (document: Record<string, unknown>, property: string) =>
    propertiesOf(document)
      .filter(([name]) => relaxed(name) === relaxed(property))
      .flatMap(([, value]) => String(fill(value, (name) => env[name]).value).split(','));
  const named =
    env.SPRING_PROFILES_ACTIVE?.split(',') ?? records.flatMap((record) => listAt(record, 'spring.profiles.active'));
  const given = named.map((profile) => profile.trim()).filter(Boolean);
  const profiles = new Set(given.length > 0 ? given : ['default']);
  const isActive = (term: string) => (term.startsWith('!') ? !profiles.has(term.slice(1).trim()) : profiles.has(term));
  const holds = (expression: string) => {
    if (/[()]/.test(expression)) refuse('write the profiles without parentheses, with !, & and |');
    return expression.split('|').some((option) => option.split('&').every((term) => isActive(term.trim())));
  };
  return records.filter((record) => {
    const wanted = [...listAt(record, 'spring.config.activate.on-profile'), ...listAt(record, 'spring.profiles')];
    return wanted.length === 0 || wanted.some(holds);
  });
}

type Lookup = (name: string) => unknown;

function withPlaceholdersFilled(entry: Entry, lookup: Lookup): Entry {
  const { value, unfilled } = fill(entry.value, lookup);
  return { ...entry, value, unfilledPlaceholder: unfilled };
}

// `${NAME}` or `${NAME:default}`, where the default may hold one more placeholder.
const PLACEHOLDER = /\$\{([\w.-]+)(?::((?:\$\{[^{}]*\}|[^}])*))?\}/g;

function fill(root: unknown, lookup: Lookup): { value: unknown; unfilled?: string } {
  let unfilled: string | undefined;
  const fillText = (text: string, depth: number): string =>
    text.replace(PLACEHOLDER, (_match, name: string, fallback: string | undefined) => {
      const found = lookup(name) as string | number | boolean | null | undefined;
      // A variable's value stays as it is: a password may hold `${`. A property may refer on.
      if (found != null && !name.includes('.')) return String(found);
      const next = found ?? fallback;
      if (next !== undefined && depth < MAX_PLACEHOLDER_DEPTH) return fillText(String(next), depth + 1);
      unfilled ??= name;
      return '';
    });
  const fillValue = (value: unknown): unknown => {
    if (typeof value === 'string') return fillText(value, 0);
    if (Array.isArray(value)) return value.map(fillValue);
    return isRecord(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillValue(item)]))
      : value;
  };
  const value = fillValue(root);
  return { value, unfilled };
}
