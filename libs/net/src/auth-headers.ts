import { isSensitiveKey } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';

/** The credentials that one request carries. */
export interface AuthHeaders {
  /** Names are in lower case. They replace the request's own headers of the same name, such as `accept`. */
  readonly headers: Readonly<Record<string, string>>;
  /** API keys that go in the URL's query. */
  readonly query?: Readonly<Record<string, string>>;
  /** The values to mask wherever a peer echoes them, longest first, as `redactText` takes them. */
  readonly secrets: readonly string[];
}

export const NO_AUTH: AuthHeaders = Object.freeze({ headers: Object.freeze({}), secrets: Object.freeze([]) });

/** The URL with the API keys added to its query. No message may quote that query. */
export function withAuthQuery(url: string | URL, { query = {} }: AuthHeaders): URL {
  const called = new URL(url);
  for (const [name, value] of Object.entries(query)) called.searchParams.set(name, value);
  return called;
}

const RESERVED = new Set([
  ...['host', 'content-length', 'content-type', 'content-encoding', 'transfer-encoding', 'connection', 'keep-alive'],
  ...['upgrade', 'expect', 'te', 'trailer', 'a2a-version', 'a2a-extensions'],
]);
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e]+$/;
// An AuthProvider also sets headers such as `X-Tenant: 1`, and masking every "1" would wreck a log.
const MIN_SECRET_CHARS = 8;
const MIN_NAMED_SECRET_CHARS = 4;

/**
 * Checks the headers that `source` gave, and finds the secrets in them. Throws `auth.invalid_header`, which quotes no
 * value, for a header that cannot be sent, belongs to the transport, or is given twice in different letter case.
 */
export function authHeadersOf(given: Readonly<Record<string, unknown>>, source: string): AuthHeaders {
  const headers = new Map<string, string>();
  const refuse = (problem: string) => new A2atError('auth.invalid_header', `${source} gave ${problem}`);
  for (const [spelling, value] of Object.entries(given)) {
    const name = spelling.toLowerCase();
    if (!HEADER_NAME.test(name)) throw refuse('a header name that HTTP does not allow');
    if (RESERVED.has(name)) throw refuse(`the header ${name}, which belongs to the transport`);
    if (headers.has(name)) throw refuse(`the header ${name} twice, in different letter case`);
    if (typeof value !== 'string' || !HEADER_VALUE.test(value.trim())) {
      throw refuse(`the header ${name} a value that is not one line of ASCII text`);
    }
    headers.set(name, value.trim());
  }
  return { headers: Object.fromEntries(headers), secrets: longestFirst([...headers].flatMap(secretsIn)) };
}

/** False for a value so short that masking it everywhere would wreck a text. */
export const mayBeSecret = (name: string, value: string) =>
  value.length >= (isSensitiveKey(name) ? MIN_NAMED_SECRET_CHARS : MIN_SECRET_CHARS);

/** The values in a header that could be a credential: all of it, the part after a scheme, and each `name=value`. */
export function secretsIn([name, value]: readonly [string, string]): string[] {
  if (name === 'accept') return [];
  const credential = /^[\w-]+ +(.+)$/.exec(value)?.[1] ?? value;
  const fields = Array.from(credential.matchAll(/(?:^|[\s;,])[\w-]+="?([^\s;,"]+)/g), ([, field = '']) => field);
  return [
    ...(mayBeSecret(name, credential) ? [credential] : []),
    ...fields.filter((field) => field.length >= MIN_SECRET_CHARS),
  ];
}

/**
 * Each secret as it is, and as JSON and URLs spell it. The longest come first, so that a short secret cannot mask half
 * of a longer one.
 */
export function longestFirst(secrets: Iterable<string>): string[] {
  const spellings = [...secrets].flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    formEncoded(secret),
  ]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

export const formEncoded = (text: string) => new URLSearchParams({ '': text }).toString().slice(1);
