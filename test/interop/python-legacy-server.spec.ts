import { cleanUpTasks } from '../../libs/agents/src/index.js';
import { MessageContent } from '../../libs/protocol/src/index.js';
import { BINDINGS, hello, startClient } from '../agents/spec-support/harness.js';
import { rejectionOf } from '../spec-support/errors.js';
import { GREETING, helloWorldAgent } from './spec-support/hello-world-agent.js';
import { describeWithPeers } from './spec-support/peers.js';

const modes = BINDINGS.flatMap((binding) => [true, false].map((streaming) => ({ binding, streaming })));

describeWithPeers("EngineClient against the Python SDK's 0.3 endpoints", () => {
  const agent = helloWorldAgent();

  describe.each(modes)('over $binding, streaming: $streaming', ({ binding, streaming }) => {
    let client, lines, name;
    beforeEach(async () => {
      const options = {
        cards: [agent.url],
        preferredProtocol: binding,
        sslVerify: false,
        protocolLog: { enabled: true },
      };
      ({ client, lines } = startClient(options));
      const [card] = await client.listAgentCards();
      name = card.name;
      const supportedInterfaces = card.supportedInterfaces.filter(({ protocolVersion }) => protocolVersion === '0.3');
      client.addAgentCards([{ ...card, supportedInterfaces, capabilities: { streaming } }]);
    });

    it('sends and gets', async () => {
      const { success, text, taskId } = await client.sendTask(name, MessageContent.text('端口'));
      expect({ success, text }).toEqual({ success: true, text: expect.stringContaining('端口') });
      expect(await client.getTask(name, taskId)).toMatchObject({ success: true, text });
      const target = { 'HTTP+JSON': '/a2a/rest/v1/message:', JSONRPC: 'message/s', GRPC: '/a2a.v1.A2AService/' }[
        binding
      ];
      expect(lines.filter((line) => line.includes('PROTOCOL')).join()).toContain(target);

      await expect(client.getTask(name, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
      await expect(client.cancelTask(name, 'none')).rejects.toMatchObject({ code: 'a2a.task_not_found' });
    });

    it('cancels the task on an abort', async () => {
      const aborter = new AbortController();
      let taskId;
      const onEvent = ({ remoteTaskId }) => (taskId = remoteTaskId) && aborter.abort();
      await rejectionOf(client.sendTask(name, hello, { signal: aborter.signal, onEvent }));
      expect((await client.getTask(name, taskId)).state).toBe('TASK_STATE_CANCELED');
    });

    it('follows a task by its id, which a cleanup leaves alone', async () => {
      const { taskId } = await client.startTask(name, hello);
      expect(await cleanUpTasks(client)).toMatchObject({ cancelled: [], failures: [] });
      expect(await client.subscribeToTask(name, taskId)).toMatchObject({ success: true, text: GREETING });
      expect(await client.subscribeToTask(name, taskId)).toMatchObject({ success: true, text: GREETING });
    });
  });
});
