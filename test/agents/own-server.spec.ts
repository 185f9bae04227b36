import { firstValueFrom, Observable, Subject } from 'rxjs';
import { A2aAgent, A2atExtension, A2atMessages, MessageContent, NegotiationReply } from '../../libs/nest/src/public.js';
import { boot } from '../spec-support/boot.js';
import { rejectionOf } from '../spec-support/errors.js';
import { until } from '../spec-support/waiting.js';
import { answering, BINDINGS, contentOf, hello, NAME, startClient } from './spec-support/harness.js';

const negotiableTask = contentOf(A2atExtension.task).withExtension(A2atExtension.negotiation);

async function start({ preferredProtocol = 'HTTP+JSON', server = {}, client = {}, setUp = undefined, card = {} }) {
  @A2aAgent({
    card: { name: NAME, description: 'Diagnoses lines', version: '1.0.0', ...card },
    extendedCard: () => ({ description: 'For members' }),
  })
  class City {
    readonly extensions = [A2atExtension.task, A2atExtension.negotiation];
    readonly alarms = new Subject();
    taskless = false;
    subscribers = 0;

    async handle(task) {
      if (task.message.parts[0].data === null) return task.message;
      if (task.text === 'wait') {
        await task.progress('Waiting');
        return new Promise((resolve) => task.signal.addEventListener('abort', resolve));
      }
      if (!task.extensions.includes(A2atExtension.negotiation)) return task.text;
      if (!task.negotiation) return task.negotiate('Which port?', { taskless: this.taskless });
      if (!task.negotiation.accepted) return task.fail('No port');
      return task.negotiation.context.round === 1 ? task.negotiate('Which slot?') : task.negotiation.text;
    }

    handleSubscription() {
      return new Observable((subscriber) => {
        this.subscribers++;
        this.alarms.subscribe(subscriber).add(() => this.subscribers--);
      });
    }
  }
  const grpc = preferredProtocol === 'GRPC' ? { grpc: { enabled: true, host: '127.0.0.1', port: 0 } } : {};
  const { app, url } = await boot({ server: { ...grpc, ...server } }, { providers: [City], setUp });
  return {
    app,
    agent: app.get(City),
    ...startClient({ cards: [url], preferredProtocol, sslVerify: false, ...client }),
  };
}

describe.each(BINDINGS)('our client and our server over %s', (preferredProtocol) => {
  it.each([false, true])('negotiate for two rounds, taskless: %s', async (taskless) => {
    const { agent, client } = await start({ preferredProtocol });
    agent.taskless = taskless;
    const asked = [];
    const onNegotiation = (prompt) => {
      asked.push(A2atMessages.negotiationOf(prompt.received).text);
      return answering('ACCEPT', `answer ${asked.length}`)(prompt);
    };
    expect(await client.sendTask(NAME, negotiableTask, { onNegotiation })).toMatchObject({
      success: true,
      text: 'answer 2',
    });
    expect(asked).toEqual(['Which port?', 'Which slot?']);
  });

  it('leave no live task after a Reject, an Abort or a Stop', async () => {
    const { client } = await start({ preferredProtocol });
    const send = (onNegotiation) => client.sendTask(NAME, negotiableTask, { onNegotiation });
    expect((await send(answering('REJECT'))).errorCode).toBe('a2a.task_failed');
    expect((await send(answering('ABORT'))).errorCode).toBe('negotiation.aborted');
    expect((await rejectionOf(send(() => NegotiationReply.stop('manual', 'Ask a person')))).code).toBe('manual');
    const { tasks } = await client.listTasks(NAME);
    expect(tasks.map(({ state }) => state.slice(11)).sort()).toEqual(['CANCELED', 'CANCELED', 'FAILED']);
  });

  it('pass a data part whose value is null, both ways', async () => {
    const { client } = await start({ preferredProtocol });
    expect((await client.sendTask(NAME, MessageContent.data(null))).outputs).toEqual([null]);
  });

  it('pass the extended card, and keep the public one', async () => {
    const { client } = await start({ preferredProtocol });
    expect((await client.getExtendedAgentCard(NAME)).description).toBe('For members');
    expect((await client.getAgentCard(NAME)).description).toBe('Diagnoses lines');
  });

  it('negotiate where the card requires Task-T, which a reply does not carry', async () => {
    const card = { capabilities: { extensions: [{ uri: A2atExtension.task, required: true }] } };
    const { client } = await start({ preferredProtocol, card });
    expect((await rejectionOf(client.sendTask(NAME, hello))).code).toBe('extension.required');
    expect((await client.sendTask(NAME, negotiableTask, { onNegotiation: answering() })).success).toBe(true);
  });

  it('pass a notification, and release the source when the subscriber leaves', async () => {
    const { agent, client } = await start({ preferredProtocol });
    const artifacts = [];
    const subscription = client.openNotification(NAME, contentOf(A2atExtension.notification), (_, received) =>
      artifacts.push(...received.artifacts),
    );
    expect((await subscription.acknowledgement).success).toBe(true);
    await until(() => agent.subscribers === 1);
    agent.alarms.next({ alarm: 'LOS' });
    await until(() => artifacts.length === 1);
    expect(artifacts[0].parts).toMatchObject([{ data: { alarm: 'LOS' } }]);
    subscription.close();
    await until(() => agent.subscribers === 0);
  });
});

it('reconnects a subscription to our server, and reports the gap', async () => {
  const { app, agent, client } = await start({});
  const events = new Subject();
  client.notifications(NAME, contentOf(A2atExtension.notification), { reconnect: true }).subscribe(events);
  await firstValueFrom(events);
  const next = firstValueFrom(events);
  app.getHttpServer().closeAllConnections();
  await next;
  await until(() => agent.subscribers === 1);
  const types = [];
  events.subscribe((event) => types.push(event.received?.artifacts[0]?.parts[0].text));
  agent.alarms.next('after');
  await until(() => types.includes('after'));
  expect(await next).toMatchObject({ type: 'gap', reason: 'net.failed' });
});

it('streams, subscribes and cancels where every path with a colon is refused', async () => {
  const paths = new Set();
  const setUp = (app) =>
    app.use((request, response, next) => {
      paths.add(request.path.split('/').at(-1));
      return /:|%3a/i.test(request.path) ? response.status(400).end() : next();
    });
  const server = { slashActionAliasesEnabled: true };
  const { client } = await start({ server, client: { actionStyle: 'slash' }, setUp });
  let taskId;
  const sent = client.sendTask(NAME, MessageContent.text('wait'), {
    onEvent: (event) => (taskId = event.remoteTaskId),
  });
  await until(() => taskId);
  const followed = client.subscribeToTask(NAME, taskId);
  await until(() => paths.has('subscribe'));
  await client.cancelTask(NAME, taskId);
  expect([(await sent).errorCode, (await followed).errorCode]).toEqual(['a2a.task_canceled', 'a2a.task_canceled']);

  const card = await client.getAgentCard(NAME);
  client.addAgentCards([{ ...card, capabilities: { streaming: false } }]);
  expect((await client.sendTask(NAME, hello)).text).toBe('hello');
  expect([...paths]).toEqual(expect.arrayContaining(['stream', 'subscribe', 'cancel', 'send']));
});
