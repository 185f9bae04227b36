export * from './database.js';
export type { ReplicaLease } from './lease.js';
export { FORMAT_VERSION, type Migrations } from './migrations.js';
export * from './repeater.js';
export { isUnavailable, logUnlessOutage, UNAVAILABLE, type Queryable } from './sql.js';
