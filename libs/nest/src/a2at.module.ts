import { Module, type DynamicModule, type ModuleMetadata, type Provider } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { EngineClient } from '../../agents/src/index.js';
import { OrchestrationAccountAuth, OrchestrationClient, RegistryClient } from '../../centers/src/index.js';
import { A2atContent } from '../../content/src/index.js';
import { WorkflowRunner } from '../../engine/src/index.js';
import { AppProviders } from './app-providers.js';
import { CardRegistration } from './card-registration.js';
import { centerProviders } from './center.providers.js';
import { contentProviders } from './content/index.js';
import { durableProviders } from './durable/index.js';
import { EngineLifecycle } from './engine-lifecycle.js';
import { engineProviders } from './engine.providers.js';
import { A2atHealthIndicator } from './health-indicator.js';
import { InspectorModule } from './inspector/inspector.module.js';
import type { A2atModuleAsyncOptions, A2atModuleOptions, A2atOptionsFactory } from './module-options.js';
import { AppSubscriptions } from './on-notification.js';
import { OpenClients } from './open-clients.js';
import { RunReporting } from './reporting/index.js';
import { RunDrainModule } from './run-drain.module.js';
import { AgentServerModule } from './server/index.js';
import { settingsProviders } from './settings.providers.js';
import { TelemetryNames } from './telemetry-names.js';
import { A2AT_LOGGER, A2AT_OPTIONS, A2AT_SETTINGS } from './tokens.js';

const INJECTABLES = [
  WorkflowRunner,
  EngineClient,
  RegistryClient,
  OrchestrationClient,
  OrchestrationAccountAuth,
  A2atContent,
  A2atHealthIndicator,
];

/** Import it once, in the root module. What it provides can be injected everywhere. */
@Module({})
export class A2atModule {
  static forRoot(options: A2atModuleOptions = {}): DynamicModule {
    // A factory, since Nest may print or hash a module's values, and options hold secrets.
    return A2atModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync(options: A2atModuleAsyncOptions): DynamicModule {
    return moduleWith(optionsProviders(options), options.imports);
  }
}

function moduleWith(options: Provider[], imports: ModuleMetadata['imports'] = []): DynamicModule {
  return {
    module: A2atModule,
    global: true,
    imports: [DiscoveryModule, AgentServerModule, RunDrainModule, InspectorModule, ...imports],
    providers: [
      ...options,
      ...settingsProviders,
      ...centerProviders,
      ...engineProviders,
      ...contentProviders,
      ...durableProviders,
      OpenClients,
      TelemetryNames,
      EngineLifecycle,
      CardRegistration,
      RunReporting,
      AppSubscriptions,
      A2atHealthIndicator,
    ],
    exports: [...INJECTABLES, A2AT_SETTINGS, A2AT_LOGGER, AppProviders, AppSubscriptions, AgentServerModule],
  };
}

function optionsProviders(options: A2atModuleAsyncOptions): Provider[] {
  if ('useFactory' in options)
    return [{ provide: A2AT_OPTIONS, useFactory: options.useFactory, inject: options.inject }];
  const useFactory = (factory: A2atOptionsFactory) => factory.createA2atOptions();
  return 'useClass' in options
    ? [options.useClass, { provide: A2AT_OPTIONS, useFactory, inject: [options.useClass] }]
    : [{ provide: A2AT_OPTIONS, useFactory, inject: [options.useExisting] }];
}
