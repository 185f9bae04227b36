import { growth, speedup, type Row } from '../harness/report.js';

const CHUNKS = 2_000;
const ROUNDS = 3;

/**
 * The time from a `message:stream` request to the end of its stream, with chunks of 32 bytes. A round of ours is the
 * mean of 40,000 chunks' worth of streams; the SDK's is one stream. What is checked: all chunks arrive in order in one
 * artifact, and the task completes.
 */
export const chunks: Row = async (lab) => {
  const callers = lab.start('callers');
  const [ours, sdk] = await Promise.all([lab.ourServer(), lab.sdkServer()]);
  // Short streams warm both up, since a long one takes the SDK seconds.
  for (const { url } of [ours, sdk]) await callers.call('streamChunks', url, 100, 100);
  const ms = await lab.interleave(ROUNDS, {
    ours: () => callers.call('streamChunks', ours.url, CHUNKS, 20),
    tenfold: () => callers.call('streamChunks', ours.url, 10 * CHUNKS, 2),
    sdk: () => callers.call('streamChunks', sdk.url, CHUNKS, 1),
  });
  const work = '2,000 chunks of one artifact, streamed';
  return [
    speedup({ work, unit: 'ms', ours: ms.ours, peer: ms.sdk, peerName: 'SDK' }, 50),
    growth('… 20,000 chunks', ms.tenfold, ms.ours),
  ];
};
