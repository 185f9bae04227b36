import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { Holding, memoryBudget } from '../../../platform/src/index.js';
import { servers } from '../spec-support/harness.js';
import { PUSH_TO_LOOPBACK, webhooks } from '../spec-support/push-behaviour.js';

const serve = servers();
const webhook = webhooks();
const others = new Holding();
afterEach(() => others.release());

it("holds a slow webhook's updates on the budget, and with no room keeps the newest", async () => {
  const answered = gate();
  const hook = await webhook((response) => void answered.opened.then(() => response.end()));
  const agent = await serve(async (task) => {
    for (let count = 0; count < 20; count++) await task.progress('x'.repeat(100_000));
  }, PUSH_TO_LOOPBACK);
  const send = () => agent.send('go', { taskPushNotificationConfig: { url: hook.url } });
  await send();
  expect(memoryBudget.liveBytes).toBeGreaterThan(4_000_000);
  expect(agent.logs).toEqual([]);

  others.set(memoryBudget.largest - memoryBudget.liveBytes - 1_000_000);
  await send();
  expect(memoryBudget.liveBytes).toBeLessThan(memoryBudget.largest + 10_000);
  expect(agent.logs[0]).toContain('updates were dropped');

  others.release();
  answered.open();
  await eventually(() => expect(hook.gists().filter((gist) => gist === 'COMPLETED')).toHaveLength(2));
  await eventually(() => expect(memoryBudget.liveBytes).toBe(0));
});
