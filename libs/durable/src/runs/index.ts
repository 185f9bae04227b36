export * from './durable-driver.js';
export { runMigrations } from './migrations.js';
export * from './proof-claims.js';
