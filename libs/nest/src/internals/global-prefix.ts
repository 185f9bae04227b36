import type { RequestMethod } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { assume } from './assumptions.js';

/** Routes that the app's global prefix leaves out. */
export interface Exclusion {
  /** Nest mounts the app's wildcard middleware on this path too. */
  readonly path: string;
  readonly requestMethod: RequestMethod;
  /** Nest tests it against paths as they are declared, not as they are requested. */
  readonly pathRegex: RegExp;
}

export function globalPrefixOf(config: ApplicationConfig): string {
  assume('prefix-exclusions', () => typeof config.getGlobalPrefix === 'function');
  // An app may have set its prefix from a variable that is unset.
  return config.getGlobalPrefix() ?? '';
}

const hasGlobalPrefix = (config: ApplicationConfig) => /[^/]/.test(globalPrefixOf(config));

/**
 * Adds exclusions when Nest first reads them. No hook comes at the right time: the app sets its prefix after providers
 * are made, and a middleware's `exclude()` reads the exclusions before our module is configured.
 */
export function excludeOnFirstRead(config: ApplicationConfig, exclusions: () => readonly Exclusion[]): void {
  assume('prefix-exclusions', () => config.getGlobalPrefixOptions() === config.getGlobalPrefixOptions());
  const read = config.getGlobalPrefixOptions.bind(config);
  let completed: object | undefined;
  config.getGlobalPrefixOptions = () => {
    const options = read();
    if (options === completed || !hasGlobalPrefix(config)) return options;
    completed = options;
    options.exclude = [...(options.exclude ?? []), ...exclusions()];
    return options;
  };
}

/** Adds more exclusions to the list that `excludeOnFirstRead` made. Call it before Nest registers routes. */
export function excludeNow(config: ApplicationConfig, exclusions: readonly Exclusion[]): void {
  if (!hasGlobalPrefix(config)) return;
  const { exclude } = config.getGlobalPrefixOptions();
  // The app's own exclusions show the form that Nest expects.
  assume('prefix-exclusions', () => exclude!.every((each) => 'pathRegex' in each && 'requestMethod' in each));
  exclude?.push(...exclusions);
}
