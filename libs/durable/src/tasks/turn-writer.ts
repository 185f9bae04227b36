import { setImmediate as nextLoop } from 'node:timers/promises';
import { TaskState } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { sleep } from '../../../platform/src/index.js';
import { A2atError, isInterruptedState, isTerminalState } from '../../../protocol/src/index.js';
import {
  cancelledError,
  Revocation,
  supersededError,
  type TaskEvent,
  type TaskRecord,
  type TurnWriter,
} from '../../../server/src/index.js';
import { isUnavailable, type Database } from '../database/index.js';
import { EventRows } from './event-rows.js';
import { encodeResumption } from './resumption.js';
import { parkTask, type TaskParking } from './task-parking.js';
import { readHeads, type StoredTask, type TaskHead } from './task-reads.js';
import { CHANNEL, prepareChange, type Notice, type PreparedChange } from './task-writes.js';

/** Once this many bytes wait to be stored, `append` asks the agent to wait. */
const HIGH_WATER_BYTES = 1024 * 1024;
const RETRY_MS = 250;

/** The repository, as its writers see it. */
export interface WriterHome {
  readonly database: Database;
  readonly origin: string;
  readonly closing: AbortSignal;
  /** Resolves with false where the task had moved on, so that nothing was stored. */
  write(change: PreparedChange, bytes: number): Promise<boolean>;
  /** Keeps a task that now waits for its caller at hand for the follow-up. */
  cache(task: StoredTask): void;
  /** Passes on a task's latest head, with the events that this process has just stored, if any. */
  learn(head: TaskHead, events?: readonly TaskEvent[]): void;
  report(error: unknown): void;
  retire(writer: PostgresTurnWriter): void;
}

/** Stores a turn's events, as many in one statement as have gathered, and waits out an outage. */
export class PostgresTurnWriter extends Revocation implements TurnWriter {
  readonly id: string;
  readonly resumption = {
    markResumable: (context: ServerCallContext, deadlineAt: number | undefined) => this.mark(context, deadlineAt),
    handOver: (parking?: TaskParking) => this.handOver(parking),
    turn: () => this.head.turn,
  };
  private head: TaskHead;
  private readonly record: TaskRecord;
  private readonly rows: EventRows;
  private pending: TaskEvent[] = [];
  private unstoredBytes = 0;
  private flushing: Promise<void> | undefined;
  private ending: { readonly discard: boolean } | undefined;

  constructor(
    private readonly home: WriterHome,
    { head, record }: StoredTask,
    private isResumable = false,
  ) {
    super();
    this.id = head.id;
    this.head = head;
    this.record = record;
    this.rows = new EventRows(record.snapshot({ historyLength: 0 }).artifacts);
  }

  // Progress does not grow the task, but it does pile up here while the database is away.
  get bytes(): number {
    return Math.max(this.record.bytes, this.unstoredBytes);
  }

  append(event: TaskEvent): Promise<void> | undefined {
    if (this.reason) return undefined;
    this.record.apply(event);
    this.pending.push(event);
    this.unstoredBytes += event.bytes;
    this.flushing ??= this.flush();
    return this.unstoredBytes > HIGH_WATER_BYTES ? this.flushing : undefined;
  }

  async finish(event: TaskEvent | undefined, discard = false): Promise<void> {
    this.ending = { discard };
    if (event) void this.append(event);
    await this.flushing;
    this.home.retire(this);
  }

  /** Revokes this writer if the head belongs to a later turn. */
  compare({ turn, state }: TaskHead): void {
    if (turn <= this.head.turn) return;
    const isStopped = state === TaskState.TASK_STATE_CANCELED || (isTerminalState(state) && !this.isResumable);
    this.revoke(isStopped ? cancelledError() : supersededError());
  }

  private async flush(): Promise<void> {
    await nextLoop();
    try {
      while (this.pending.length > 0 && !this.reason) await this.store(this.pending.splice(0));
    } catch (error) {
      // Nobody writes the task from here on, so a sweep will end or resume it.
      if (!this.home.closing.aborted && !this.reason) this.home.report(error);
      const failure = new A2atError('store.failed', 'The task could not be stored', { cause: error });
      this.revoke(this.isResumable ? supersededError() : failure);
    }
    this.flushing = undefined;
  }

  private async store(events: TaskEvent[]): Promise<void> {
    const { home, record, rows, ending } = this;
    const bytes = events.reduce((sum, event) => sum + event.bytes, 0);
    const owner = ending ? null : home.database.replicaId;
    const change = prepareChange(home, { from: this.head, events, rows, record, startsTurn: false, owner, ...ending });
    if (!(await this.persist(() => home.write(change, bytes)))) {
      // An attempt whose answer was lost may have been stored after all.
      const head = await this.readHead();
      if (head.turn !== change.head.turn || head.seq !== change.head.seq) return this.lose(head);
    }
    this.head = change.head;
    this.unstoredBytes -= bytes;
    if (ending && isInterruptedState(record.state)) home.cache({ head: change.head, record });
    home.learn(change.head, events);
  }

  private async mark(context: ServerCallContext, deadlineAt: number | undefined): Promise<void> {
    const values = [this.id, this.head.turn, encodeResumption(context, deadlineAt)];
    const text = 'UPDATE a2at.tasks SET resumption = $3 WHERE id = $1 AND turn = $2 AND owner IS NOT NULL';
    const { rowCount } = await this.persist(() => this.home.database.query(text, values));
    if (rowCount === 0) this.lose(await this.readHead());
    if (this.reason) throw this.reason;
    this.isResumable = true;
  }

  // Even if this write fails, a sweep still finds the task, since its owner has stopped running it.
  private async handOver(parking: TaskParking | undefined): Promise<void> {
    await this.flushing;
    const { database, origin } = this.home;
    const notice: Notice = { origin, head: this.head, isHandedOver: true };
    try {
      if (parking && (await parkTask(database, this.id, this.head.turn, parking))) return;
      await database.query(
        `WITH task AS (UPDATE a2at.tasks SET owner = NULL WHERE id = $1 AND turn = $2 RETURNING id)
         SELECT pg_notify('${CHANNEL}', $3) FROM task`,
        [this.id, this.head.turn, JSON.stringify(notice)],
      );
    } catch (error) {
      this.home.report(error);
    } finally {
      this.home.retire(this);
    }
  }

  private async readHead(): Promise<TaskHead> {
    const [head] = await this.persist(() => readHeads(this.home.database, [this.id]));
    return head ?? { ...this.head, turn: Infinity, state: TaskState.TASK_STATE_CANCELED };
  }

  private lose(head: TaskHead): void {
    this.home.learn(head);
    this.revoke(supersededError());
  }

  private async persist<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!isUnavailable(error) || this.reason) throw error;
      }
      await sleep(RETRY_MS, this.home.closing);
    }
  }
}
