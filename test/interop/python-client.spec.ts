import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { BearerGuard, bootEach, PLATFORMS } from '../server/spec-support/boot.js';
import { desk } from '../server/spec-support/desk.js';

// A Python that can import the official SDK, `a2a`; INTEROP_PYTHONPATH may name the `src` of a checkout.
const { INTEROP_PYTHON: python, INTEROP_PYTHONPATH: PYTHONPATH } = process.env;
const script = fileURLToPath(new URL('python-client.py', import.meta.url));
const title = "the Python SDK's client against our server";

(python ? describe : describe.skip)(python ? title : `${title} (needs INTEROP_PYTHON)`, () => {
  const boot = bootEach({
    server: {
      grpc: { enabled: true, host: '127.0.0.1', port: 0 },
      pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] },
    },
    providers: [desk({ guards: [BearerGuard], extendedCard: { description: 'For callers we know' } })],
  });
  const cases = PLATFORMS.flatMap((platform) => ['HTTP+JSON', 'JSONRPC', 'GRPC'].map((binding) => [binding, platform]));

  it.each(cases)('does every operation over %s, on %s', async (binding, platform) => {
    const { origin } = await boot({ platform });
    const webhook = `${origin}/webhook`;
    const env = { ...process.env, PYTHONPATH, PYTHONDONTWRITEBYTECODE: '1' };
    const { stdout } = await promisify(execFile)(python, [script, origin, binding, webhook], { env });
    expect(JSON.parse(stdout)).toEqual({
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
  });
});
