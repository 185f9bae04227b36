import { agentsConflicts, agentsSection, protocolLogSection, taskCleanupSection } from './sections/agents.js';
import {
  orchestrationConflicts,
  orchestrationSection,
  registryConflicts,
  registrySection,
} from './sections/centers.js';
import { contentSection } from './sections/content.js';
import { httpConflicts, httpSection } from './sections/http.js';
import { inspectorSection } from './sections/inspector.js';
import { proxySection } from './sections/proxy.js';
import { serverConflicts, serverSection } from './sections/server.js';
import { signingConflicts, signingSection } from './sections/signing.js';
import { storeSection } from './sections/store.js';
import { telemetrySection } from './sections/telemetry.js';
import { workflowConflicts, workflowSection } from './sections/workflow.js';
import type { Conflict, OptionsOf, ValuesOf } from './setting.js';

/** Every key under `a2at`. */
export const settingsTree = {
  server: { ...httpSection, ...serverSection, signing: signingSection },
  agents: agentsSection,
  taskCleanup: taskCleanupSection,
  protocolLog: protocolLogSection,
  proxy: proxySection,
  orchestration: orchestrationSection,
  registry: registrySection,
  workflow: workflowSection,
  content: contentSection,
  store: storeSection,
  inspector: inspectorSection,
  telemetry: telemetrySection,
};

export type Settings = ValuesOf<typeof settingsTree>;
export type SettingsOptions = OptionsOf<typeof settingsTree>;

/** The rules across keys that the settings break, by full key. */
export function conflictsOf(settings: Settings): Conflict[] {
  const bySection = {
    server: [
      ...httpConflicts(settings.server),
      ...serverConflicts(settings.server),
      ...signingConflicts(settings.server.signing),
    ],
    agents: agentsConflicts(settings.agents),
    orchestration: orchestrationConflicts(settings.orchestration),
    registry: registryConflicts(settings.registry),
    workflow: workflowConflicts(settings.workflow),
  };
  return Object.entries(bySection).flatMap(([section, conflicts]) =>
    conflicts.flatMap((conflict) => (conflict ? { ...conflict, key: `${section}.${conflict.key}` } : [])),
  );
}
