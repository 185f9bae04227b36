// nestjs-a2at
export type { NotificationDelivery, SubscriptionHealth } from '../../agents/src/standing/index.js';
export { A2atContent } from '../../content/src/index.js';
export type { LlmProvider, MetadataContent, NegotiationStateStore } from '../../content/src/index.js';
export * from '../../engine/src/public.js';
export type {
  AgentContent,
  AgentHandler,
  AgentResult,
  AgentStream,
  AgentTask,
  ArtifactOptions,
  NegotiateOptions,
  NegotiationAnswer,
  ProgressOptions,
  StandardSchema,
  TaskConversationOptions,
  TaskFile,
  TaskMessage,
  TaskOutcome,
} from '../../server/src/index.js';
export { A2atModule } from './a2at.module.js';
export { LLM_PROVIDER, NEGOTIATION_STATE_STORE, type ScenarioTask } from './content/index.js';
export { WorkflowControlPoint, type WorkflowControlPointOptions } from './control-points.js';
export { A2atHealthIndicator, type A2atHealth } from './health-indicator.js';
export type { A2atModuleAsyncOptions, A2atModuleOptions, A2atOptionsFactory } from './module-options.js';
export { OnNotification, type OnNotificationOptions } from './on-notification.js';
export { a2aOperationOf, A2aAgent, A2aSkill } from './server/index.js';
export type {
  AcceptedScenario,
  A2aAgentOptions,
  A2aSkillOptions,
  A2aOperation,
  CallerRequest,
  CallerResolver,
  CardSource,
  PartialAgentCard,
  ResolvedCaller,
} from './server/index.js';
export {
  AGENT_AUTH_PROVIDER,
  AGENT_TLS_POLICY,
  ORCHESTRATION_HTTP_AUTH_PROVIDER,
  ORCHESTRATION_TLS_POLICY,
  TASK_STORE,
} from './tokens.js';
