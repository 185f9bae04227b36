import type { ApplicationConfig, ModulesContainer } from '@nestjs/core';

/** Neither package is a dependency of ours, so their guards are known by name: each with the module that it needs. */
const KNOWN_GUARDS = new Map([
  ['ClsGuard', 'ClsRootModule'],
  ['ThrottlerGuard', 'ThrottlerModule'],
]);

/**
 * Whether any guard, of the app's global ones and those given, may authenticate. One that is not
 * known counts as doing so: it may let in callers whom it does not name, and they must not share their tasks.
 */
export function mayAuthenticate(
  guards: readonly object[],
  config: ApplicationConfig,
  container: ModulesContainer,
  listed: readonly object[] = [],
): boolean {
  const modules = [...container.values()];
  // Unless told to mount its guard, nestjs-cls registers a plain object that does nothing.
  const ofCls = modules
    .filter(({ name }) => name === KNOWN_GUARDS.get('ClsGuard'))
    .flatMap(({ providers }) => [...providers.values()].map(({ instance }): unknown => instance));
  const isHarmless = (guard: object) => {
    const type = typeof guard === 'function' ? guard : guard.constructor;
    if (listed.includes(guard) || listed.includes(type) || ofCls.includes(guard)) return true;
    // A subclass may do anything, under any name.
    const isSubclass = Object.getPrototypeOf(type) !== Function.prototype;
    return !isSubclass && modules.some(({ name }) => name === KNOWN_GUARDS.get(type.name));
  };
  const global = [...config.getGlobalGuards(), ...config.getGlobalRequestGuards().map((each) => each.metatype ?? each)];
  return ![...global, ...guards].every(isHarmless);
}
