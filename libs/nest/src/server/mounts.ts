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

/** Nest reads the list of exclusions before we know our paths, so there has to be one to add to. */
export function reserveExclusions(config: ApplicationConfig): void {
  const options = config.getGlobalPrefixOptions();
  if (!options.exclude) config.setGlobalPrefixOptions({ ...options, exclude: [] });
}

const escaped = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

/** Keeps an agent's routes out of the global prefix. Nest then mounts the app's wildcard middleware on them too. */
export function excludeFromGlobalPrefix(config: ApplicationConfig, mount: Mount): void {
  if (!/[^/]/.test(config.getGlobalPrefix())) return;
  const { base, stems, wildcard, guardedCardPaths } = mount;
  const exclude = (path: string, requestMethod: RequestMethod, pattern: string) =>
    config.getGlobalPrefixOptions().exclude?.push({ path, requestMethod, pathRegex: new RegExp(`^${pattern}`) });
  // A pattern is tested against paths as they are declared. It spares the app's own routes below the prefix.
  if (base === '/') {
    exclude('/', RequestMethod.POST, '/$');
    for (const stem of stems) exclude(`${stem}*${wildcard}`, RequestMethod.ALL, `${escaped(stem)}\\*`);
  } else {
    exclude(`${base}{/*${wildcard}}`, RequestMethod.ALL, `${escaped(base)}(/?$|/?[*{(]|/message|/tasks)`);
  }
  for (const path of guardedCardPaths) exclude(path, RequestMethod.GET, `${escaped(path)}$`);
}
