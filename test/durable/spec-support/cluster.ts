import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { sql } from '../../spec-support/postgres.js';
import { gate, until } from '../../spec-support/waiting.js';
import { Replica } from './replica.js';

/** Replicas on one database, and the agent `Peer`. It holds a task whose text starts with `slow` until `release`. */
export class Cluster {
  peer;
  intercept;
  private readonly replicas = [];
  private readonly held = gate();

  private constructor(readonly url) {}

  static async start(url) {
    const cluster = new Cluster(url);
    const firstTexts = new Map();
    const script = async (task) => {
      if (task.turn === 1) firstTexts.set(task.contextId, task.text);
      const text = firstTexts.get(task.contextId);
      if (text.endsWith('haggle') && task.turn === 1) return task.propose('Which port?');
      if (text.endsWith('ask') && task.turn === 1) return task.inputRequired('Which port?');
      if (text.startsWith('slow')) await Promise.race([cluster.held.opened, task.untilCancelled()]);
      return text === 'bad' ? task.fail('It failed') : `${text} answered`;
    };
    cluster.peer = await ScriptedAgent.start({
      name: 'Peer',
      script,
      intercept: (request) => cluster.intercept?.(request),
    });
    return cluster;
  }

  addReplica({ store = {}, ...settings } = {}, code = {}) {
    const replica = new Replica(
      {
        store: { url: this.url, leaseSeconds: 3, poolSize: 4, ...store },
        agents: { cards: [this.peer.url] },
        ...settings,
      },
      code,
    );
    this.replicas.push(replica);
    return replica.ready;
  }

  release() {
    this.held.open();
  }

  /** How often the agent was sent the text. */
  timesSent(text) {
    return this.peer.messages.filter((message) => message.text === text).length;
  }

  /** The agent's task that the text began. */
  taskOf(text) {
    const message = this.peer.messages.find((each) => each.text === text);
    return this.peer.tasks.find(({ contextId }) => contextId === message?.contextId);
  }

  /** Every run's spec and facts, as stored. */
  async storedText() {
    const rows = await sql(
      this.url,
      'SELECT spec FROM a2at.runs UNION ALL SELECT output FROM a2at_dbos.operation_outputs',
    );
    return rows.map(({ spec }) => spec).join('\n');
  }

  /** Resolves once the agent has each text, and a replica has stored the id of its task. */
  async untilFollowed(...texts) {
    await until(async () => {
      const stored = await this.storedText();
      return texts.every((text) => this.taskOf(text) && stored.includes(this.taskOf(text).id));
    });
  }

  async close() {
    await Promise.all(this.replicas.map((replica) => replica.kill()));
    await this.peer.close();
  }
}

/** Resolves with the task once it has ended. */
export const endedTask = (replica, id) =>
  until(async () => {
    const task = await replica.request(`tasks/${id}`);
    return /COMPLETED|FAILED|CANCELED|REJECTED/.test(task.status?.state) && task;
  });
