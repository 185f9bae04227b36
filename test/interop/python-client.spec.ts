import { fileURLToPath } from 'node:url';
import { A2aAgent, A2atExtension } from '../../libs/nest/src/public.js';
import { desk, Desk } from '../server/spec-support/desk.js';
import { bootEach } from '../server/spec-support/host.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { BearerGuard } from '../spec-support/requests.js';
import { describeWithPeers, runPython } from './spec-support/peers.js';

const run = (script, ...args) => runPython([fileURLToPath(new URL(script, import.meta.url)), ...args]);

@A2aAgent()
class City extends Desk {
  extensions = [A2atExtension.task, A2atExtension.negotiation];

  handle(task) {
    return task.negotiation?.accepted
      ? `${task.history[0].text} at ${task.negotiation.text}`
      : task.negotiate('Which port?');
  }

  handleAuthorization(task) {
    return `noted: ${task.text}`;
  }
}

describeWithPeers("the Python SDK's client against our server", () => {
  const boot = bootEach({
    server: {
      grpc: { enabled: true, host: '127.0.0.1', port: 0 },
      pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] },
    },
    providers: [desk({ guards: [BearerGuard], extendedCard: { description: 'For callers we know' } })],
  });
  const cases = PLATFORMS.flatMap((platform) => ['HTTP+JSON', 'JSONRPC', 'GRPC'].map((binding) => [binding, platform]));

  it.each(cases)('does every operation over %s, on %s', async (binding, platform) => {
    const versions = new Set();
    const record = (context, next) => (versions.add(context.getArgs()[0].headers['a2a-version']), next.handle());
    const { origin } = await boot({ platform, setUp: (app) => app.useGlobalInterceptors({ intercept: record }) });
    const webhook = `${origin}/webhook`;
    expect(await run('python-client.py', origin, binding, webhook)).toEqual({
      get: ['TASK_STATE_COMPLETED', 'echo 光纤'],
      reply: ['A bare reply'],
      stream: ['TASK_STATE_WORKING', 'echo hi', 'TASK_STATE_COMPLETED'],
      list: [1, 2, true],
      push: [webhook, 0],
      subscribe: ['TASK_STATE_INPUT_REQUIRED', 'TASK_STATE_WORKING', 'echo 7', 'TASK_STATE_COMPLETED'],
      cancel: 'TASK_STATE_CANCELED',
      notifications: ['TASK_STATE_WORKING', 'subscribed'],
      errors: ['TaskNotFoundError', 'TaskNotCancelableError', 'UnsupportedOperationError', 'A2AClientError'],
      extendedCard: 'For callers we know',
    });
    // It names no version when it fetches the card, and so is offered 0.3 too.
    expect([...versions]).toEqual(['1.0']);
  });

  it("makes the calls of OpenAN's Python engine, with default settings", async () => {
    const { origin } = await boot({ server: {}, providers: [City] });
    const proposed = (round) => ['TASK_STATE_INPUT_REQUIRED', round];
    expect(await run('python-engine-calls.py', origin)).toEqual({
      agreed: [proposed(1), proposed(2), ['TASK_STATE_COMPLETED', '专线中断 at P7']],
      aborted: [proposed(1), ['TASK_STATE_CANCELED']],
      stopped: 'TASK_STATE_CANCELED',
      authorized: ['TASK_STATE_COMPLETED', 'noted: may reset ports'],
      notified: ['TASK_STATE_WORKING', 'subscribed'],
    });
  });
});
