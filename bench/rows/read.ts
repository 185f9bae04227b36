import { TestCa } from '../../libs/testing/src/certificates.js';
import type { Subjects } from '../harness/lab.js';
import { multiple, type Row } from '../harness/report.js';
import type { SubjectProcess } from '../harness/subject-process.js';

const CHUNKS = 20_000;
const WARM_UP_ROUNDS = 2;
const ROUNDS = 31;

/**
 * Our agent streams one artifact in 20,000 chunks of 32 bytes, over TLS. We read it with a conversation's `stream`,
 * which also builds the result; the SDK's client reads it with `sendMessageStream`. What is checked: the joined text is
 * the whole text.
 */
export const read: Row = async (lab) => {
  const ca = await TestCa.create();
  try {
    const { cert, key } = await ca.issue();
    const { url } = await lab.ourServer({ tls: { cert, key } });
    const warmedUp = async (client: SubjectProcess<Subjects['our-client' | 'sdk-client']>) => {
      await client.call('reset', { url, caPath: ca.certPath });
      const measure = async () => {
        const cpuBefore = await client.call('cpuMs');
        return { wall: await client.call('readChunks', CHUNKS), cpu: (await client.call('cpuMs')) - cpuBefore };
      };
      for (let round = 0; round < WARM_UP_ROUNDS; round++) await measure();
      return measure;
    };
    const { ours, sdk } = await lab.interleave(ROUNDS, {
      ours: await warmedUp(lab.start('our-client')),
      sdk: await warmedUp(lab.start('sdk-client')),
    });
    const comparisonOf = (work: string, field: 'wall' | 'cpu') => {
      const timesOf = (samples: typeof ours) => samples.map((sample) => sample[field]);
      return { work, unit: 'ms', ours: timesOf(ours), peer: timesOf(sdk), peerName: 'SDK' };
    };
    return [
      multiple(comparisonOf('20,000 chunks, read by the client', 'wall'), { atMost: 1.1 }),
      multiple(comparisonOf("… the client's CPU time", 'cpu')),
    ];
  } finally {
    ca.dispose();
  }
};
