import { speedup, type Row } from '../harness/report.js';

const TASKS = 100_000;
const ROUNDS = 5;

/**
 * Both stores are filled with echo tasks through their own request handlers. Pages of 50 are then read over HTTP by
 * page token: 500 a round from ours, 10 from the SDK's. What is checked: `totalSize` is 100,000, pages are full and
 * newest first, and no task repeats.
 */
export const list: Row = async (lab) => {
  const callers = lab.start('callers');
  const [ours, sdk] = await Promise.all([lab.ourServer({ maxStoredTasks: TASKS }), lab.sdkServer()]);
  await Promise.all([ours.process.call('fill', TASKS), sdk.process.call('fill', TASKS)]);
  const warmedUp = async (url: string, pages: number) => {
    const measure = () => callers.call('listPages', url, TASKS, pages);
    await measure();
    return measure;
  };
  const ms = await lab.interleave(ROUNDS, { sdk: await warmedUp(sdk.url, 10), ours: await warmedUp(ours.url, 500) });
  const work = '`ListTasks` page among 100,000 tasks';
  return [speedup({ work, unit: 'ms', ours: ms.ours, peer: ms.sdk, peerName: 'SDK' }, 20)];
};
