import { PUSH_TO_LOOPBACK, webhooks } from '../../libs/server/src/spec-support/push-behaviour.js';
import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { Cluster } from './spec-support/cluster.js';

describeWithPostgres('a push that is due', () => {
  const newDatabase = freshDatabases();
  const webhook = webhooks();
  let cluster;
  afterEach(() => cluster.close());

  it('is sent by another replica when its own is killed, in order and with its encrypted token', async () => {
    cluster = await Cluster.start(await newDatabase());
    const agents = { cards: [cluster.peer.url], credentialEncryptionKey: 'ab'.repeat(32) };
    const server = { pushNotifications: { ...PUSH_TO_LOOPBACK.pushNotifications, timeoutSeconds: 60 } };
    const [a, b] = await Promise.all([cluster.addReplica({ server, agents }), cluster.addReplica({ server, agents })]);
    // The second update gets no answer.
    const hook = await webhook((response, count) => count === 2 || response.end());
    const { task } = await a.request('message:send', {
      message: { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'ask' }] },
      configuration: { taskPushNotificationConfig: { url: hook.url, token: 'the-token' } },
    });
    await until(() => hook.received.length === 2);
    await b.request(`tasks/${task.id}:cancel`, {});
    await a.kill();

    await until(async () => (await sql(cluster.url, 'SELECT FROM a2at.due_pushes')).length === 0);
    const question = 'INPUT_REQUIRED Which workflow?';
    expect(hook.gists()).toEqual(['task WORKING', question, question, 'CANCELED']);
    expect(hook.received.at(-1).headers['x-a2a-notification-token']).toBe('the-token');
    expect(await sql(cluster.url, 'SELECT config FROM a2at.push_configs')).toEqual([
      { config: expect.stringMatching(/^enc:[\w+/:=]+$/) },
    ]);
  });
});
