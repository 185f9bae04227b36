import { randomUUID } from 'node:crypto';
import { describeWithPostgres, freshDatabases } from '../../../../test/spec-support/postgres.js';
import { taskBehaviour } from '../../../server/src/spec-support/task-behaviour.js';
import { Database } from '../database/index.js';
import { PostgresTaskStorage, taskMigrations } from './index.js';

describeWithPostgres('an agent with its tasks in PostgreSQL', () => {
  let database: Database;
  afterAll(() => database.close());
  const newDatabase = freshDatabases();
  beforeAll(async () => {
    database = await Database.open({ url: await newDatabase(), migrations: [taskMigrations], leaseSeconds: 5 });
  });

  // Agents of different names share nothing.
  taskBehaviour(() => ({ name: randomUUID(), storage: new PostgresTaskStorage({ database, retentionSeconds: 3600 }) }));
});
