export { contentProviders, LLM_PROVIDER, NEGOTIATION_STATE_STORE } from './content.providers.js';
export type { ScenarioTask } from './scenario-gate.js';
