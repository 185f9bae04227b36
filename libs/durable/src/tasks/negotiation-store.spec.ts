import { describeWithPostgres, freshDatabases } from '../../../../test/spec-support/postgres.js';
import { Database } from '../database/index.js';
import { PostgresNegotiationStore, taskMigrations } from './index.js';

describeWithPostgres('negotiation state in PostgreSQL', () => {
  const databases: Database[] = [];
  let here: PostgresNegotiationStore;
  let there: PostgresNegotiationStore;
  afterAll(() => Promise.all(databases.map((database) => database.close())));
  const newDatabase = freshDatabases();
  beforeAll(async () => {
    const options = { url: await newDatabase(), migrations: [taskMigrations] };
    databases.push(...(await Promise.all([Database.open(options), Database.open(options)])));
    [here, there] = databases.map((database) => new PostgresNegotiationStore({ database, retentionSeconds: 3600 }));
  });
  const nextRound = (state) => ({ round: (state?.round ?? 0) + 1, extra: { note: '端口\u0000' } });

  it('loses no change when replicas begin one negotiation at once', async () => {
    const updates = Array.from({ length: 12 }, (_, index) => (index % 2 ? here : there).update('n\u0000', nextRound));
    const rounds = (await Promise.all(updates)).map(({ round }) => round);
    expect(rounds.sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
  });

  it('stores nothing when the change throws', async () => {
    const stored = await here.update('refused', nextRound);
    const refusal = new Error('out of turn');
    const refuse = () => {
      throw refusal;
    };
    await expect(there.update('refused', refuse)).rejects.toBe(refusal);
    expect(await there.update('refused', (state) => state)).toEqual(stored);
  });

  it('forgets a negotiation past the retention', async () => {
    await here.update('old', nextRound);
    await databases[0].query(`UPDATE a2at.negotiations SET changed_at = now() - interval '2 hours'`);
    expect((await here.update('old', nextRound)).round).toBe(1);
  });
});
