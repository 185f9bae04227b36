export type { CallerRequest, CallerResolver, ResolvedCaller } from '../../../config/src/sections/http.js';
export type { CardSource, PartialAgentCard } from '../../../server/src/card/index.js';
export { A2aAgent, type A2aAgentOptions, type AcceptedScenario } from './a2a-agent.decorator.js';
export { a2aOperationOf, type A2aOperation } from './a2a-operation.js';
export { PlugsIntoAgents, type AgentAdditions, type AgentPlugin } from './agent-plugin.js';
export { AgentServerModule } from './agent-server.module.js';
export { A2aSkill, type A2aSkillOptions } from './skills/a2a-skill.decorator.js';
export { ServedAgents } from './served-agents.js';
