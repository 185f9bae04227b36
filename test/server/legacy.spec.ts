import { SendMessageRequest, TaskState } from '@a2a-js/sdk';
import { LegacyJsonRpcTransport, LegacyRestTransport } from '@a2a-js/sdk/compat/v0_3/client';
import { LegacyGrpcTransport } from '@a2a-js/sdk/compat/v0_3/client/grpc';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { A2atExtension } from '../../libs/protocol/src/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, collect, message } from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';
import { desk, Desk } from './spec-support/desk.js';
import { startHost } from './spec-support/host.js';

const TRANSPORTS = { 'HTTP+JSON': LegacyRestTransport, JSONRPC: LegacyJsonRpcTransport, GRPC: LegacyGrpcTransport };
const request = (text, fields) => SendMessageRequest.fromJSON({ ...message(text, fields), configuration: {} });
const ann = { serviceParameters: as('ann') };

describe.each(PLATFORMS)('A2A 0.3 callers on %s', (platform) => {
  let host;
  beforeAll(async () => {
    const server = { grpc: { enabled: true, host: '127.0.0.1', port: 0 } };
    host = await startHost({
      platform,
      server,
      providers: [desk({ guards: [BearerGuard], extendedCard: { description: 'More' } })],
    });
  });
  afterAll(() => host.close());

  describe.each(Object.keys(TRANSPORTS))('over %s', (binding) => {
    let client;
    beforeAll(() => {
      client = new TRANSPORTS[binding]({ endpoint: binding === 'GRPC' ? `127.0.0.1:${host.grpcPort}` : host.base });
    });

    it('send, stream, get, subscribe and cancel', async () => {
      const done = await client.sendMessage(request('hi'), ann);
      expect(done.artifacts[0].parts[0].content.value).toBe('echo hi');
      expect((await client.getTask({ id: done.id }, ann)).status.state).toBe(TaskState.TASK_STATE_COMPLETED);
      const stream = client.sendMessageStream(request('wait'), ann);
      const { id } = (await stream.next()).value.payload.value;
      const subscription = client.resubscribeTask({ id }, ann);
      await subscription.next();
      await client.cancelTask({ id }, ann);
      for (const events of [stream, subscription]) {
        expect((await collect(events)).at(-1).payload.value.status.state).toBe(TaskState.TASK_STATE_CANCELED);
      }
      expect((await client.getExtendedAgentCard({}, ann)).description).toBe('More');
    });

    it("meet the guard, and do not see another's task", async () => {
      await expect(client.sendMessage(request('hi'))).rejects.toThrow('No token');
      const { id } = await client.sendMessage(request('hi'), ann);
      await expect(client.getTask({ id }, { serviceParameters: as('bob') })).rejects.toBeInstanceOf(TaskNotFoundError);
    });

    it('release a subscription by leaving', async () => {
      const { notification } = A2atExtension;
      const leave = new AbortController();
      const options = { serviceParameters: { ...as('ann'), 'X-A2A-Extensions': notification }, signal: leave.signal };
      const events = client.sendMessageStream(request('alarms', { metadata: { [notification]: 'alarms' } }), options);
      await events.next();
      expect(host.app.get(Desk).subscribers).toBe(1);
      await events.return();
      leave.abort();
      await until(() => host.app.get(Desk).subscribers === 0);
    });
  });
});
