import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { Command, InvalidArgumentError, Argument } from 'commander';
import { runWithServers } from '../apps/rigs/local-servers/src/index.js';
import { Skipped } from './harness/databases.js';
import { Lab } from './harness/lab.js';
import { markdownTable, type Line, type Row } from './harness/report.js';
import { chunks } from './rows/chunks.js';
import { pgChain, pgWaits } from './rows/durable-runs.js';
import { echo } from './rows/echo.js';
import { idle } from './rows/idle.js';
import { list } from './rows/list.js';
import { pgChunks, pgEcho, pgList, pgTurns } from './rows/postgres.js';
import { read } from './rows/read.js';
import { remote } from './rows/remote.js';
import { pgRuns } from './rows/run-list.js';
import { skill } from './rows/skill.js';
import { soak } from './rows/soak.js';
import { workflow } from './rows/workflow.js';

const POSTGRES_ROWS = {
  'pg-echo': pgEcho,
  'pg-chunks': pgChunks,
  'pg-turns': pgTurns,
  'pg-list': pgList,
  'pg-chain': pgChain,
  'pg-waits': pgWaits,
  'pg-runs': pgRuns,
};
const ROWS: Record<string, Row> = { echo, skill, chunks, list, workflow, remote, read, idle, soak, ...POSTGRES_ROWS };

function parseRounds(text: string): number {
  if (!/^[1-9]\d?$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 99.');
  return Number(text);
}

const command = new Command('bench')
  .description('Measures nestjs-a2at beside its peers, and prints a Markdown table. Exits with 1 on a missed target.')
  .addArgument(new Argument('[rows...]', 'the rows to run; by default all').choices(Object.keys(ROWS)))
  .option('--rounds <count>', "timed rounds, in place of each row's own count", parseRounds)
  .option('--profile <folder>', 'write a CPU profile of each process there')
  .parse();
const options = command.opts<{ rounds?: number; profile?: string }>();
const names = command.args.length > 0 ? command.args : Object.keys(ROWS);

await runWithServers(async (keep) => {
  const startedAt = performance.now();
  const loadBefore = loadavg()[0]!;
  const lines: Line[] = [];
  for (const name of names) {
    process.stderr.write(`${name} ... `);
    const rowStartedAt = performance.now();
    const lab = keep(new Lab({ row: name, rounds: options.rounds, profileFolder: options.profile }));
    try {
      lines.push(...(await ROWS[name]!(lab)));
    } catch (error) {
      const isSkipped = error instanceof Skipped;
      console.error(isSkipped ? error.message : error);
      const verdict = isSkipped ? { ours: 'skipped' } : { ours: 'failed to run', isMet: false };
      lines.push({ work: name, result: '', target: '', ...verdict });
    } finally {
      await lab.close();
    }
    console.error(`${secondsSince(rowStartedAt)} s`);
  }

  console.log(`\n${markdownTable(lines)}\n`);
  console.log(
    `Node ${process.versions.node} on ${process.platform}, ${availableParallelism()} cores (${cpus()[0]?.model.trim()}), ` +
      `${Math.round(totalmem() / 2 ** 30)} GiB. Load average at the start ${loadBefore.toFixed(1)}. ` +
      `The run took ${secondsSince(startedAt)} s.`,
  );
  if (lines.some(({ isMet }) => isMet === false)) process.exitCode = 1;
});

function secondsSince(time: number): number {
  return Math.round((performance.now() - time) / 1000);
}
