import { RequestMethod } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { CARD_PATHS } from '../../../server/src/bindings/index.js';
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

// Each stops short of a whole segment, so that the wildcard is never empty.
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
const hasGlobalPrefix = (config: ApplicationConfig) => /[^/]/.test(config.getGlobalPrefix());

/** Its pattern is tested against paths as they are declared. */
const exclusion = (path: string, requestMethod: RequestMethod, pattern: string) => ({
  path,
  requestMethod,
  pathRegex: new RegExp(`^${pattern}`),
});

/**
 * Keeps the agents' prefixes out of the global one, and spares the app's own routes below them. The app sets its prefix
 * after we are made, and its middleware's `exclude()` reads the exclusions before we configure, so Nest's first read adds them.
 */
export function excludePrefixes(config: ApplicationConfig, prefixes: () => readonly string[]): void {
  const read = config.getGlobalPrefixOptions.bind(config);
  let completed: object | undefined;
  config.getGlobalPrefixOptions = () => {
    const options = read();
    if (options === completed || !hasGlobalPrefix(config)) return options;
    completed = options;
    const below = String.raw`(/?$|/?[*{(]|/message|/tasks|/extendedAgentCard|/\.well-known/agent)`;
    const ours = prefixes()
      .filter(Boolean)
      .map((prefix) => exclusion(`${prefix}{/*path}`, RequestMethod.ALL, escaped(prefix) + below));
    options.exclude = [...(options.exclude ?? []), ...ours];
    return options;
  };
}

/** The same for an agent's paths at the root. Nest then mounts the app's wildcard middleware on them too. */
export function excludeRootPaths(config: ApplicationConfig, { base, stems, wildcard, guardedCardPaths }: Mount): void {
  if (!hasGlobalPrefix(config)) return;
  const { exclude } = config.getGlobalPrefixOptions();
  if (base === '/') {
    exclude?.push(exclusion('/', RequestMethod.POST, '/$'));
    for (const stem of stems) exclude?.push(exclusion(`${stem}*${wildcard}`, RequestMethod.ALL, `${escaped(stem)}\\*`));
  }
  for (const path of guardedCardPaths) exclude?.push(exclusion(path, RequestMethod.GET, `${escaped(path)}$`));
}
