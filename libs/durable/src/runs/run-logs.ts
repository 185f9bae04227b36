import { logError, type A2atLogger } from '../../../platform/src/index.js';
import { isUnavailable, Repeater } from '../database/index.js';
import type { RunTable } from './run-table.js';
import type { FactBatch } from './stored-forms.js';

export interface LogReader {
  onBatch(batch: FactBatch): void;
  onDeleted(): void;
}

interface Subscription {
  readonly executionId: string;
  readonly reader: LogReader;
  position: number;
}

const POLL_INTERVAL_MS = 200;

/**
 * Gives readers each stored batch of a run, once and in order: straight from the execution where it is in this process,
 * and otherwise from one query for all of them. An outage only delays it.
 */
export class RunLogs {
  private readonly subscriptions = new Map<string, Set<Subscription>>();
  private readonly poller = new Repeater(POLL_INTERVAL_MS, () => this.poll());

  constructor(
    private readonly table: RunTable,
    /** How many batches a run has, if this replica is sure that it executes it. */
    private readonly localLength: (executionId: string) => number | undefined,
    private readonly logger: A2atLogger,
  ) {}

  /** Returns the function that stops the reading. */
  read(executionId: string, reader: LogReader): () => void {
    const subscription = { executionId, reader, position: 0 };
    const ofRun = this.subscriptions.get(executionId) ?? new Set();
    this.subscriptions.set(executionId, ofRun.add(subscription));
    if (this.localLength(executionId) !== 0) this.poller.trigger();
    return () => {
      if (ofRun.delete(subscription) && ofRun.size === 0) this.subscriptions.delete(executionId);
    };
  }

  publish(executionId: string, position: number, batch: FactBatch): void {
    for (const subscription of this.subscriptions.get(executionId) ?? []) deliver(subscription, position, batch);
  }

  start(): void {
    this.poller.trigger();
  }

  stop(): Promise<void> {
    return this.poller.stop();
  }

  private async poll(): Promise<void> {
    const behind = [...this.subscriptions.values()]
      .flatMap((ofRun) => [...ofRun])
      .filter(({ executionId, position }) => this.localLength(executionId) !== position);
    if (behind.length === 0) return;
    const cursors = behind.map(({ executionId, position }) => ({ executionId, position }));
    try {
      (await this.table.batchesAfter(cursors)).forEach((batches, index) => {
        const subscription = behind[index]!;
        if (!this.subscriptions.get(subscription.executionId)?.has(subscription)) return;
        if (!batches) subscription.reader.onDeleted();
        batches?.forEach((batch, offset) => deliver(subscription, cursors[index]!.position + offset, batch));
      });
    } catch (error) {
      if (!isUnavailable(error)) logError(this.logger, 'STORE_FAILED', error);
    }
  }
}

function deliver(subscription: Subscription, position: number, batch: FactBatch): void {
  if (subscription.position !== position) return;
  subscription.position++;
  subscription.reader.onBatch(batch);
}
