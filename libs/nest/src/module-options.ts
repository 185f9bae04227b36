import type { FactoryProvider, ModuleMetadata, Type } from '@nestjs/common';
import type { SettingsOptions } from '../../config/src/index.js';

/** The settings tree in camelCase. What is given here wins over every other source. */
export interface A2atModuleOptions extends SettingsOptions {
  /** The YAML file, or false for none. By default `A2AT_CONFIG`, else `config/a2at.yaml` where it exists. */
  readonly configFile?: string | false;
  /** Read nothing from the environment, not even for placeholders. */
  readonly ignoreEnv?: boolean;
}

export interface A2atOptionsFactory {
  createA2atOptions(): A2atModuleOptions | Promise<A2atModuleOptions>;
}

export type A2atModuleAsyncOptions = Pick<ModuleMetadata, 'imports'> &
  (
    | Pick<FactoryProvider<A2atModuleOptions>, 'useFactory' | 'inject'>
    | { readonly useClass: Type<A2atOptionsFactory> }
    | { readonly useExisting: Type<A2atOptionsFactory> }
  );
