import { recordingLogger } from '../../../../test/spec-support/logger.js';
import { describeWithPostgres, freshDatabases } from '../../../../test/spec-support/postgres.js';
import { until } from '../../../../test/spec-support/waiting.js';
import { servers } from '../../../server/src/spec-support/harness.js';
import { addWebhook, PUSH_TO_LOOPBACK, webhooks } from '../../../server/src/spec-support/push-behaviour.js';
import { Database } from '../database/index.js';
import { PostgresTaskStorage, taskMigrations, UnservedTasks } from './index.js';

describeWithPostgres("a renamed agent's pushes", () => {
  const closables = [];
  afterAll(async () => {
    for (const each of closables.reverse()) await each.close();
  });
  const newDatabase = freshDatabases();
  const webhook = webhooks();
  const serve = servers();

  it('are logged, and sent when the agent is back', async () => {
    const [url, logger, hook] = [await newDatabase(), recordingLogger(), await webhook()];
    const database = await Database.open({ url, migrations: [taskMigrations], leaseSeconds: 0.5, logger });
    closables.push(database);
    const start = () => {
      const storage = new PostgresTaskStorage({ database, retentionSeconds: 3600 });
      return serve((task) => task.inputRequired('More?'), { storage, ...PUSH_TO_LOOPBACK });
    };
    const old = await start();
    const { id } = await old.send();
    await addWebhook(old, { taskId: id, url: hook.url });
    await old.server.close();
    // As a replica that was killed in mid-turn leaves it.
    await database.query(`UPDATE a2at.tasks SET state = 2, owner = 'dead'`);

    closables.push(new UnservedTasks({ database, logger, servedNames: () => ['New'], cancelRuns: async () => {} }));
    await until(() => logger.lines.some((line) => /^PUSH_UNSERVED agent=.+ tasks=1$/.test(line)));
    await start();
    await until(() => hook.gists().some((gist) => gist.startsWith('FAILED')));
  });
});
