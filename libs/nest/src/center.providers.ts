import type { Provider } from '@nestjs/common';
import { OrchestrationAccountAuth, OrchestrationClient, RegistryClient } from '../../centers/src/index.js';
import type { Settings } from '../../config/src/index.js';
import { EVENTS_PATH } from '../../config/src/sections/centers.js';
import type { HttpAuthProvider, TlsPolicy } from '../../net/src/index.js';
import type { A2atLogger } from '../../platform/src/index.js';
import { AppProviders } from './app-providers.js';
import { OpenClients } from './open-clients.js';
import { A2AT_LOGGER, A2AT_SETTINGS, ORCHESTRATION_HTTP_AUTH_PROVIDER, ORCHESTRATION_TLS_POLICY } from './tokens.js';
import { unconfigured } from './unconfigured.js';

const inject = [A2AT_SETTINGS, A2AT_LOGGER, OpenClients, AppProviders];

/** The client that reports go through: the app's, or one with the host's own credential. */
export const REPORT_TARGET = Symbol('REPORT_TARGET');

export const centerProviders: Provider[] = [
  { provide: RegistryClient, inject, useFactory: registryClient },
  { provide: OrchestrationAccountAuth, inject, useFactory: accountAuth },
  { provide: OrchestrationClient, inject: [...inject, OrchestrationAccountAuth], useFactory: orchestrationClient },
  { provide: REPORT_TARGET, inject: [...inject, OrchestrationClient], useFactory: reportTarget },
];

function registryClient({ registry, proxy }: Settings, logger: A2atLogger, open: OpenClients): RegistryClient {
  const { url } = registry;
  return url
    ? open.keep(new RegistryClient({ ...registry, url, proxy, logger }))
    : unconfigured(RegistryClient, 'a2at.registry.url');
}

async function accountAuth(
  { orchestration, proxy }: Settings,
  logger: A2atLogger,
  open: OpenClients,
  app: AppProviders,
) {
  const { url, username, password } = orchestration;
  if (!url || !username || !password) {
    return unconfigured(OrchestrationAccountAuth, 'a2at.orchestration.url, username and password');
  }
  const tlsPolicy = await app.override<TlsPolicy>(ORCHESTRATION_TLS_POLICY);
  return open.keep(
    new OrchestrationAccountAuth({ ...orchestration, url, username, password, tlsPolicy, proxy, logger }),
  );
}

async function orchestrationClient(
  { orchestration, proxy }: Settings,
  logger: A2atLogger,
  open: OpenClients,
  app: AppProviders,
  account: OrchestrationAccountAuth,
) {
  const { url, username } = orchestration;
  if (!url) return unconfigured(OrchestrationClient, 'a2at.orchestration.url');
  const own = app.lateOverride<HttpAuthProvider>(ORCHESTRATION_HTTP_AUTH_PROVIDER);
  const authProvider = own ? lookedUpAtFirstUse(own) : username ? account : undefined;
  const tlsPolicy = await app.override<TlsPolicy>(ORCHESTRATION_TLS_POLICY);
  return open.keep(new OrchestrationClient({ ...orchestration, url, authProvider, tlsPolicy, proxy, logger }));
}

async function reportTarget(
  { orchestration, proxy }: Settings,
  logger: A2atLogger,
  open: OpenClients,
  app: AppProviders,
  center: OrchestrationClient,
) {
  const { enabled, token, eventsUrl } = orchestration.reporting;
  const url = eventsUrl?.slice(0, -EVENTS_PATH.length) ?? orchestration.url;
  if (!enabled || !token || !url) return center;
  const own = { url, apiToken: token, username: undefined, password: undefined };
  const tlsPolicy = await app.override<TlsPolicy>(ORCHESTRATION_TLS_POLICY);
  return open.keep(new OrchestrationClient({ ...orchestration, ...own, tlsPolicy, proxy, logger }));
}

function lookedUpAtFirstUse(lookUp: () => Promise<HttpAuthProvider>): HttpAuthProvider {
  let provider: HttpAuthProvider | undefined;
  return {
    async headers(...call) {
      provider = await lookUp();
      return provider.headers(...call);
    },
    onUnauthorized: (...call) => provider?.onUnauthorized?.(...call) ?? false,
  };
}
