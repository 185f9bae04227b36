import { TestCa } from '../../libs/testing/src/certificates.js';
import type { Subjects } from '../harness/lab.js';
import { multiple, type Row } from '../harness/report.js';
import { meanOf } from '../harness/statistics.js';
import type { SubjectProcess } from '../harness/subject-process.js';

const TASKS = 200;
const WARM_UP_ROUNDS = 3;
const ROUNDS = 11;

/**
 * A workflow step with 200 subtasks, which streams each task, beside `Promise.all` of the SDK client's blocking
 * `sendMessage` on undici. Both call our echo agent on Fastify, with a private CA. A round makes a new client and times
 * one batch with its handshakes, then the mean of 5 more. What is checked: each task is completed with its own text.
 */
export const remote: Row = async (lab) => {
  const ca = await TestCa.create();
  try {
    const { cert, key } = await ca.issue();
    const { url } = await lab.ourServer({ tls: { cert, key } });
    const warmedUp = async (client: SubjectProcess<Subjects['our-client' | 'sdk-client']>) => {
      const measure = async () => {
        await client.call('reset', { url, caPath: ca.certPath });
        const sendAll = () => client.call('sendAll', TASKS);
        return { cold: await sendAll(), warm: await meanOf(5, sendAll) };
      };
      for (let round = 0; round < WARM_UP_ROUNDS; round++) await measure();
      return measure;
    };
    const { ours, sdk } = await lab.interleave(ROUNDS, {
      ours: await warmedUp(lab.start('our-client')),
      sdk: await warmedUp(lab.start('sdk-client')),
    });
    const lineOf = (work: string, field: 'cold' | 'warm') => {
      const timesOf = (samples: typeof ours) => samples.map((sample) => sample[field]);
      return multiple({ work, unit: 'ms', ours: timesOf(ours), peer: timesOf(sdk), peerName: 'SDK' }, { atMost: 1.1 });
    };
    return [lineOf('200 remote tasks at once over TLS', 'cold'), lineOf('… on connections that are open', 'warm')];
  } finally {
    ca.dispose();
  }
};
