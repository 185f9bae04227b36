import { recordingLogger } from '../../../../test/spec-support/logger.js';
import { describeWithPostgres, freshDatabases, sql } from '../../../../test/spec-support/postgres.js';
import { until } from '../../../../test/spec-support/waiting.js';
import { Database } from '../database/index.js';
import { AgentSlots } from './agent-slots.js';
import { runMigrations } from './migrations.js';

describeWithPostgres("the slots of two replicas' direct calls", () => {
  const newDatabase = freshDatabases();
  const { signal } = new AbortController();
  let url, replicas, logger;
  const limiter = (replica, limit) => replicas[replica].slots.limiterFor({ agent: 'Peer', limit });
  const untilQueued = (count) => until(async () => (await sql(url, 'SELECT FROM a2at.agent_slots')).length === count);

  beforeEach(async () => {
    [url, replicas, logger] = [await newDatabase(), [], recordingLogger()];
    while (replicas.length < 2) {
      const database = await Database.open({ url, migrations: [runMigrations], logger });
      replicas.push({ database, slots: new AgentSlots(database, logger) });
    }
  });
  afterEach(async () => {
    for (const { slots, database } of replicas) await slots.close().then(() => database.close());
    expect(logger.lines.filter((line) => line.startsWith('STORE_FAILED'))).toEqual([]);
  });

  it('are all used, and never more', async () => {
    let [running, most] = [0, 0];
    const call = async (_, index) => {
      const slot = limiter(index % 2, 3);
      await slot.enter(signal);
      most = Math.max(most, ++running);
      await until(() => most >= 3);
      running--;
      slot.leave();
    };
    await Promise.all(Array.from({ length: 60 }, call));
    await untilQueued(0);
    expect(most).toBe(3);
  });

  it('go in order of arrival, past a call that gave up and a replica that is gone', async () => {
    const [impatient, order] = [new AbortController(), []];
    await limiter(0, 1).enter(signal);
    const gaveUp = limiter(1, 1).enter(impatient.signal);
    const calls = ['first', 'second'].map(async (name) => {
      const slot = limiter(1, 1);
      await slot.enter(signal);
      order.push(name);
      slot.leave();
    });
    await untilQueued(4);
    impatient.abort();
    await expect(gaveUp).rejects.toMatchObject({ code: 'workflow.cancelled' });
    await untilQueued(3);
    expect(order).toEqual([]);
    await replicas[0].database.close();
    await Promise.all(calls);
    expect(order).toEqual(['first', 'second']);
  });
});
