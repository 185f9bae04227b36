import { readFileSync } from 'node:fs';
import { Database } from '../../libs/durable/src/database/index.js';
import { closing } from '../spec-support/closing.js';
import { recordingLogger } from '../spec-support/logger.js';
import { DatabaseProxy, describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';

const things = { feature: 'things', steps: ['CREATE TABLE a2at.things (id integer PRIMARY KEY)'] };

describeWithPostgres('the shared database', () => {
  const newDatabase = freshDatabases();
  const open = async (url, options = {}) =>
    closing(await Database.open({ url, migrations: [things], leaseSeconds: 2, logger: recordingLogger(), ...options }));
  const replicas = async (url) => (await sql(url, 'SELECT id FROM a2at.replicas')).map(({ id }) => id).sort();

  it('migrates once when replicas start together, and later only adds what is new', async () => {
    const url = await newDatabase();
    await Promise.all(Array.from({ length: 6 }, () => open(url, { leaseSeconds: 30 })));
    const steps = [...things.steps, 'ALTER TABLE a2at.things ADD name text'];
    await open(url, { migrations: [{ ...things, steps }] });
    expect(await sql(url, 'SELECT feature, step, format_version FROM a2at.migrations ORDER BY 1, 2')).toEqual([
      { feature: 'app', step: 1, format_version: 2 },
      { feature: 'replicas', step: 1, format_version: 2 },
      { feature: 'replicas', step: 2, format_version: 2 },
      { feature: 'things', step: 1, format_version: 2 },
      { feature: 'things', step: 2, format_version: 2 },
    ]);
  });

  it("has the server keep DBOS's statements, save those that a new column would break", async () => {
    const url = await newDatabase();
    const client = await (await open(url)).dbosPool.connect();
    const [byName, all] = ['id', '*'].map((columns) => `SELECT ${columns} FROM a2at.things WHERE id = $1`);
    for (const change of ['INSERT INTO a2at.things VALUES (1)', 'ALTER TABLE a2at.things ADD name text']) {
      await sql(url, change);
      for (const text of [byName, all]) expect((await client.query(text, [1])).rows).toMatchObject([{ id: 1 }]);
    }
    const kept = await client.query('SELECT statement FROM pg_prepared_statements').finally(() => client.release());
    expect(kept.rows).toEqual([{ statement: byName }]);
  });

  describe("a transaction on DBOS's connections", () => {
    const INSERT = 'INSERT INTO a2at.things VALUES (1)';
    const inTransaction = async (begin, work) => {
      const url = await newDatabase();
      const client = await (await open(url)).dbosPool.connect();
      await client.query(begin);
      await work(client, url).finally(() => client.query('ROLLBACK').finally(() => client.release()));
      return sql(url, 'SELECT id FROM a2at.things');
    };

    it('holds the lock of its first read', () =>
      inTransaction('BEGIN ISOLATION LEVEL READ COMMITTED', async (client, url) => {
        await sql(url, INSERT);
        const lock = 'SELECT id FROM a2at.things FOR UPDATE NOWAIT';
        expect((await client.query(lock, [])).rows).toEqual([{ id: 1 }]);
        await expect(sql(url, lock)).rejects.toMatchObject({ code: '55P03' });
      }));

    it('takes back its first write', async () => {
      expect(await inTransaction('BEGIN', (client) => client.query(INSERT))).toEqual([]);
    });

    it.each([INSERT, 'SELECT 1'])('fails at %s, and writes nothing, if it could not begin', async (first) => {
      const fails = (client) => expect(client.query(first)).rejects.toMatchObject({ code: '42601' });
      expect(await inTransaction('BEGIN BADLY', fails)).toEqual([]);
    });
  });

  it('refuses a newer format', async () => {
    const url = await newDatabase();
    await open(url);
    await sql(url, `INSERT INTO a2at.migrations VALUES ('things', 2, 3)`);
    await expect(open(url)).rejects.toMatchObject({ code: 'store.newer_format' });
  });

  describe('in format 1', () => {
    const RENEW = `UPDATE a2at.replicas SET expires_at = now() + interval '1 s'`;
    const format = async (url) => (await sql(url, 'SELECT max(format_version) FROM a2at.migrations'))[0].max;
    const released = async () => {
      const url = await newDatabase();
      await sql(url, readFileSync(new URL('dumps/format-1.sql', import.meta.url), 'utf8'));
      await sql(url, RENEW);
      return url;
    };

    it('is left as it is while a replica of that format renews its lease', async () => {
      const url = await released();
      let refusal;
      open(url, { leaseSeconds: 30 }).catch((error) => (refusal = error));
      await until(async () => (await sql(url, RENEW), refusal));
      expect(refusal).toMatchObject({ code: 'store.older_replica' });
      expect(await format(url)).toBe(1);
    });

    it('is migrated once that lease has run out, and gives that format no lease again', async () => {
      const url = await released();
      const both = await Promise.all([open(url), open(url)]);
      expect(await replicas(url)).toEqual(both.map(({ replicaId }) => replicaId).sort());
      expect(await format(url)).toBe(2);
      await expect(sql(url, `INSERT INTO a2at.replicas VALUES ('woken', now())`)).rejects.toThrow('format_version');
    });
  });

  it('names the cause of a failed start, and never the password', async () => {
    const url = Object.assign(new URL(await newDatabase()), { pathname: '/absent' }).href;
    await expect(open(url)).rejects.toThrow('database "absent" does not exist');
    const error = await open('postgres://user:pa/ss#hunter2@127.0.0.1:1/db').catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'store.failed', message: expect.stringContaining('percent-encode') });
    expect(error.cause).toBeUndefined();
  });

  it('rolls a failed transaction back, and tells a refusal from an outage', async () => {
    const database = await open(await newDatabase());
    const twice = database.transaction(async (transaction) => {
      await transaction.query('INSERT INTO a2at.things VALUES (1)');
      await transaction.query('INSERT INTO a2at.things VALUES (1)');
    });
    await expect(twice).rejects.toMatchObject({ code: 'store.failed', details: { sqlState: '23505' } });
    expect((await database.query('SELECT FROM a2at.things')).rowCount).toBe(0);
  });

  it('is unavailable during an outage, and serves and listens again by itself', async () => {
    const url = await newDatabase();
    const proxy = closing(await DatabaseProxy.start(url));
    const database = await open(proxy.url);
    const heard = [];
    const note = (what) => heard.push(what);
    database.listen('news', note, () => note('listening'));
    await until(() => heard.length === 1);
    proxy.down();
    await expect(database.query('SELECT 1')).rejects.toMatchObject({ code: 'server.unavailable' });
    await expect(database.transaction(async () => 1)).rejects.toMatchObject({ code: 'server.unavailable' });
    await until(() => !database.lease.isReachable);
    proxy.up();
    await until(() => heard.length === 2 && database.lease.isReachable);
    await database.query(`SELECT pg_notify('news', 'back')`);
    await until(() => heard.length === 3);
    expect(heard).toEqual(['listening', 'listening', 'back']);
  });

  it('takes a silent replica for dead, and tells it so when it returns', async () => {
    const url = await newDatabase();
    const proxy = closing(await DatabaseProxy.start(url));
    const [steady, cutOff] = [await open(url), await open(proxy.url)];
    const before = performance.now();
    const losses = [];
    cutOff.lease.onRenewed((wasLost) => losses.push(wasLost));
    proxy.down();
    await until(async () => (await replicas(url)).length === 1);
    expect(await replicas(url)).toEqual([steady.replicaId]);
    expect(cutOff.lease.heldSince(before)).toBe(false);
    proxy.up();
    await until(() => losses.includes(true));
    await until(() => cutOff.lease.heldSince(performance.now()));
    expect(cutOff.lease.heldSince(before)).toBe(false);
  });

  it('takes nobody for dead after an outage that all shared', async () => {
    const url = await newDatabase();
    const proxy = closing(await DatabaseProxy.start(url));
    const both = [await open(proxy.url), await open(proxy.url)];
    proxy.down();
    await until(async () => (await sql(url, 'SELECT FROM a2at.replicas WHERE expires_at < now()')).length === 2);
    const renewals = both.map(() => []);
    both.forEach(({ lease }, index) => lease.onRenewed((wasLost) => renewals[index].push(wasLost)));
    proxy.up();
    await until(() => renewals.every(({ length }) => length >= 2));
    expect(renewals.flat()).not.toContain(true);
  });

  it('takes nobody for dead as it starts, since an outage may just have ended', async () => {
    const url = await newDatabase();
    await (await open(url)).close();
    await sql(url, `INSERT INTO a2at.replicas VALUES ('cut off', now() - interval '1 hour', 2)`);
    // The server must have been up for a lease, or that alone would spare the row.
    await until(async () => (await sql(url, `SELECT WHERE pg_postmaster_start_time() < now() - interval '5 s'`))[0]);
    await open(url, { leaseSeconds: 5 });
    expect(await replicas(url)).toContain('cut off');
    await until(async () => !(await replicas(url)).includes('cut off'));
  });

  it('limits idle transactions to a lease, and not by a start-up parameter, which PgBouncer refuses', async () => {
    const database = await open(await newDatabase());
    const ask = `SELECT setting, source FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'`;
    for (const pool of [database, database.dbosPool]) {
      expect((await pool.query(ask)).rows).toEqual([{ setting: '2000', source: 'session' }]);
    }
  });

  it('gives its lease up when it closes', async () => {
    const url = await newDatabase();
    await (await open(url, { leaseSeconds: 600 })).close();
    expect(await replicas(url)).toEqual([]);
  });
});
