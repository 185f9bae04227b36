import { runSql, type DatabaseCost } from '../harness/databases.js';
import type { Lab } from '../harness/lab.js';
import { growth, multiple, speedup, type Row } from '../harness/report.js';

const peerName = 'SDK';

/** Ours and the SDK's, each with a database of its own. */
async function servers(lab: Lab) {
  const databases = await lab.databases();
  const [storeUrl, sdkUrl] = [await databases.create(), await databases.create()];
  const [ours, sdk] = await Promise.all([lab.ourServer({ storeUrl }), lab.sdkServer(sdkUrl)]);
  return { ours, sdk, storeUrl, sdkUrl, callers: lab.start('callers') };
}

/** As `echo` on Express, with each server's tasks in PostgreSQL. */
export const pgEcho: Row = async (lab) => {
  const { ours, sdk, callers } = await servers(lab);
  const warmedUp = async (url: string) => {
    await callers.call('echo', url, { amount: 2000 });
    return async () => (await callers.call('echo', url, { duration: 2 })).perSecond;
  };
  const rates = await lab.interleave(5, { ours: await warmedUp(ours.url), peer: await warmedUp(sdk.url) });
  const work = 'PostgreSQL: `message:send` echo on Express';
  return [multiple({ work, unit: 'requests/s', ...rates, peerName }, { atLeast: 2 })];
};

/** As `chunks`. A round of ours is the mean of 10 streams. */
export const pgChunks: Row = async (lab) => {
  const { ours, sdk, callers } = await servers(lab);
  for (const { url } of [ours, sdk]) await callers.call('streamChunks', url, 100, 10);
  const ms = await lab.interleave(2, {
    ours: () => callers.call('streamChunks', ours.url, 2000, 10),
    peer: () => callers.call('streamChunks', sdk.url, 2000, 1),
  });
  return [speedup({ work: 'PostgreSQL: 2,000 chunks of one artifact, streamed', unit: 'ms', ...ms, peerName }, 20)];
};

/**
 * One caller sends messages of 2 KB of random text to one task, with `historyLength: 0`, and the agent asks for more
 * each time. WAL is the whole server's. Database time is planning and execution of the statements about tasks, from
 * `pg_stat_statements`; it leaves out the wait for the disk. A round of our 50 turns is the mean of 5 tasks. The SDK
 * takes only 50 turns. What is checked: each turn parks the same task, and its history is whole at the end.
 */
export const pgTurns: Row = async (lab) => {
  const databases = await lab.databases();
  await databases.countStatements();
  const { ours, sdk, callers } = await servers(lab);
  /** The mean cost of a task with so many turns. */
  const talks = (url: string, turns: number, tasks: number) => async () => {
    const { walKiB, ms } = await databases.costOf(() => callers.call('talk', url, turns, tasks));
    return { walKiB: walKiB / tasks, ms: ms / tasks };
  };
  for (const { url } of [ours, sdk]) await callers.call('talk', url, 50, 2);
  const costs = await lab.interleave(3, {
    fifty: talks(ours.url, 50, 5),
    tenfold: talks(ours.url, 500, 1),
    sdk: talks(sdk.url, 50, 1),
  });
  const linesOf = (what: string, field: keyof DatabaseCost, unit: string) => {
    const of = (name: keyof typeof costs) => costs[name].map((cost) => cost[field]);
    const work = `PostgreSQL: ${what} of 50 turns on one task`;
    return [
      multiple({ work, unit, ours: of('fifty'), peer: of('sdk'), peerName }),
      growth('… 500 turns', of('tenfold'), of('fifty'), unit),
    ];
  };
  return [...linesOf('WAL', 'walKiB', 'KiB'), ...linesOf('database time', 'ms', 'ms')];
};

const [FEW, MANY] = [10_000, 100_000];

// Through its handler, the SDK would take minutes.
const COPY_SDK_TASK = `
  INSERT INTO tasks SELECT copy.* FROM tasks, generate_series(2, ${MANY}) n,
    jsonb_populate_record(tasks, jsonb_build_object('id', gen_random_uuid(), 'context_id', n)) copy`;

/**
 * As `list`, after `VACUUM ANALYZE`, with 40 pages a round from ours. Our two apps, with 10,000 and 100,000 tasks, are
 * filled through their request handlers; the SDK's table gets copies of one task.
 */
export const pgList: Row = async (lab) => {
  const { ours, sdk, storeUrl, sdkUrl, callers } = await servers(lab);
  const fewUrl = await (await lab.databases()).create();
  const few = await lab.ourServer({ storeUrl: fewUrl });
  await Promise.all([few.process.call('fill', FEW), ours.process.call('fill', MANY), sdk.process.call('fill', 1)]);
  await runSql(sdkUrl, COPY_SDK_TASK);
  // Or autovacuum would do it in the middle of a round.
  for (const url of [fewUrl, storeUrl, sdkUrl]) await runSql(url, 'VACUUM ANALYZE');
  const warmedUp = async (url: string, tasks: number, pages: number) => {
    const measure = () => callers.call('listPages', url, tasks, pages);
    await measure();
    return measure;
  };
  const ms = await lab.interleave(5, {
    few: await warmedUp(few.url, FEW, 40),
    many: await warmedUp(ours.url, MANY, 40),
    sdk: await warmedUp(sdk.url, MANY, 10),
  });
  const work = 'PostgreSQL: `ListTasks` page among 100,000 tasks';
  return [
    multiple({ work, unit: 'ms', ours: ms.many, peer: ms.sdk, peerName }),
    multiple(
      { work: '… beside one among 10,000', unit: 'ms', ours: ms.many, peer: ms.few, peerName: 'ours' },
      { atMost: 2 },
    ),
  ];
};
