import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import {
  findPrograms,
  LocalPgBouncer,
  LocalPostgres,
  runWithServers,
  type Keep,
} from '../../local-servers/src/index.js';
import { ChangeStorm } from './change/change-storm.js';
import { endedAsUnknown, findViolations } from './checks.js';
import { CLUSTER_SIZE } from './cluster.js';
import { percentile } from './statistics.js';
import { measureStepRates } from './step-rate.js';
import { runStorm, type StormResult } from './storm.js';

const FULL = {
  workflows: 200,
  faults: { SIGKILL: 25, SIGSTOP: 5, SIGTERM: 2, redeploy: 2, 'rolling redeploy': 3, mute: 4, 'database restart': 1 },
  shapes: [
    { chains: 1, length: 500 },
    { chains: 50, length: 20 },
  ],
  rounds: 5,
};
const SHORT = {
  workflows: 20,
  faults: { SIGKILL: 3, SIGSTOP: 1, SIGTERM: 0, redeploy: 1, 'rolling redeploy': 0, mute: 1, 'database restart': 1 },
  shapes: [{ chains: 1, length: 100 }],
  rounds: 1,
};
const SHOWN_PER_KIND = 10;

function wholeSeconds(text: string): number {
  if (!/^\d{1,2}$/.test(text) || Number(text) === 0) throw new InvalidArgumentError('It must be from 1 to 99.');
  return Number(text);
}

const { seed, short, change, lease, log } = new Command('npm run chaos --')
  .description('Runs workflows on three replicas while killing them, and checks that nothing is lost or sent twice.')
  .option('--seed <text>', 'decides the workflows and the order of the faults', '1')
  .option('--short', `${SHORT.workflows} workflows in place of ${FULL.workflows}, and no change`)
  .option('--change', 'only the change of 300 items, killed while waiting, applying and undoing')
  .option('--lease <seconds>', 'a2at.store.lease-seconds', wholeSeconds, 3)
  .option('--log <file>', "where to write the replicas' log; by default a temporary file, and only after a failure")
  .parse()
  .opts<{ seed: string; short?: boolean; change?: boolean; lease: number; log?: string }>();

const lines: string[] = [];
const clock = () => `${(performance.now() / 1000).toFixed(2).padStart(7)} s`;
const onLog = (who: string, line: string) => void lines.push(`${clock()} ${who} ${line}`);

function say(line: string): void {
  onLog('chaos', line);
  console.log(`${clock()}  ${line}`);
}

/** True if every promise was kept. */
function report({ evidence, takeoversMs, rejoins }: StormResult): boolean {
  const { accounts, received } = evidence;
  const byTask = accounts.filter(({ plan }) => plan.startedBy === 'task').length;
  const resent = accounts.reduce((sum, account) => sum + account.resent, 0);
  console.log(
    `\n${accounts.length} workflows, ${byTask} of them through A2A tasks; ${received.length} messages to agents`,
  );
  const isClean = reportViolations(findViolations(evidence));
  console.log(
    `Allowed: ${accounts.filter(endedAsUnknown).length} runs ended as unknown at the agent that cannot list;`,
  );
  console.log(`  ${resent} tasks failed with server.replica_lost before their run began, and were asked for again`);
  console.log(`Tasks found their run under another version's name ${rejoins} times`);
  const [median, p95, most] = [50, 95, 100].map((percent) => (percentile(takeoversMs, percent) / 1000).toFixed(1));
  console.log(`Takeover after SIGKILL (${takeoversMs.length} times): median ${median} s, 95% ${p95} s, most ${most} s`);
  return isClean;
}

/** True if there are none. */
function reportViolations(violations: Record<string, readonly string[]>): boolean {
  for (const [kind, found] of Object.entries(violations)) {
    console.log(`  ${found.length} ${kind}`);
    for (const violation of found.slice(0, SHOWN_PER_KIND)) console.log(`      ${violation}`);
  }
  return Object.values(violations).every((found) => found.length === 0);
}

async function main(keep: Keep): Promise<void> {
  const { workflows, faults, shapes, rounds } = short ? SHORT : FULL;
  const { initdb, pgbouncer } = findPrograms(['initdb', 'pgbouncer']);
  const postgres = keep(new LocalPostgres(initdb));
  await postgres.start();
  if (change || !short) {
    const violations = await new ChangeStorm({ seed, leaseSeconds: lease, postgres, keep, say, onLog }).run();
    if (!reportViolations(violations)) throw new Error(`FAILED with seed ${seed}`);
    if (change) return console.log('PASSED');
  }
  const poolerUrl = await keep(new LocalPgBouncer(pgbouncer)).start(postgres.url, 'transaction');
  const counts = Object.entries(faults).map(([kind, count]) => `${count} ${kind}`);
  console.log(
    `Seed ${seed}: ${CLUSTER_SIZE} replicas, every other one behind PgBouncer, a lease of ${lease} s, ${counts.join(', ')}`,
  );
  const storm = await runStorm({ seed, workflows, faults, leaseSeconds: lease, postgres, poolerUrl, keep, say, onLog });
  if (!report(storm)) throw new Error(`FAILED with seed ${seed}`);
  for (const { chains, length, ours, bare, ratio } of await measureStepRates(postgres.url, shapes, rounds)) {
    const rates = `${ours.toFixed(0)} durable steps/s, bare DBOS ${bare.toFixed(0)}`;
    console.log(`${chains} × ${length} steps: ${rates}, ratio ${ratio.toFixed(2)}`);
  }
  console.log('PASSED');
}

function saveLog(): Promise<void> {
  const path = log ?? (process.exitCode && lines.length > 0 && join(mkdtempSync(join(tmpdir(), 'a2at-chaos-')), 'log'));
  if (path) {
    writeFileSync(path, lines.join('\n'));
    console.log(`The replicas' log is in ${path}`);
  }
  return Promise.resolve();
}

await runWithServers((keep) => {
  keep({ close: saveLog });
  return main(keep);
});
