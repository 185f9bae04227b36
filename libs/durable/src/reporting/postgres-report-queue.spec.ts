import { randomUUID } from 'node:crypto';
import { closing } from '../../../../test/spec-support/closing.js';
import { recordingLogger } from '../../../../test/spec-support/logger.js';
import { DatabaseProxy, describeWithPostgres, freshDatabases } from '../../../../test/spec-support/postgres.js';
import { eventually } from '../../../../test/spec-support/waiting.js';
import { OrchestrationClient } from '../../../centers/src/index.js';
import { ExecutionReporter } from '../../../centers/src/reporting/index.js';
import { ScriptedOrchestrationCenter } from '../../../testing/src/scripted-orchestration-center.js';
import { Database } from '../database/index.js';
import { PostgresReportQueue, reportingMigrations } from './index.js';

describeWithPostgres('reports kept in PostgreSQL', () => {
  const freshDatabase = freshDatabases();

  async function setUp() {
    const workflows = [{ id: 'w', steps: [{ name: 'a' }] }];
    const center = closing(await ScriptedOrchestrationCenter.start({ workflows }));
    const client = closing(new OrchestrationClient({ url: center.url }));
    const { revision, executionReportingSource: source } = await client.load('w');
    const run = { source, subject: randomUUID() };
    const time = new Date().toISOString();
    const entries = [
      { kind: 'execution.started', time, data: { psop_id: 'w', psop_revision: revision, business_ref: '工单' } },
      ...Array(10).fill({ kind: 'step.started', time, data: { step_ref: 's0' } }),
      { kind: 'execution.finished', time, data: { outcome: 'succeeded' } },
    ];
    async function replica(url) {
      const logger = recordingLogger();
      const database = closing(await Database.open({ url, migrations: [reportingMigrations], logger }));
      const queue = new PostgresReportQueue(database);
      const reporter = closing(
        new ExecutionReporter({ center: client, queue, logger, intervalMs: 10, closeTimeoutMs: 10 }),
      );
      return { database, queue, reporter, logger, record: (some) => some.forEach(reporter.begin(run)) };
    }
    const reported = () => center.reportedEvents(run.subject).map(({ data }) => data);
    return { center, entries, replica, reported, url: await freshDatabase() };
  }

  it('are left to their replica while it lives, and sent by another afterwards', async () => {
    const { center, entries, replica, reported, url } = await setUp();
    center.intercept = () => ({ status: 503 });
    const [first, second] = [await replica(url), await replica(url)];
    first.record(entries);
    await eventually(async () => expect(await second.queue.size()).toBe(12));
    await first.reporter.close();
    center.intercept = undefined;
    expect(await second.queue.peek(100)).toEqual([]);
    await first.database.close();
    await eventually(async () => expect(await second.queue.size()).toBe(0));
    expect(reported()).toEqual(entries.map(({ data }) => data));
  });

  it('arrive once each when another replica replays the run', async () => {
    const { entries, replica, reported, url } = await setUp();
    const [first, second] = [await replica(url), await replica(url)];
    first.record(entries.slice(0, 5));
    await eventually(() => expect(reported()).toHaveLength(5));
    second.record(entries);
    await eventually(() => expect(reported()).toEqual(entries.map(({ data }) => data)));
    expect(second.logger.tagged('REPORT')).toEqual([]);
  });

  it('wait in memory while the database is away', async () => {
    const { entries, replica, reported, url } = await setUp();
    const proxy = closing(await DatabaseProxy.start(url));
    const { record, logger } = await replica(proxy.url);
    proxy.down();
    record(entries);
    await eventually(() => expect(logger.tagged('REPORTING_DELAYED part=queue')).toHaveLength(1));
    proxy.up();
    await eventually(() => expect(reported()).toHaveLength(12));
  });
});
