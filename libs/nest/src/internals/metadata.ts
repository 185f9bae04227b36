import {
  Injectable,
  SetMetadata,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
  type CanActivate,
  type Type,
} from '@nestjs/common';
import { assume } from './assumptions.js';

const GUARDS_KEY = '__guards__';
const INJECTABLE_KEY = '__injectable__';
const OTHER_ENHANCERS = {
  __interceptors__: '@UseInterceptors',
  __pipes__: '@UsePipes',
  __exceptionFilters__: '@UseFilters',
};

// Nest's keys are listed one by one, because apps and libraries have keys such as `__roles__` too.
const NESTS_KEY = new RegExp(
  '^(design:.*|(self|optional):(paramtypes|properties_metadata)|scope:options|__(guards|interceptors|pipes|' +
    'exceptionFilters|injectable|controller|version|httpCode|headers|redirect|renderTemplate|sse|sseOptions)__)$',
);

export type Guard = CanActivate | Type<CanActivate>;

/** The arguments of `@UseGuards` on a class or a method. */
export const guardsOn = (target: object): Guard[] => (Reflect.getMetadata(GUARDS_KEY, target) ?? []) as Guard[];

export const isInjectable = (type: object): boolean => Reflect.hasOwnMetadata(INJECTABLE_KEY, type);

export const isNestsKey = (key: unknown): boolean => typeof key === 'string' && NESTS_KEY.test(key);

/** The names of the decorators for interceptors, pipes and filters that any of these classes or methods has. */
export const otherEnhancersOn = (targets: readonly object[]): string[] =>
  Object.entries(OTHER_ENHANCERS).flatMap(([key, name]) =>
    targets.some((target) => Reflect.hasMetadata(key, target)) ? name : [],
  );

/** Does what `@ApiExcludeController()` does, without @nestjs/swagger, which the app may not have. */
export const HiddenFromSwagger = (): ClassDecorator => SetMetadata('swagger/apiExcludeController', [true]);

/** Decorates a class and reads it back. If the guards' key changed unnoticed, agents would be served unguarded. */
export function checkMetadataKeys(): void {
  assume('metadata-keys', () => {
    class Probe {}
    const decorators = [Injectable(), UseGuards(Probe), UseInterceptors(Probe), UsePipes(Probe), UseFilters(Probe)];
    for (const decorate of decorators) decorate(Probe);
    return (
      guardsOn(Probe)[0] === Probe &&
      isInjectable(Probe) &&
      otherEnhancersOn([Probe]).length === Object.keys(OTHER_ENHANCERS).length
    );
  });
}
