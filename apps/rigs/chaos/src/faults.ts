import { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { until, type LocalPostgres } from '../../local-servers/src/index.js';
import type { Cluster, Replica } from './cluster.js';
import type { Random } from './random.js';
import { MOMENTS, type Moment } from './vocabulary.js';

export interface FaultCounts {
  readonly SIGKILL: number;
  readonly SIGSTOP: number;
  readonly SIGTERM: number;
  /** All replicas make way for changed code at once: one gets SIGKILL, and the others SIGTERM. */
  readonly redeploy: number;
  /** One replica gets SIGKILL, and only those that start from then on have the changed code. */
  readonly 'rolling redeploy': number;
  /** One replica's open connections to the database carry nothing more. */
  readonly mute: number;
  readonly 'database restart': number;
}

export interface Fault {
  readonly kind: keyof FaultCounts;
  readonly moment: Moment;
}

export type Moments = EventEmitter<Record<Moment, [replica: string]>>;

const isDeploy = (kind: Fault['kind']) => kind === 'redeploy' || kind === 'rolling redeploy';

/** How long a fault waits for its moment before it takes any. */
const AIM_MS = 2500;

/** Every moment comes up in turn for each kind of fault, in an order that the seed decides. */
export function planFaults(random: Random, counts: FaultCounts): Fault[] {
  const kinds = Object.keys(counts) as Fault['kind'][];
  const ofKind = (kind: Fault['kind']) =>
    Array.from({ length: counts[kind] }, (_, index) => ({ kind, moment: MOMENTS[index % MOMENTS.length]! }));
  return random.shuffled(kinds.flatMap(ofKind));
}

export interface InjectorParts {
  readonly cluster: Cluster;
  readonly postgres: LocalPostgres;
  readonly poolerUrl: string;
  readonly moments: Moments;
  readonly random: Random;
  readonly leaseMs: number;
  readonly say: (line: string) => void;
}

/** Strikes only replicas that are executing runs. */
export class FaultInjector {
  private readonly ongoing: Promise<void>[] = [];

  constructor(private readonly parts: InjectorParts) {}

  /** One replica stays up. A replica that starts while the database is down would rightly refuse to. */
  async untilReady({ kind }: Fault): Promise<void> {
    const { cluster } = this.parts;
    await cluster.untilServing(2);
    if (kind === 'database restart' || kind === 'redeploy') await cluster.untilServing(3);
  }

  /** False if no replica had a run to lose. */
  async inject({ kind, moment }: Fault): Promise<boolean> {
    const { cluster, moments, random } = this.parts;
    if (kind === 'database restart') return this.restartDatabase();
    const { ledger } = cluster;
    // Changed code matters only to a task's handler.
    const busy = () =>
      cluster.serving.filter(({ name }) => (isDeploy(kind) ? ledger.hasTaskRunOn(name) : ledger.countOn(name) > 0));
    return new Promise((resolve) => {
      // In the listener itself, so that the signal is sent before the agent answers.
      const finish = (victim: Replica | undefined, when: string) => {
        moments.off(moment, onMoment);
        clearTimeout(timer);
        if (victim) this.strike(kind, victim, when);
        resolve(victim !== undefined);
      };
      const onMoment = (replica: string) => {
        const victim = busy().find(({ name }) => name === replica);
        if (victim) finish(victim, moment);
      };
      const timer = setTimeout(() => finish(random.shuffled(busy())[0], 'at no special moment'), AIM_MS);
      moments.on(moment, onMoment);
    });
  }

  /** Resolves once every frozen replica has woken and every ending one has gone. */
  async finish(): Promise<void> {
    await Promise.all(this.ongoing);
  }

  private strike(kind: Fault['kind'], victim: Replica, when: string): void {
    const { cluster, random, leaseMs, say } = this.parts;
    const runs = cluster.ledger.countOn(victim.name);
    const frozenMs = random.between(leaseMs + 500, leaseMs * 3);
    if (isDeploy(kind)) cluster.version++;
    if (kind === 'SIGSTOP') this.ongoing.push(cluster.freeze(victim, frozenMs));
    else if (kind === 'SIGTERM') this.ongoing.push(cluster.terminate(victim));
    else if (kind === 'mute') victim.link.mute();
    else this.ongoing.push(cluster.kill(victim));
    if (kind === 'redeploy') {
      this.ongoing.push(...cluster.serving.map((other) => cluster.terminate(other)));
      cluster.ledger.stopTiming();
    }
    say(`${kind} ${victim.name} ${when}, with ${runs} runs${kind === 'SIGSTOP' ? `, for ${frozenMs} ms` : ''}`);
  }

  private async restartDatabase(): Promise<boolean> {
    const { cluster, postgres, poolerUrl, random, leaseMs, say } = this.parts;
    const runs = () => cluster.serving.reduce((sum, { name }) => sum + cluster.ledger.countOn(name), 0);
    if (!(await until('a run', runs, { withinMs: AIM_MS }).catch(() => false))) return false;
    const downMs = random.between(leaseMs, leaseMs * 2);
    say(`PostgreSQL crashes, with ${runs()} runs, for ${downMs} ms`);
    await postgres.crash();
    await delay(downMs);
    await postgres.resume();
    // PgBouncer takes up to 15 s to try the server again. Meanwhile the replicas that connect directly go on.
    await until('PgBouncer to answer', () => postgres.query('SELECT', poolerUrl).catch(() => undefined));
    return true;
  }
}
