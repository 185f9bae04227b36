import type { Type } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { assume } from './assumptions.js';

/** Nest destroys modules by rising distance from the root, and gives none a distance below zero. */
const DISTANCES = { first: -2, second: -1 };

/** Has Nest destroy the module that holds this provider ahead of all the app's modules, and start it after them. */
export function destroyEarly(modules: ModulesContainer, provider: Type<object>, place: keyof typeof DISTANCES): void {
  assume('module-distance', () => {
    const module = [...modules.values()].find(({ providers }) => providers.has(provider))!;
    if (typeof module.distance !== 'number') return false;
    module.distance = DISTANCES[place];
    return module.distance === DISTANCES[place];
  });
}
