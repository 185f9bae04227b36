export * from './durable-driver.js';
export { runMigrations } from './run-table.js';
export * from './proof-claims.js';
