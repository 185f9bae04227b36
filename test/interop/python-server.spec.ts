import { cleanUpTasks, contextIdOf } from '../../libs/agents/src/index.js';
import { MessageContent } from '../../libs/protocol/src/index.js';
import { BINDINGS, hello, startClient } from '../agents/spec-support/harness.js';
import { rejectionOf } from '../spec-support/errors.js';
import { GREETING, helloWorldAgent } from './spec-support/hello-world-agent.js';
import { describeWithPeers } from './spec-support/peers.js';

const modes = BINDINGS.flatMap((binding) => [true, false].map((streaming) => ({ binding, streaming })));

describeWithPeers("EngineClient against the Python SDK's server", () => {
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
      if (!streaming) client.addAgentCards([{ ...card, capabilities: {} }]);
    });

    /** Starts a task and leaves it running, as a replica that died before it could record the id. */
    async function orphan() {
      const seed = crypto.randomUUID();
      let recovered;
      const record = async (checkpoint) =>
        recovered ? Promise.reject(new Error('Died')) : void (recovered = checkpoint);
      await rejectionOf(client.sendTask(name, hello, { journal: { seed, recovered, record } }));
      return { seed, recovered, record: async () => undefined };
    }

    it('sends, gets and lists', async () => {
      const { success, text, taskId, contextId } = await client.sendTask(name, MessageContent.text('端口'));
      expect({ success, text }).toEqual({ success: true, text: expect.stringContaining('端口') });
      expect(await client.getTask(name, taskId)).toMatchObject({ success: true, text });
      expect(await client.listTasks(name, { contextId, state: 'TASK_STATE_COMPLETED' })).toMatchObject({
        tasks: [{ taskId }],
      });
      const target = { 'HTTP+JSON': '/a2a/rest/message:', JSONRPC: '/a2a/jsonrpc', GRPC: 'A2AService/Send' }[binding];
      expect(lines.find((line) => line.includes('PROTOCOL'))).toContain(target);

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

    it('finds a task after a crash and follows it, without a second one', async () => {
      const journal = await orphan();
      const contextId = contextIdOf(journal.seed);
      const [{ taskId }] = (await client.listTasks(name, { contextId })).tasks;
      const results = await Promise.all([
        client.sendTask(name, hello, { journal }),
        client.subscribeToTask(name, taskId),
      ]);
      expect(results).toMatchObject([{ taskId, text: GREETING }, { text: GREETING }]);
      expect((await client.listTasks(name, { contextId })).tasks).toHaveLength(1);
    });

    it('cleans up a task that was left running', async () => {
      const contextId = contextIdOf((await orphan()).seed);
      await cleanUpTasks(client);
      expect((await client.listTasks(name, { contextId })).tasks).toMatchObject([{ state: 'TASK_STATE_CANCELED' }]);
    });
  });
});
