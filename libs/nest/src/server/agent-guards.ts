import { isDeepStrictEqual } from 'node:util';
import type { CanActivate, ExecutionContext, Type } from '@nestjs/common';
import { ContextIdFactory, MetadataScanner, type ModuleRef, type ModulesContainer } from '@nestjs/core';
import { isObservable, lastValueFrom } from 'rxjs';
import { guardMadeIn } from '../internals/guards.js';
import { guardsOn, isNestsKey, otherEnhancersOn, type Guard } from '../internals/metadata.js';

type GuardSource = (request: object) => CanActivate | Promise<CanActivate>;

/** The guards on an agent's classes and on their methods. Any of them guards the whole agent. */
export function declaredGuards(types: readonly Type<object>[]): Guard[] {
  const targets = types.flatMap((type) => {
    const prototype = type.prototype as Record<string, object>;
    return [type, ...new MetadataScanner().getAllMethodNames(prototype).map((name) => prototype[name] as object)];
  });
  return [...new Set(targets.flatMap(guardsOn))];
}

/** The instance of a request-scoped provider for a request, which shares it with the request's other providers. */
export function resolveForRequest<T>(module: ModuleRef, token: Type<T> | string | symbol, request: object): Promise<T> {
  const contextId = ContextIdFactory.getByRequest(request);
  module.registerRequestByContextId(request, contextId);
  return module.resolve<T>(token, contextId, { strict: true });
}

/** One guard that runs an agent's guards in order, or undefined where it has none. */
export async function agentGuard(
  types: readonly Type<object>[],
  module: ModuleRef,
  modules: ModulesContainer,
): Promise<CanActivate | undefined> {
  const sourceOf = async (guard: Guard): Promise<GuardSource> => {
    if (typeof guard !== 'function') return () => guard;
    const made = guardMadeIn(module, guard, modules);
    if (made === 'per-request') return (request) => resolveForRequest(module, guard, request);
    // Nest does not look for the guards of what a factory makes.
    const instance = made ?? (await module.create(guard));
    return () => instance;
  };
  const sources = await Promise.all(declaredGuards(types).map(sourceOf));
  if (sources.length === 0) return undefined;
  return {
    async canActivate(context: ExecutionContext) {
      for (const source of sources) {
        const verdict = (await source(context.switchToHttp().getRequest())).canActivate(context);
        if (!(await (isObservable(verdict) ? lastValueFrom(verdict) : verdict))) return false;
      }
      return true;
    },
  };
}

/** What the app's decorators, such as `@Roles()`, have put on a class or a method. */
function appMetadataOf(source: object | undefined): [key: unknown, value: unknown][] {
  const keys = source ? (Reflect.getMetadataKeys(source) as unknown[]) : [];
  return keys.filter((key) => !isNestsKey(key)).map((key) => [key, Reflect.getMetadata(key, source as object)]);
}

const methodsOf = (type: Type<object>) => type.prototype as Partial<Record<string, object>>;

/** The metadata that guards are shown, as that of the route's handler. */
export function agentMetadata(types: readonly Type<object>[]): Map<unknown, unknown> {
  return new Map(
    types.flatMap((type) => [type, methodsOf(type).handle, methodsOf(type).execute].flatMap(appMetadataOf)),
  );
}

/** Guards run before a message's method is known, so a `@Roles()` on one of these alone would protect nothing. */
export function methodsWithUnseenMetadata(types: readonly Type<object>[]): string[] {
  const seen = agentMetadata(types);
  return ['handleAuthorization', 'handleSubscription'].filter((name) =>
    types
      .flatMap((type) => appMetadataOf(methodsOf(type)[name]))
      .some(([key, value]) => !isDeepStrictEqual(seen.get(key), value)),
  );
}

/**
 * A skill's metadata laid over its class's, or undefined where that is what the route has. That of `handle` is left
 * out, since a laxer `@Roles()` or a `@Public()` there must not open a skill.
 */
export function skillMetadata(types: readonly Type<object>[], method: string): Map<unknown, unknown> | undefined {
  const metadata = new Map([...types, ...types.map((type) => methodsOf(type)[method])].flatMap(appMetadataOf));
  return isDeepStrictEqual(metadata, agentMetadata(types)) ? undefined : metadata;
}

/** Nest's decorators on the classes or these methods of theirs that do nothing on an agent. */
export function unappliedDecorators(types: readonly Type<object>[], methods: readonly string[]): string[] {
  const targets = types.flatMap((type) => [type, ...methods.flatMap((name) => methodsOf(type)[name] ?? [])]);
  return otherEnhancersOn(targets);
}
