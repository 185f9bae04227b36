import type { Provider } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { EngineClient, type AuthProvider, type AuthRequest } from '../../agents/src/index.js';
import { OrchestrationClient, RegistryClient } from '../../centers/src/index.js';
import type { Settings } from '../../config/src/index.js';
import type { DurableStore } from '../../durable/src/index.js';
import { WorkflowRunner } from '../../engine/src/index.js';
import type { TlsPolicy } from '../../net/src/index.js';
import type { A2atLogger } from '../../platform/src/index.js';
import { AppProviders } from './app-providers.js';
import { AppControlPoints } from './control-points.js';
import { DURABLE_STORE } from './durable/index.js';
import type { A2atModuleOptions } from './module-options.js';
import { OpenClients } from './open-clients.js';
import { ServedAgents } from './server/index.js';
import { A2AT_LOGGER, A2AT_OPTIONS, A2AT_SETTINGS, AGENT_AUTH_PROVIDER, AGENT_TLS_POLICY } from './tokens.js';
import { ifUsable } from './unconfigured.js';

export const engineProviders: Provider[] = [
  AppControlPoints,
  {
    provide: EngineClient,
    inject: [A2AT_SETTINGS, A2AT_LOGGER, OpenClients, AppProviders, RegistryClient, A2AT_OPTIONS],
    useFactory: engineClient,
  },
  {
    provide: WorkflowRunner,
    inject: [A2AT_SETTINGS, A2AT_LOGGER, EngineClient, OrchestrationClient, AppControlPoints, DURABLE_STORE, ModuleRef],
    useFactory: workflowRunner,
  },
];

async function engineClient(
  settings: Settings,
  logger: A2atLogger,
  open: OpenClients,
  app: AppProviders,
  registry: RegistryClient,
  options: A2atModuleOptions | undefined,
) {
  const own = app.lateOverride<AuthProvider>(AGENT_AUTH_PROVIDER);
  const client = new EngineClient({
    ...settings.agents,
    env: options?.ignoreEnv ? {} : process.env,
    cardSource: ifUsable(registry),
    authProvider: own && { applyAuth: async (request: AuthRequest) => (await own()).applyAuth(request) },
    tlsPolicy: await app.override<TlsPolicy>(AGENT_TLS_POLICY),
    proxy: settings.proxy,
    protocolLog: settings.protocolLog,
    logger,
  });
  return open.keep(client);
}

function workflowRunner(
  { workflow, orchestration: { dispatch } }: Settings,
  logger: A2atLogger,
  engineClient: EngineClient,
  center: OrchestrationClient,
  points: AppControlPoints,
  store: DurableStore | undefined,
  modules: ModuleRef,
): WorkflowRunner {
  const orchestration = ifUsable(center);
  const controlPoints = () => points.byName();
  // Looked up late, since the agents need the runner.
  const hostNames = () => modules.get(ServedAgents, { strict: false }).agents.map(({ card }) => card.name);
  const stored = { driver: store?.runs, proofClaims: store?.proofClaims };
  return new WorkflowRunner({
    ...workflow,
    ...stored,
    engineClient,
    orchestration,
    dispatch,
    hostNames,
    controlPoints,
    logger,
  });
}
