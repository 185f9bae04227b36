import type { AppProviders } from '../app-providers.js';

/** Neither package is a dependency of ours, so their guards are known by name: each with the module that it needs. */
const KNOWN_GUARDS = new Map([
  ['ClsGuard', 'ClsRootModule'],
  ['ThrottlerGuard', 'ThrottlerModule'],
]);

/**
 * Whether any of the guards may authenticate. An unknown guard counts as doing so, because it may let in callers whom
 * it does not name, and they must not share their tasks. `listed` are those that the app declares not to.
 */
export function mayAuthenticate(guards: readonly object[], app: AppProviders, listed: readonly object[] = []): boolean {
  const providedFor = (guardName: string) => {
    const moduleName = KNOWN_GUARDS.get(guardName);
    return moduleName ? app.instancesIn(moduleName) : [];
  };
  // Unless told to mount its guard, nestjs-cls registers a plain object that does nothing.
  const ofCls = providedFor('ClsGuard');
  const isHarmless = (guard: object) => {
    const type = typeof guard === 'function' ? guard : guard.constructor;
    if (listed.includes(guard) || listed.includes(type) || ofCls.includes(guard)) return true;
    // A subclass may do anything, under any name.
    const isSubclass = Object.getPrototypeOf(type) !== Function.prototype;
    return !isSubclass && providedFor(type.name).length > 0;
  };
  return !guards.every(isHarmless);
}
