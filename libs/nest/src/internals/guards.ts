import { UseGuards, type CanActivate, type Type } from '@nestjs/common';
import {
  ContextIdFactory,
  ModuleRef,
  type ApplicationConfig,
  type ExternalContextCreator,
  type ModulesContainer,
} from '@nestjs/core';
import { assume } from './assumptions.js';

/** The app's global guards. One that is request-scoped is given as its class or its factory. */
export function globalGuards(config: ApplicationConfig): object[] {
  assume('global-guards', () => [config.getGlobalGuards(), config.getGlobalRequestGuards()].every(Array.isArray));
  return [...config.getGlobalGuards(), ...config.getGlobalRequestGuards().map((each) => each.metatype ?? each)];
}

/**
 * The guard that Nest made in a module for `@UseGuards(type)`, if it made one. `ModuleRef.get` does not serve: it
 * prefers a provider of the same class, which `overrideGuard` leaves alone.
 */
export function guardMadeIn(
  module: ModuleRef,
  type: Type<CanActivate>,
  modules: ModulesContainer,
): CanActivate | 'per-request' | undefined {
  const host = [...modules.values()].find((each) => each.getProviderByKey(ModuleRef)?.instance === module);
  assume('module-injectables', () => host?.injectables instanceof Map);
  const made = host?.injectables.get(type);
  if (!made) return undefined;
  return made.isDependencyTreeStatic() && !made.isTransient ? (made.instance as CanActivate) : 'per-request';
}

/** What guards are shown as the class and the handler of a request. */
export interface GuardedMethod {
  readonly className: string;
  readonly method: string;
  readonly metadata: ReadonlyMap<unknown, unknown>;
  /** It runs after the global guards. */
  readonly guard: CanActivate | undefined;
}

const GUARDS_ONLY = { guards: true, interceptors: false, filters: false };

/** A function that runs the guards on a request outside any route, and rejects as they do. */
export function guardRunner(
  contexts: ExternalContextCreator,
  { className, method, metadata, guard }: GuardedMethod,
): (request: object, response: unknown) => Promise<unknown> {
  // These stand-ins have only the names of the real class and method, whose own guards Nest would run a second time.
  const host = new (Object.defineProperty(class {}, 'name', { value: className }))();
  const handler = Object.defineProperty(() => undefined, 'name', { value: method });
  for (const [key, value] of metadata) Reflect.defineMetadata(key, value, handler);
  if (guard) UseGuards(guard)(host, method, { value: handler });
  assume('external-context', () => typeof contexts.create(host, handler, method) === 'function');
  return (request, response) => {
    const id = ContextIdFactory.getByRequest(request);
    const guarded = contexts.create(host, handler, method, undefined, undefined, id, undefined, GUARDS_ONLY, 'http');
    return guarded(request, response);
  };
}
