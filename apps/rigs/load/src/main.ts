import assert from 'node:assert/strict';
import { Command } from 'commander';
import { messageOf } from '../../../../libs/protocol/src/index.js';
import {
  findPrograms,
  freePort,
  LocalPostgres,
  ReplicaProcess,
  runWithServers,
  until,
  type Keep,
} from '../../local-servers/src/index.js';
import type { AppSettings } from './app.js';
import { CASES, MORE_CASES } from './cases.js';
import { startRemoteAgent } from './remote-agent.js';
import { Target } from './target.js';

const HEAP_MB = 256;
const MAX_RESIDENT_MB = 900;

const { short, only, store } = new Command('npm run load --')
  .description(`Overloads an app with a heap of ${HEAP_MB} MB, and checks that it refuses and still answers.`)
  .option('--short', 'fewer cases, with fewer requests')
  .option('--only <text>', 'only the cases whose name holds this', '')
  .option('--store <kind>', 'only memory, or only postgres')
  .parse()
  .opts<{ short?: boolean; only: string; store?: string }>();

const cases = Object.entries(short ? CASES : { ...CASES, ...MORE_CASES }).filter(([name]) => name.includes(only));
const megabytes = (bytes: number) => Math.round(bytes / 2 ** 20);
const pick = (full: number, few: number) => (short ? few : full);
// The apps inherit it. This process has its heap already.
process.execArgv.push(`--max-old-space-size=${HEAP_MB}`, '--expose-gc');

async function startApp(keep: Keep, remoteUrl: string, storeUrl: string | undefined): Promise<Target> {
  const settings: AppSettings = { storeUrl, remoteUrl, grpcPort: await freePort() };
  const onLog = (level: string, line: string) => level === 'error' && console.error(line.slice(0, 500));
  const main = new URL('./app', import.meta.url);
  const replica = keep(new ReplicaProcess({ main, settings, onLog, onNews: () => undefined }));
  return new Target(await replica.ready, settings.grpcPort);
}

/** The number of cases that failed. One app takes them all, so that each meets what the others left. */
async function putCases(app: Target, hasStore: boolean): Promise<number> {
  let failures = 0;
  for (const [name, put] of cases) {
    const began = performance.now();
    const outcome = await put({ app, hasStore, pick })
      .finally(() => app.hangUp())
      .then(async (shown) => {
        const leavesTasks = name.includes('parks') && !hasStore;
        if (!leavesTasks)
          await until('the budget is given back', async () => (await app.gauges()).liveBytes === 0, {
            withinMs: 20_000,
            everyMs: 250,
          });
        assert.equal(await app.ask('ping'), 'ping');
        const { heapBytes, peakResidentBytes } = await app.gauges();
        const resident = megabytes(peakResidentBytes);
        assert.ok(resident <= MAX_RESIDENT_MB, `${resident} MB were resident`);
        return `${shown}; heap ${megabytes(heapBytes)} MB, at most ${resident} MB resident`;
      })
      .catch((error: unknown) => (failures++, `FAILED: ${messageOf(error)}`));
    const seconds = ((performance.now() - began) / 1000).toFixed(1).padStart(5);
    console.log(`${hasStore ? 'postgres' : 'memory  '} ${seconds} s  ${name}: ${outcome}`);
  }
  return failures;
}

await runWithServers(async (keep) => {
  const remote = keep(await startRemoteAgent());
  const inMemory = async () => putCases(await startApp(keep, remote.url, undefined), false);
  const onPostgres = async () => {
    const postgres = keep(new LocalPostgres(findPrograms(['initdb']).initdb));
    await postgres.start();
    return putCases(await startApp(keep, remote.url, postgres.url), true);
  };
  const failures = await Promise.all([store === 'postgres' ? 0 : inMemory(), store === 'memory' ? 0 : onPostgres()]);
  if (failures.some(Boolean)) throw new Error('FAILED');
  console.log('PASSED');
});
