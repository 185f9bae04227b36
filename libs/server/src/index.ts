export * from './agent/agent-handler.js';
export * from './agent/agent-task.js';
export * from './call-context.js';
