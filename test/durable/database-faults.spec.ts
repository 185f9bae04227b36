import { findPrograms, LocalPgBouncer, LocalPostgres } from '../../apps/rigs/local-servers/src/index.js';
import { Database } from '../../libs/durable/src/database/index.js';
import { DurableStore } from '../../libs/durable/src/index.js';
import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { closing } from '../spec-support/closing.js';
import { recordingLogger } from '../spec-support/logger.js';
import { DatabaseProxy, describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, local, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('PostgreSQL as operators run it', () => {
  const newDatabase = freshDatabases();
  const open = async (url, options = {}) =>
    closing(await Database.open({ url, leaseSeconds: 2, logger: recordingLogger(), ...options }));
  const pooled = (url, mode) => closing(new LocalPgBouncer(findPrograms(['pgbouncer']).pgbouncer)).start(url, mode);
  const withDefault = async (setting) => {
    const url = await newDatabase();
    await sql(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET ${setting}`);
    return url;
  };
  const send = (replica, ...steps) => replica.send(JSON.stringify(flow(...steps)));
  const sharingWarnings = ({ lines }) => lines.filter((line) => line.includes('STORE_SHARED'));
  const completed = (replica, { id }) =>
    until(async () => (await replica.request(`tasks/${id}`)).status?.state === 'TASK_STATE_COMPLETED');

  describe('with connections that go mute', () => {
    it('throws away all of them at the first timeout: busy, idle, listening and those of DBOS', async () => {
      const proxy = closing(await DatabaseProxy.start(await newDatabase()));
      const database = await open(proxy.url);
      const heard = [];
      database.listen(
        'news',
        (payload) => heard.push(payload),
        () => heard.push('listening'),
      );
      const fill = () =>
        Promise.all(
          [database, database.dbosPool].flatMap((pool) => [1, 2, 3].map(() => pool.query('SELECT pg_sleep(0.05)'))),
        );
      await until(() => heard.length === 1);
      await fill();
      const borrowed = await database.dbosPool.connect();
      proxy.mute();
      await Promise.all([
        expect(database.transaction(async () => 1)).rejects.toMatchObject({ code: 'server.unavailable' }),
        expect(borrowed.query('SELECT')).rejects.toMatchObject({ code: 'ETIMEDOUT' }),
      ]);
      borrowed.release();
      await fill();
      await until(() => heard.length === 2 && database.lease.isReachable);
      await database.query(`SELECT pg_notify('news', 'back')`);
      await until(() => heard.includes('back'));
    }, 20_000);

    it('finishes the tasks in progress, and sends nothing twice', async () => {
      const url = await newDatabase();
      const [proxy, cluster] = [closing(await DatabaseProxy.start(url)), closing(await Cluster.start(url))];
      const replica = await cluster.addReplica({ store: { url: proxy.url } });
      const texts = ['slow 1', 'slow 2', 'slow 3', 'slow 4', 'slow 5', 'slow 6'];
      const tasks = await Promise.all(texts.map((text) => send(replica, remote(text))));
      await cluster.untilFollowed(...texts);
      proxy.mute();
      cluster.release();
      for (const task of tasks) await completed(replica, task);
      expect(cluster.peer.messages).toHaveLength(texts.length);
    });
  });

  it("logs an outage once, and not each of DBOS's tries", async () => {
    const proxy = await DatabaseProxy.start(await newDatabase());
    const [logger, debug] = [recordingLogger(), recordingLogger()];
    const store = closing(
      await DurableStore.open({ url: proxy.url, leaseSeconds: 2, logger: { ...logger, debug: debug.debug } }),
    );
    new WorkflowRunner({ driver: store.runs, controlPoints: {} });
    await store.launch();
    await proxy.close();
    await until(() => !store.database.lease.isReachable);
    const [warned, noted] = [logger.lines.length, debug.lines.length];
    await until(() => debug.lines.slice(noted).some((line) => /^DBOS.*ECONNREFUSED/.test(line)));
    expect(logger.lines.slice(warned).filter((line) => line.startsWith('DBOS'))).toEqual([]);
    expect(logger.lines.filter((line) => line.startsWith('STORE_UNAVAILABLE'))).toHaveLength(1);
  });

  describe.each(['transaction', 'session'])('behind PgBouncer in %s mode', (mode) => {
    it('starts replicas together, passes answers and runs between them, and leaves no lock', async () => {
      const url = await newDatabase();
      const store = { url: await pooled(url, mode) };
      const cluster = closing(await Cluster.start(url));
      const [first, second] = await Promise.all([cluster.addReplica({ store }), cluster.addReplica({ store })]);
      expect([first, second].flatMap(sharingWarnings)).toEqual([]);
      const locks = `SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE locktype = 'advisory' AND datname = current_database()`;
      await until(async () => (await sql(url, locks)).length === 0);
      await first.call('start', { runId: 'asks', workflow: flow(local('approve')) });
      await until(() =>
        second.call('resume', 'asks', 'approval', 'granted').then(
          () => true,
          () => false,
        ),
      );
      expect((await second.call('result', 'asks')).stepOutputs).toEqual({ approve: { approve: ['granted'] } });
      const task = await send(first, remote('slow'));
      await cluster.untilFollowed('slow');
      await first.kill();
      cluster.release();
      await completed(second, task);
      expect(cluster.timesSent('slow')).toBe(1);
    });

    it("limits every pool's idle transactions to a lease", async () => {
      const database = await open(await pooled(await newDatabase(), mode));
      const ask = `SELECT current_setting('idle_in_transaction_session_timeout') AS limit`;
      expect((await database.transaction((transaction) => transaction.query(ask))).rows).toEqual([{ limit: '2s' }]);
      const client = await database.dbosPool.connect();
      await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
      expect((await client.query(ask).finally(() => client.release(true))).rows).toEqual([{ limit: '2s' }]);
    });
  });

  it('leaves no setting on the connections that a pooler shares', async () => {
    const url = await pooled(await newDatabase(), 'transaction');
    await open(url);
    const changed = `SELECT name FROM pg_settings WHERE source = 'session' AND name LIKE '%transaction%'`;
    expect(await sql(url, changed)).toEqual([]);
  });

  describe('with serializable as the default isolation', () => {
    const serializable = () => withDefault('default_transaction_isolation = serializable');

    it.each(['directly', 'in session mode'])('reads committed, %s', async (way) => {
      const url = await serializable();
      const database = await open(way === 'directly' ? url : await pooled(url, 'session'));
      for (const pool of [database, database.dbosPool])
        expect((await pool.query('SHOW transaction_isolation')).rows).toEqual([
          { transaction_isolation: 'read committed' },
        ]);
    });

    it('completes 20 tasks at once', async () => {
      const replica = await closing(await Cluster.start(await serializable())).addReplica();
      const tasks = await Promise.all(Array.from({ length: 20 }, (_, index) => send(replica, remote(`task ${index}`))));
      for (const task of tasks) await completed(replica, task);
    });

    it('names the fix behind a pooler in transaction mode', async () => {
      const refusal = { code: 'store.unsuitable', message: expect.stringContaining('ALTER ROLE') };
      await expect(open(await pooled(await serializable(), 'transaction'))).rejects.toMatchObject(refusal);
    });
  });

  it('names a read-only server, and follows its promotion with a run in progress', async () => {
    const { initdb } = findPrograms(['initdb']);
    const [primary, standby] = [1, 2].map(() => closing(new LocalPostgres(initdb, { settings: ['fsync=off'] })));
    await primary.start();
    await standby.startAsStandbyOf(primary);
    await expect(open(standby.url)).rejects.toThrow('the server is read-only');

    const cluster = closing(await Cluster.start(primary.url));
    const url = standby.url.replace(/\/postgres$/, `,${new URL(primary.url).host}/postgres`);
    const replica = await cluster.addReplica({ store: { url } });
    const task = await send(replica, remote('slow', ['after']), remote('after'));
    await cluster.untilFollowed('slow');
    const [{ lsn }] = await primary.query('SELECT pg_current_wal_lsn() AS lsn');
    await until(async () => (await standby.query(`SELECT WHERE pg_last_wal_replay_lsn() >= '${lsn}'`))[0]);
    await primary.crash();
    cluster.release();
    await until(() => replica.lines.some((line) => line.includes('STORE_UNAVAILABLE')));
    await standby.query('SELECT pg_promote()');
    await completed(replica, task);
    expect(cluster.peer.messages.map(({ text }) => text)).toEqual(['slow', 'after']);
  }, 120_000);

  it('warns an unnamed app where a live replica serves other agents', async () => {
    const url = await newDatabase();
    await (await open(url)).lease.compareAgents(['Other']);
    const replica = await closing(await Cluster.start(url)).addReplica();
    expect(sharingWarnings(replica)).toEqual([expect.stringContaining('agents=Host otherReplica=Other')]);
  });

  describe('with store.app-name', () => {
    it('lets in only replicas of the app that reserved the database, even when that is stopped', async () => {
      const url = await newDatabase();
      await open(url);
      for (const each of [await open(url, { appName: 'billing' }), await open(url, { appName: 'billing' })])
        await each.close();
      const refusal = { code: 'store.other_app', message: expect.stringContaining('belongs to the app billing') };
      for (const appName of ['repairs', undefined]) await expect(open(url, { appName })).rejects.toMatchObject(refusal);
    });

    it('lets in one of two apps that start together', async () => {
      const url = await newDatabase();
      const starts = await Promise.allSettled(['billing', 'repairs'].map((appName) => open(url, { appName })));
      expect(starts.map(({ reason }) => reason?.code).sort()).toEqual(['store.other_app', undefined]);
    });
  });
});
