import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { TaskPushNotificationConfig } from '@a2a-js/sdk';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { eventually } from '../../../../test/spec-support/waiting.js';
import { asLegacyWebhook } from '../push/legacy-webhook.js';
import { bob, gist } from './harness.js';
import { asksOnce } from './lifecycle-behaviour.js';

export const PUSH_TO_LOOPBACK = { pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] } };

/** Returns a function that starts webhook receivers on loopback, each closed after its test. */
export function webhooks() {
  const open = [];
  afterEach(() => open.splice(0).forEach((server) => server.close().closeAllConnections()));
  return async (respond = (response, _count) => response.end(), certificate?) => {
    const received = [];
    const server = (certificate ? createTlsServer(certificate) : createServer()).on(
      'request',
      async (request, response) => {
        received.push({ path: request.url, headers: request.headers, body: await json(request) });
        respond(response, received.length);
      },
    );
    open.push(server.listen(0, '127.0.0.1'));
    await once(server, 'listening');
    const { port } = server.address();
    return {
      port,
      url: `http://127.0.0.1:${port}/hook`,
      received,
      gists: () => received.map(({ body }) => gist(body)),
    };
  };
}

export function addWebhook(agent, config, context = agent.context()) {
  return agent.server.createTaskPushNotificationConfig(TaskPushNotificationConfig.fromJSON(config), context);
}

export function pushBehaviour(serve) {
  describe('push notifications', () => {
    const webhook = webhooks();

    it("sends a 0.3 caller's webhook the whole task in that version's form", async () => {
      const hook = await webhook();
      const agent = await serve(asksOnce, PUSH_TO_LOOPBACK);
      const { id: taskId } = await agent.send('go');
      const config = asLegacyWebhook(TaskPushNotificationConfig.fromJSON({ taskId, url: hook.url }), agent.context());
      await agent.server.createTaskPushNotificationConfig(config, agent.context());
      await agent.server.cancelTask({ id: taskId }, agent.context());
      await eventually(() =>
        expect(hook.received.at(-1)?.body).toMatchObject({ kind: 'task', id: taskId, status: { state: 'canceled' } }),
      );
    });

    it('delivers every update in order, with the credentials', async () => {
      const hook = await webhook((response, count) => setTimeout(() => response.end(), count === 1 ? 20 : 0));
      const agent = await serve((task) => task.progress('half').then(() => 'done'), PUSH_TO_LOOPBACK);
      const config = { url: hook.url, token: 't-1', authentication: { scheme: 'Bearer', credentials: 'c-1' } };
      await agent.send('go', { taskPushNotificationConfig: config });
      const expected = ['task WORKING', 'WORKING half', 'artifact done', 'COMPLETED'];
      await eventually(() => expect(hook.gists()).toEqual(expected));
      expect(hook.received[0].headers).toMatchObject({
        authorization: 'Bearer c-1',
        'x-a2a-notification-token': 't-1',
        'content-type': 'application/a2a+json',
      });
    });

    it('creates, gets, lists and deletes the configs of a task, for its caller alone', async () => {
      const [kept, deleted] = [await webhook(), await webhook()];
      const pushNotifications = { ...PUSH_TO_LOOPBACK.pushNotifications, maxConfigsPerTask: 2 };
      const agent = await serve(asksOnce, { pushNotifications });
      const { server, context } = agent;
      const taskId = (await agent.send()).id;
      const first = await addWebhook(agent, { taskId, url: kept.url });
      await addWebhook(agent, { taskId, id: 'z', url: kept.url });
      const second = await addWebhook(agent, { taskId, id: 'z', url: deleted.url });
      await expect(addWebhook(agent, { taskId, url: kept.url })).rejects.toThrow(/at most 2/);

      expect(await server.getTaskPushNotificationConfig(first, context())).toEqual(first);
      const page = await server.listTaskPushNotificationConfigs({ taskId, pageSize: 1 }, context());
      const rest = await server.listTaskPushNotificationConfigs({ taskId, pageToken: page.nextPageToken }, context());
      expect([page.configs, rest]).toEqual([[first], { configs: [second], nextPageToken: '' }]);
      for (const verb of ['create', 'get', 'delete']) {
        const asBob = agent.as({ caller: bob }).context();
        await expect(server[`${verb}TaskPushNotificationConfig`](first, asBob)).rejects.toThrow(TaskNotFoundError);
      }

      await server.deleteTaskPushNotificationConfig(second, context());
      await server.deleteTaskPushNotificationConfig(second, context());
      await expect(server.getTaskPushNotificationConfig(second, context())).rejects.toThrow(TaskNotFoundError);
      await agent.cancel(taskId);
      await server.close();
      expect([kept.gists(), deleted.gists()]).toEqual([['CANCELED'], []]);
    });
  });
}
