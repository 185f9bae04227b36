import { causesOf, isRecord, MAX_JSON_DEPTH, messageOf } from '../../protocol/src/index.js';

export const MASK = '***';

const SENSITIVE_WORDS = 'authorization|cookie|token|secret|password|api[-_]?key';
const SENSITIVE_KEY = new RegExp(`${SENSITIVE_WORDS}|^(pwd|passwd|accesssession)$`);
const SCHEME_VALUE = /\b(Bearer|Basic)\s+[\w.~+/=-]+/gi;
const QUOTED = /\\"[^"]*"|"[^]*?(?<!\\)(?:\\\\){0,8}(?:"|$)|'[^']*'/.source;
const VALUE_NAME = /(?:password|passwd|pwd|token|secret|access[-_]?session|api[-_]?key)\\?["']?\s*[=:]\s*/.source;
const NAMED_VALUE = new RegExp(`(${VALUE_NAME})(?:${QUOTED}|[^\\s&,;]+)`, 'gi');
// A peer's message may quote JSON, whose sensitive keys are more than the names above.
const QUOTED_KEY = String.raw`["'][\w-]{0,40}(?:${SENSITIVE_WORDS})[\w-]{0,40}\\?["']\s*:\s*`;
const QUOTED_FIELD = new RegExp(`(${QUOTED_KEY})(?:${QUOTED})`, 'gi');
// "Bearer service" and "Basic information" are everyday words in telecoms, and must not be masked as credentials.
const PROSE = /^(bearer|[Bb]asic) [a-z]{1,20}\.?$/;
const HEADER_LINE = /\b((?:authorization|cookie)[ \t]*:[ \t]*)(?![ \t]|(?:Bearer|Basic) \*\*\*)[^\r\n"]+/gi;
const HEADER_CREDENTIAL =
  /:[ \t]*(?:(?:Bearer|Basic|Token|Digest|Negotiate|NTLM|ApiKey) |[\w.-]+=|(?:[\w-]+ )?[\w.~+/=-]{16})/i;
// Matches the user info of a URL, also where the password holds an unescaped `/`, `?` or `#`. Digits before such a
// character are a port, not a password.
const URL_USER_INFO = /(:\/\/)(?:[^\s/?#:[]{1,256}:(?!\d+[/?#])[^\s"]{1,256}|[^\s/?#]{1,512})@/g;

/** True for a JSON key or header name whose value is a credential. A URI as a key, as in Authorization-T, is not one. */
export function isSensitiveKey(key: string): boolean {
  return !key.includes('://') && SENSITIVE_KEY.test(key.toLowerCase().replace(/[-_]/g, ''));
}

/** Masks the given values wherever they stand, and nothing else. */
export function maskSecrets(text: string, secrets: Iterable<string>): string {
  let masked = text;
  for (const secret of secrets) if (secret) masked = masked.replaceAll(secret, MASK);
  return masked;
}

/** Masks credentials in free text: those that have a known form, and the given values wherever they stand. */
export function redactText(text: string, secrets: Iterable<string> = []): string {
  return maskSecrets(text, secrets)
    .replace(SCHEME_VALUE, (found, scheme: string) => (PROSE.test(found) ? found : `${scheme} ${MASK}`))
    .replace(HEADER_LINE, (found, name: string) => (HEADER_CREDENTIAL.test(found) ? name + MASK : found))
    .replace(NAMED_VALUE, `$1${MASK}`)
    .replace(QUOTED_FIELD, `$1${MASK}`)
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
      maskSecrets(key, secrets),
      isSensitiveKey(key) ? MASK : copy(field, depth + 1),
    ]);
    return Object.fromEntries(entries);
  };
  return copy(value, 0) as T;
}

/** The frames of an error's stack. Lines of its message that only look like frames are left out. */
export function framesOf(error: unknown): string[] {
  const { stack, message = '' } = (error ?? {}) as Partial<Error>;
  const afterMessage = typeof stack === 'string' ? stack.replace(message, '') : '';
  return afterMessage.split('\n').flatMap((line) => (line.startsWith('    at ') ? redactText(line) : []));
}

/**
 * A copy of an error with only its redacted message and its stack frames. Its other fields are dropped, because HTTP
 * clients keep the whole request there.
 */
export function redactError(error: unknown, secrets: readonly string[] = []): Error {
  const copy = new Error(redactText(causesOf(error).map(messageOf).join(': '), secrets));
  copy.stack = [String(copy), ...framesOf(error)].join('\n');
  return copy;
}
