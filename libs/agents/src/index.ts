export type { AgentTool, AgentToolResult, ToolsOptions } from './agent-tools.js';
export type { Limiter, SharedSlots, SlotRequest } from './call-limiter.js';
export type { AgentCardSource } from './cards/agent-directory.js';
export type { Conversation, ConversationOptions, TurnOptions } from './conversation.js';
export * from './credentials/index.js';
export * from './engine-client.js';
export type {
  NotificationGap,
  NotificationHeartbeat,
  NotificationListener,
  NotificationOptions,
  NotificationSubscription,
} from './notification-subscription.js';
export type { EngineClientOptions } from './options.js';
export { RemoteA2AError } from './remote-error.js';
export * from './task-cleanup.js';
export { contextIdOf } from './tasks/call-journal.js';
export type { PushTarget, StartTaskOptions } from './tasks/send-options.js';
export type { RemoteTask } from './tasks/task-results.js';
export { loadGrpc } from './wire/grpc-binding.js';
