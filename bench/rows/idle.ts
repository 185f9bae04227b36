import assert from 'node:assert/strict';
import type { Server } from '../harness/lab.js';
import { multiple, type Row } from '../harness/report.js';

const SUBSCRIPTIONS = 5_000;
/** Opened first and not counted, so that compiled code and the caller's idle connections are in every reading. */
const WARM_UP_SUBSCRIPTIONS = 500;
const ROUNDS = 3;

/**
 * A new server starts 5,000 waiting tasks, and each gets a subscriber on its own connection. Memory is the JavaScript
 * heap plus buffers, after a full collection. What is checked: when the tasks are released, every subscriber sees its
 * task complete.
 */
export const idle: Row = async (lab) => {
  const callers = lab.start('callers');
  const measure = async ({ process, url }: Server<{ release(): void }>) => {
    await callers.call('subscribe', url, await callers.call('startWaitingTasks', url, WARM_UP_SUBSCRIPTIONS));
    const atStart = await process.call('heldBytes');
    const taskIds = await callers.call('startWaitingTasks', url, SUBSCRIPTIONS);
    const withTasks = await process.call('heldBytes');
    await callers.call('subscribe', url, taskIds);
    const atEnd = await process.call('heldBytes');
    await process.call('release');
    assert.equal(await callers.call('completedSubscriptions'), WARM_UP_SUBSCRIPTIONS + SUBSCRIPTIONS);
    await process.stop();
    return { alone: atEnd - withTasks, withTask: atEnd - atStart };
  };
  const { ours, sdk } = await lab.interleave(ROUNDS, {
    ours: async () => measure(await lab.ourServer()),
    sdk: async () => measure(await lab.sdkServer()),
  });
  const lineOf = (work: string, field: 'alone' | 'withTask') => {
    const sizesOf = (samples: typeof ours) => samples.map((sample) => sample[field] / SUBSCRIPTIONS / 1024);
    return multiple({ work, unit: 'KiB', ours: sizesOf(ours), peer: sizesOf(sdk), peerName: 'SDK' }, { atMost: 1 });
  };
  return [lineOf('Memory of each of 5,000 idle subscriptions', 'alone'), lineOf('… with its live task', 'withTask')];
};
