import { logError, type A2atLogger } from '../../../platform/src/index.js';
import { isUnavailable, Repeater, type Database } from '../database/index.js';
import type { Segment } from './run-claims.js';
import { MOVED_CHANNEL, type RunHead, type RunTable } from './run-table.js';
import type { FactBatch } from './stored-forms.js';

export interface LogReader {
  /** Each call leaves the reader at what was, a moment ago, the end of the log. */
  onBatches(batches: readonly FactBatch[]): void;
  onParked(): void;
  onDeleted(): void;
  /** True if the reader would stay in memory even if the run were parked. */
  stays(): boolean;
}

/** A place in a run's log, which is the steps of its segments, in order. */
export interface LogCursor {
  readonly segment: number;
  /** How many batches of that segment come before it. */
  readonly offset: number;
  /** How many of the whole run do. */
  readonly position: number;
}

export interface RunLogsParts {
  readonly database: Database;
  readonly table: RunTable;
  readonly stepsOf: (segment: Segment, offset: number) => Promise<FactBatch[]>;
  /** How many batches a run has, if this replica is sure that it executes it. */
  readonly localLength: (executionId: string) => number | undefined;
  readonly logger: A2atLogger;
}

interface Subscription {
  readonly reader: LogReader;
  cursor: LogCursor;
}

const START: LogCursor = { segment: 0, offset: 0, position: 0 };
/** @limit The least time between two commits in which a replica announces its runs' progress to the others. */
const ANNOUNCE_INTERVAL_MS = 100;
const RETRY_INTERVAL_MS = 200;
const READS_AT_ONCE = 4;

/**
 * Gives readers each stored batch of a run, once and in order: straight from the execution where it is in this process,
 * and otherwise from the database, when its owner announces that it has moved. An outage only delays it.
 */
export class RunLogs {
  private readonly subscriptions = new Map<string, Set<Subscription>>();
  /** Runs whose readers may be behind. */
  private readonly unchecked = new Set<string>();
  /** The lengths of this replica's runs that the others have not heard of. */
  private unannounced = new Map<string, number>();
  private readonly announcer = new Repeater(ANNOUNCE_INTERVAL_MS, () => this.logged(this.announce()));
  private readonly checker = new Repeater(RETRY_INTERVAL_MS, () => this.logged(this.catchUp()));
  /** In case a notification was lost. */
  private readonly rechecker: Repeater;
  private stopListening: (() => void) | undefined;

  constructor(private readonly parts: RunLogsParts) {
    this.rechecker = new Repeater(parts.database.lease.durationMs, () => {
      for (const executionId of this.subscriptions.keys()) this.unchecked.add(executionId);
      this.checker.trigger();
      return Promise.resolve();
    });
  }

  /** Returns the function that stops the reading. */
  read(executionId: string, reader: LogReader): () => void {
    const subscription = { reader, cursor: START };
    const ofRun = this.subscriptions.get(executionId) ?? new Set();
    this.subscriptions.set(executionId, ofRun.add(subscription));
    this.check(executionId);
    return () => {
      if (ofRun.delete(subscription) && ofRun.size === 0) this.subscriptions.delete(executionId);
    };
  }

  /** The run's batches so far, up to the end of the segment. */
  async replay(last: Segment): Promise<FactBatch[]> {
    return (await this.readOn(last, START)).batches;
  }

  hasStayingReader(executionId: string): boolean {
    return [...(this.subscriptions.get(executionId) ?? [])].some(({ reader }) => reader.stays());
  }

  /** Takes a batch that this replica has just stored, and the place after it. */
  publish(executionId: string, batch: FactBatch, cursor: LogCursor): void {
    for (const subscription of this.subscriptions.get(executionId) ?? []) deliver(subscription, [batch], cursor);
    this.moved(executionId, cursor.position);
  }

  /** Tells the readers on every replica to look at the run. */
  moved(executionId: string, length: number): void {
    this.unannounced.set(executionId, length);
    this.check(executionId);
  }

  start(): void {
    const check = (executionId: string) => this.check(executionId);
    this.stopListening = this.parts.database.listen(MOVED_CHANNEL, check, () => this.rechecker.trigger());
    for (const repeater of [this.announcer, this.rechecker]) repeater.trigger();
  }

  async stop(): Promise<void> {
    this.stopListening?.();
    await Promise.all([this.announcer.stop(), this.checker.stop(), this.rechecker.stop()]);
    await this.logged(this.announce());
  }

  private check(executionId: string): void {
    if (this.behind(executionId).length === 0) return;
    this.unchecked.add(executionId);
    this.checker.trigger();
  }

  private behind(executionId: string): Subscription[] {
    const length = this.parts.localLength(executionId);
    return [...(this.subscriptions.get(executionId) ?? [])].filter(({ cursor }) => cursor.position !== length);
  }

  private async announce(): Promise<void> {
    const lengths = this.unannounced;
    if (lengths.size === 0) return;
    this.unannounced = new Map();
    try {
      await this.parts.table.announce(lengths);
    } catch (error) {
      this.unannounced = new Map([...lengths, ...this.unannounced]);
      throw error;
    }
  }

  private async catchUp(): Promise<void> {
    const ids = [...this.unchecked].filter((executionId) => this.behind(executionId).length > 0);
    this.unchecked.clear();
    if (ids.length === 0) return;
    try {
      const heads = await this.parts.table.heads(ids);
      const queue = ids.values();
      const work = async () => {
        for (const executionId of queue) await this.catchUpWith(executionId, heads.get(executionId));
      };
      await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
    } catch (error) {
      for (const executionId of ids) this.unchecked.add(executionId);
      throw error;
    }
  }

  private async catchUpWith(executionId: string, head: RunHead | undefined): Promise<void> {
    for (const subscription of this.behind(executionId)) {
      const { reader, cursor } = subscription;
      const length = Math.max(head?.length ?? 0, this.parts.localLength(executionId) ?? 0);
      // An owner that died may not have announced its last batches, so a new reader looks for itself.
      const read = head && (cursor === START || cursor.position < length) && (await this.readOn(head, cursor));
      if (!this.subscriptions.get(executionId)?.has(subscription)) continue;
      if (read) deliver(subscription, read.batches, read.cursor);
      if (!head) reader.onDeleted();
      else if (head.isParked && subscription.cursor.position === head.length) reader.onParked();
    }
  }

  /** A segment is sealed before the run's row names the next, so none before `last` can still grow. */
  private async readOn(last: Segment, from: LogCursor): Promise<{ batches: FactBatch[]; cursor: LogCursor }> {
    const read: FactBatch[][] = [];
    let cursor = from;
    for (let { segment, offset } = from; segment <= last.segment; segment++, offset = 0) {
      const steps = await this.parts.stepsOf({ executionId: last.executionId, segment }, offset);
      read.push(steps);
      cursor = { segment, offset: offset + steps.length, position: cursor.position + steps.length };
    }
    return { batches: read.flat(), cursor };
  }

  private logged(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => {
      if (!isUnavailable(error)) logError(this.parts.logger, 'STORE_FAILED', error);
    });
  }
}

/** Gives the reader those of the batches before the cursor that it lacks, unless it lacks earlier ones too. */
function deliver(subscription: Subscription, batches: readonly FactBatch[], cursor: LogCursor): void {
  const lacking = cursor.position - subscription.cursor.position;
  if (lacking < 0 || lacking > batches.length) return;
  subscription.cursor = cursor;
  if (lacking > 0) subscription.reader.onBatches(batches.slice(-lacking));
}
