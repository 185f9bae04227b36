import { randomBytes } from 'node:crypto';
import { Artifact, TaskState } from '@a2a-js/sdk';
import { AgentEvent } from '@a2a-js/sdk/server';
import { describeWithPostgres, freshDatabases, sql } from '../../../../test/spec-support/postgres.js';
import { eventually, until } from '../../../../test/spec-support/waiting.js';
import { bob, servers, textsOf } from '../../../server/src/spec-support/harness.js';
import { addWebhook, PUSH_TO_LOOPBACK, webhooks } from '../../../server/src/spec-support/push-behaviour.js';
import { Database } from '../database/index.js';
import { PostgresTaskStorage, taskMigrations } from './index.js';
import { tidy } from './tidying.js';

const noise = (chars) => randomBytes(chars / 2).toString('hex');
const asks = (task) => task.inputRequired('More?');

describeWithPostgres('tasks in PostgreSQL', () => {
  const databases: Database[] = [];
  const newDatabase = freshDatabases();
  const webhook = webhooks();
  const serve = servers();
  let url;
  /** The characters that the database has sent. */
  let loaded;
  beforeEach(async () => void (url = await newDatabase()));
  afterEach(() => Promise.all(databases.splice(0).map((database) => database.close())));

  async function replica(handler, { encryptionKey, ...options } = {}) {
    const database = await Database.open({ url, migrations: [taskMigrations] });
    databases.push(database);
    const counting = (query) => async (text, values) => {
      const result = await query(text, values);
      loaded += JSON.stringify(result.rows).length;
      return result;
    };
    const transaction = database.transaction.bind(database);
    database.query = counting(database.query.bind(database));
    database.transaction = (work) => transaction((inner) => work({ query: counting(inner.query.bind(inner)) }));
    const storage = new PostgresTaskStorage({ database, retentionSeconds: 3600, encryptionKey });
    return serve(handler, { storage, ...options });
  }

  async function tidyLater() {
    await sql(url, `UPDATE a2at.task_events SET stored_at = now() - interval '1 hour'`);
    const [{ agent }] = await sql(url, 'SELECT agent FROM a2at.tasks');
    await tidy(databases[0], agent, new AbortController().signal);
  }

  const storedText = async () =>
    JSON.stringify([await sql(url, 'SELECT * FROM a2at.tasks'), await sql(url, 'SELECT * FROM a2at.task_events')]);

  it('store each turn once, and load only the turns that other replicas took', async () => {
    const histories = [];
    const handle = async (task) => {
      histories.push(task.history.map(({ text }) => text).filter((text) => text !== 'More?'));
      await task.artifact(task.text.slice(0, 20));
      return asks(task);
    };
    const replicas = [await replica(handle), await replica(handle)];
    const texts = Array.from({ length: 20 }, () => noise(50_000));
    let taskId;
    loaded = 0;
    for (const [turn, text] of texts.entries()) ({ id: taskId } = await replicas[turn % 2].send({ taskId, text }));
    expect(loaded).toBeLessThan(1_200_000);
    expect(histories.every((history, turn) => history.join() === texts.slice(0, turn + 1).join())).toBe(true);
    expect((await storedText()).length).toBeLessThan(1_100_000);
    expect(textsOf(await replicas[0].get(taskId))).toEqual(texts.map((text) => text.slice(0, 20)));
  });

  it('are listed without what is not asked for, and in pages that fit in memory', async () => {
    const agent = await replica(({ text }) => text);
    for (let count = 0; count < 5; count++) await agent.send(noise(3_000_000));
    loaded = 0;
    expect((await agent.list({ historyLength: 0, pageSize: 100 })).ids).toHaveLength(5);
    expect(loaded).toBeLessThan(10_000);
    const first = await agent.list({ pageSize: 100 });
    const rest = await agent.list({ pageSize: 100, pageToken: first.nextPageToken });
    expect([first.ids.length, new Set([...first.ids, ...rest.ids]).size, rest.nextPageToken]).toEqual([3, 5, '']);
    expect(loaded).toBeLessThan(15_100_000);
  });

  it('are counted exactly, for each caller and state', async () => {
    const agent = await replica((task) => ({ ask: asks(task), bare: task.reply('Hello') })[task.text] ?? 'done');
    const texts = Array.from({ length: 30 }, (_, index) => ['ask', 'bare', 'end'][index % 3]);
    const [asked] = await Promise.all([...texts.map((text) => agent.send(text)), agent.as({ caller: bob }).send()]);
    await agent.cancel(asked.id);
    const queries = [{}, { status: 'TASK_STATE_INPUT_REQUIRED' }, { status: 'TASK_STATE_WORKING' }];
    const totals = () => Promise.all(queries.map(async (query) => (await agent.list(query)).totalSize));
    expect(await totals()).toEqual([20, 9, 0]);
    await tidyLater();
    expect(await totals()).toEqual([20, 9, 0]);
    await sql(url, 'DELETE FROM a2at.tasks WHERE state = 3');
    await tidyLater();
    expect(await totals()).toEqual([10, 9, 0]);
    expect(await sql(url, 'SELECT backend FROM a2at.task_counts WHERE tasks <> 0')).toEqual(
      Array(2).fill({ backend: 0 }),
    );
  });

  it('do not fail for a neighbour that the database refuses', async () => {
    const agent = await replica(({ text }) => text);
    await sql(url, `ALTER TABLE a2at.task_events ADD CONSTRAINT picky CHECK (event NOT LIKE '%refused%')`);
    const answers = await Promise.allSettled(['one', 'refused', 'two'].map((text) => agent.send(text)));
    expect(answers.map(({ value, reason }) => reason?.code ?? textsOf(value)[0])).toEqual([
      'one',
      'store.failed',
      'two',
    ]);
  });

  it('read the same once chunks are joined, and progress and replaced artifacts are dropped', async () => {
    const turns = [
      ['a=draft', 'b=1', 'a=second draft', 'b+2', 'b+3'],
      ['a=x', 'a+y', 'b+4', 'c+z'],
    ];
    const agent = await replica({
      async execute({ taskId, contextId, userMessage, task }, bus) {
        const status = (state) => ({ taskId, contextId, status: { state }, metadata: { [turns.length]: true } });
        const history = [userMessage];
        bus.publish(AgentEvent.task(task ?? { id: taskId, contextId, status: { state: 2 }, history, artifacts: [] }));
        bus.publish(AgentEvent.statusUpdate(status(TaskState.TASK_STATE_WORKING)));
        for (const [artifactId, sign, ...text] of turns.shift()) {
          const artifact = Artifact.fromJSON({ artifactId, parts: [{ text: text.join('') }] });
          bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact, append: sign === '+' }));
        }
        bus.publish(AgentEvent.statusUpdate(status(TaskState.TASK_STATE_INPUT_REQUIRED)));
        bus.finished();
      },
      cancelTask: async () => undefined,
    });
    const { id } = await agent.send(noise(20_000));
    await tidyLater();
    const task = await agent.send({ taskId: id });
    expect([textsOf(task), await agent.get(id)]).toEqual([['xy', '1234', 'z'], task]);
    await tidyLater();
    expect(await agent.get(id)).toEqual(task);
    expect(await storedText()).not.toContain('draft');
    // Two messages, two pauses and three artifacts.
    expect(await sql(url, 'SELECT FROM a2at.task_events')).toHaveLength(7);
  });

  it("keep a webhook's secrets encrypted where there is a key, and still read one stored without", async () => {
    const hook = await webhook();
    const [plain, keyed] = [
      await replica(asks, PUSH_TO_LOOPBACK),
      await replica(asks, { ...PUSH_TO_LOOPBACK, encryptionKey: 'ab'.repeat(32) }),
    ];
    const config = (name) => ({
      id: name,
      url: `${hook.url}/${name}-path`,
      token: `${name}-token`,
      authentication: { scheme: 'Bearer', credentials: `${name}-credentials` },
    });
    const { id: taskId } = await keyed.send('go', { taskPushNotificationConfig: config('first') });
    await until(async () => (await sql(url, 'SELECT FROM a2at.due_pushes')).length === 0);
    await addWebhook(keyed, { taskId, ...config('second') });
    expect(JSON.stringify(await sql(url, 'SELECT config FROM a2at.push_configs'))).not.toMatch(/(first|second)-/);
    await expect(plain.server.listTaskPushNotificationConfigs({ taskId }, plain.context())).rejects.toMatchObject({
      code: 'credentials.invalid_key',
    });
    await addWebhook(plain, { taskId, ...config('old') });
    await keyed.cancel(taskId);
    const sent = () => hook.received.slice(2).map(({ path, headers }) => `${path} ${headers.authorization}`);
    const expected = ['first', 'old', 'second'].map((name) => `/hook/${name}-path Bearer ${name}-credentials`);
    await eventually(() => expect(sent().sort()).toEqual(expected));
  });

  it('skip the oldest updates of a webhook that falls behind, and say so', async () => {
    const hook = await webhook();
    const agent = await replica((task) => ['1', '2', '3'].forEach((step) => void task.progress(step.padEnd(3000))), {
      ...PUSH_TO_LOOPBACK,
      maxStreamBacklogBytes: 1000,
    });
    await agent.send('go', { taskPushNotificationConfig: { url: hook.url } });
    await eventually(() => expect(hook.gists().at(-1)).toBe('COMPLETED'));
    expect(hook.gists().filter((gist) => gist.startsWith('WORKING'))).toEqual(['WORKING 3'.padEnd(3008)]);
    expect(agent.logs).toEqual([expect.stringMatching(/^PUSH_FAILED .*[23] updates were dropped/)]);
  });
});
