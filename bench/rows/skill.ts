import { multiple, type Row } from '../harness/report.js';

const WARM_UP_REQUESTS = 10_000;
const ROUND_SECONDS = 1;
const ROUNDS = 9;

/**
 * As `echo` on Express, with a data part of three fields. One agent reads it unchecked in `handle`; another takes it
 * through a skill typed with zod, or with class-validator.
 */
export const skill: Row = async (lab) => {
  const callers = lab.start('callers');
  const warmedUp = async (dataAgent: 'PlainAgent' | 'SkilledAgent', skillId: string) => {
    const { url } = await lab.ourServer({ dataAgent });
    await callers.call('echo', url, { amount: WARM_UP_REQUESTS }, skillId);
    return async () => (await callers.call('echo', url, { duration: ROUND_SECONDS }, skillId)).perSecond;
  };
  const { handle, ...skills } = await lab.interleave(ROUNDS, {
    handle: await warmedUp('PlainAgent', 'any'),
    zod: await warmedUp('SkilledAgent', 'zod'),
    'class-validator': await warmedUp('SkilledAgent', 'class'),
  });
  return Object.entries(skills).map(([name, ours]) => {
    const work = `Echo through a skill typed with ${name}`;
    return multiple({ work, unit: 'requests/s', ours, peer: handle, peerName: '`handle`' }, { atLeast: 0.9 });
  });
};
