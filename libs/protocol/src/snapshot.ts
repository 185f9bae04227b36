import { A2atError } from './errors.js';
import { MAX_JSON_DEPTH, type JsonValue } from './json.js';

/**
 * A deeply frozen copy of a value, as JSON would carry it. `what` names the value in the error for a cycle,
 * a BigInt or nesting past MAX_JSON_DEPTH.
 */
export function snapshot<T extends JsonValue = JsonValue>(value: unknown, what: string): T {
  return (frozenCopy(value, what, 0) ?? null) as T;
}

function frozenCopy(input: unknown, what: string, depth: number): JsonValue | undefined {
  const value = hasToJson(input) ? input.toJSON() : input;
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value === 'bigint') throw new A2atError('json.invalid', `${what} holds a BigInt, which JSON cannot carry`);
  if (typeof value !== 'object') return undefined;
  if (depth >= MAX_JSON_DEPTH) {
    throw new A2atError('json.invalid', `${what} is circular or nested deeper than ${MAX_JSON_DEPTH} levels`);
  }
  if (Array.isArray(value))
    return Object.freeze(Array.from(value, (item) => frozenCopy(item, what, depth + 1) ?? null));
  if (value instanceof Promise) throw new A2atError('json.invalid', `${what} holds a Promise; await it first`);
  if (Symbol.iterator in value) {
    throw new A2atError('json.invalid', `${what} holds a Map, Set or other collection; use an object or an array`);
  }
  if (isStream(value)) {
    throw new A2atError('json.invalid', `${what} holds a stream or a file; return it by itself, or read it first`);
  }
  const object: Record<string, JsonValue> = {};
  for (const key of Object.keys(value)) {
    const copy = frozenCopy((value as Record<string, unknown>)[key], what, depth + 1);
    if (copy === undefined) continue;
    // Assigning `__proto__` would set the prototype, and assigning `toString` throws where prototypes are frozen.
    if (key in object) Object.defineProperty(object, key, { value: copy, enumerable: true });
    else object[key] = copy;
  }
  return Object.freeze(object);
}

/** True for a stream, a Blob or an Observable, whose own fields do not hold its content. */
function isStream(value: { subscribe?: unknown; pipe?: unknown; arrayBuffer?: unknown }): boolean {
  if (Symbol.asyncIterator in value || typeof value.arrayBuffer === 'function') return true;
  return typeof value.subscribe === 'function' && typeof value.pipe === 'function';
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof value === 'object' && typeof (value as { toJSON?: unknown } | null)?.toJSON === 'function';
}
