import { fileURLToPath } from 'node:url';
import { until } from '../../apps/rigs/local-servers/src/until.js';
import { alarmAgent } from '../spec-support/alarm-agent.js';
import { DatabaseProxy, describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { Replica } from './spec-support/replica.js';

const main = fileURLToPath(new URL('spec-support/alarm-replica-main.ts', import.meta.url));
const TIMEOUT_MS = 180_000;

describeWithPostgres('@OnNotification on replicas', () => {
  const freshDatabase = freshDatabases();
  let url, proxy, source, replicas;
  beforeEach(async () => {
    url = await freshDatabase();
    [proxy, source, replicas] = [await DatabaseProxy.start(url), await alarmAgent(), []];
  });
  afterEach(() => Promise.all([...replicas.map((replica) => replica.kill()), proxy.close(), source.close()]));

  function addReplica() {
    const store = { url: proxy.url, leaseSeconds: 3, poolSize: 4 };
    replicas.push(new Replica({ store, agents: { cards: [source.url] }, taskCleanup: { enabled: true } }, { main }));
    return replicas.at(-1).ready;
  }
  const subscribings = ({ lines }) => lines.filter((line) => line.startsWith('NOTIFICATION_SUBSCRIBED')).length;
  const subscribed = (replica, times = 1) => until('a subscription', () => subscribings(replica) >= times);
  const given = ({ called }) => called.map(({ text, attempt }) => `${text} ${attempt}`);
  const stored = (count) =>
    until(
      `${count} stored events`,
      async () => (await sql(url, 'SELECT FROM a2at.subscription_events')).length === count,
    );
  async function twoReplicas() {
    const holder = await addReplica();
    await subscribed(holder);
    await until(
      'its task to be stored',
      async () => (await sql(url, 'SELECT task_id FROM a2at.subscriptions'))[0].task_id,
    );
    // Its start-up cleanup must spare that task.
    return [holder, await addReplica()];
  }

  it(
    'holds one subscription, and gives the heir of a killed replica its events, for the same runs',
    async () => {
      const [holder, heir] = await twoReplicas();
      source.raise('first', 'hang', 'nul \0');
      await until('the method to hang', () => holder.called.length === 2);
      await stored(2);
      expect([source.agent.tasks.length, given(heir)]).toEqual([1, []]);
      await holder.kill();
      await subscribed(heir);
      source.raise('last');
      await until('the last alarm', () => given(heir).includes('last 1'));
      expect(given(heir)).toEqual(['hang 2', 'last 1']);
      expect(heir.called[0]).toEqual({ ...holder.called[1], attempt: 2 });
      expect(source.agent.tasks.map(({ live }) => live)).toEqual([false, true]);
      // No run can have such an id, so its event stays, and holds up no other.
      await stored(1);
      expect(heir.lines.join('\n')).toMatch(/NOTIFICATION_METHOD_FAILED .*runId/);
    },
    TIMEOUT_MS,
  );

  it(
    'keeps what it hears in an outage or while frozen, and hands over when it stops',
    async () => {
      const [holder, heir] = await twoReplicas();
      const all = () => [holder, heir].flatMap(({ called }) => called.map(({ text }) => text));
      proxy.down();
      await until('the outage to show', () => holder.lines.some((line) => line.startsWith('STORE_UNAVAILABLE')));
      source.raise('outage');
      proxy.up();
      await until('the alarm of the outage', () => all().includes('outage'));
      await stored(0);
      holder.signal('SIGSTOP');
      source.raise('frozen');
      await subscribed(heir);
      holder.signal('SIGCONT');
      await until('the alarm that the frozen replica heard', () => all().includes('frozen'));
      await stored(0);
      expect(given(heir)).toEqual(['frozen 1']);
      const before = subscribings(holder);
      heir.signal('SIGTERM');
      await Promise.all([heir.exited, subscribed(holder, before + 1)]);
      await source.restart();
      await subscribed(holder, before + 2);
      source.raise('last');
      await until('the last alarm', () => all().includes('last'));
      expect([all().sort(), source.live]).toEqual([['frozen', 'last', 'outage'], 1]);
    },
    TIMEOUT_MS,
  );
});
