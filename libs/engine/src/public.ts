// nestjs-a2at/engine
export type { AgentCard } from '@a2a-js/sdk';
export {
  AuthProvider,
  cleanUpTasks,
  decryptCredential,
  encryptCredential,
  EngineClient,
  RemoteA2AError,
} from '../../agents/src/index.js';
export type {
  AgentCardSource,
  AgentTool,
  AgentToolResult,
  AuthRequest,
  Conversation,
  ConversationOptions,
  EngineClientOptions,
  FollowOptions,
  ListTasksOptions,
  NotificationEvent,
  NotificationGap,
  NotificationHeartbeat,
  NotificationListener,
  NotificationOptions,
  NotificationSubscription,
  PushTarget,
  RemoteTask,
  RemoteTaskPage,
  StartTaskOptions,
  TaskCleanupOptions,
  TaskCleanupReport,
  ToolsOptions,
  TurnOptions,
} from '../../agents/src/index.js';
export { OrchestrationAccountAuth, OrchestrationClient, RegistryClient } from '../../centers/src/index.js';
export type {
  CenterCallOptions,
  OrchestrationAccountOptions,
  OrchestrationClientOptions,
  RegistryChange,
  RegistryChanges,
  RegistryClientOptions,
  RegistryFilter,
  WorkflowSearchResult,
} from '../../centers/src/index.js';
export type { ProxyOptions } from '../../platform/src/index.js';
export { HttpAuthProvider, TlsPolicy, type TlsSettings } from '../../net/src/index.js';
export { useOpenAnTelemetryNames, type A2atLogger } from '../../platform/src/index.js';
export {
  A2atError,
  A2atExtension,
  A2atMessages,
  BusinessFailure,
  MessageContent,
  NegotiationReply,
  parseAgentCard,
} from '../../protocol/src/index.js';
export type {
  AgentEvent,
  Caller,
  CallOptions,
  ContentPart,
  JsonObject,
  JsonValue,
  MessageContentInit,
  NegotiationContext,
  NegotiationExchange,
  NegotiationMessage,
  NegotiationPrompt,
  NegotiationStrategy,
  QuestionPrompt,
  ReceivedArtifact,
  ReceivedMessage,
  SendMessageResult,
  SendTaskOptions,
} from '../../protocol/src/index.js';
export { EventType, parseWorkflow, RouteDecision, StepType, TaskResult } from '../../workflow/src/index.js';
export type {
  BusinessInput,
  ControlPoint,
  ExecutionResult,
  HistoryEntry,
  NegotiationRequest,
  QuestionRequest,
  RouteRequest,
  RunRequest,
  StepDefinition,
  StepOutputs,
  SubtaskDefinition,
  SuspendOptions,
  Suspension,
  TaskExecutionResult,
  TaskRequest,
  TaskStatus,
  UpstreamResult,
  Workflow,
  WorkflowDefinition,
  WorkflowEvent,
  WorkflowEventType,
  WorkflowInput,
  WorkflowStep,
} from '../../workflow/src/index.js';
export { DefaultControlPoint, executePsop, WorkflowRunner } from './index.js';
export type {
  ExecutePsopOptions,
  RunHandle,
  RunInfo,
  RunLookup,
  RunObserver,
  RunOptions,
  RunStatus,
  WorkflowRunnerOptions,
} from './index.js';
