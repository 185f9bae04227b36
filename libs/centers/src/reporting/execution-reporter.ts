import { LRUCache } from 'lru-cache';
import { orchestrationSection } from '../../../config/src/sections/centers.js';
import { abortable, defaultLogger, log, sleep, type A2atLogger } from '../../../platform/src/index.js';
import { messageOf } from '../../../protocol/src/index.js';
import { deliver, retryDelayMs, type ReportTarget } from './delivery.js';
import { executionEvent, type ExecutionEvent, type ReportedRun, type ReportEntry } from './execution-event.js';
import { MemoryReportQueue, type ReportQueue } from './report-queue.js';

/** @limit The events in one batch of a report, which is of one run. */
const MAX_BATCH_EVENTS = 100;
// The center takes 20 batches a second from one source.
/** @limit The least time between two batches of reports from one replica. */
const BATCH_SPACING_MS = 50;
const MAX_ABANDONED_RUNS = 10_000;

interface ExecutionReporterOptions {
  readonly center: ReportTarget;
  /** In memory by default. */
  readonly queue?: ReportQueue;
  readonly maxQueuedEvents?: number;
  readonly logger?: A2atLogger;
  /** How often the queue is written and read. It is also the first pause after a failure. */
  readonly intervalMs?: number;
  /** How long `close` may go on sending. */
  readonly closeTimeoutMs?: number;
}

/** Sends runs' events to the orchestration center in the background. Recording one neither waits nor throws. */
export class ExecutionReporter {
  private readonly center: ReportTarget;
  private readonly queue: ReportQueue;
  private readonly maxQueuedEvents: number;
  private readonly logger: A2atLogger;
  private readonly intervalMs: number;
  private readonly closeTimeoutMs: number;
  /** Events that are yet to be written to the queue. */
  private readonly unwritten: ExecutionEvent[] = [];
  private queued = 0;
  private unreportedRuns = 0;
  private readonly abandoned = new LRUCache<string, true>({ max: MAX_ABANDONED_RUNS });
  /** Aborts when `close` is called. The loops then stop waiting, and write and send one last time. */
  private readonly closing = new AbortController();
  /** Aborts at the deadline of `close`, and stops that last sending. */
  private readonly stopped = new AbortController();
  private readonly finished: Promise<void>;
  private closed: Promise<void> | undefined;

  constructor(options: ExecutionReporterOptions) {
    this.center = options.center;
    this.queue = options.queue ?? new MemoryReportQueue();
    this.maxQueuedEvents = options.maxQueuedEvents ?? orchestrationSection.reporting.maxQueuedEvents.defaultValue;
    this.logger = options.logger ?? defaultLogger;
    this.intervalMs = options.intervalMs ?? 500;
    this.closeTimeoutMs = options.closeTimeoutMs ?? 2_000;
    this.finished = this.work();
  }

  /**
   * Begins a run's report, and returns the function that records its entries, or undefined if the queue is full. If the
   * queue fills up later, the run's further entries are dropped, and the center is told only of that gap and of the
   * run's end.
   */
  begin(run: ReportedRun): ((entry: ReportEntry) => void) | undefined {
    if (this.isFull) {
      this.unreportedRuns++;
      return undefined;
    }
    let seq = 0;
    let isDegraded = false;
    const record = (entry: ReportEntry) => void this.unwritten.push(executionEvent(run, ++seq, entry));
    return (entry) => {
      if (this.abandoned.has(run.subject) || this.stopped.signal.aborted) return;
      if (entry.kind !== 'execution.finished') {
        isDegraded ||= seq > 0 && this.isFull;
        return isDegraded ? undefined : record(entry);
      }
      if (!isDegraded) return record(entry);
      log(this.logger, 'warn', 'REPORT_DEGRADED', { executionId: run.subject, reason: 'the queue was full' });
      record({ kind: 'execution.gap.declared', time: entry.time, data: { reason_code: 'spool_loss' } });
      record({ ...entry, data: { ...entry.data, capture_status: 'degraded' } });
    };
  }

  /** Sends what it can in a short time. What is left stays in a durable queue, and is otherwise logged as lost. */
  close(): Promise<void> {
    return (this.closed ??= this.finish());
  }

  private get isFull(): boolean {
    return this.queued + this.unwritten.length >= this.maxQueuedEvents;
  }

  private async finish(): Promise<void> {
    this.closing.abort();
    const deadline = setTimeout(() => this.stopped.abort(), this.closeTimeoutMs);
    await abortable(this.finished, this.stopped.signal).catch(() => undefined);
    clearTimeout(deadline);
    this.stopped.abort();
    const events = this.unwritten.length + (this.queue.isDurable ? 0 : await this.queue.size());
    if (events > 0) log(this.logger, 'warn', 'REPORTS_LOST', { events, reason: 'the app closed first' });
  }

  // Writing and sending are separate loops, so that events reach a durable queue even while the center is down.
  private async work(): Promise<void> {
    const writing = this.repeat('queue', () => this.write()).then(() => this.write());
    const sending = this.repeat('center', () => this.send());
    await Promise.allSettled([writing, sending]);
    await this.send().catch(() => undefined);
  }

  private async repeat(part: string, action: () => Promise<void>): Promise<void> {
    let failures = 0;
    for (let waitMs = this.intervalMs; ;) {
      await sleep(waitMs, this.closing.signal).catch(() => undefined);
      if (this.closing.signal.aborted) return;
      try {
        await action();
        if (failures > 0) log(this.logger, 'info', 'REPORTING_RESUMED', { part });
        failures = 0;
        waitMs = this.intervalMs;
      } catch (error) {
        if (failures++ === 0) log(this.logger, 'warn', 'REPORTING_DELAYED', { part, reason: messageOf(error) });
        waitMs = retryDelayMs(error, failures, this.intervalMs);
      }
    }
  }

  private async write(): Promise<void> {
    if (this.unreportedRuns > 0) {
      log(this.logger, 'warn', 'REPORTS_LOST', { runs: this.unreportedRuns, reason: 'the queue was full' });
      this.unreportedRuns = 0;
    }
    const events = [...this.unwritten];
    if (events.length === 0 && this.queued === 0) return;
    if (events.length > 0) await this.queue.append(events);
    this.queued = await this.queue.size();
    this.unwritten.splice(0, events.length);
  }

  private async send(): Promise<void> {
    const { signal } = this.stopped;
    while (!signal.aborted) {
      const batch = await this.queue.peek(MAX_BATCH_EVENTS);
      const last = batch.at(-1);
      if (!last) return;
      const executionId = last.subject;
      const refusal = this.abandoned.has(executionId) ? undefined : await deliver(this.center, batch, signal);
      if (refusal) {
        this.abandoned.set(executionId, true);
        log(this.logger, 'warn', 'REPORT_REFUSED', { executionId, reason: refusal });
      }
      await this.queue.remove(executionId, this.abandoned.has(executionId) ? undefined : Number(last.seq));
      await sleep(BATCH_SPACING_MS, signal);
    }
  }
}
