import { httpUrlOf, mayBeSecret } from '../../../net/src/index.js';
import { isSensitiveKey } from '../../../platform/src/index.js';
import { A2atError, isRecord, messageOf, respell, snapshot } from '../../../protocol/src/index.js';
import { decryptCredential } from './credential-cipher.js';

/** How to get and send the token of one agent's security scheme. Values are decrypted. */
export interface LoginSettings {
  readonly loginUrl: string;
  readonly method: string;
  readonly contentType: string;
  readonly fields: Readonly<Fields>;
  /** The values among the fields to mask where the agent repeats them. */
  readonly secrets: readonly string[];
  readonly tokenField: string;
  readonly tokenTtlSeconds: number;
  readonly authHeader?: string;
  readonly authHeaderPrefix: string;
  readonly acceptHeader?: string;
}

/** Card name → security scheme name → settings. */
export type Credentials = ReadonlyMap<string, ReadonlyMap<string, LoginSettings>>;

type Fields = Record<string, unknown>;

const KEYS = [
  ...['login_url', 'method', 'content_type', 'request_fields', 'username', 'password', 'username_field'],
  ...['password_field', 'token_field', 'token_ttl', 'auth_header', 'auth_header_prefix', 'accept_header'],
];
const CONTENT_TYPE = /^application\/(json|x-www-form-urlencoded)\s*(;[ -~]*)?$/i;
const PUBLIC_FIELD = /user|name|account|grant|type|scope|client.?id|tenant|domain|audience|resource/i;
const PASSWORD_FIELD = /pass|pwd|key|credential/i;

/** Where in the file a value stands. Its errors never quote a value. */
class Place {
  constructor(
    private readonly source: string,
    private readonly path: readonly string[] = [],
  ) {}

  at(key: string): Place {
    return new Place(this.source, [...this.path, key]);
  }

  error(problem: string, code = 'credentials.invalid'): A2atError {
    const where = this.path.length > 0 ? `: ${this.path.map((key) => JSON.stringify(key)).join(' > ')}` : '';
    return new A2atError(code, `${this.source}${where} ${problem}`);
  }

  record(value: unknown): Fields {
    if (value == null || isRecord(value)) return value ?? {};
    throw this.error('must be an object');
  }
}

/** Reads the plain form, and the one with `profiles` and `agents`. An empty key means that there is none. */
export function parseCredentials(document: unknown, source: string, keyHex: string): Credentials {
  const place = new Place(source);
  if (document == null) throw place.error('is empty; write {} for no credentials');
  const root = place.record(snapshot(document, source));
  const { profiles, agents, ...plain } = respell(root, ['profiles', 'agents']);
  const entries = [
    ...Object.entries(plain),
    ...Object.entries(place.at('agents').record(agents)).map(([agent, entry]) => {
      if (Object.hasOwn(plain, agent)) throw place.at(agent).error('is also under "agents"; keep one of the two');
      return [agent, withProfile(entry, place.at('profiles').record(profiles), place.at(agent))] as const;
    }),
  ];
  return new Map(
    entries
      .filter(([agent, schemes]) => !isNote(agent, schemes))
      .map(([agent, schemes]) => [agent.trim(), schemesOf(schemes, place.at(agent), keyHex)]),
  );
}

/** JSON has no comments, so people write `"_comment": "…"` and `"$schema": "…"`. */
const isNote = (key: string, value: unknown) => /^([_$#/]|comment$|description$)/i.test(key) && !isRecord(value);

function withProfile(entry: unknown, profiles: Fields, place: Place): Fields {
  const { profile, overrides, ...own } = respell(place.record(entry), ['profile', 'overrides']);
  if (profile != null && (typeof profile !== 'string' || !Object.hasOwn(profiles, profile))) {
    throw place.error(`names a profile that does not exist; the profiles are: ${Object.keys(profiles).join(', ')}`);
  }
  const layers = [profile == null ? {} : profiles[profile], own, overrides].map((layer) => {
    const schemes = Object.entries(place.record(layer));
    return Object.fromEntries(schemes.map(([name, value]) => [name, isRecord(value) ? respell(value, KEYS) : value]));
  });
  return layers.reduce(merged);
}

function merged(base: Fields, overrides: Fields): Fields {
  const entries = Object.entries(overrides).map(([key, value]): [string, unknown] => {
    const inherited = base[key];
    return [key, isRecord(value) && isRecord(inherited) ? merged(inherited, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

function schemesOf(value: unknown, place: Place, keyHex: string): Map<string, LoginSettings> {
  const schemes = Object.entries(place.record(value)).filter(([name, settings]) => !isNote(name, settings));
  if (schemes.some(([name]) => name === 'login_url')) {
    throw place.error('must name the card\'s security scheme first, as in {"bearerAuth": {"login_url": …}}');
  }
  return new Map(schemes.map(([name, settings]) => [name.trim(), settingsOf(settings, place.at(name), keyHex)]));
}

function settingsOf(value: unknown, place: Place, keyHex: string): LoginSettings {
  const given = respell(place.record(value), KEYS);
  const unknown = Object.keys(given).find((key) => !KEYS.includes(key) && !isNote(key, given[key]));
  if (unknown !== undefined) throw place.at(unknown).error(`is no setting; the settings are: ${KEYS.join(', ')}`);
  const verbatim = (key: string): string | undefined => {
    const item = given[key];
    if (item == null || typeof item === 'string') return item || undefined;
    throw place.at(key).error('must be text; put it in quotes');
  };
  const text = (key: string) => verbatim(key)?.trim() || undefined;

  const loginUrl = httpUrlOf(text('login_url'));
  if (!loginUrl) throw place.at('login_url').error('must be an http or https URL without a user name or password');
  const method = text('method')?.toUpperCase() ?? 'POST';
  if (!['POST', 'PUT', 'PATCH'].includes(method)) throw place.at('method').error('must be POST, PUT or PATCH');
  const contentType = text('content_type') ?? 'application/json';
  if (!CONTENT_TYPE.test(contentType)) {
    throw place.at('content_type').error('must be application/json or application/x-www-form-urlencoded');
  }
  const ttl = typeof given.token_ttl === 'string' ? Number(text('token_ttl') ?? 3600) : (given.token_ttl ?? 3600);
  if (typeof ttl !== 'number' || !(ttl >= 0)) throw place.at('token_ttl').error('must be a number of seconds');

  const requestFields = place.at('request_fields').record(given.request_fields);
  const account = (key: string) => {
    const item = verbatim(key);
    if (item === undefined) throw place.error('needs request_fields, or a username and a password');
    return [text(`${key}_field`) ?? key, decrypted(item, place.at(key), keyHex)] as const;
  };
  const fields =
    Object.keys(requestFields).length > 0
      ? (decrypted(requestFields, place.at('request_fields'), keyHex) as Fields)
      : Object.fromEntries([account('username'), account('password')]);
  return {
    loginUrl: loginUrl.href,
    method,
    contentType,
    fields,
    secrets: secretsAmong(fields, text('username_field')),
    tokenField: text('token_field') ?? 'accessSession',
    tokenTtlSeconds: ttl,
    authHeader: text('auth_header'),
    authHeaderPrefix: verbatim('auth_header_prefix') ?? '',
    acceptHeader: text('accept_header'),
  };
}

function decrypted(value: unknown, place: Place, keyHex: string): unknown {
  if (Array.isArray(value)) return value.map((item) => decrypted(item, place, keyHex));
  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, decrypted(item, place.at(key), keyHex)]),
    );
  }
  try {
    return typeof value === 'string' ? decryptCredential(value, keyHex) : value;
  } catch (error) {
    throw place.error(`cannot be decrypted. ${messageOf(error)}`, (error as A2atError).code);
  }
}

/** A password may travel under any name, so every text counts but those that say who logs in, and how. */
function secretsAmong(fields: object, usernameField?: string): string[] {
  return Object.entries(fields).flatMap(([name, value]: [string, unknown]) => {
    if (typeof value !== 'string') return value && typeof value === 'object' ? secretsAmong(value) : [];
    const isPublic = PUBLIC_FIELD.test(name) && !PASSWORD_FIELD.test(name) && !isSensitiveKey(name);
    return !isPublic && name !== usernameField && mayBeSecret(name, value) ? value : [];
  });
}
