import { setTimeout as delay } from 'node:timers/promises';
import { MessageContent } from '../../../../libs/engine/src/public.js';
import {
  ScriptedAgent,
  type ScriptedAgentOptions,
  type ScriptedTask,
} from '../../../../libs/testing/src/scripted-agent.js';
import type { Alarm, Cell } from './vocabulary.js';

export const VENDORS = ['Vendor A', 'Vendor B'];
const CELLS = 300;
const FULL_DBM = 43;
const WORK_MS = 15;
/** Somebody else is working on this cell, for the first two tries. */
const LOCKED = { cell: 'cell-17', tries: 2 };

interface CellState extends Cell {
  dbm: number;
  lowered: number;
  restored: number;
}

export interface NetworkHooks {
  readonly intercept?: ScriptedAgentOptions['intercept'];
  /** A vendor's work lasts until this resolves too. */
  readonly slowdown?: () => Promise<unknown> | undefined;
}

/** Two vendors' agents and an assurance agent, on loopback. They deduplicate nothing, and count what they do. */
export class RadioNetwork {
  readonly cells: CellState[] = Array.from({ length: CELLS }, (_, index) => ({
    ...{ id: `cell-${index}`, vendor: VENDORS[index % 2]!, dbm: FULL_DBM },
    ...{ lowered: 0, restored: 0 },
  }));
  /** The most tasks that were in progress at once: by vendor, and under `all`. */
  readonly mostAtOnce = new Map<string, number>();
  lockedTries = 0;
  plans = 0;
  private readonly atOnce = new Map<string, number>();
  private readonly subscribers = new Set<ScriptedTask>();
  private readonly agents: ScriptedAgent[] = [];

  constructor(private readonly hooks: NetworkHooks = {}) {}

  async start(): Promise<void> {
    const { intercept } = this.hooks;
    for (const name of VENDORS) {
      this.agents.push(await ScriptedAgent.start({ name, intercept, script: (task) => this.setPower(name, task) }));
    }
    this.agents.push(await ScriptedAgent.start({ name: 'Assurance', script: (task) => this.assure(task) }));
  }

  get urls(): string[] {
    return this.agents.map(({ url }) => url);
  }

  get subscriptions(): number {
    return this.subscribers.size;
  }

  get atFullPower(): number {
    return this.cells.filter(({ dbm }) => dbm === FULL_DBM).length;
  }

  raise(alarm: Alarm): void {
    for (const task of this.subscribers) task.artifact(alarm);
  }

  async close(): Promise<void> {
    await Promise.all(this.agents.map((agent) => agent.close()));
  }

  private async assure(task: ScriptedTask): Promise<object | void> {
    if (task.text === 'List the cells') {
      this.plans++;
      return { cells: this.cells.map(({ id, vendor, dbm }) => ({ id, vendor, dbm })) };
    }
    if (task.text === 'Compare the KPIs') {
      const percent = 0.4 + (CELLS - this.atFullPower) / 100;
      if (percent < 2) return { droppedCallsPercent: percent };
      return task.fail(failure('kpi.dropped', `Dropped calls rose from 0.4% to ${percent.toFixed(1)}%`));
    }
    this.subscribers.add(task);
    await task.untilCancelled();
    this.subscribers.delete(task);
  }

  private async setPower(vendor: string, task: ScriptedTask): Promise<object | void> {
    const order = task.message.parts[1]?.data as { cell: string; dbm: number };
    const cell = this.cells.find(({ id }) => id === order.cell);
    if (cell?.vendor !== vendor) return task.fail(failure('cell.unknown', `${vendor} has no ${order.cell}`));
    this.count(vendor, 1);
    await Promise.all([delay(WORK_MS), this.hooks.slowdown?.()]);
    this.count(vendor, -1);
    if (cell.id === LOCKED.cell && this.lockedTries < LOCKED.tries) {
      this.lockedTries++;
      return task.fail(failure('cell.locked', `${cell.id} is locked`));
    }
    cell[order.dbm < FULL_DBM ? 'lowered' : 'restored']++;
    cell.dbm = order.dbm;
    return order;
  }

  private count(vendor: string, change: number): void {
    for (const key of [vendor, 'all']) {
      const atOnce = (this.atOnce.get(key) ?? 0) + change;
      this.atOnce.set(key, atOnce);
      this.mostAtOnce.set(key, Math.max(atOnce, this.mostAtOnce.get(key) ?? 0));
    }
  }
}

/** As a `BusinessFailure` sends it. */
const failure = (errorCode: string, text: string) => MessageContent.of({ parts: [{ text }], metadata: { errorCode } });
