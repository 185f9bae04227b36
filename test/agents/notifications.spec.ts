import { firstValueFrom, take, toArray } from 'rxjs';
import { A2atExtension, MessageContent } from '../../libs/protocol/src/index.js';
import { gate, until } from '../spec-support/waiting.js';
import {
  artifact,
  BINDINGS,
  contentOf,
  hello,
  NAME,
  sse,
  startPair,
  startRawPair,
  status,
  task,
} from './spec-support/harness.js';

const subscribe = contentOf(A2atExtension.notification);
const ack = { task: task('WORKING') };
const ignore = () => undefined;
const textOf = ({ message, artifacts }) => artifacts[0]?.parts[0].text ?? message?.text;

describe.each(BINDINGS)('notifications over %s', (binding) => {
  const script = (task) => {
    task.artifact('first');
    task.artifact('second', { append: true });
    return task.untilCancelled();
  };

  it('gives every event by itself, the acknowledgement too, until the host closes it', async () => {
    const { agent, client } = await startPair({ binding, script });
    const texts = [];
    const subscription = client.openNotification(NAME, subscribe, (handle, received) => {
      if (texts.push(textOf(received)) === 4) handle.close();
    });
    expect(subscription.heartbeat()).toMatchObject({ active: true, eventCount: 0, lastEventAt: undefined });
    expect(await subscription.acknowledgement).toMatchObject({ success: true, taskId: agent.tasks[0].id });
    await subscription.completion;

    expect(texts).toEqual([undefined, undefined, 'first', 'second']);
    expect(subscription.heartbeat()).toMatchObject({ active: false, eventCount: 4 });
    expect(agent.requests).toMatchObject([
      { operation: 'SendStreamingMessage', headers: { 'a2a-extensions': A2atExtension.notification } },
    ]);
  });

  it('reconnects where asked to, in a new context, and reports the gap first', async () => {
    const { agent, client } = await startPair({ binding, script });
    const events = [];
    const leave = client.notifications(NAME, subscribe, { reconnect: true }).subscribe((event) => events.push(event));
    await until(() => events.length === 4);
    const droppedAt = Date.now();
    agent.dropConnections();
    await until(() => events.length === 9);
    leave.unsubscribe();

    expect(events[4]).toMatchObject({ type: 'gap', reason: 'net.failed' });
    expect(events[4].from).toBeLessThanOrEqual(droppedAt);
    expect(events[4].to).toBeGreaterThanOrEqual(droppedAt);
    expect(agent.messages[1].contextId).not.toBe(agent.messages[0].contextId);
  });

  it('otherwise ends with the stream, and with the client', async () => {
    const { agent, client } = await startPair({ binding, script });
    const dropped = client.openNotification(NAME, subscribe, ignore);
    await dropped.acknowledgement;
    agent.dropConnections();
    await expect(dropped.completion).rejects.toMatchObject({ code: 'net.failed' });

    const open = client.openNotification(NAME, subscribe, ignore, { reconnect: true });
    await open.acknowledgement;
    await client.close();
    await expect(open.completion).resolves.toBeUndefined();
    expect(agent.messages).toHaveLength(2);
  });
});

it("is not closed by a terminal result, and gives an update's metadata as the task's", async () => {
  const update = { artifactUpdate: { taskId: 't1', artifact: artifact('later'), metadata: { kind: 'recovery' } } };
  const { client } = await startRawPair(({ write }) => write(sse(ack, status('COMPLETED'), update)));
  const events = await firstValueFrom(client.notifications(NAME, subscribe).pipe(take(3), toArray()));
  expect(events[2].received).toMatchObject({ taskMetadata: { kind: 'recovery' }, artifacts: [artifact('later')] });
});

it('counts a comment as activity but not as an event, and ends at the idle timeout', async () => {
  let writeMore;
  const { client } = await startRawPair(({ write }) => (writeMore = write)(sse(ack)));
  const subscription = client.openNotification(NAME, subscribe, ignore);
  await subscription.acknowledgement;
  const { lastBusinessEventAt } = subscription.heartbeat();
  await until(
    async () => (await writeMore(': heartbeat\n\n'), subscription.heartbeat().lastEventAt > lastBusinessEventAt),
  );
  expect(subscription.heartbeat()).toMatchObject({ eventCount: 1, lastBusinessEventAt, active: true });

  const idle = client.openNotification(NAME, subscribe, ignore, { idleTimeoutMs: 30 });
  await expect(idle.completion).rejects.toMatchObject({ code: 'notification.idle_timeout' });
  expect((await idle.acknowledgement).success).toBe(true);
});

it('times out without an acknowledgement, whatever comments come', async () => {
  const { client, lines } = await startRawPair(({ write }) => write(': heartbeat\n\n'), {
    notificationAckTimeoutSeconds: 0.05,
  });
  const { acknowledgement, completion } = client.openNotification(NAME, subscribe, ignore, { reconnect: true });
  await expect(acknowledgement).rejects.toMatchObject({ code: 'notification.ack_timeout' });
  await expect(completion).rejects.toMatchObject({ code: 'notification.ack_timeout' });
  expect(lines).toEqual([expect.stringContaining('warn NOTIFICATION_FAILED agent=City channel=notification')]);
});

it('cancels the wait for the acknowledgement when closed before it, and releases the connection', async () => {
  const released = gate();
  const { client, seen } = await startRawPair(({ response }) => response.on('close', released.open));
  const subscription = client.openNotification(NAME, subscribe, ignore);
  await until(() => seen.length === 1);
  subscription.close();
  await expect(subscription.acknowledgement).rejects.toMatchObject({ code: 'workflow.cancelled' });
  await Promise.all([subscription.completion, released.opened]);
});

it('reports a rejected subscription in its acknowledgement, and does not reconnect it', async () => {
  const { client, seen } = await startRawPair(({ events }) => events(status('REJECTED')));
  const { acknowledgement, completion } = client.openNotification(NAME, subscribe, ignore, { reconnect: true });
  expect(await acknowledgement).toMatchObject({ success: false, errorCode: 'a2a.task_rejected' });
  await completion;
  expect(seen).toHaveLength(1);
  await expect(firstValueFrom(client.notifications(NAME, subscribe).pipe(toArray()))).rejects.toMatchObject({
    code: 'a2a.task_rejected',
  });
});

it.each([
  [403, 2],
  [503, 4],
])('gives up reconnecting on %i after %i requests', async (refusal, requests) => {
  const { client, seen } = await startRawPair(({ events, json }) =>
    seen.length === 1 ? events(ack) : json({}, refusal),
  );
  const { completion } = client.openNotification(NAME, subscribe, ignore, {
    reconnect: { maxAttempts: 3, maxDelayMs: 5 },
  });
  await expect(completion).rejects.toMatchObject({ code: `a2a.http.${refusal}` });
  expect(seen).toHaveLength(requests);
});

it('goes on after a listener has thrown', async () => {
  const { client, lines } = await startRawPair(({ events }) => events(ack, status('WORKING')));
  const subscription = client.openNotification(NAME, subscribe, () => Promise.reject(new Error('Oops')));
  await subscription.completion;
  expect(lines.filter((line) => line.startsWith('error LISTENER_FAILED'))).toHaveLength(2);
});

it('keeps tasks, authorizations and notifications on connections of their own', async () => {
  const ports = [];
  const { client } = await startRawPair(({ response, events }) => {
    ports.push(response.socket.remotePort);
    events({ task: task('COMPLETED') });
  });
  await client.sendTask(NAME, hello);
  await client.sendAuthorization(NAME, contentOf(A2atExtension.authorization));
  await client.openNotification(NAME, subscribe, ignore).completion;
  await client.sendTask(NAME, hello);
  expect(new Set(ports).size).toBe(3);
});

describe.each([
  ['Task-T', A2atExtension.task, (client, content) => client.sendTask(NAME, content)],
  ['Authorization-T', A2atExtension.authorization, (client, content) => client.sendAuthorization(NAME, content)],
  [
    'Notification-T',
    A2atExtension.notification,
    (client, content) => client.openNotification(NAME, content, ignore).acknowledgement,
  ],
])('%s fails before sending', (_, uri, send) => {
  it.each([
    ['without its metadata', hello.withExtension(uri), [uri], 'extension.missing_metadata'],
    ['where the card does not declare it', contentOf(uri), [], 'extension.not_declared'],
    ['where the card requires another', contentOf(uri), [uri, { uri: 'urn:x', required: true }], 'extension.required'],
    ...(uri === A2atExtension.task
      ? []
      : [
          [
            'unless it is activated',
            MessageContent.of({ ...contentOf(uri), extensions: [] }),
            [uri],
            'extension.not_activated',
          ],
        ]),
  ])('%s', async (_, content, extensions, code) => {
    const { agent, client } = await startPair({ extensions });
    await expect(send(client, content)).rejects.toMatchObject({ code });
    expect(agent.requests).toEqual([]);
  });
});

it('does not negotiate an authorization, nor subscribe to an agent that does not stream', async () => {
  const { client } = await startPair({ script: (task) => task.propose('?'), streaming: false });
  await expect(client.sendAuthorization(NAME, contentOf(A2atExtension.authorization))).rejects.toMatchObject({
    code: 'agent.unsupported_interaction',
  });
  await expect(client.openNotification(NAME, subscribe, ignore).completion).rejects.toMatchObject({
    code: 'agent.no_streaming',
  });
});

it.each([
  ['INPUT_REQUIRED', 'agent.unsupported_interaction'],
  ['AUTH_REQUIRED', 'a2a.unsupported_task_state'],
])('does not take %s for an acknowledgement, nor subscribe again', async (state, errorCode) => {
  const { client, sends } = await startRawPair(({ events }) => events({ task: task(state) }));
  const subscription = client.openNotification(NAME, subscribe, ignore, { reconnect: true });
  expect(await subscription.acknowledgement).toMatchObject({ success: false, errorCode });
  await subscription.completion;
  expect(sends()).toHaveLength(1);
});

it('waits without end where a timeout is Infinity', async () => {
  const { client } = await startPair({ script: (task) => task.untilCancelled() });
  const subscription = client.openNotification(NAME, subscribe, ignore, { ackTimeoutMs: Infinity });
  expect((await subscription.acknowledgement).success).toBe(true);
});

it('reconnects to where the card points now', async () => {
  const script = (task) => task.untilCancelled();
  const { agent, client } = await startPair({ script });
  const { agent: moved } = await startPair({ script });
  await client.openNotification(NAME, subscribe, ignore, { reconnect: true }).acknowledgement;
  client.addAgentCards([moved.card]);
  agent.dropConnections();
  await until(() => agent.messages.length + moved.messages.length === 2);
  expect(moved.messages).toHaveLength(1);
});
