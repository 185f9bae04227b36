import { SendMessageRequest } from '@a2a-js/sdk';
import { UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { DatabaseProxy, describeWithPostgres, freshDatabases, sql } from '../../../../test/spec-support/postgres.js';
import { eventually, gate, until } from '../../../../test/spec-support/waiting.js';
import { answerTo, negotiator } from '../../../server/src/spec-support/extensions-behaviour.js';
import { aborted, errorCodeOf, gist, servers, stateOf, textsOf } from '../../../server/src/spec-support/harness.js';
import { asksOnce, untilAborted } from '../../../server/src/spec-support/lifecycle-behaviour.js';
import { addWebhook, PUSH_TO_LOOPBACK, webhooks } from '../../../server/src/spec-support/push-behaviour.js';
import { Database } from '../database/index.js';
import { PostgresTaskStorage, taskMigrations } from './index.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };

describeWithPostgres('two replicas of an agent', () => {
  const links: { proxy: DatabaseProxy; database: Database }[] = [];
  let url: string;
  const newDatabase = freshDatabases();
  const webhook = webhooks();
  const serve = servers();
  beforeAll(async () => void (url = await newDatabase()));
  // After the servers have closed.
  afterEach(async () => {
    for (const { proxy, database } of links.splice(0)) await database.close().then(() => proxy.close());
    await sql(url, 'TRUNCATE a2at.tasks, a2at.task_counts, a2at.replicas CASCADE');
  });

  async function replica(handler, { leaseSeconds = 30, retentionSeconds = 3600, cancelRuns, ...options } = {}) {
    const proxy = await DatabaseProxy.start(url);
    const database = await Database.open({
      url: proxy.url,
      migrations: [taskMigrations],
      leaseSeconds,
      logger: silent,
    });
    links.push({ proxy, database });
    const storage = new PostgresTaskStorage({ database, retentionSeconds, cancelRuns });
    return {
      ...(await serve(handler, { storage, ...options })),
      proxy,
      database,
      /** Cuts the replica off, as if its lease had then run out. */
      async vanish() {
        proxy.down();
        await sql(url, 'DELETE FROM a2at.replicas WHERE id = $1', [database.replicaId]);
      },
    };
  }
  const watchful = { leaseSeconds: 2 };

  /** A handler that a durable run backs, and that never finishes on this replica. */
  function backed() {
    const stalled = untilAborted();
    const isMarked = gate();
    const handle = async (task) => {
      await task.markResumable();
      isMarked.open();
      return stalled.handle(task);
    };
    return { handle, reasons: stalled.reasons, marked: isMarked.opened };
  }

  it('answer get, list, follow-up and subscribe for each other', async () => {
    const [a, b] = [await replica(asksOnce), await replica(asksOnce)];
    const parked = await a.send();
    expect([await b.get(parked.id), (await b.list()).ids]).toEqual([parked, [parked.id]]);
    const subscriber = a.subscribe(parked.id);
    expect(gist(await subscriber.next())).toBe('task INPUT_REQUIRED');
    expect(textsOf(await b.send({ taskId: parked.id, text: '7' }))).toEqual(['port 7']);
    expect(await subscriber.gists()).toEqual(['WORKING', 'artifact port 7', 'COMPLETED']);
  });

  it('show subscribers every chunk once and in order, whenever they join', async () => {
    const expected = [];
    let joined = 0;
    const a = await replica(async function* (task) {
      while (joined < 6 || expected.length < 2000) {
        expected.push(`${expected.length}`);
        yield expected.at(-1);
        if (expected.length % 20 === 0) await task.progress('x'.repeat(2000)).then(() => new Promise(setImmediate));
      }
    });
    const b = await replica(asksOnce);
    const { id } = await a.start();
    const seen = [];
    for (; joined < 6; joined++) {
      const subscriber = (joined % 3 ? b : a).subscribe(id);
      const { task } = await subscriber.next();
      const chunksOf = (events) => events.flatMap((event) => event.artifactUpdate?.artifact.parts[0].text ?? []);
      seen.push(subscriber.rest().then((events) => [...textsOf(task), ...chunksOf(events)]));
    }
    for (const texts of await Promise.all(seen)) expect(texts.join('')).toBe(expected.join(''));
    expect(textsOf(await b.get(id))).toEqual([expected.join('')]);
  });

  it('pass a cancel to the handler, wherever it runs', async () => {
    const handler = untilAborted();
    const [a, b] = [await replica(handler), await replica(asksOnce)];
    const stream = a.stream();
    await b.cancel((await stream.next()).task.id);
    expect(await stream.gists()).toEqual(['CANCELED']);
    await eventually(() => expect(handler.reasons).toEqual(['workflow.cancelled']));
  });

  it('make one task of a message that both get, and take one of two follow-ups', async () => {
    let calls = 0;
    const counting = (task) => (calls++, asksOnce(task));
    const [a, b] = [await replica(counting), await replica(counting)];
    const tasks = await Promise.all([a, b, a, b].map((each) => each.send({ messageId: 'm' })));
    expect([tasks, calls]).toEqual([Array(4).fill(tasks[0]), 1]);
    const answers = await Promise.allSettled([a, b].map((each) => each.send({ taskId: tasks[0].id })));
    expect([answers.flatMap(({ reason }) => reason ?? []), calls]).toEqual([
      [expect.any(UnsupportedOperationError)],
      2,
    ]);
  });

  it('share a taskless negotiation and a webhook', async () => {
    const hook = await webhook();
    const agent = negotiator({ taskless: true });
    const [a, b] = [await replica(agent, PUSH_TO_LOOPBACK), await replica(agent, PUSH_TO_LOOPBACK)];
    const { message } = await a.answer('diagnose');
    await addWebhook(a, { taskId: (await a.list()).ids[0], url: hook.url });
    await b.send(answerTo(message, 'ACCEPT'));
    await eventually(() => expect(hook.gists()).toEqual(['WORKING', 'artifact diagnose on port 7', 'COMPLETED']));
  });

  it('fail the task of one that died, and stop its handler if it wakes', async () => {
    const handler = untilAborted();
    const [a, b] = [await replica(handler, watchful), await replica(asksOnce, watchful)];
    const stream = a.stream();
    const { id } = (await stream.next()).task;
    // The lease runs out by itself here.
    a.proxy.down();
    expect(errorCodeOf(await b.reaches(id, 'FAILED'))).toBe('server.replica_lost');
    a.proxy.up();
    expect(await stream.gists()).toEqual([expect.stringMatching(/^FAILED/)]);
    await eventually(() => expect(handler.reasons).toEqual(['workflow.cancelled']));
  });

  it('resume a task that a durable run backs, with its message and caller but no credential', async () => {
    const first = backed();
    const resumed = [];
    const [a, b] = [await replica(first), await replica((task) => (resumed.push(task), 'from b'), watchful)];
    const claims = { role: 'operator', accessToken: 's3cr3t', raw: 'eyJhbGci.eyJzM2NyM3Q.s3cr3t' };
    Object.assign(claims, { sessionId: 's3cr3t', credentials: ['s3cr3t'], login: { private_key: 's3cr3t' } });
    const call = { caller: { id: 'carol', tenant: 'north', claims } };
    const { id } = await a.as(call).start({ messageId: 'm', text: 'diagnose' });
    await first.marked;
    expect(JSON.stringify(await sql(url, 'SELECT * FROM a2at.tasks'))).not.toContain('s3cr3t');
    await a.vanish();
    expect(textsOf(await b.as(call).reaches(id, 'COMPLETED'))).toEqual(['from b']);
    const caller = { id: 'carol', tenant: 'north', claims: { role: 'operator' } };
    expect(resumed).toMatchObject([{ id, text: 'diagnose', message: { messageId: 'm' }, caller }]);
    a.proxy.up();
    await eventually(() => expect(first.reasons).toEqual(['app.handover']));
  });

  it("tell a resumed handler so, with the request's metadata and output modes", async () => {
    const first = backed();
    const resumed = gate();
    const [a] = [await replica(first), await replica(resumed.open, watchful)];
    const request = SendMessageRequest.fromJSON({
      message: { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'go' }] },
      metadata: { ticket: 'TT-1', accessToken: 's3cr3t' },
      configuration: { returnImmediately: true, acceptedOutputModes: ['text/csv'] },
    });
    await a.server.sendMessage(request, a.context());
    await first.marked;
    await a.vanish();
    const task = await resumed.opened;
    expect(task).toMatchObject({ resumed: true, metadata: { ticket: 'TT-1' }, acceptedOutputModes: ['text/csv'] });
    expect(task.metadata.accessToken).not.toBe('s3cr3t');
    a.proxy.up();
  });

  it('store nothing from an owner that wakes after a takeover', async () => {
    const [marked, wake, taken, finish] = [gate(), gate(), gate(), gate()];
    const a = await replica((task) =>
      task
        .markResumable()
        .then(marked.open)
        .then(() => wake.opened),
    );
    await replica(() => (taken.open(), finish.opened), watchful);
    const waiting = a.send();
    await marked.opened;
    await a.vanish();
    await taken.opened;
    wake.open('from a');
    a.proxy.up();
    await eventually(() => a.list());
    finish.open('from b');
    expect(textsOf(await waiting)).toEqual(['from b']);
  });

  it('hand a backed task over on close, and end its stream so that the client reattaches', async () => {
    const first = backed();
    const [a, b] = [await replica(first), await replica(() => 'from b')];
    const stream = a.stream();
    const { id } = (await stream.next()).task;
    await first.marked;
    await a.server.close();
    expect([await stream.rest(), first.reasons]).toEqual([[], ['app.handover']]);
    expect(textsOf(await b.reaches(id, 'COMPLETED'))).toEqual(['from b']);
  });

  it('keep the deadline across a takeover', async () => {
    const [first, second] = [backed(), backed()];
    const a = await replica(first, { taskTimeoutSeconds: 1.5 });
    const b = await replica(second, { taskTimeoutSeconds: 3600 });
    const { id } = await a.start();
    await first.marked;
    await a.server.close();
    expect(errorCodeOf(await b.reaches(id, 'FAILED'))).toBe('workflow.timeout');
  });

  it('cancel the runs of a task whose owner never saw the cancel, and do not resume it', async () => {
    const first = backed();
    const [cancelled, called] = [[], []];
    const cancelRuns = async (taskId) => cancelled.push(taskId);
    const [a, b] = [await replica(first), await replica((task) => void called.push(task), { ...watchful, cancelRuns })];
    const { id } = await a.start();
    await first.marked;
    a.proxy.down();
    await b.cancel(id);
    await a.vanish();
    await until(async () => (await sql(url, 'SELECT FROM a2at.tasks WHERE resumption IS NULL')).length === 1);
    expect([cancelled, called, stateOf(await b.get(id))]).toEqual([[id], [], 'CANCELED']);
    a.proxy.up();
    await eventually(() => expect(first.reasons).toEqual(['workflow.cancelled']));
  });

  it('answer 503 while the database is away, and lose nothing of a running task', async () => {
    const [cut, finished] = [gate(), gate()];
    const a = await replica(async (task) => {
      await cut.opened;
      await task.progress('in the dark');
      finished.open();
      return 'done';
    });
    const b = await replica(asksOnce);
    const stream = a.stream();
    const { id } = (await stream.next()).task;
    const subscriber = b.subscribe(id);
    await subscriber.next();
    for (const { proxy } of [a, b]) proxy.down();
    cut.open();
    await finished.opened;
    for (const attempt of [a.send, a.list, () => a.get(id), () => a.cancel(id), () => a.subscribe(id).next()]) {
      await expect(attempt()).rejects.toMatchObject({ code: 'server.unavailable' });
    }
    const expected = ['WORKING in the dark', 'artifact done', 'COMPLETED'];
    a.proxy.up();
    expect(await stream.gists()).toEqual(expected);
    b.proxy.up();
    expect(await subscriber.gists()).toEqual(expected);
    expect(stateOf(await a.send())).toBe('COMPLETED');
  });

  it("keep a webhook's updates through an outage", async () => {
    const cut = gate();
    const hook = await webhook((response) => cut.opened.then(() => response.end()));
    const a = await replica(() => 'done', PUSH_TO_LOOPBACK);
    await a.send('go', { taskPushNotificationConfig: { url: hook.url } });
    await until(() => hook.received.length === 1);
    const failed = gate();
    const query = a.database.query.bind(a.database);
    a.database.query = (text, values) =>
      query(text, values).finally(() => text.includes('due_pushes') && failed.open());
    a.proxy.down();
    cut.open();
    await failed.opened;
    a.proxy.up();
    await eventually(() => expect(hook.gists()).toEqual(['task WORKING', 'artifact done', 'COMPLETED']));
  });

  it('store an event once when the answer to its write is lost', async () => {
    const a = await replica(() => 'done');
    const query = a.database.query.bind(a.database);
    let lost = 0;
    a.database.query = async (text, values) => {
      const result = await query(text, values);
      if (!text.includes('UPDATE a2at.tasks t SET seq') || lost++ > 0) return result;
      a.proxy.down();
      return query('SELECT').finally(() => a.proxy.up());
    };
    expect(await a.stream().gists()).toEqual(['task WORKING', 'artifact done', 'COMPLETED']);
    expect([lost, (await sql(url, 'SELECT FROM a2at.task_events')).length]).toEqual([2, 3]);
  });

  it('fail a task that the database will not store, though its replica lives', async () => {
    const a = await replica((task) => task.progress('refused').then(() => aborted(task.signal)), watchful);
    await sql(url, `ALTER TABLE a2at.task_events ADD CONSTRAINT picky CHECK (event NOT LIKE '%refused%')`);
    try {
      expect(errorCodeOf(await a.send())).toBe('server.replica_lost');
      expect(a.logs[0]).toMatch(/^TASK_STORE_FAILED .*picky/);
    } finally {
      await sql(url, 'ALTER TABLE a2at.task_events DROP CONSTRAINT picky');
    }
  });

  it('forget ended tasks past the retention and old events, and keep live tasks whole', async () => {
    const a = await replica((task) => (task.text === 'end' ? 'done' : task.inputRequired('More?')), {
      ...watchful,
      retentionSeconds: 1,
    });
    const parked = await a.send({ taskId: (await a.send()).id, text: 'again' });
    await a.send('end');
    await sql(url, `UPDATE a2at.task_events SET stored_at = now() - interval '1 hour'`);
    await eventually(async () => expect((await a.list()).ids).toEqual([parked.id]));
    await eventually(async () => expect(await sql(url, 'SELECT FROM a2at.task_events')).toHaveLength(4));
    expect(await a.get(parked.id)).toEqual(parked);
  });

  it('refuse two agents of one name in one app', async () => {
    const { database } = await replica(asksOnce, { name: 'First' });
    const storage = new PostgresTaskStorage({ database, retentionSeconds: 3600 });
    await serve(asksOnce, { storage });
    await expect(serve(asksOnce, { storage })).rejects.toMatchObject({ code: 'server.invalid_agent' });
  });
});
