import type { Provider } from '@nestjs/common';
import type { ConfigService } from '@nestjs/config';
import { loadSettings, type Settings } from '../../config/src/index.js';
import type { A2atLogger } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import { AppProviders } from './app-providers.js';
import type { A2atModuleOptions } from './module-options.js';
import { nestLogger } from './nest-logger.js';
import { A2AT_LOGGER, A2AT_OPTIONS, A2AT_SETTINGS } from './tokens.js';

export const settingsProviders: Provider[] = [
  AppProviders,
  { provide: A2AT_LOGGER, useFactory: nestLogger },
  { provide: A2AT_SETTINGS, inject: [A2AT_OPTIONS, AppProviders, A2AT_LOGGER], useFactory: settingsOf },
];

async function settingsOf(
  given: A2atModuleOptions | undefined,
  app: AppProviders,
  logger: A2atLogger,
): Promise<Settings> {
  if (app.withToken(A2AT_OPTIONS).length > 1) {
    throw new A2atError('config.invalid', 'Call A2atModule.forRoot once; every module can inject what it provides');
  }
  const { configFile, ignoreEnv, ...options } = given ?? {};
  // First, because ConfigModule also loads .env files into the environment.
  const appConfig = await configServiceNamespace(app);
  const settings = loadSettings({ configFile, env: ignoreEnv ? {} : process.env, appConfig, options, logger });
  return ignoreEnv ? { ...settings, proxy: { ...settings.proxy, fromEnv: false } } : settings;
}

async function configServiceNamespace(app: AppProviders): Promise<unknown> {
  if (!app.hasProviderNamed('ConfigService')) return undefined;
  // The app may have a ConfigService of its own, and no @nestjs/config.
  const config = await import('@nestjs/config').catch(() => undefined);
  if (!config) return undefined;
  // Each forFeature has a provider that adds its namespace to the one service.
  const providers = app.withToken<ConfigService>(config.ConfigService);
  const [service] = await Promise.all(providers.map((provider) => provider.instance()));
  return service?.get('a2at');
}
