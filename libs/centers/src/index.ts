export type { CenterAddress, CenterCallOptions } from './center-options.js';
export { OrchestrationAccountAuth, type OrchestrationAccountOptions } from './orchestration-account-auth.js';
export * from './orchestration-client.js';
export type { RegistryChange, RegistryChanges } from './registry-changes.js';
export * from './registry-client.js';
export * from './registry-presence.js';
export type { WorkflowSearchResult } from './workflow-summary.js';
