import { setTimeout as delay } from 'node:timers/promises';
import type { RunStatus } from '../../../../../libs/engine/src/public.js';
import type { ScriptedRequest } from '../../../../../libs/testing/src/scripted-agent.js';
import { RadioNetwork } from '../../../../examples/change-demo/src/radio-network.js';
import { ReplicaProcess, until } from '../../../local-servers/src/index.js';
import { Random } from '../random.js';
import { REPLICA_HEADER, type ReplicaSettings } from '../vocabulary.js';
import type { StormOptions } from '../storm.js';
import { CAPS, findChangeViolations } from './checks.js';

export type ChangeStormOptions = Omit<StormOptions, 'workflows' | 'faults' | 'poolerUrl'>;

const ALARM = { id: 'alarm-1', area: 'North' };
const REPLICAS = 2;
const PATIENCE = { withinMs: 300_000, everyMs: 250 };

/** The change of `npm run demo:change`, on replicas that are killed while it waits, applies and undoes. */
export class ChangeStorm {
  private readonly replicas = new Map<string, { process: ReplicaProcess<'sleeping'>; url?: string }>();
  private readonly network: RadioNetwork;
  /** The vendors' messages, counted from 1, whose senders are killed: about 300 apply, and then 300 undo. */
  private readonly fatalMessages: number[];
  private messages = 0;
  private started = 0;
  private hasSlept = false;
  private takeover: Promise<unknown> | undefined;
  private databaseUrl = '';

  constructor(private readonly options: ChangeStormOptions) {
    const random = new Random(`${options.seed}/change`);
    this.fatalMessages = [10, 160, 320, 470].map((from) => random.between(from, from + 120));
    this.network = new RadioNetwork({ intercept: (request) => this.receive(request), slowdown: () => this.takeover });
  }

  async run(): Promise<Record<string, string[]>> {
    const { postgres, keep } = this.options;
    const { network } = this;
    await postgres.query('CREATE DATABASE change');
    this.databaseUrl = Object.assign(new URL(postgres.url), { pathname: '/change' }).href;
    await keep(network).start();
    keep(this);
    for (let count = 0; count < REPLICAS; count++) this.add();

    await until('a subscription', () => network.subscriptions > 0, PATIENCE);
    network.raise(ALARM);
    await until('the run to ask for approval', async () => (await this.status()).waiting?.length, PATIENCE);
    for (const name of [...this.replicas.keys()]) this.kill(name, 'while the run waits for approval');
    await until('the approval to be taken', async () => (await this.request('POST'))?.ok, PATIENCE);

    const result = await until(
      'the change to end',
      async () => {
        // An agent may repeat an alarm for as long as its cause lasts.
        network.raise(ALARM);
        return (await this.status()).result;
      },
      { ...PATIENCE, everyMs: 1000 },
    );
    await this.close();
    const most = [...network.mostAtOnce].map(([key, count]) => `${key} ${count}`).join(', ');
    console.log(`\nA change of ${network.cells.length} items: ${this.messages} messages; most at once: ${most}`);
    return findChangeViolations(network, result);
  }

  async close(): Promise<void> {
    const leaving = [...this.replicas.values()];
    this.replicas.clear();
    await Promise.all(leaving.map(({ process }) => process.kill()));
  }

  private receive({ operation, headers }: ScriptedRequest): void {
    if (!operation.startsWith('Send') || !this.fatalMessages.includes(++this.messages)) return;
    const phase = this.network.cells.some(({ restored }) => restored > 0) ? 'undoing' : 'applying';
    this.kill(String(headers[REPLICA_HEADER]), `while ${phase}, as message ${this.messages} arrives`);
    // Tasks outlive their sender, so an heir that forgot them would pass the caps.
    this.takeover = delay((2 * this.options.leaseSeconds + 1) * 1000);
  }

  private kill(name: string, when: string): void {
    const replica = this.replicas.get(name);
    if (!replica) return;
    void replica.process.kill();
    this.replicas.delete(name);
    this.options.say(`SIGKILL ${name} ${when}`);
    this.add();
  }

  private add(): void {
    const { leaseSeconds, onLog } = this.options;
    const name = `c${++this.started}`;
    const agents = { cards: this.network.urls, maxConcurrentCalls: CAPS.vendor, recoveryWaitSeconds: 1 };
    const options = { agents, store: { url: this.databaseUrl, leaseSeconds } };
    const process = new ReplicaProcess<'sleeping'>({
      main: new URL('replica', import.meta.url),
      settings: { name, options } satisfies Pick<ReplicaSettings, 'name' | 'options'>,
      onLog: (level, line) => onLog(name, `${level} ${line}`),
      onNews: () => {
        if (!this.hasSlept) this.kill(name, 'while the run waits for its window');
        this.hasSlept = true;
      },
    });
    const replica: { process: typeof process; url?: string } = { process };
    this.replicas.set(name, replica);
    process.ready.then(
      (url) => (replica.url = url),
      () => undefined,
    );
    void process.exited.then((how) => {
      if (this.replicas.has(name)) throw new Error(`${name} ended by itself with ${how}`);
    });
  }

  private async status(): Promise<Partial<RunStatus>> {
    const response = await this.request('GET');
    return (response?.ok && (await response.json().catch(() => undefined))) || {};
  }

  /** Undefined where no replica answers. */
  private async request(method: string): Promise<Response | undefined> {
    const url = [...this.replicas.values()].find((replica) => replica.url)?.url;
    return url ? fetch(`${url}/runs/${ALARM.id}`, { method }).catch(() => undefined) : undefined;
  }
}
