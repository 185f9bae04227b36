import { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { until, type Keep, type LocalPostgres } from '../../local-servers/src/index.js';
import { Caller } from './caller.js';
import type { Evidence } from './checks.js';
import { Cluster } from './cluster.js';
import { CountingAgents } from './counting-agents.js';
import { FaultInjector, planFaults, type FaultCounts, type Moments } from './faults.js';
import { Random } from './random.js';
import type { Moment } from './vocabulary.js';
import { planWorkflow } from './workflow-plan.js';

export interface StormOptions {
  readonly seed: string;
  readonly workflows: number;
  readonly faults: FaultCounts;
  readonly leaseSeconds: number;
  readonly postgres: LocalPostgres;
  /** Every other replica reaches the database through it. */
  readonly poolerUrl: string;
  readonly keep: Keep;
  readonly say: (line: string) => void;
  readonly onLog: (who: string, line: string) => void;
}

export interface StormResult {
  readonly evidence: Evidence;
  readonly takeoversMs: readonly number[];
  readonly rejoins: number;
}

const START_GAP_MS = 150;
const MAX_MISSES = 20;
/** On a slow machine the faults would otherwise outrun the work, and all would hit runs in their first step. */
const MAX_BACKLOG = 20;

const LIVE_ON_HOST = `
  SELECT 'host task ' || id AS name FROM a2at.tasks WHERE state NOT IN (3, 4, 5, 7)
  UNION ALL SELECT 'run ' || run_id FROM a2at.runs WHERE ended_at IS NULL`;

/** Runs the workflows through the faults, lets the cluster come to rest, and returns what was seen. */
export async function runStorm(options: StormOptions): Promise<StormResult> {
  const { seed, workflows, leaseSeconds, postgres, poolerUrl, keep, say, onLog } = options;
  const randomFor = (purpose: string) => new Random(`${seed}/${purpose}`);
  const moments: Moments = new EventEmitter();
  const onMoment = (moment: Moment, replica: string) => void moments.emit(moment, replica);
  const agents = keep(new CountingAgents(randomFor('agents'), onMoment));
  await agents.start();
  const settings = {
    store: { leaseSeconds },
    agents: { cards: agents.urls, recoveryWaitSeconds: 2 },
    server: { shutdownGraceSeconds: 1 },
  };
  const cluster = keep(new Cluster(settings, [postgres.url, poolerUrl], { onMoment, onLog }));
  await cluster.start();

  const caller = new Caller(cluster, agents, randomFor('caller'));
  const { accounts } = caller;
  const startUpTo = async (count: number) => {
    for (; accounts.length < count; await delay(START_GAP_MS)) caller.start(planWorkflow(seed, accounts.length));
  };
  const leaseMs = leaseSeconds * 1000;
  const injector = new FaultInjector({
    cluster,
    postgres,
    poolerUrl,
    moments,
    random: randomFor('strikes'),
    leaseMs,
    say,
  });
  const faults = planFaults(randomFor('faults'), options.faults);
  const hasRoom = () => accounts.filter(({ isSettled }) => !isSettled).length <= MAX_BACKLOG;
  // Each fault comes with its share of the workflows, so that it meets some that are starting and some that are not.
  for (const [index, fault] of faults.entries()) {
    await until('a smaller backlog', hasRoom, { withinMs: 10 * leaseMs }).catch(() => undefined);
    await injector.untilReady(fault);
    const share = startUpTo(Math.round((workflows * (index + 1)) / faults.length));
    for (let misses = 0; !(await injector.inject(fault)); misses++) {
      if (misses === MAX_MISSES) throw new Error('No replica executes any run');
      await startUpTo(accounts.length + 1);
    }
    await share;
  }
  await injector.finish();

  // Whatever is still going when the patience ends is a violation, which the checks report.
  const rest = (isAtRest: () => boolean | Promise<boolean>) =>
    until('rest', isAtRest, { withinMs: 60_000 + 6 * leaseMs, everyMs: 250 }).catch(() => undefined);
  const findLive = async () => {
    const onHost = await postgres.query<{ name: string }>(LIVE_ON_HOST);
    return [...agents.liveTasks, ...onHost.map(({ name }) => name)];
  };
  await rest(async () => accounts.every(({ isSettled }) => isSettled) && (await findLive()).length === 0);
  await cluster.untilServing(1);
  await cluster.close();
  const executionsOf = (id: string) => cluster.ledger.of(id)?.executionIds.size ?? 0;
  const evidence = { accounts, received: agents.received, live: await findLive(), executionsOf };
  return { evidence, takeoversMs: cluster.ledger.takeoversMs, rejoins: cluster.rejoins };
}
