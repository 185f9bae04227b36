import { runSql } from '../harness/databases.js';
import { multiple, type Row } from '../harness/report.js';

const [FEW, MANY] = [10_000, 100_000];
const PAGES = 40;

/** Copies the rows of the two runs that a replica made. A hundred, spread evenly, are of the one that failed. */
const copies = (count: number) => `
  INSERT INTO a2at.runs SELECT copy.* FROM generate_series(1, ${count - 2}) n
    JOIN a2at.runs t ON (t.state = 'failed') = (n % ${count / 100} = 0),
    jsonb_populate_record(t, jsonb_build_object(
      'execution_id', 'copy' || n, 'run_id', 'copy' || n, 'started_at', t.started_at - n * 1000)) copy`;

/**
 * Two replicas, each with a database of its own, make one run that succeeds and one that fails. SQL copies their rows
 * until there are 10,000 and 100,000, a second apart; 100 of them, evenly spread, are the failed one, which has a
 * caller and a workflow of its own. After `VACUUM ANALYZE`, a round reads 40 pages of 50 through `workflows.list`, by
 * page token. A search by `text` has no index, and is not measured. What is checked: each page has 50 runs.
 */
export const pgRuns: Row = async (lab) => {
  const databases = await lab.databases();
  const filled = async (count: number) => {
    const [url, replica] = [await databases.create(), lab.start('durable-engine')];
    await replica.call('boot', url);
    await replica.call('runGoodAndBad');
    await runSql(url, copies(count));
    await runSql(url, 'VACUUM ANALYZE');
    return replica;
  };
  const [few, many] = await Promise.all([filled(FEW), filled(MANY)]);
  const lines = [];
  for (const [work, query] of [
    ['PostgreSQL: page among 100,000 runs, beside one among 10,000', {}],
    ['… of the 100 that failed', { state: 'failed' }],
    ["… of one caller's 100, by workflow too", { caller: { id: 'bad', claims: {} }, workflow: 'bad' }],
  ] as const) {
    const contenders = {
      ours: () => many.call('listRuns', query, PAGES),
      peer: () => few.call('listRuns', query, PAGES),
    };
    for (const warmUp of Object.values(contenders)) await warmUp();
    lines.push(
      multiple({ work, unit: 'ms', ...(await lab.interleave(9, contenders)), peerName: 'ours' }, { atMost: 2 }),
    );
  }
  return lines;
};
