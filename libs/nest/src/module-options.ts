import type { FactoryProvider, ModuleMetadata, Type } from '@nestjs/common';
import type { SettingsOptions } from '../../config/src/index.js';

/** The options of `A2atModule.forRoot()`: every setting, in camelCase. They win over every other source. */
export interface A2atModuleOptions extends SettingsOptions {
  /** The YAML file, or false for none. By default `A2AT_CONFIG`, else `config/a2at.yaml` where it exists. */
  readonly configFile?: string | false;
  /** True reads nothing from the environment, not even for the file's placeholders. */
  readonly ignoreEnv?: boolean;
}

/** A provider that gives `A2atModule.forRootAsync()` its options, through `useClass` or `useExisting`. */
export interface A2atOptionsFactory {
  /** It is called once, at boot. */
  createA2atOptions(): A2atModuleOptions | Promise<A2atModuleOptions>;
}

/**
 * Where `A2atModule.forRootAsync()` gets its options: from `useFactory` with `inject`, from `useClass` or from
 * `useExisting`. `imports` lists the modules that provide what they inject.
 */
export type A2atModuleAsyncOptions = Pick<ModuleMetadata, 'imports'> &
  (
    | Pick<FactoryProvider<A2atModuleOptions>, 'useFactory' | 'inject'>
    | { readonly useClass: Type<A2atOptionsFactory> }
    | { readonly useExisting: Type<A2atOptionsFactory> }
  );
