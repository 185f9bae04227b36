// nestjs-a2at
export { A2atContent } from '../../content/src/index.js';
export { A2atError, A2atExtension, A2atMessages, MessageContent } from '../../protocol/src/index.js';
export type { AgentHandler, AgentTask } from '../../server/src/index.js';
export { A2atModule } from './a2at.module.js';
export type { ScenarioTask } from './content/index.js';
export { A2aAgent } from './server/index.js';
