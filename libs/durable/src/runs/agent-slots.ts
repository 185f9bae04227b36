import { randomUUID } from 'node:crypto';
import type { Limiter, SharedSlots, SlotRequest } from '../../../agents/src/index.js';
import { abortable, type A2atLogger } from '../../../platform/src/index.js';
import { logUnlessOutage, Repeater, type Database } from '../database/index.js';
import type { Segment } from './run-claims.js';

const CHANNEL = 'a2at_slots';
/** How often a replica whose calls wait looks for places that nobody will give up. */
const CHECK_INTERVAL_MS = 1000;

interface Waiter {
  readonly holder: string;
  readonly executionId: string | undefined;
  readonly admit: () => void;
}

interface Line {
  readonly limit: number;
  readonly waiting: Map<string, Waiter>;
  /** The waiters that have no row in the table yet. */
  readonly joining: Set<Waiter>;
}

/**
 * Enforces `max-concurrent-calls` with one queue for each agent, shared by all replicas. Only the calls in the first
 * `limit` places may be in progress. A job keeps its place until its outcome is stored, even through a takeover, since
 * its remote task lives that long.
 */
export class AgentSlots implements SharedSlots {
  private readonly lines = new Map<string, Line>();
  private readonly leaving = new Set<string>();
  /** This replica's runs that have had a place. */
  private readonly runs = new Set<string>();
  // One worker makes all the statements, in sequence, so a place is never given up before it is taken.
  private readonly worker = new Repeater(CHECK_INTERVAL_MS, () => this.work());
  private sweptAt = -Infinity;
  private stops: (() => void)[] | undefined;

  constructor(
    private readonly database: Database,
    private readonly logger: A2atLogger,
  ) {}

  limiterFor({ agent, limit, job }: SlotRequest): Limiter {
    const holder = job?.taskId ?? randomUUID();
    const leave = () => (job ? undefined : this.giveUp([holder]));
    const enter = async (signal: AbortSignal) => {
      const line = this.lineOf(agent, limit);
      let waiter!: Waiter;
      const admitted = new Promise<void>((admit) => (waiter = { holder, executionId: job?.executionId, admit }));
      if (job) this.runs.add(job.executionId);
      line.waiting.set(holder, waiter);
      line.joining.add(waiter);
      this.worker.trigger();
      try {
        await abortable(admitted, signal);
      } catch (error) {
        leave();
        throw error;
      } finally {
        line.joining.delete(waiter);
        if (line.waiting.get(holder) === waiter) line.waiting.delete(holder);
      }
    };
    return { enter, leave };
  }

  /** Takes charge of the places of a run that has come to this replica, and gives up those of its ended jobs. */
  async adopt({ executionId, segment }: Segment, openTryIds: readonly string[]): Promise<void> {
    const { rows } = await this.database.query<{ holder: string }>(
      'SELECT holder FROM a2at.agent_slots JOIN a2at.runs USING (execution_id) WHERE execution_id = $1 AND segment = $2',
      [executionId, segment],
    );
    if (rows.length > 0) this.runs.add(executionId);
    const open = new Set(openTryIds);
    this.giveUp(rows.map(({ holder }) => holder).filter((holder) => !open.has(holder)));
  }

  /** Call once the outcomes of these jobs are stored. */
  release(executionId: string, tryIds: readonly string[]): void {
    if (this.runs.has(executionId)) this.giveUp(tryIds);
  }

  forget(executionId: string): void {
    this.runs.delete(executionId);
  }

  async close(): Promise<void> {
    for (const stop of this.stops ?? []) stop();
    await this.worker.stop();
  }

  private lineOf(agent: string, limit: number): Line {
    const check = () => this.worker.trigger();
    this.stops ??= [
      this.database.listen(CHANNEL, check, check),
      this.database.lease.onRenewed((wasLost) => {
        if (wasLost)
          for (const { waiting, joining } of this.lines.values()) waiting.forEach((each) => joining.add(each));
      }),
    ];
    if (!this.lines.has(agent)) this.lines.set(agent, { limit, waiting: new Map(), joining: new Set() });
    return this.lines.get(agent)!;
  }

  private giveUp(holders: readonly string[]): void {
    for (const holder of holders) this.leaving.add(holder);
    if (holders.length > 0) this.worker.trigger();
  }

  private async work(): Promise<void> {
    try {
      await this.deleteLeavers();
      const lines = [...this.lines].filter(([, { waiting }]) => waiting.size > 0);
      if (lines.length > 0 && performance.now() - this.sweptAt >= CHECK_INTERVAL_MS) await this.sweep();
      for (const [agent, line] of lines) {
        await this.join(agent, line);
        await this.admit(agent, line);
      }
    } catch (error) {
      logUnlessOutage(this.logger, 'STORE_FAILED', error);
    }
  }

  // The lock makes places appear in the order of their numbers, so no admitted call is pushed back. A job that already
  // has a place keeps it, and a replica that has lost the run takes none.
  private async join(agent: string, { joining }: Line): Promise<void> {
    const waiters = [...joining];
    if (waiters.length === 0) return;
    await this.database.query(
      `INSERT INTO a2at.agent_slots (agent, holder, execution_id, replica)
       SELECT $1, holder, run, $2
       FROM pg_advisory_xact_lock(hashtext('${CHANNEL}'), hashtext($1)), unnest($3::text[], $4::text[]) WITH ORDINALITY w (holder, run, n)
       WHERE run IS NULL OR EXISTS (SELECT FROM a2at.runs WHERE execution_id = run AND owner = $2 FOR KEY SHARE)
       ORDER BY n ON CONFLICT DO NOTHING`,
      [agent, this.database.replicaId, waiters.map(({ holder }) => holder), waiters.map((each) => each.executionId)],
    );
    for (const waiter of waiters) joining.delete(waiter);
  }

  private async admit(agent: string, { limit, waiting }: Line): Promise<void> {
    const text = 'SELECT holder FROM a2at.agent_slots WHERE agent = $1 ORDER BY place LIMIT $2';
    const { rows } = await this.database.query<{ holder: string }>(text, [agent, limit]);
    for (const { holder } of rows) waiting.get(holder)?.admit();
  }

  private async deleteLeavers(): Promise<void> {
    const holders = [...this.leaving];
    if (holders.length === 0) return;
    await this.delete('holder = ANY($1)', [holders]);
    for (const holder of holders) this.leaving.delete(holder);
  }

  /**
   * Frees the places of dead replicas' direct calls, and of runs without an owner, which are parked or ended and so
   * have no remote task.
   */
  private async sweep(): Promise<void> {
    await this.delete(`CASE WHEN execution_id IS NULL THEN NOT EXISTS (SELECT FROM a2at.replicas WHERE id = replica)
      ELSE EXISTS (SELECT FROM a2at.runs WHERE execution_id = agent_slots.execution_id AND owner IS NULL) END`);
    this.sweptAt = performance.now();
  }

  private async delete(condition: string, values?: readonly unknown[]): Promise<void> {
    await this.database.query(
      `DELETE FROM a2at.agent_slots WHERE ${condition} RETURNING pg_notify('${CHANNEL}', '')`,
      values,
    );
  }
}
