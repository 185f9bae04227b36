import { Inject, Injectable, type InjectionToken } from '@nestjs/common';
import { DiscoveryService, ModuleRef } from '@nestjs/core';

type Wrapper = ReturnType<DiscoveryService['getProviders']>[number];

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
  constructor(@Inject(DiscoveryService) private readonly discovery: DiscoveryService) {}

  withToken<T>(token: InjectionToken): FoundProvider<T>[] {
    return this.discovery
      .getProviders()
      .filter((wrapper) => wrapper.token === token)
      .map(found<T>);
  }

  /** The app's value for an override token, or undefined where it gives none. */
  async override<T>(token: InjectionToken): Promise<T | undefined> {
    return this.withToken<T>(token)[0]?.instance();
  }

  /**
   * The providers whose class carries the metadata. A factory's product is seen only once it is made, so ask from
   * onModuleInit on; the class in `provide` counts too, which lets `overrideProvider` put a plain object in its place.
   */
  decorated<T, M>(key: symbol | string): DecoratedProvider<T, M>[] {
    return this.discovery.getProviders().flatMap((wrapper) => {
      if (wrapper.isAlias) return [];
      const classes: unknown[] = [wrapper.metatype, (wrapper.instance as object | null)?.constructor, wrapper.token];
      const metadata = classes
        .map((type) => (typeof type === 'function' ? (Reflect.getMetadata(key, type) as M | undefined) : undefined))
        .find((value) => value !== undefined);
      return metadata === undefined ? [] : { ...found<T>(wrapper), metadata };
    });
  }

  hasProviderNamed(name: string): boolean {
    return this.discovery.getProviders().some((wrapper) => wrapper.name === name);
  }
}

function found<T>(wrapper: Wrapper): FoundProvider<T> {
  const { token } = wrapper;
  const module = wrapper.host?.getProviderByKey<ModuleRef>(ModuleRef).instance as ModuleRef;
  let instance: Promise<T> | undefined;
  return {
    name: String(wrapper.name),
    token,
    module,
    isSingleton: () => wrapper.isDependencyTreeStatic(),
    instance: () => (instance ??= injected<T>(module, token)),
  };
}

// Unlike ModuleRef.get, injection waits for a provider that is still being made.
async function injected<T>(module: ModuleRef, token: InjectionToken): Promise<T> {
  class Holder {
    constructor(@Inject(token) readonly value: T) {}
  }
  return (await module.create(Holder)).value;
}
