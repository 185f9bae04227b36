export { contentProviders, LLM_PROVIDER, NEGOTIATION_STATE_STORE } from './content.providers.js';
export type { AcceptedScenario, ScenarioTask } from './scenario-gate.js';
