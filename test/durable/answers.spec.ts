import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, remote } from '../workflows/spec-support/workflows.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('an answer whose replica is killed', () => {
  const newDatabase = freshDatabases();
  let cluster;
  afterEach(() => cluster.close());

  it('is asked for once and reaches the agent once, whether it had arrived, was on its way or was lost', async () => {
    cluster = await Cluster.start(await newDatabase());
    const settings = { agents: { cards: [cluster.peer.url], recoveryWaitSeconds: 0.5 } };
    const [first, second] = await Promise.all([cluster.addReplica(settings), cluster.addReplica(settings)]);
    const texts = ['slow arrived ask', 'underway ask', 'lost ask'];
    const answerTo = (text) => `Which port? 7, for ${text}`;
    const held = new Set();
    cluster.intercept = async ({ params }) => {
      const text = texts.slice(1).find((each) => params.message?.parts[0].text === answerTo(each));
      if (!text || held.has(text)) return undefined;
      held.add(text);
      await first.exited;
      return text === 'lost ask' ? { status: 503 } : undefined;
    };
    await Promise.all(texts.map((text) => first.call('start', { workflow: flow(remote(text)), runId: text })));
    await until(() => held.size === 2 && cluster.timesSent(answerTo(texts[0])) === 1);
    await first.kill();
    cluster.release();

    for (const text of texts) {
      expect((await second.call('result', text)).history).toMatchObject([{ outputs: [`${text} answered`] }]);
      expect([cluster.timesSent(text), cluster.timesSent(answerTo(text))]).toEqual([1, 1]);
    }
    expect(second.called).toEqual([]);
  }, 120_000);
});
