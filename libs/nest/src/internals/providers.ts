import type { InjectionToken } from '@nestjs/common';
import { ModuleRef, type DiscoveryService } from '@nestjs/core';
import { assume } from './assumptions.js';

/** What Nest knows of one provider at this moment. */
export interface ProviderRecord {
  readonly name: string;
  readonly token: InjectionToken;
  /** Its class or its factory. A value has neither. */
  readonly maker: unknown;
  readonly instance: unknown;
  readonly isAlias: boolean;
  readonly moduleName: string | undefined;
  readonly module: ModuleRef;
  readonly isSingleton: () => boolean;
}

type Wrapper = ReturnType<DiscoveryService['getProviders']>[number];

const recordOf = (wrapper: Wrapper): ProviderRecord => ({
  name: String(wrapper.name),
  token: wrapper.token,
  maker: wrapper.metatype,
  instance: wrapper.instance,
  isAlias: wrapper.isAlias,
  moduleName: wrapper.host?.name,
  module: wrapper.host?.getProviderByKey<ModuleRef>(ModuleRef).instance as ModuleRef,
  isSingleton: () => wrapper.isDependencyTreeStatic(),
});

export const providerRecords = (discovery: DiscoveryService): ProviderRecord[] =>
  discovery.getProviders().map(recordOf);

/** Checks the record of a class that is known to be provided. */
export function checkProviderRecords(discovery: DiscoveryService, known: InjectionToken): void {
  assume('provider-records', () => {
    const wrapper = discovery.getProviders().find(({ token }) => token === known)!;
    const { module, isAlias } = recordOf(wrapper);
    // Nest remembers the answer of isDependencyTreeStatic, so it must not be asked while providers are being made.
    return module instanceof ModuleRef && isAlias === false && typeof wrapper.isDependencyTreeStatic === 'function';
  });
}
