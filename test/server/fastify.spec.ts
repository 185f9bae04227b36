import { connect } from 'node:http2';
import { as, BearerGuard, blocksOf, call, collect, message } from '../spec-support/requests.js';
import { desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';

describe("Fastify's own features", () => {
  const boot = bootEach({ platform: 'fastify', providers: [desk({ guards: [BearerGuard] })] });

  it('guards see the headers that a hook has set', async () => {
    const hook = async (request) => void (request.headers = as('gateway'));
    const { base } = await boot({ setUp: (app) => void app.getHttpAdapter().getInstance().addHook('onRequest', hook) });
    const { json } = await call(`${base}/message:send`, { body: message('who'), headers: as('ann') });
    expect(json.task.artifacts[0].parts[0].data.id).toBe('gateway');
  });

  it('HTTP/2 carries a long stream', async () => {
    const { origin } = await boot({ fastify: { http2: true } });
    const session = connect(origin);
    const stream = session.request({
      ':method': 'POST',
      ':path': '/a2a/json/message:stream',
      'content-type': 'application/json',
      ...as('ann'),
    });
    stream.end(JSON.stringify(message('flood')));
    const events = await collect(blocksOf(stream));
    session.close();
    expect(events.flatMap((event) => event.artifactUpdate?.artifact.parts[0].text ?? []).join('')).toHaveLength(
      200 * 64 * 1024,
    );
    expect(events.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
  });
});
