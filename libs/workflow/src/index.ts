export * from './callbacks.js';
export * from './events.js';
export * from './jobs.js';
export * from './model.js';
export * from './parse-workflow.js';
export * from './results.js';
export * from './scheduler.js';
export * from './task-id.js';
