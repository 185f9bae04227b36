export { DatabaseProxy } from './database-proxy.js';
export { LocalNginx } from './nginx.js';
export { LocalPgBouncer } from './pgbouncer.js';
export { LocalPostgres } from './postgres.js';
export { runWithServers, type Keep } from './program-run.js';
export { findPrograms, freePort } from './programs.js';
export { ReplicaProcess } from './replica-process.js';
export { until } from './until.js';
