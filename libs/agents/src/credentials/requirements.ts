import type { AgentCard, SecurityRequirement, SecurityScheme } from '@a2a-js/sdk';
import { httpUrlOf, type Grant } from '../../../net/src/index.js';
import { A2atError, originOf } from '../../../protocol/src/index.js';
import type { Entry, OAuthEntry } from './credential-entries.js';

export type Scheme = SecurityScheme['scheme'];

/** One credential that a request needs. */
export interface Need {
  readonly entry: Entry;
  /** What the card declares, if it does. */
  readonly scheme?: Scheme;
  /** For an OAuth2 entry. */
  readonly grant?: Grant;
}

type Entries = ReadonlyMap<string, Entry>;

/** The schemes that must all be met, each with its scopes. */
type Alternative = readonly (readonly [string, string[]])[];

/** Why an entry that exists cannot meet its scheme. */
interface Obstacle {
  readonly code: string;
  readonly problem: string;
}

const KIND_NAMES = { login: 'a login_url', oauth: 'a client_id', key: 'an api_key', basic: 'a username and password' };

/**
 * The credentials to send: those for the first of the card's requirements that the entries meet, together with one of
 * the skill's. Throws if none can be met.
 */
export function needsOf(
  agent: string,
  card: AgentCard,
  entries: Entries,
  hasProvider: boolean,
  skillId?: string,
): Need[] {
  const declared = card.securitySchemes ?? {};
  if (Object.keys(declared).length === 0) return [];
  const outcomeOf = (schemes: Alternative) => schemes.map(([name, scopes]) => needOf(card, name, scopes, entries));
  const ofSkill = alternativesOf(card, card.skills.find(({ id }) => id === skillId)?.securityRequirements);
  const mayGoUnmet = hasProvider || ofSkill.some((schemes) => schemes.length === 0);
  const added = ofSkill.find((schemes) => isMet(outcomeOf(schemes))) ?? (mayGoUnmet ? [] : ofSkill[0]!);
  const alternatives = alternativesOf(card, card.securityRequirements).map((schemes) => joined(schemes, added));
  const outcomes = alternatives.map(outcomeOf);
  const met = outcomes.find(isMet);
  if (met) return met;

  const obstacle = outcomes.flat().find((one): one is Obstacle => !!one && 'problem' in one);
  if (obstacle) throw new A2atError(obstacle.code, `${JSON.stringify(agent)} ${obstacle.problem}`);
  if (hasProvider || alternatives.some((schemes) => schemes.length === 0)) return [];
  const wanted = alternatives
    .map((schemes) => schemes.map(([name]) => described(name, declared[name]?.scheme)).join(' and '))
    .join(', or ');
  throw new A2atError(
    'auth.missing_credentials',
    `${JSON.stringify(agent)} requires ${wanted}. Add that under its name in the credentials file, or give an AuthProvider`,
  );
}

/** The ways to meet the requirements. Where there are no requirements, there is one way, which asks for nothing. */
function alternativesOf({ securitySchemes }: AgentCard, requirements: SecurityRequirement[] = []): Alternative[] {
  if (requirements.length === 0) return [[]];
  return requirements.map(({ schemes }) =>
    Object.entries(schemes)
      // A client certificate is the business of the TLS policy, or of a sidecar.
      .filter(([name]) => securitySchemes[name]?.scheme?.$case !== 'mtlsSecurityScheme')
      .map(([name, scopes]) => [name, scopes?.list ?? []] as const),
  );
}

function joined(first: Alternative, second: Alternative): Alternative {
  const all = new Map(first);
  for (const [name, scopes] of second) all.set(name, [...new Set([...(all.get(name) ?? []), ...scopes])]);
  return [...all];
}

const isMet = (all: (Need | Obstacle | undefined)[]): all is Need[] =>
  all.length > 0 && all.every((one) => one && 'entry' in one);

/** The credentials for fetching a card: the first entry that can be used without knowing the card. */
export function needsWithoutCard(entries: Entries): Need[] {
  const needs = [...entries.values()].flatMap((entry): Need[] => {
    if (entry.kind !== 'oauth') return [{ entry }];
    const grant = ownGrant(entry, []);
    return grant ? [{ entry, grant }] : [];
  });
  return needs.slice(0, 1);
}

function needOf(card: AgentCard, name: string, scopes: string[], entries: Entries): Need | Obstacle | undefined {
  const scheme = card.securitySchemes[name]?.scheme;
  const entry = entries.get(name) ?? entryByKind(card, scheme, entries);
  if (!entry) return undefined;
  const obstacle = (code: string, why: string) => ({ code, problem: `requires ${described(name, scheme)}, ${why}` });
  if (!canServe(entry, scheme)) {
    return obstacle('auth.missing_credentials', `which an entry with ${KIND_NAMES[entry.kind]} cannot meet`);
  }
  if (entry.kind !== 'oauth') return { entry, scheme };
  const own = ownGrant(entry, scopes);
  if (own) return { entry, scheme, grant: own };

  const { tokenUrl, discoveryUrl } = urlsOf(scheme);
  const url = httpUrlOf(tokenUrl || discoveryUrl);
  const fix = 'Give the entry a token_url';
  if (!url) return obstacle('auth.missing_credentials', `and its card has no URL for client credentials. ${fix}`);
  const onlyOrigin = originOf(card);
  if (onlyOrigin !== undefined && url.origin !== onlyOrigin) {
    const why = `and its card names ${url.origin} for the login, which is not where the card came from`;
    return obstacle('auth.untrusted_token_url', `${why}. ${fix}`);
  }
  const scope = entry.scope ?? scopes.join(' ');
  return { entry, scheme, grant: { url: url.href, discovers: !tokenUrl, scope, onlyOrigin } };
}

function ownGrant({ tokenUrl, discoveryUrl, scope }: OAuthEntry, scopes: string[]): Grant | undefined {
  const url = tokenUrl ?? discoveryUrl;
  return url ? { url, discovers: !tokenUrl, scope: scope ?? scopes.join(' ') } : undefined;
}

function urlsOf(scheme: Scheme): { tokenUrl?: string; discoveryUrl?: string } {
  if (scheme?.$case === 'openIdConnectSecurityScheme') return { discoveryUrl: scheme.value.openIdConnectUrl };
  if (scheme?.$case !== 'oauth2SecurityScheme') return {};
  const flow = scheme.value.flows?.flow;
  const tokenUrl = flow?.$case === 'clientCredentials' ? flow.value.tokenUrl : undefined;
  return { tokenUrl, discoveryUrl: scheme.value.oauth2MetadataUrl };
}

/** An entry called `oauth`, `key` or `basic` also serves the card's only scheme of that kind. */
function entryByKind({ securitySchemes }: AgentCard, scheme: Scheme, entries: Entries): Entry | undefined {
  const kind = kindFor(scheme);
  const entry = kind && !Object.hasOwn(securitySchemes, kind) ? entries.get(kind) : undefined;
  if (!entry || entry.kind !== kind) return undefined;
  return Object.values(securitySchemes).filter((other) => kindFor(other.scheme) === kind).length === 1
    ? entry
    : undefined;
}

function kindFor(scheme: Scheme): Entry['kind'] | undefined {
  if (scheme?.$case === 'oauth2SecurityScheme' || scheme?.$case === 'openIdConnectSecurityScheme') return 'oauth';
  if (scheme?.$case === 'apiKeySecurityScheme') return 'key';
  return httpSchemeOf(scheme)?.toLowerCase() === 'basic' ? 'basic' : undefined;
}

export const httpSchemeOf = (scheme: Scheme) =>
  scheme?.$case === 'httpAuthSecurityScheme' ? scheme.value.scheme.trim() : undefined;

function canServe({ kind, authHeader }: Entry, scheme: Scheme): boolean {
  if (kind === 'login' || authHeader || !scheme) return true;
  if (kind === 'basic') return kindFor(scheme) === 'basic';
  if (scheme.$case === 'apiKeySecurityScheme') {
    return /^(header|query|cookie)$/i.test(scheme.value.location) && scheme.value.name !== '';
  }
  // These HTTP schemes need a password or a challenge, so a plain token cannot meet them.
  return !/^(basic|digest|negotiate|ntlm)$/i.test(httpSchemeOf(scheme) ?? '');
}

function described(name: string, scheme: Scheme): string {
  if (scheme?.$case === 'apiKeySecurityScheme') return `${name} (an API key in a ${scheme.value.location || '?'})`;
  if (scheme?.$case === 'httpAuthSecurityScheme') return `${name} (HTTP ${scheme.value.scheme})`;
  return kindFor(scheme) === 'oauth' ? `${name} (OAuth2)` : name;
}
