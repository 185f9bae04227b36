import { isRecord } from './json.js';

export type Fields = Record<string, unknown>;

/**
 * A copy of an object in which each key that matches a `known` name, ignoring letter case, `_` and `-`, is renamed to
 * that name.
 */
export function respell(value: unknown, known: readonly string[]): Fields {
  const entries = Object.entries(isRecord(value) ? value : {});
  const spellings = new Map(known.map((name) => [bareKey(name), name]));
  const spelling = (key: string) => (known.includes(key) ? key : spellings.get(bareKey(key)));
  return Object.fromEntries(entries.map(([key, item]) => [spelling(key) ?? key, item]));
}

export const bareKey = (key: string) => key.toLowerCase().replace(/[-_\s]/g, '');

/** A list without its empty entries. A single value is a list of one. */
export function listOf(value: unknown): unknown[] {
  return [value].flat().filter((item) => item != null);
}
