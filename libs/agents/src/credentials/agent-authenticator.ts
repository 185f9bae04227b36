import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { AgentCard } from '@a2a-js/sdk';
import type { Dispatcher } from 'undici';
import {
  authHeadersOf,
  longestFirst,
  NO_AUTH,
  RotatingFiles,
  secretsIn,
  TokenCache,
  type AuthHeaders,
} from '../../../net/src/index.js';
import { abortable, readDocumentFile, redactError, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, abortErrorOf } from '../../../protocol/src/index.js';
import { logIn } from './agent-login.js';
import type { AuthProvider, AuthRequest } from './auth-provider.js';
import { parseCredentials, type LoginSettings } from './credentials-file.js';

export interface AgentAuthOptions {
  /** A JSON or YAML credentials file. It is read again when it changes. */
  readonly credentialsPath?: string;
  /** The content of such a file, in place of `credentialsPath`. */
  readonly credentials?: object;
  /** 64 hex digits, for `enc:` values. By default `A2AT_CRED_KEY`. */
  readonly credentialEncryptionKey?: string;
  readonly authProvider?: AuthProvider;
}

interface Session {
  readonly settings: LoginSettings;
  readonly tokens: TokenCache;
}

/** Card name → security scheme name → session. */
type Sessions = ReadonlyMap<string, ReadonlyMap<string, Session>>;

/** Yields the headers that authenticate a request to an agent, from the credentials file and the AuthProvider. */
export class AgentAuthenticator {
  private readonly sessions: RotatingFiles<Sessions>;
  private readonly provider: AuthProvider | undefined;
  private readonly sent = new WeakMap<AuthHeaders, readonly (readonly [Session, string])[]>();

  /** Logins go through `dispatcher`, which no PROTOCOL log may observe. Throws for credentials that cannot be used. */
  constructor(
    options: AgentAuthOptions,
    private readonly dispatcher: Dispatcher,
    logger: A2atLogger,
  ) {
    const { credentials, credentialEncryptionKey = process.env.A2AT_CRED_KEY ?? '' } = options;
    const path = options.credentialsPath ? resolve(options.credentialsPath) : undefined;
    if (path && credentials)
      throw new A2atError('credentials.invalid', 'Give credentialsPath or credentials, not both');
    this.provider = options.authProvider;
    let sessions: Sessions = new Map();
    const load = () => {
      const document = path ? readDocumentFile(path, { keepSpelling: true }) : (credentials ?? {});
      const parsed = parseCredentials(document, path ?? 'The credentials', credentialEncryptionKey);
      const earlier = sessions;
      sessions = new Map([...parsed].map(([agent, all]) => [agent, this.sessionsOf(agent, all, earlier.get(agent))]));
      return sessions;
    };
    this.sessions = new RotatingFiles(path ? [path] : [], load, logger);
  }

  /** Call it before every request. A rejection means that the request must not be sent. */
  async headersFor(request: Omit<AuthRequest, 'headers'>): Promise<AuthHeaders> {
    const { agent, card, signal } = request;
    const required = this.requiredSessions(agent, card);
    if (required.length === 0 && !this.provider) return NO_AUTH;

    const sources: AuthHeaders[] = [];
    const tokens: [Session, string][] = [];
    for (const [scheme, session] of required) {
      const token = await session.tokens.token(signal);
      tokens.push([session, token]);
      const headers = tokenHeaders(token, session.settings, card.securitySchemes[scheme]);
      sources.push(authHeadersOf(headers, `The login to ${JSON.stringify(agent)}`));
    }
    if (this.provider) sources.push(await providedHeaders(this.provider, request));
    const secrets = longestFirst([
      ...tokens.flatMap(([{ settings }, token]) => [token, ...settings.secrets]),
      ...sources.flatMap((source) => source.secrets),
    ]);
    const auth = { headers: mergedHeaders(agent, sources), secrets };
    this.sent.set(auth, tokens);
    return auth;
  }

  /** After a 401: the next request logs in again. The refused one is not repeated. */
  rejected(auth: AuthHeaders): void {
    for (const [session, token] of this.sent.get(auth) ?? []) session.tokens.forget(token);
  }

  /** A session whose settings did not change keeps its token. */
  private sessionsOf(
    agent: string,
    schemes: ReadonlyMap<string, LoginSettings>,
    earlier?: ReadonlyMap<string, Session>,
  ): Map<string, Session> {
    const entries = [...schemes].map(([scheme, settings]): [string, Session] => {
      const kept = earlier?.get(scheme);
      if (kept && isDeepStrictEqual(kept.settings, settings)) return [scheme, kept];
      return [
        scheme,
        { settings, tokens: new TokenCache((signal) => logIn(this.dispatcher, agent, settings, signal)) },
      ];
    });
    return new Map(entries);
  }

  /** The sessions of the first of the card's requirements that we can meet. */
  private requiredSessions(agent: string, card: AgentCard): (readonly [string, Session])[] {
    const declared = card.securitySchemes ?? {};
    const alternatives = (card.securityRequirements ?? []).map(({ schemes }) => Object.keys(schemes));
    if (alternatives.length === 0 || Object.keys(declared).length === 0) return [];
    const sessions = this.sessions.current().get(agent.trim());
    // A client certificate is the TLS policy's business.
    const needsLogin = (scheme: string) => declared[scheme]?.scheme?.$case !== 'mtlsSecurityScheme';
    const logins = alternatives.map((schemes) => schemes.filter(needsLogin));
    const met = logins.find((schemes) => schemes.length > 0 && schemes.every((scheme) => sessions?.has(scheme)));
    if (met) return [...(sessions ?? [])].filter(([scheme]) => met.includes(scheme));
    if (this.provider || logins.some((schemes) => schemes.length === 0)) return [];
    const wanted = logins.map((schemes) => schemes.join(' and ')).join(', or ');
    throw new A2atError(
      'auth.missing_credentials',
      `${JSON.stringify(agent)} requires ${wanted}. Add that under its name in the credentials file, or give an AuthProvider`,
    );
  }
}

function tokenHeaders(
  token: string,
  { authHeader, authHeaderPrefix, acceptHeader }: LoginSettings,
  declared: AgentCard['securitySchemes'][string] | undefined,
): Record<string, string> {
  const accept: Record<string, string> = acceptHeader ? { accept: acceptHeader } : {};
  if (authHeader) return { ...accept, [authHeader]: authHeaderPrefix + token };
  const apiKey = declared?.scheme?.$case === 'apiKeySecurityScheme' ? declared.scheme.value : undefined;
  if (apiKey?.location.toLowerCase() === 'header' && apiKey.name) return { ...accept, [apiKey.name]: token };
  return { ...accept, authorization: `Bearer ${token}` };
}

async function providedHeaders(provider: AuthProvider, request: Omit<AuthRequest, 'headers'>): Promise<AuthHeaders> {
  const headers: Record<string, string> = {};
  try {
    await abortable(provider.applyAuth({ ...request, headers }), request.signal);
  } catch (cause) {
    if (request.signal.aborted) throw abortErrorOf(request.signal);
    if (A2atError.is(cause)) throw cause;
    // The host's message may hold a secret of no known form, so it stays in the cause, which reaches no event or history.
    throw new A2atError('auth.provider_failed', `The AuthProvider failed for ${JSON.stringify(request.agent)}`, {
      cause: redactError(
        cause,
        longestFirst(Object.entries(headers).flatMap(([name, value]) => secretsIn([name, String(value)]))),
      ),
    });
  }
  return authHeadersOf(headers, 'The AuthProvider');
}

function mergedHeaders(agent: string, sources: readonly AuthHeaders[]): Record<string, string> {
  const merged = new Map<string, string>();
  for (const [name, value] of sources.flatMap(({ headers }) => Object.entries(headers))) {
    if ((merged.get(name) ?? value) !== value) {
      throw new A2atError(
        'auth.header_conflict',
        `Two sources of credentials for ${JSON.stringify(agent)} give different values for the header ${name}`,
      );
    }
    merged.set(name, value);
  }
  return Object.fromEntries(merged);
}
