import { isRecord, MAX_JSON_DEPTH } from '../../protocol/src/index.js';

export const MASK = '***';

const SENSITIVE_KEY = /authorization|cookie|token|secret|password|apikey|^(pwd|passwd|accesssession)$/;
const SCHEME_VALUE = /\b(Bearer|Basic)\s+[\w.~+/=-]+/gi;
const NAMED_VALUE =
  /((?:password|passwd|pwd|token|secret|access[-_]?session|api[-_]?key)\\?["']?\s*[=:]\s*)(\\"[^"]*"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s&,;]+)/gi;
const URL_USER_INFO = /(:\/\/)[^\s/?#]{1,512}@/g;

/** True for a JSON key or header name whose value is a credential. A URI as a key, as in Authorization-T, is not one. */
export function isSensitiveKey(key: string): boolean {
  return !key.includes('://') && SENSITIVE_KEY.test(key.toLowerCase().replace(/[-_]/g, ''));
}

/** Masks credentials in free text: those that have a known form, and the given values wherever they stand. */
export function redactText(text: string, secrets: Iterable<string> = []): string {
  let masked = text;
  for (const secret of secrets) if (secret) masked = masked.replaceAll(secret, MASK);
  return masked
    .replace(SCHEME_VALUE, `$1 ${MASK}`)
    .replace(NAMED_VALUE, `$1${MASK}`)
    .replace(URL_USER_INFO, `$1${MASK}@`);
}

/** A copy of a JSON value or header map, with each sensitive key's whole value masked and every string redacted. */
export function redactValue<T>(value: T, secrets: readonly string[] = []): T {
  const copy = (item: unknown, depth: number): unknown => {
    if (typeof item === 'string') return redactText(item, secrets);
    if (depth > MAX_JSON_DEPTH) return MASK;
    if (Array.isArray(item)) return item.map((element) => copy(element, depth + 1));
    if (!isRecord(item)) return item;
    const entries = Object.entries(item).map(([key, field]) => [
      key,
      isSensitiveKey(key) ? MASK : copy(field, depth + 1),
    ]);
    return Object.fromEntries(entries);
  };
  return copy(value, 0) as T;
}
