import { isRecord } from '../../protocol/src/index.js';
import type { WorkflowProblem } from './model.js';
import { EDGE_KEYS, fold, keyMeantBy, POLICY_KEYS, STEP_KEYS, type KeyTable, type NumberKey } from './psop-keys.js';

/** @limit The subtasks, edges, `context_from` names and retried codes of one workflow, together. */
export const MAX_ENTRIES = 200_000;
/** @limit The problems that are reported for one workflow. */
export const MAX_REPORTED_PROBLEMS = 100;

/** An object's values, by the folded form of their keys (see `fold`). */
export type Fields = ReadonlyMap<string, unknown>;

const FLAGS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));
const HOMES = [
  [POLICY_KEYS, "under a step's policy"],
  [STEP_KEYS, 'on a step'],
  [EDGE_KEYS, 'on an edge, under next'],
] as const;

/** Reads the values of outside data, and notes what is wrong with them. */
export class FieldReader {
  readonly problems: WorkflowProblem[] = [];
  readonly warnings: WorkflowProblem[] = [];
  /** The step that is being read. */
  stepName: string | undefined;
  private entries = 0;

  fields(value: unknown, path: string): Fields {
    const fields = new Map<string, unknown>();
    if (!isRecord(value)) {
      this.problem(path, 'must be an object');
      return fields;
    }
    for (const key of Object.keys(value)) {
      const name = fold(key);
      if (value[key] == null) continue;
      if (fields.has(name)) this.problem(path, `gives ${JSON.stringify(key)} twice, in two spellings`);
      fields.set(name, value[key]);
    }
    return fields;
  }

  /**
   * Most unknown keys only cause a warning. One that looks like a misspelling of a missing key is refused, because the
   * missing key may be a condition that guards a step.
   */
  checkKeys(value: unknown, fields: Fields, table: KeyTable, path: string): void {
    for (const key of isRecord(value) ? Object.keys(value) : []) {
      const name = fold(key);
      if (table.known.has(name)) continue;
      const at = path ? `${path}.${key}` : key;
      const unknown = `unknown key ${JSON.stringify(key)}`;
      const missing = keyMeantBy(name, table, (key) => isBlank(fields.get(fold(key))));
      if (missing) this.problem(at, `${unknown}; did you mean ${missing}?`);
      else if (table.isStrict) this.problem(at, `${unknown}; use ${Object.keys(table.keys).join(', ')}`);
      else if (this.warnings.length < MAX_REPORTED_PROBLEMS) {
        const home = HOMES.find(([{ known }]) => known.has(name))?.[1];
        const message = `${unknown} has no effect${home ? `; it belongs ${home}` : ''}`;
        this.warnings.push({ path: at, step: this.stepName, message });
      }
    }
  }

  checkedFields(value: unknown, table: KeyTable, path: string): Fields {
    const fields = this.fields(value, path);
    this.checkKeys(value, fields, table, path);
    return fields;
  }

  /** Reads a list. A single value counts as a list of one. */
  list<T>(value: unknown, path: string, read: (item: unknown, path: string) => T): readonly T[] {
    const items: unknown[] = Array.isArray(value) ? value : value == null ? [] : [value];
    const wasWithinLimit = this.entries <= MAX_ENTRIES;
    this.entries += items.length;
    if (this.entries > MAX_ENTRIES) {
      if (wasWithinLimit) this.problem(path, `passes the limit of ${MAX_ENTRIES} subtasks, edges and context names`);
      return [];
    }
    const list: T[] = [];
    for (let index = 0; index < items.length; index++) list.push(read(items[index], `${path}[${index}]`));
    return Object.freeze(list);
  }

  /** YAML reads an unquoted `1` or `true` as a number or a boolean. */
  text(value: unknown, path: string): string {
    if (typeof value === 'string') return value;
    if (typeof value === 'number' || typeof value === 'boolean') return String(value);
    if (value != null) this.problem(path, 'must be text');
    return '';
  }

  number(value: unknown, { type, min, max }: NumberKey, path: string): number | undefined {
    if (value == null) return undefined;
    const number = typeof value === 'string' && value.trim() ? Number(value) : value;
    if (typeof number === 'number' && number >= min && number <= max) {
      if (type === 'number' || Number.isInteger(number)) return number;
    }
    this.problem(path, `must be a ${type === 'integer' ? 'whole ' : ''}number from ${min} to ${max}`);
    return undefined;
  }

  flag(value: unknown, path: string): boolean | undefined {
    if (value == null || typeof value === 'boolean') return value ?? undefined;
    const flag = typeof value === 'string' ? FLAGS.get(fold(value)) : undefined;
    if (flag === undefined) this.problem(path, 'must be true or false');
    return flag;
  }

  problem(path: string, message: string): void {
    this.problems.push({ path, step: this.stepName, message });
  }
}

const isBlank = (value: unknown) => value === undefined || (typeof value === 'string' && !value.trim());
