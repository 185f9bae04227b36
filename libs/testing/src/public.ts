// nestjs-a2at/testing
export { fakeNegotiationRequest, fakeRouteRequest, fakeTaskRequest } from './fake-requests.js';
export { fakeTask, type FakeTask, type FakeTaskOptions } from './fake-task.js';
export { ScriptedAgent } from './scripted-agent.js';
export type {
  AgentScript,
  ScriptedAgentOptions,
  ScriptedMessage,
  ScriptedRequest,
  ScriptedTask,
} from './scripted-agent.js';
export type { CenterAnswer, CenterRequestRecord } from './scripted-center.js';
export type { CenterDispatchOptions, CenterExecutionRecord, CenterTaskOptions } from './scripted-center-calls.js';
export { ScriptedLlm, type ScriptedLlmAnswer, type ScriptedLlmRequest } from './scripted-llm.js';
export {
  ScriptedOrchestrationCenter,
  type ScriptedOrchestrationCenterOptions,
} from './scripted-orchestration-center.js';
export { ScriptedRegistryCenter, type ScriptedRegistryCenterOptions } from './scripted-registry-center.js';
