import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { AgentCard } from '@a2a-js/sdk';
import { LRUCache } from 'lru-cache';
import type { Dispatcher } from 'undici';
import {
  authHeadersOf,
  longestFirst,
  NO_AUTH,
  RotatingFiles,
  secretsIn,
  TokenCache,
  type AuthHeaders,
  LoginAttempt,
  logInAsClient,
  warnOfPlaintextLogin,
  type Grant,
} from '../../../net/src/index.js';
import { callHost, log, readDocumentFile, redactError, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import { logIn } from './agent-login.js';
import type { AuthProvider, AuthRequest } from './auth-provider.js';
import type { Entry, LoginEntry, OAuthEntry } from './credential-entries.js';
import { parseCredentials, type Credentials } from './credentials-file.js';
import { mergeCredentials, placeCredential } from './placement.js';
import { needsOf, needsWithoutCard, type Need } from './requirements.js';

interface AgentAuthOptions {
  /** A JSON or YAML credentials file. It is read again when it changes. */
  readonly credentialsPath?: string;
  /** The content of such a file, in place of `credentialsPath`. */
  readonly credentials?: object;
  /** 64 hex digits, for `enc:` values. By default `A2AT_CRED_KEY`. */
  readonly credentialEncryptionKey?: string;
  readonly authProvider?: AuthProvider;
  /** For `${NAME}` values. By default the process's. */
  readonly env?: NodeJS.ProcessEnv;
}

type Request = Omit<AuthRequest, 'headers'>;

interface SentToken {
  readonly cache: TokenCache;
  readonly token: string;
  readonly isOAuth: boolean;
}

// A refreshed card may ask for other scopes while calls still run on the old one.
/** @limit The tokens that one OAuth2 entry keeps, each for other scopes. */
const MAX_GRANTS_PER_ENTRY = 8;
const NO_ENTRIES: ReadonlyMap<string, Entry> = new Map();

/** Makes the credentials of each request to an agent, from the credentials file and the AuthProvider. */
export class AgentAuthenticator {
  private readonly credentials: RotatingFiles<Credentials>;
  private readonly provider: AuthProvider | undefined;
  private readonly tokens = new WeakMap<Entry, LRUCache<string, TokenCache>>();
  private readonly sent = new WeakMap<AuthHeaders, readonly SentToken[]>();
  private readonly knownUnused = new Set<string>();

  /** Logins go through `dispatcher`, which no PROTOCOL log may observe. Throws for credentials that cannot be used. */
  constructor(
    options: AgentAuthOptions,
    private readonly dispatcher: Dispatcher,
    private readonly logger: A2atLogger,
  ) {
    const { credentials, env = process.env, credentialEncryptionKey = env.A2AT_CRED_KEY ?? '' } = options;
    const path = options.credentialsPath ? resolve(options.credentialsPath) : undefined;
    if (path && credentials)
      throw new A2atError('credentials.invalid', 'Give credentialsPath or credentials, not both');
    this.provider = options.authProvider;
    let loaded: Credentials = new Map();
    const load = () => {
      const document = path ? readDocumentFile(path, { keepSpelling: true }) : (credentials ?? {});
      const parsed = parseCredentials(document, path ?? 'The credentials', credentialEncryptionKey, env);
      return (loaded = keepingUnchanged(loaded, parsed));
    };
    this.credentials = new RotatingFiles(path ? [path] : [], load, logger);
  }

  /** Call it before every request. A rejection means that the request must not be sent. */
  async headersFor(request: Request, skill?: string): Promise<AuthHeaders> {
    const { agent, card } = request;
    const entries = this.entriesOf(agent);
    const needs = needsOf(agent, card, entries, !!this.provider, skill);
    if (needs.length === 0 && entries.size > 0 && !this.knownUnused.has(agent)) {
      this.knownUnused.add(agent);
      const reason = 'the card requires none of these schemes';
      log(this.logger, 'warn', 'CREDENTIALS_UNUSED', { agent, schemes: [...entries.keys()], reason });
    }
    return this.authOf(request, needs);
  }

  /** For the request that fetches an agent's card, when no scheme is known yet. */
  headersForCard(agent: string, signal: AbortSignal): Promise<AuthHeaders> {
    const card = AgentCard.fromJSON({ name: agent });
    return this.authOf({ agent, card, signal }, needsWithoutCard(this.entriesOf(agent)));
  }

  /**
   * Forgets the tokens that a 401 refused, so that the next request logs in again. Returns true if the refused request
   * should be sent once more, which is so for OAuth2.
   */
  rejected(auth: AuthHeaders): boolean {
    const sent = this.sent.get(auth) ?? [];
    for (const { cache, token } of sent) cache.forget(token);
    return sent.some(({ isOAuth }) => isOAuth);
  }

  private entriesOf(agent: string): ReadonlyMap<string, Entry> {
    return this.credentials.current().get(agent.trim()) ?? NO_ENTRIES;
  }

  private async authOf(request: Request, needs: readonly Need[]): Promise<AuthHeaders> {
    if (needs.length === 0 && !this.provider) return NO_AUTH;
    const { agent, signal } = request;
    const sources: AuthHeaders[] = [];
    const sent: SentToken[] = [];
    for (const need of needs) {
      const { entry, grant } = need;
      if ('token' in entry) {
        sources.push(placeCredential(agent, entry.token, need));
        continue;
      }
      const cache = this.cacheOf(agent, entry, grant);
      const token = await cache.token(signal);
      sent.push({ cache, token, isOAuth: entry.kind === 'oauth' });
      sources.push(placeCredential(agent, token, need));
    }
    if (this.provider) sources.push(await providedHeaders(this.provider, request));
    const auth = {
      ...mergeCredentials(agent, sources),
      secrets: longestFirst(sources.flatMap(({ secrets }) => secrets)),
    };
    this.sent.set(auth, sent);
    return auth;
  }

  private cacheOf(agent: string, entry: LoginEntry | OAuthEntry, grant: Grant | undefined): TokenCache {
    const caches = this.tokens.get(entry) ?? new LRUCache<string, TokenCache>({ max: MAX_GRANTS_PER_ENTRY });
    const key = JSON.stringify(grant ?? null);
    const known = caches.get(key);
    if (known) return known;
    const url = new URL(entry.kind === 'login' ? entry.loginUrl : grant!.url);
    warnOfPlaintextLogin(this.logger, url, { agent, server: url.origin });
    const cache = new TokenCache((signal) => {
      const attempt = new LoginAttempt(this.dispatcher, JSON.stringify(agent), signal);
      return entry.kind === 'login' ? logIn(attempt, entry) : logInAsClient(attempt, entry, grant!);
    });
    this.tokens.set(entry, caches.set(key, cache));
    return cache;
  }
}

/** An entry that did not change stays the same object, and so keeps its token. */
function keepingUnchanged(earlier: Credentials, parsed: Credentials): Credentials {
  const kept = (agent: string, [scheme, entry]: [string, Entry]): [string, Entry] => {
    const old = earlier.get(agent)?.get(scheme);
    return [scheme, old && isDeepStrictEqual(old, entry) ? old : entry];
  };
  return new Map([...parsed].map(([agent, entries]) => [agent, new Map([...entries].map((one) => kept(agent, one)))]));
}

async function providedHeaders(provider: AuthProvider, request: Request): Promise<AuthHeaders> {
  const headers: Record<string, string> = {};
  // The host's message goes only into the cause, which reaches no event or history.
  const wrap = (cause: unknown) => {
    const secrets = Object.entries(headers).flatMap(([name, value]) => secretsIn([name, String(value)]));
    return new A2atError('auth.provider_failed', `The AuthProvider failed for ${JSON.stringify(request.agent)}`, {
      cause: redactError(cause, longestFirst(secrets)),
    });
  };
  await callHost(() => provider.applyAuth({ ...request, headers }), request.signal, wrap);
  return authHeadersOf(headers, 'The AuthProvider');
}
