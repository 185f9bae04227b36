import { createServer } from 'node:http';
import { once } from 'node:events';
import { ListTasksRequest, SendMessageRequest, TaskPushNotificationConfig, TaskState } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import {
  ExtensionSupportRequiredError,
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import { A2atExtension } from '../../libs/protocol/src/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, collect, message } from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';
import { desk, Desk } from './spec-support/desk.js';
import { startHost } from './spec-support/host.js';

const TRANSPORTS = { 'HTTP+JSON': RestTransportFactory, JSONRPC: JsonRpcTransportFactory, GRPC: GrpcTransportFactory };
const STRICT = 'https://example.com/strict/v1';

const request = (text, fields, rest) => SendMessageRequest.fromJSON({ ...message(text, fields), ...rest });
const by = (name, headers) => ({ serviceParameters: { ...as(name), ...headers } });
const named = (id) => ({ id, tenant: '' });
const ann = by('ann');
const outputOf = (task) => task.artifacts[0].parts[0].content.value;
const stateIn = ({ payload }) => TaskState[payload.value.status?.state] ?? payload.$case;

describe.each(PLATFORMS)("the SDK's client against a Nest app on %s", (platform) => {
  let host;
  let agent;
  beforeAll(async () => {
    const strict = { name: 'Strict', capabilities: { extensions: [{ uri: STRICT, required: true }] } };
    host = await startHost({
      platform,
      server: {
        grpc: { enabled: true, host: '127.0.0.1', port: 0 },
        pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] },
      },
      providers: [
        desk({ guards: [BearerGuard], extendedCard: (caller) => ({ description: `For ${caller.id}` }) }),
        desk({ card: strict, pathPrefix: '/strict', grpc: { port: 0 } }, 'strict'),
      ],
    });
    agent = host.app.get(Desk);
  });
  afterAll(() => host.close());

  describe.each(Object.keys(TRANSPORTS))('over %s', (binding) => {
    const connect = (url) => new ClientFactory({ transports: [new TRANSPORTS[binding]()] }).createFromUrl(url);
    let client;
    beforeAll(async () => {
      client = await connect(host.origin);
    });

    it('sends a message, and gets its task again', async () => {
      const task = await client.sendMessage(request('光纤'), ann);
      expect([task.status.state, outputOf(task)]).toEqual([TaskState.TASK_STATE_COMPLETED, 'echo 光纤']);
      expect(await client.getTask({ ...named(task.id), historyLength: 0 }, ann)).toEqual({ ...task, history: [] });
    });

    it('gets a bare message', async () => {
      const reply = await client.sendMessage(request('reply'), ann);
      expect(reply.parts[0].content.value).toBe('A bare reply');
    });

    it('reports a throw as a failed task, without its text', async () => {
      const task = await client.sendMessage(request('throw'), ann);
      expect(task.status.state).toBe(TaskState.TASK_STATE_FAILED);
      expect(JSON.stringify(task)).not.toContain('the internals');
    });

    it('streams events while the task runs', async () => {
      const events = client.sendMessageStream(request('wait'), ann);
      expect((await events.next()).value.payload.$case).toBe('task');
      agent.release();
      expect((await collect(events)).map(stateIn).slice(-2)).toEqual(['artifactUpdate', 'TASK_STATE_COMPLETED']);
    });

    it('streams more than a socket holds, whole', async () => {
      const events = await collect(client.sendMessageStream(request('flood'), ann));
      const parts = events.flatMap(({ payload }) => payload.value.artifact?.parts ?? []);
      expect(parts.reduce((size, part) => size + part.content.value.length, 0)).toBe(200 * 64 * 1024);
    });

    it('lists tasks by page', async () => {
      const contextId = crypto.randomUUID();
      for (const text of ['a', 'b', 'c']) await client.sendMessage(request(text, { contextId }), ann);
      const page = (fields) => client.listTasks(ListTasksRequest.fromJSON({ contextId, pageSize: 2, ...fields }), ann);
      const first = await page({ includeArtifacts: true, status: 'TASK_STATE_COMPLETED' });
      expect([first.totalSize, first.tasks.map(outputOf)]).toEqual([3, ['echo c', 'echo b']]);
      const second = await page({ pageToken: (await page()).nextPageToken });
      expect([second.tasks.map((task) => task.artifacts), second.nextPageToken]).toEqual([[[]], '']);
    });

    it('cancels a task, whose first ending stands', async () => {
      const { id } = await client.sendMessage(request('wait', {}, { configuration: { returnImmediately: true } }), ann);
      agent.aborts.length = 0;
      expect((await client.cancelTask(named(id), ann)).status.state).toBe(TaskState.TASK_STATE_CANCELED);
      expect(agent.aborts).toEqual(['workflow.cancelled']);
      expect(await client.getTask(named(id), ann)).toMatchObject({
        status: { state: TaskState.TASK_STATE_CANCELED },
        artifacts: [],
      });
    });

    it('subscribes to a parked task that another call answers', async () => {
      const { id } = await client.sendMessage(request('ask'), ann);
      const events = client.resubscribeTask(named(id), ann);
      expect(stateIn((await events.next()).value)).toBe('TASK_STATE_INPUT_REQUIRED');
      await client.sendMessage(request('7', { taskId: id }), ann);
      expect((await collect(events)).map(stateIn).at(-1)).toBe('TASK_STATE_COMPLETED');
    });

    it('gets the extended card, with the addresses of the public one', async () => {
      const { supportedInterfaces } = await (await fetch(`${host.origin}/.well-known/agent-card.json`)).json();
      expect(await (await connect(host.origin)).getAgentCard(ann)).toMatchObject({
        name: 'Desk',
        description: 'For ann',
        supportedInterfaces,
      });
    });

    it('keeps push configs, and delivers every update in order', async () => {
      const received = [];
      const webhook = createServer(async (incoming, response) => {
        received.push(JSON.parse(Buffer.concat(await incoming.toArray())));
        response.writeHead(200, { connection: 'close' }).end();
      });
      await once(webhook.listen(0, '127.0.0.1'), 'listening');
      const url = `http://127.0.0.1:${webhook.address().port}/`;
      const { id: taskId } = await client.sendMessage(request('ask'), ann);
      for (const id of ['kept', 'dropped']) {
        await client.createTaskPushNotificationConfig(TaskPushNotificationConfig.fromJSON({ taskId, id, url }), ann);
      }
      await client.deleteTaskPushNotificationConfig({ tenant: '', taskId, id: 'dropped' }, ann);
      expect(await client.getTaskPushNotificationConfig({ tenant: '', taskId, id: 'kept' }, ann)).toMatchObject({
        url,
      });
      const { configs } = await client.listTaskPushNotificationConfig(
        { tenant: '', taskId, pageSize: 0, pageToken: '' },
        ann,
      );
      expect(configs.map(({ id }) => id)).toEqual(['kept']);

      await client.sendMessage(request('7', { taskId }), ann);
      const states = () => received.map((event) => (event.statusUpdate ?? event.task)?.status.state ?? 'artifact');
      await until(() => states().includes('TASK_STATE_COMPLETED'));
      webhook.close();
      expect(states().slice(-3)).toEqual(['TASK_STATE_WORKING', 'artifact', 'TASK_STATE_COMPLETED']);
    });

    it('releases a notification subscription when its subscriber leaves', async () => {
      const { notification } = A2atExtension;
      const leave = new AbortController();
      const subscription = request('alarms', { extensions: [notification], metadata: { [notification]: 'alarms' } });
      const events = client.sendMessageStream(subscription, {
        ...by('ann', { 'A2A-Extensions': notification }),
        signal: leave.signal,
      });
      await events.next();
      expect(agent.subscribers).toBe(1);
      await events.return();
      leave.abort();
      await until(() => agent.subscribers === 0);
    });

    it('raises the typed errors', async () => {
      const { id } = await client.sendMessage(request('done'), ann);
      await expect(client.getTask(named('none'), ann)).rejects.toBeInstanceOf(TaskNotFoundError);
      await expect(client.resubscribeTask(named('none'), ann).next()).rejects.toBeInstanceOf(TaskNotFoundError);
      await expect(client.cancelTask(named(id), ann)).rejects.toBeInstanceOf(TaskNotCancelableError);
      await expect(client.sendMessage(request('more', { taskId: id }), ann)).rejects.toBeInstanceOf(
        UnsupportedOperationError,
      );
      await expect(client.sendMessage(request('', { parts: [] }), ann)).rejects.toBeInstanceOf(RequestMalformedError);
    });

    it('refuses a message without a required extension', async () => {
      const strict = await connect(`${host.origin}/strict/`);
      await expect(strict.sendMessage(request('hi'))).rejects.toBeInstanceOf(ExtensionSupportRequiredError);
      expect(
        outputOf(await strict.sendMessage(request('hi'), { serviceParameters: { 'A2A-Extensions': STRICT } })),
      ).toBe('echo hi');
    });

    it('lets no call past the guard', async () => {
      agent.calls.length = 0;
      await expect(client.sendMessage(request('hi'))).rejects.toThrow('No token');
      await expect(client.sendMessageStream(request('hi')).next()).rejects.toThrow('No token');
      await expect(client.sendMessage(request('hi'), by('banned'))).rejects.toThrow('Forbidden');
      expect(agent.calls).toEqual([]);
    });

    it("keeps one caller from another's task", async () => {
      const { id, contextId } = await client.sendMessage(request('ask'), ann);
      for (const other of [by('bob'), by('ann@north')]) {
        await expect(client.getTask(named(id), other)).rejects.toBeInstanceOf(TaskNotFoundError);
        await expect(client.cancelTask(named(id), other)).rejects.toBeInstanceOf(TaskNotFoundError);
        await expect(client.resubscribeTask(named(id), other).next()).rejects.toBeInstanceOf(TaskNotFoundError);
        await expect(client.sendMessage(request('7', { taskId: id }), other)).rejects.toBeInstanceOf(TaskNotFoundError);
        await expect(
          client.listTaskPushNotificationConfig({ tenant: '', taskId: id, pageSize: 0, pageToken: '' }, other),
        ).rejects.toBeInstanceOf(TaskNotFoundError);
        expect((await client.listTasks(ListTasksRequest.fromJSON({ contextId }), other)).tasks).toEqual([]);
      }
      expect((await client.getTask(named(id), ann)).status.state).toBe(TaskState.TASK_STATE_INPUT_REQUIRED);
    });

    it("takes the caller's own tenant, and refuses another", async () => {
      const who = (tenant) => client.sendMessage(request('who', {}, { tenant }), by('ann@north'));
      expect(outputOf(await who('north'))).toEqual({ id: 'ann', tenant: 'north' });
      expect(outputOf(await who(''))).toEqual({ id: 'ann', tenant: 'north' });
      await expect(who('south')).rejects.toThrow("not the caller's");
    });
  });
});
