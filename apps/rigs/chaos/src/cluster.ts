import { setTimeout as delay } from 'node:timers/promises';
import type { A2atModuleOptions } from '../../../../libs/nest/src/public.js';
import { DatabaseProxy, ReplicaProcess, until } from '../../local-servers/src/index.js';
import { RunLedger } from './run-ledger.js';
import type { Moment, ReplicaNews, ReplicaSettings } from './vocabulary.js';

export const CLUSTER_SIZE = 3;

export interface Replica {
  readonly name: string;
  readonly process: ReplicaProcess<ReplicaNews>;
  /** Its own way to the database or the pooler. */
  readonly link: DatabaseProxy;
  state: 'starting' | 'serving' | 'frozen' | 'leaving';
  url: string;
}

export interface ClusterListener {
  onMoment(moment: Moment, replica: string): void;
  onLog(who: string, line: string): void;
}

/** Keeps three replicas going, as an orchestrator would: one that ends is replaced. */
export class Cluster {
  readonly ledger = new RunLedger();
  /** Replicas that ended although nobody ended them. */
  readonly crashes: string[] = [];
  /** The version of the code that new replicas get. */
  version = 1;
  /** How often a task found its run under another version's name. */
  rejoins = 0;
  private readonly replicas = new Set<Replica>();
  private started = 0;
  private isClosed = false;

  constructor(
    private readonly options: A2atModuleOptions,
    /** New replicas take these in turn. */
    private readonly storeUrls: readonly string[],
    private readonly listener: ClusterListener,
  ) {}

  async start(): Promise<void> {
    for (let count = 0; count < CLUSTER_SIZE; count++) await this.add();
    await this.untilServing(CLUSTER_SIZE);
  }

  get serving(): Replica[] {
    return [...this.replicas].filter(({ state }) => state === 'serving');
  }

  async untilServing(count: number): Promise<void> {
    const isServing = () => {
      if (this.crashes.length > 0) throw new Error(this.crashes.join('\n'));
      return this.serving.length >= count;
    };
    await until(`${count} replicas to serve`, isServing, { withinMs: 180_000 });
  }

  async kill(replica: Replica): Promise<void> {
    replica.state = 'leaving';
    const killed = replica.process.kill();
    this.ledger.noteKill(replica.name);
    await killed;
  }

  async terminate(replica: Replica): Promise<void> {
    replica.state = 'leaving';
    await replica.process.terminate();
  }

  async freeze(replica: Replica, ms: number): Promise<void> {
    replica.state = 'frozen';
    replica.process.freeze();
    await delay(ms);
    replica.process.thaw();
    replica.state = 'serving';
    this.listener.onLog('chaos', `SIGCONT ${replica.name}`);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.replicas].map((replica) => this.kill(replica)));
  }

  private async add(): Promise<void> {
    const name = `r${++this.started}`;
    const link = await DatabaseProxy.start(this.storeUrls[this.started % this.storeUrls.length]!);
    if (this.isClosed) return link.close();
    const options = { ...this.options, store: { ...this.options.store, url: link.url } };
    const process = new ReplicaProcess<ReplicaNews>({
      main: new URL('replica', import.meta.url),
      settings: { name, version: this.version, options } satisfies ReplicaSettings,
      onLog: (level, line) => {
        if (line.startsWith('RUN_REJOINED')) this.rejoins++;
        this.listener.onLog(name, `${level} ${line}`);
      },
      onNews: (news) => this.hear(name, news),
    });
    const replica: Replica = { name, process, link, state: 'starting', url: '' };
    this.replicas.add(replica);
    process.ready.then(
      (url) => replica.state === 'starting' && Object.assign(replica, { url, state: 'serving' }),
      () => undefined,
    );
    void process.exited.then(async (how) => {
      this.replicas.delete(replica);
      if (replica.state !== 'leaving') this.crashes.push(`${name} ended by itself with ${how} while ${replica.state}`);
      else if (!this.isClosed) await this.add();
      await link.close();
    });
  }

  private hear(name: string, news: ReplicaNews): void {
    if (news.kind === 'moment') return this.listener.onMoment(news.moment, name);
    this.listener.onLog(name, `${news.kind} ${news.workflowId} ${news.executionId}`);
    this.ledger.note(name, news);
  }
}
