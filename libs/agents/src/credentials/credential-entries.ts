import { httpUrlOf, mayBeSecret, type OAuthClient } from '../../../net/src/index.js';
import { isSensitiveKey } from '../../../platform/src/index.js';
import { isRecord, messageOf, respell, type A2atError, type Fields } from '../../../protocol/src/index.js';
import { decryptCredential } from './credential-cipher.js';
import { ENTRY_KEYS, keysOf } from './entry-keys.js';
import { isNote, type Place } from './place.js';

interface CommonSettings {
  /** The values to mask where a peer repeats them. */
  readonly secrets: readonly string[];
  readonly authHeader?: string;
  readonly authHeaderPrefix: string;
  readonly acceptHeader?: string;
}

export interface LoginEntry extends CommonSettings {
  readonly kind: 'login';
  readonly loginUrl: string;
  readonly method: string;
  readonly contentType: string;
  readonly fields: Readonly<Fields>;
  readonly tokenField: string;
  readonly tokenTtlSeconds?: number;
}

export interface OAuthEntry extends CommonSettings, OAuthClient {
  readonly kind: 'oauth';
  readonly tokenUrl?: string;
  readonly discoveryUrl?: string;
  /** In place of the scopes that the card requires. */
  readonly scope?: string;
}

/** A credential that needs no login. */
export interface FixedEntry extends CommonSettings {
  readonly kind: 'key' | 'basic';
  readonly token: string;
}

/** What the file has for one security scheme of one agent. Values are decrypted. */
export type Entry = LoginEntry | OAuthEntry | FixedEntry;

/** What is needed to decrypt `enc:` values and to look up `${NAME}` values. */
export interface Unsealing {
  readonly keyHex: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

const VARIABLE = /^\s*\$\{([A-Za-z_]\w*)\}\s*$/;
const CONTENT_TYPE = /^application\/(json|x-www-form-urlencoded)\s*(;[ -~]*)?$/i;
const PUBLIC_FIELD = /user|name|account|grant|type|scope|client.?id|tenant|domain|audience|resource/i;
const PASSWORD_FIELD = /pass|pwd|key|credential/i;

export function entryOf(value: unknown, place: Place, unsealing: Unsealing): Entry {
  const given = respell(place.record(value), ENTRY_KEYS);
  const keys = Object.keys(given).filter((key) => !isNote(key, given[key]));
  const kind = kindOf(keys);
  const unknown = keys.find((key) => !keysOf(kind ?? 'login').includes(key));
  if (unknown !== undefined) {
    throw place.at(unknown).error(`is no setting; the settings are: ${(kind ? keysOf(kind) : ENTRY_KEYS).join(', ')}`);
  }
  const settings = new Settings(given, place, unsealing);
  return { login: loginOf, oauth: oauthOf, key: keyOf, basic: basicOf }[kind ?? 'login'](settings);
}

function kindOf(keys: readonly string[]): Entry['kind'] | undefined {
  const has = (...names: string[]) => names.some((name) => keys.includes(name));
  if (has('login_url')) return 'login';
  if (has('client_id', 'client_secret')) return 'oauth';
  if (has('api_key')) return 'key';
  return has('username', 'password') && keys.every((key) => keysOf('basic').includes(key)) ? 'basic' : undefined;
}

/** The values of one entry. An empty one counts as not given. */
class Settings {
  constructor(
    readonly given: Fields,
    readonly place: Place,
    private readonly unsealing: Unsealing,
  ) {}

  verbatim(key: string): string | undefined {
    const item = this.given[key];
    if (item == null || typeof item === 'string') return this.unsealed(item, this.place.at(key)) || undefined;
    throw this.place.at(key).error('must be text; put it in quotes');
  }

  text(key: string): string | undefined {
    return this.verbatim(key)?.trim() || undefined;
  }

  missing(key: string): never {
    throw this.place.error(`needs a value for ${key}`);
  }

  url(key: string): string {
    const url = httpUrlOf(this.text(key));
    if (url) return url.href;
    throw this.place.at(key).error('must be an http or https URL without a user name or password');
  }

  ttl(): number | undefined {
    const given = this.given.token_ttl;
    const value = typeof given === 'string' ? this.text('token_ttl') : given;
    if (value == null) return undefined;
    const seconds = typeof value === 'string' ? Number(value) : value;
    if (typeof seconds === 'number' && seconds >= 0) return seconds;
    throw this.place.at('token_ttl').error('must be a number of seconds');
  }

  headers(): Omit<CommonSettings, 'secrets'> {
    return {
      authHeader: this.text('auth_header'),
      authHeaderPrefix: this.verbatim('auth_header_prefix') ?? '',
      acceptHeader: this.text('accept_header'),
    };
  }

  unsealed<T>(value: T, place: Place): T {
    if (Array.isArray(value)) return value.map((item: unknown) => this.unsealed(item, place)) as T;
    if (isRecord(value)) {
      const entries = Object.entries(value).map(([key, item]) => [key, this.unsealed(item, place.at(key))]);
      return Object.fromEntries(entries) as T;
    }
    if (typeof value !== 'string') return value;
    const variable = VARIABLE.exec(value)?.[1];
    // A variable that was filled from a mounted secret may end in a line break, which is not part of the secret.
    const text = variable ? this.unsealing.env[variable]?.replace(/[\r\n]+$/, '') : value;
    if (variable && !text) throw place.error(`needs the environment variable ${variable}, which is not set`);
    try {
      return decryptCredential(text ?? '', this.unsealing.keyHex) as T;
    } catch (error) {
      throw place.error(`cannot be decrypted. ${messageOf(error)}`, (error as A2atError).code);
    }
  }
}

function loginOf(settings: Settings): LoginEntry {
  const { place, given } = settings;
  const loginUrl = settings.url('login_url');
  const method = settings.text('method')?.toUpperCase() ?? 'POST';
  if (!['POST', 'PUT', 'PATCH'].includes(method)) throw place.at('method').error('must be POST, PUT or PATCH');
  const contentType = settings.text('content_type') ?? 'application/json';
  if (!CONTENT_TYPE.test(contentType)) {
    throw place.at('content_type').error('must be application/json or application/x-www-form-urlencoded');
  }
  const tokenTtlSeconds = settings.ttl();
  const requestFields = place.at('request_fields').record(given.request_fields);
  const account = (key: string) => {
    const item = settings.verbatim(key);
    if (!given[key]) throw place.error('needs request_fields, or a username and a password');
    return [settings.text(`${key}_field`) ?? key, item ?? ''] as const;
  };
  const fields =
    Object.keys(requestFields).length > 0
      ? settings.unsealed(requestFields, place.at('request_fields'))
      : Object.fromEntries([account('username'), account('password')]);
  return {
    kind: 'login',
    loginUrl,
    method,
    contentType,
    fields,
    tokenTtlSeconds,
    secrets: secretsAmong(fields, settings.text('username_field')),
    tokenField: settings.text('token_field') ?? 'accessSession',
    ...settings.headers(),
  };
}

function oauthOf(settings: Settings): OAuthEntry {
  const { place, given } = settings;
  const clientSecret = settings.text('client_secret') ?? settings.missing('client_secret');
  const clientAuth = settings.text('client_auth')?.toLowerCase();
  if (clientAuth !== undefined && clientAuth !== 'basic' && clientAuth !== 'post') {
    throw place.at('client_auth').error('must be basic or post');
  }
  const scopes = settings.unsealed([given.scope ?? [], given.scopes ?? []].flat(), place.at('scope'));
  if (!scopes.every((scope) => typeof scope === 'string'))
    throw place.at('scope').error('must be text, or a list of it');
  const [tokenUrl, discoveryUrl] = ['token_url', 'discovery_url'].map((key) => settings.text(key) && settings.url(key));
  if (tokenUrl && discoveryUrl) throw place.error('takes token_url or discovery_url, not both');
  return {
    kind: 'oauth',
    clientSecret,
    clientAuth,
    tokenUrl,
    discoveryUrl,
    clientId: settings.text('client_id') ?? settings.missing('client_id'),
    scope: scopes.join(' ').trim() || undefined,
    audience: settings.text('audience'),
    resource: settings.text('resource'),
    tokenTtlSeconds: settings.ttl(),
    secrets: secretsAmong({ clientSecret }),
    ...settings.headers(),
  };
}

function keyOf(settings: Settings): FixedEntry {
  const token = settings.text('api_key') ?? settings.missing('api_key');
  return { kind: 'key', token, secrets: [], ...settings.headers() };
}

function basicOf(settings: Settings): FixedEntry {
  const username = settings.text('username') ?? settings.missing('username');
  const password = settings.verbatim('password') ?? settings.missing('password');
  if (username.includes(':')) throw settings.place.at('username').error('cannot hold a colon in Basic');
  if (/\p{Cc}/u.test(username + password)) throw settings.place.error('cannot hold a control character in Basic');
  const token = Buffer.from(`${username}:${password}`).toString('base64');
  return { kind: 'basic', token, secrets: secretsAmong({ password }), ...settings.headers() };
}

/**
 * The values of a login's fields that are to be masked. A password may have any field name, so every text counts as a
 * secret, except in fields that only say who logs in and how.
 */
function secretsAmong(fields: object, usernameField?: string): string[] {
  return Object.entries(fields).flatMap(([name, value]: [string, unknown]) => {
    if (typeof value !== 'string') return value && typeof value === 'object' ? secretsAmong(value) : [];
    const isPublic = PUBLIC_FIELD.test(name) && !PASSWORD_FIELD.test(name) && !isSensitiveKey(name);
    return !isPublic && name !== usernameField && mayBeSecret(name, value) ? value : [];
  });
}
