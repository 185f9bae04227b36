import { Inject, Injectable, type InjectionToken } from '@nestjs/common';
import { DiscoveryService, type ModuleRef } from '@nestjs/core';
import { A2atError } from '../../protocol/src/index.js';
import { checkProviderRecords, providerRecords, type ProviderRecord } from './internals/providers.js';
import { OVERRIDE_SHAPES } from './tokens.js';

/** A provider of the app. */
export interface FoundProvider<T> {
  /** The class or token, for messages. */
  readonly name: string;
  readonly token: InjectionToken;
  /** The ModuleRef of the module that holds it. */
  readonly module: ModuleRef;
  /** False where it, or something that it injects, is request-scoped. Reliable from onModuleInit on. */
  isSingleton(): boolean;
  /** The singleton, made first if need be. Waits for ever if the provider injects the one that asks. */
  instance(): Promise<T>;
}

export interface DecoratedProvider<T, M> extends FoundProvider<T> {
  readonly metadata: M;
}

/** Finds the app's providers in any of its modules, exported or not. */
@Injectable()
export class AppProviders {
  constructor(@Inject(DiscoveryService) private readonly discovery: DiscoveryService) {
    checkProviderRecords(discovery, AppProviders);
  }

  withToken<T>(token: InjectionToken): FoundProvider<T>[] {
    return this.recordsOf(token).map(found<T>);
  }

  /** The app's value for an override token, or undefined where it gives none. */
  async override<T>(token: symbol): Promise<T | undefined> {
    const value = await this.only<T>(token)?.instance();
    return value == null ? undefined : checked(token, value);
  }

  /** Like `override`, for a value that is made at first use, so that it may itself inject our clients. */
  lateOverride<T>(token: symbol): (() => Promise<T>) | undefined {
    const provider = this.only<T>(token);
    if (!provider) return undefined;
    return async () => {
      if (!provider.isSingleton()) throw invalid(token, 'must be a singleton, since a call may outlive its request');
      return checked(token, await provider.instance());
    };
  }

  /**
   * The providers whose class carries the metadata. A factory's product is seen only once it is made, so ask from
   * onModuleInit on; the class in `provide` counts too, which lets `overrideProvider` put a plain object in its place.
   */
  decorated<T, M>(key: symbol | string): DecoratedProvider<T, M>[] {
    return providerRecords(this.discovery).flatMap((record) => {
      if (record.isAlias) return [];
      const classes: unknown[] = [record.maker, (record.instance as object | null)?.constructor, record.token];
      const metadata = classes
        .map((type) => (typeof type === 'function' ? (Reflect.getMetadata(key, type) as M | undefined) : undefined))
        .find((value) => value !== undefined);
      return metadata === undefined ? [] : { ...found<T>(record), metadata };
    });
  }

  hasProviderNamed(name: string): boolean {
    return providerRecords(this.discovery).some((record) => record.name === name);
  }

  /** The instances that modules of this name provide. */
  instancesIn(moduleName: string): unknown[] {
    return providerRecords(this.discovery).flatMap((each) => (each.moduleName === moduleName ? [each.instance] : []));
  }

  private recordsOf(token: InjectionToken): ProviderRecord[] {
    return providerRecords(this.discovery).filter((record) => record.token === token);
  }

  /** Refuses two different providers, since the order of imports would decide which one counts. */
  private only<T>(token: symbol): FoundProvider<T> | undefined {
    const records = this.recordsOf(token);
    if (new Set(records.map(({ maker, instance }) => maker ?? instance)).size > 1) {
      const modules = records.map(({ moduleName }) => moduleName).join(' and ');
      throw invalid(token, `has different providers in ${modules}; keep one`);
    }
    return records[0] && found<T>(records[0]);
  }
}

/** The compiler does not check what is provided under a token. */
function checked<T>(token: symbol, value: T): T {
  const shape = OVERRIDE_SHAPES.get(token);
  if (!shape || typeof (value as Record<string, unknown> | undefined)?.[shape.method] === 'function') return value;
  throw invalid(token, `must be ${shape.name}`);
}

function invalid(token: symbol, problem: string): A2atError {
  return new A2atError('config.invalid', `${token.description?.replace('nestjs-a2at.', '')} ${problem}`);
}

function found<T>({ name, token, module, isSingleton }: ProviderRecord): FoundProvider<T> {
  let instance: Promise<T> | undefined;
  return { name, token, module, isSingleton, instance: () => (instance ??= injected<T>(module, token)) };
}

// Unlike ModuleRef.get, injection waits for a provider that is still being made.
async function injected<T>(module: ModuleRef, token: InjectionToken): Promise<T> {
  class Holder {
    constructor(@Inject(token) readonly value: T) {}
  }
  return (await module.create(Holder)).value;
}
