import assert from 'node:assert/strict';
import { figure, spread, type Row } from '../harness/report.js';
import { PROGRESS_BYTES } from '../subjects/script.js';

const TASKS = 200_000;
/** Twice the store's default bound, so that it is full at the first reading. */
const TASKS_PER_READING = 20_000;
const FLAT = 1.05;

/**
 * One server takes 200,000 echo tasks. For each of them, another task reports 4 KiB of progress to a subscriber that
 * never reads, until the server drops that stream at its backlog limit. Memory is read as in `idle`, every 20,000
 * tasks. "Flat" means that no later reading is 5% above the first. What is checked: the echoes, as in `echo`. All the
 * progress was reported, and the subscriber took under 1 MiB.
 */
export const soak: Row = async (lab) => {
  const callers = lab.start('callers');
  const { process, url } = await lab.ourServer();
  await callers.call('subscribeAndNeverRead', url);
  const mebibytes: number[] = [];
  for (let sent = 0; sent < TASKS; sent += TASKS_PER_READING) {
    await callers.call('echo', url, { amount: TASKS_PER_READING });
    mebibytes.push((await process.call('heldBytes')) / 2 ** 20);
  }
  assert.equal(await process.call('reportedBytes'), TASKS * PROGRESS_BYTES);
  const taken = await callers.call('unreadSubscriberBytes');
  assert.ok(taken > PROGRESS_BYTES && taken < 2 ** 20, `The subscriber's socket took ${taken} bytes`);
  const ratio = Math.max(...mebibytes.slice(1)) / mebibytes[0]!;
  return [
    {
      work: 'Heap over 200,000 tasks, with a subscriber that never reads',
      ours: spread(mebibytes, 'MiB'),
      result: `${figure(ratio)}× that at 20,000`,
      target: `at most ${FLAT}×`,
      isMet: ratio <= FLAT,
    },
  ];
};
