import { cleanUpTasks } from '../../libs/agents/src/index.js';
import { A2atExtension, MessageContent } from '../../libs/protocol/src/index.js';
import { until } from '../spec-support/waiting.js';
import { answering, cardAt, listen, NAME, startClient } from './spec-support/harness.js';
import { sdkAgentApp } from './spec-support/sdk-agent.js';

const modes = ['HTTP+JSON', 'JSONRPC'].flatMap((binding) => [true, false].map((streaming) => ({ binding, streaming })));

describe.each(modes)("against the SDK's own server over $binding, streaming: $streaming", (mode) => {
  async function start() {
    const { url, server } = await listen(undefined);
    const card = cardAt(`${url}/a2a`, mode);
    server.on('request', sdkAgentApp(card));
    return { server, ...startClient({ agentCards: [card] }) };
  }

  it('sends, negotiates, gets and lists', async () => {
    const { client } = await start();
    const content = MessageContent.text('negotiate').withExtension(A2atExtension.negotiation);
    const { taskId, contextId, text } = await client.sendTask(NAME, content, {
      onNegotiation: answering('ACCEPT', 'a b b'),
    });

    expect(text).toBe('abb');
    expect(await client.getTask(NAME, taskId)).toMatchObject({ success: true, text });
    expect(await client.listTasks(NAME, { contextId })).toMatchObject({ tasks: [{ taskId }], totalSize: 1 });
    await expect(client.getTask(NAME, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
    await expect(client.cancelTask(NAME, taskId)).rejects.toMatchObject({ code: 'a2a.task_not_cancelable' });
  });

  it('gets the extended card', async () => {
    const { client } = await start();
    expect(await client.getExtendedAgentCard(NAME)).toMatchObject({ name: NAME, description: 'For members' });
  });

  it('reattaches, subscribes and cancels', async () => {
    const { client, server } = await start();
    let taskId;
    const sent = client.sendTask(NAME, MessageContent.text('wait'), {
      onEvent: (event) => (taskId = event.remoteTaskId),
    });
    await until(() => taskId);
    let requests = 0;
    server.on('request', () => requests++).closeAllConnections();
    await until(() => requests > 0);
    const before = requests;
    const followed = client.subscribeToTask(NAME, taskId);
    await until(() => requests > before + 1);

    expect((await cleanUpTasks(client)).cancelled).toEqual([{ agent: NAME, taskId }]);
    expect(await Promise.all([sent, followed])).toMatchObject([
      { errorCode: 'a2a.task_canceled' },
      { errorCode: 'a2a.task_canceled' },
    ]);
  });
});
