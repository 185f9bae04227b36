import type { Type } from '@nestjs/common';
import { A2atError } from '../../protocol/src/index.js';

const UNCONFIGURED = Symbol('unconfigured');

/** Can be injected, opens nothing, and answers each call with the setting that it lacks. */
export function unconfigured<T extends object>(type: Type<T>, keys: string): T {
  const prototype = type.prototype as object;
  const refuse = () => Promise.reject(new A2atError('config.missing', `${type.name} is not configured; set ${keys}`));
  const methods = Object.getOwnPropertyNames(prototype).filter((name) => name !== 'constructor');
  const refusals = Object.fromEntries(methods.map((name) => [name, refuse]));
  return Object.assign(Object.create(prototype) as T, refusals, { [UNCONFIGURED]: true });
}

/** The client if it was configured, or if the app put its own in its place. */
export function ifUsable<T extends object>(client: T): T | undefined {
  return UNCONFIGURED in client ? undefined : client;
}
