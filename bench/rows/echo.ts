import type { Server } from '../harness/lab.js';
import { multiple, type Comparison, type Row } from '../harness/report.js';

const WARM_UP_REQUESTS = 10_000;
const ROUND_SECONDS = 2;
const ROUNDS = 5;

/**
 * autocannon holds 64 connections, and each message has its own id and text. The bare `node:http` server parses the
 * message and writes a task of the same form. p99 leaves out each connection's first request. CPU time is that of the
 * whole server process. What is checked: each task is completed, and its artifact is the text sent.
 */
export const echo: Row = async (lab) => {
  const callers = lab.start('callers');
  const warmedUp = async ({ process, url }: Server<unknown>) => {
    await callers.call('echo', url, { amount: WARM_UP_REQUESTS });
    return async () => {
      const cpuBefore = await process.call('cpuMs');
      const load = await callers.call('echo', url, { duration: ROUND_SECONDS });
      return { ...load, cpuMicros: (((await process.call('cpuMs')) - cpuBefore) * 1000) / load.count };
    };
  };
  const samples = await lab.interleave(ROUNDS, {
    Express: await warmedUp(await lab.ourServer()),
    Fastify: await warmedUp(await lab.ourServer({ adapter: 'fastify' })),
    SDK: await warmedUp(await lab.sdkServer()),
    '`node:http`': await warmedUp(await lab.bareServer()),
  });

  type Name = keyof typeof samples;
  const UNITS = { perSecond: 'requests/s', p99Ms: 'ms', cpuMicros: 'µs' };
  const compare = (work: string, field: keyof typeof UNITS, name: Name, peerName: Name): Comparison => {
    const valuesOf = (of: Name) => samples[of].map((sample) => sample[field]);
    return { work, unit: UNITS[field], ours: valuesOf(name), peer: valuesOf(peerName), peerName };
  };
  const linesOf = (name: Name, atLeast: number) => [
    multiple(compare(`\`message:send\` echo on ${name}`, 'perSecond', name, 'SDK'), { atLeast }),
    multiple(compare('… its p99 latency', 'p99Ms', name, 'SDK'), { atMost: 1 }),
    multiple(compare('… its CPU time a request', 'cpuMicros', name, 'SDK')),
    multiple(compare('… its share of a bare server', 'perSecond', name, '`node:http`')),
  ];
  const sdkShare = multiple(compare("The SDK's share of a bare server", 'perSecond', 'SDK', '`node:http`'));
  return [...linesOf('Express', 1.5), ...linesOf('Fastify', 2), { ...sdkShare, ours: '', peer: '' }];
};
