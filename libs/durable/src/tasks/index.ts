export { taskMigrations } from './migrations.js';
export * from './negotiation-store.js';
export { wakeTasks } from './task-parking.js';
export * from './task-storage.js';
export * from './unserved-tasks.js';
