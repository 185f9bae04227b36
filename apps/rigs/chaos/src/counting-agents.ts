import { setTimeout as delay } from 'node:timers/promises';
import { A2atExtension } from '../../../../libs/engine/src/public.js';
import { ScriptedAgent, type ScriptedRequest, type ScriptedTask } from '../../../../libs/testing/src/scripted-agent.js';
import type { Random } from './random.js';
import { outputOf, REPLICA_HEADER, UNLISTING_AGENT, type Moment, type SentOrder } from './vocabulary.js';

const AGENTS = [
  { name: 'Streaming', binding: 'HTTP+JSON' },
  { name: 'Polled', binding: 'JSONRPC', streaming: false },
  { name: 'Grpc', binding: 'GRPC' },
  { name: UNLISTING_AGENT, binding: 'HTTP+JSON' },
] as const;

/** A message is this long on its way at most, which widens the gap between sending and recording. */
const MAX_TRANSIT_MS = 150;

/** The remote agents. They deduplicate nothing: a message that comes twice is counted, and worked on, twice. */
export class CountingAgents {
  private readonly agents: ScriptedAgent[] = [];
  private readonly orders = new Map<string, SentOrder>();
  private readonly labels = new Set<string>();

  constructor(
    private readonly random: Random,
    private readonly onMoment: (moment: Moment, replica: string) => void,
  ) {}

  async start(): Promise<void> {
    for (const options of AGENTS) {
      const script = (task: ScriptedTask) => this.work(task);
      const intercept = (request: ScriptedRequest) => this.receive(options.name, request);
      this.agents.push(await ScriptedAgent.start({ ...options, script, intercept }));
    }
  }

  get urls(): string[] {
    return this.agents.map(({ url }) => url);
  }

  hasReceived(label: string): boolean {
    return this.labels.has(label);
  }

  /** Every message, by what it says and not by its ids: `w3.s1.0` for a task, and `w3.s1.0 reply 1` for a reply. */
  get received(): string[] {
    return this.agents.flatMap(({ messages }) =>
      messages.map(({ taskId, text, content }) =>
        taskId ? (content.metadata[A2atExtension.negotiation] as string) : (JSON.parse(text) as SentOrder).label,
      ),
    );
  }

  get liveTasks(): string[] {
    const live = this.agents.flatMap(({ tasks }) => tasks).filter(({ live }) => live);
    return live.map(({ id, state }) => `${this.orders.get(id)?.label} (${state})`);
  }

  async close(): Promise<void> {
    await Promise.all(this.agents.map((agent) => agent.close()));
  }

  private async receive(agent: string, { operation, params, headers }: ScriptedRequest) {
    const replica = String(headers[REPLICA_HEADER]);
    if (operation === 'ListTasks' && agent === UNLISTING_AGENT) return { status: 400, reason: 'UNSUPPORTED_OPERATION' };
    if (operation === 'CancelTask') this.onMoment('as a cancel arrives', replica);
    if (!operation.startsWith('Send')) return undefined;
    const { taskId } = params.message as { taskId?: string };
    this.onMoment(taskId ? 'as a reply arrives' : 'as a task arrives', replica);
    await delay(this.random.below(MAX_TRANSIT_MS));
    return undefined;
  }

  private async work(task: ScriptedTask): Promise<string | void> {
    const order = this.orders.get(task.id) ?? (JSON.parse(task.text) as SentOrder);
    const { label, action, ms, rounds = 0, upstream } = order;
    this.orders.set(task.id, order);
    this.labels.add(label);
    if (action === 'hang') return task.untilCancelled();
    task.progress(`Working on ${label}`);
    await delay(ms);
    if (action === 'fail') return task.fail(`${label} failed, as planned`);
    return task.turn <= rounds ? task.propose(`May ${label} go on?`) : outputOf(label, upstream);
  }
}
