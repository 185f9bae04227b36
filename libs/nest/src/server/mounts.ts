import { RequestMethod } from '@nestjs/common';
import { CARD_PATHS } from '../../../server/src/bindings/index.js';
import type { Exclusion } from '../internals/global-prefix.js';
import type { ServedAgent } from './served-agent.js';

/**
 * Express and Fastify disagree on colons and on %3A, so Nest is given only the stems of an agent's paths, each
 * followed by a wildcard. A gate in front of the guards lets through what `HttpRoutes` matches, and no more.
 */
export interface Mount {
  readonly agent: ServedAgent;
  /** Where JSON-RPC is. */
  readonly base: string;
  readonly stems: readonly string[];
  /** Paths outside the prefix at which the guards cover the card. */
  readonly guardedCardPaths: readonly string[];
  readonly publicCardPaths: readonly string[];
  /** The wildcard's name, where the framework wants one. */
  readonly wildcard: string;
}

// Each stem lacks its last letter, because the wildcard after it must match at least one character.
const ROOT_STEMS = ['/messag', '/task', '/extendedAgentCar', '/v1/messag', '/v1/task', '/v1/car'];

export function mountOf(agent: ServedAgent, index: number, all: readonly ServedAgent[]): Mount {
  const { prefix, isMain, settings } = agent.options;
  const tenantStems = agent.declaredTenants
    .filter((tenant) => /^[\w.~-]+$/.test(tenant))
    .map((tenant) => `/${tenant.slice(0, -1)}`);
  const ownsWellKnown = all.some((each) => each.options.prefix === '') ? prefix === '' : isMain;
  const outside = [...(ownsWellKnown ? CARD_PATHS : []), ...(isMain && settings.cardAtRoot ? ['/'] : [])];
  return {
    agent,
    base: prefix || '/',
    stems: prefix ? [`${prefix}/`] : [...new Set([...ROOT_STEMS, ...tenantStems])],
    guardedCardPaths: settings.cardGuarded ? outside : [],
    publicCardPaths: settings.cardGuarded ? [] : [...new Set([...CARD_PATHS.map((path) => prefix + path), ...outside])],
    wildcard: `a2aPath${index}`,
  };
}

const escaped = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

const exclusion = (path: string, requestMethod: RequestMethod, pattern: string): Exclusion => ({
  path,
  requestMethod,
  pathRegex: new RegExp(`^${pattern}`),
});

/** Keeps the agents' paths below their prefixes out of the global prefix. The app's own routes there stay in it. */
export function prefixExclusions(prefixes: readonly string[]): Exclusion[] {
  const below = String.raw`(/?$|/?[*{(]|/message|/tasks|/extendedAgentCard|/\.well-known/agent)`;
  return prefixes
    .filter(Boolean)
    .map((prefix) => exclusion(`${prefix}{/*path}`, RequestMethod.ALL, escaped(prefix) + below));
}

/** Keeps an agent's paths at the root out of the global prefix. */
export function rootExclusions({ base, stems, wildcard, guardedCardPaths }: Mount): Exclusion[] {
  const cards = guardedCardPaths.map((path) => exclusion(path, RequestMethod.GET, `${escaped(path)}$`));
  if (base !== '/') return cards;
  return [
    exclusion('/', RequestMethod.POST, '/$'),
    ...stems.map((stem) => exclusion(`${stem}*${wildcard}`, RequestMethod.ALL, `${escaped(stem)}\\*`)),
    ...cards,
  ];
}
