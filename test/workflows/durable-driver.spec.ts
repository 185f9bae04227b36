import { Database } from '../../libs/durable/src/database/index.js';
import { DurableDriver, runMigrations } from '../../libs/durable/src/runs/index.js';
import { recordingLogger } from '../spec-support/logger.js';
import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { describeHistoryBehaviour } from './spec-support/history-behaviour.js';
import { describePolicyBehaviour } from './spec-support/policy-behaviour.js';
import { describeRunnerBehaviour } from './spec-support/runner-behaviour.js';

describeWithPostgres('workflows on PostgreSQL', () => {
  const newDatabase = freshDatabases();
  const logger = recordingLogger();
  let url, database;

  describe('behave as in memory', () => {
    beforeAll(async () => {
      url = await newDatabase();
      database = await Database.open({ url, migrations: [runMigrations], logger });
    });

    describe('so', () => {
      describeRunnerBehaviour(() => new DurableDriver({ database, retentionSeconds: 3600, logger }));
    });

    describe('with policies', () => {
      describePolicyBehaviour(() => new DurableDriver({ database, retentionSeconds: 3600, logger }));
    });

    describe('with history', () => {
      describeHistoryBehaviour(() => new DurableDriver({ database, retentionSeconds: 3600, logger }));
    });

    afterAll(async () => {
      await database.close();
      expect(logger.lines.filter((line) => /^(RUN_STALLED|STORE_FAILED)/.test(line))).toEqual([]);
    });
  });
});
