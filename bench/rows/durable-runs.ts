import { setTimeout as delay } from 'node:timers/promises';
import { runSql } from '../harness/databases.js';
import { figure, multiple, speedup, type Line, type Row } from '../harness/report.js';

const WAITING = 100_000;
const WARM_UP = 1_500;
const STARTED = 3_000;
const MAX_MB = 20;
const IDLE_SECONDS = 20;

/** Copies one suspended run, with what DBOS has of it. */
const copies = (count: number) => {
  const copy = (table: string, key: string, changes: string) =>
    `INSERT INTO ${table} SELECT copy.* FROM ${table} t, generate_series(1, ${count}) n,
       jsonb_populate_record(t, jsonb_build_object('${key}', 'copy' || n ${changes})) copy
     WHERE t.${key} = (SELECT execution_id FROM a2at.runs WHERE run_id = 'started0');`;
  const ownSpec = `replace(replace(t.spec, t.execution_id, 'copy' || n), t.run_id, 'copy' || n)`;
  return [
    copy('a2at_dbos.workflow_status', 'workflow_uuid', ''),
    copy('a2at_dbos.operation_outputs', 'workflow_uuid', ''),
    copy('a2at.runs', 'execution_id', `, 'run_id', 'copy' || n, 'spec', ${ownSpec}`),
    'ANALYZE',
  ].join('\n');
};

/**
 * After a warm-up of 1,500, a replica starts 3,000 runs that wait for a week, half in `suspend` and half in
 * `sleepUntil`, and keeps no handle. SQL copies one of them until there are 100,000. Memory is read as in `idle`.
 * Copies cannot show a leak in the start, so the growth over the 3,000 is also scaled up. Statements, DBOS's included,
 * are counted for 20 s, while a second replica idles on an empty database; 5% allows for the timers' drift. What is
 * checked: a started run and a copy are resumed, and finish.
 */
export const pgWaits: Row = async (lab) => {
  const databases = await lab.databases();
  const [url, full, empty] = [await databases.create(), lab.start('durable-engine'), lab.start('durable-engine')];
  await full.call('boot', url);
  await empty.call('boot', await databases.create());
  const heapAfter = async (prefix: string, count: number) => {
    await full.call('startWaiting', prefix, count);
    do await delay(500);
    while ((await runSql(url, 'SELECT FROM a2at.runs WHERE owner IS NOT NULL LIMIT 1')).length > 0);
    await delay(1000);
    return full.call('heldBytes');
  };
  const before = await heapAfter('warm', WARM_UP);
  const afterStarts = await heapAfter('started', STARTED);
  await runSql(url, copies(WAITING - STARTED));
  const [ours, peer] = await Promise.all(
    [full, empty].map(async (replica) => [(await replica.call('statementsIn', IDLE_SECONDS * 1000)) / IDLE_SECONDS]),
  );
  const after = await full.call('heldBytes');
  for (const runId of ['started0', 'copy1']) await full.call('finish', runId);
  const heap = (work: string, bytes: number): Line => {
    const mb = bytes / 1e6;
    return { work, ours: `${figure(mb)} MB`, result: '', target: `at most ${MAX_MB} MB`, isMet: mb <= MAX_MB };
  };
  const idle = { work: '… idle statements', unit: 'a second', ours: ours!, peer: peer!, peerName: 'with no run' };
  return [
    heap('Heap that 100,000 waiting runs add to a replica', after - before),
    heap('… scaled up from the 3,000 that it started itself', ((afterStarts - before) * WAITING) / STARTED),
    // Timers drift, so the two windows may differ by a tick of each.
    multiple(idle, { atMost: 1.05 }),
  ];
};

/**
 * Chains of local steps that do nothing, through `workflows.run` on a store, beside a `StateGraph` on `PostgresSaver`
 * with `durability: 'sync'`. Both store each step before the next begins. The time includes starting the run. Both
 * get faster for about 2,000 steps, while V8 compiles them, so the chain is timed before that and after it. What is
 * checked: each run succeeds, and the callback ran once for each step.
 */
export const pgChain: Row = async (lab) => {
  const databases = await lab.databases();
  const [engine, langGraph] = [lab.start('durable-engine'), lab.start('langgraph')];
  await engine.call('boot', await databases.create());
  await langGraph.call('useCheckpointer', await databases.create());
  const lines: Line[] = [];
  for (const [work, size, count, warmUps, atLeast] of [
    ['100-step durable chain, in a new process', 100, 1, 3, undefined],
    ['… once the process is warm', 100, 1, 20, 1.5],
    ['… 20 chains of 20 steps at once', 20, 20, 3, undefined],
  ] as const) {
    const contenders = {
      ours: () => engine.call('runChains', size, count),
      peer: () => langGraph.call('runDurableChains', size, count),
    };
    for (const warmUp of Object.values(contenders)) for (let left = warmUps; left > 0; left--) await warmUp();
    lines.push(
      speedup({ work, unit: 'ms', ...(await lab.interleave(9, contenders)), peerName: 'LangGraph.js' }, atLeast),
    );
  }
  return lines;
};
