import type { DrivenRun, RunObserver, RunStatus } from '../../engine/src/index.js';
import { RunTrace } from './run-trace.js';

/**
 * @limit The messages in memory, of at most `inspector.max-runs` runs. Other runs are read from the store, or without
 * one from their latest `workflow.max-replayed-events`.
 */
const MAX_BYTES = 128 * 1024 * 1024;
/**
 * A stored run is read again only after this many times as long as the last reading took, so that watching costs a
 * replica little.
 */
const REST_FACTOR = 10;

export interface Reading {
  readonly status: RunStatus;
  readonly trace: RunTrace;
}

interface Kept {
  readonly trace: RunTrace;
  /** Absent for a run that is observed, whose trace is always up to date. */
  readonly reading?: Promise<Reading>;
  readonly staleAt: number;
}

/** The traces of the latest runs: those that this process keeps in memory, or those read from a store. */
export class RunReadings {
  private readonly kept = new Map<string, Kept>();
  private bytes = 0;

  constructor(private readonly maxRuns: number) {}

  /** Traces the runs in memory as they happen, since such a run keeps only its latest events. */
  readonly observer: RunObserver = ({ executionId }) => {
    this.keep(executionId, { trace: new RunTrace(), staleAt: Infinity });
    return (event) => {
      const trace = this.kept.get(executionId)?.trace;
      if (!trace || this.kept.get(executionId)!.reading) return;
      this.bytes -= trace.bytes;
      trace.add(event);
      this.bytes += trace.bytes;
      this.makeRoom(executionId);
    };
  };

  async read(run: DrivenRun): Promise<Reading> {
    const { executionId } = run.info;
    // Observers are given events one pass of the event loop late.
    await new Promise(setImmediate);
    const kept = this.kept.get(executionId);
    if (kept && performance.now() < kept.staleAt)
      return kept.reading ?? { trace: kept.trace, status: await run.status() };
    const began = performance.now();
    const trace = new RunTrace();
    const reading = run.status((event) => trace.add(event)).then((status) => ({ status, trace }));
    const pending = { trace: new RunTrace(), reading, staleAt: Infinity };
    this.keep(executionId, pending);
    try {
      const { status } = await reading;
      const isFinal = status.state === 'succeeded' || status.state === 'cancelled';
      const staleAt = isFinal ? Infinity : began + (performance.now() - began) * REST_FACTOR;
      if (this.kept.get(executionId) === pending) this.keep(executionId, { trace, reading, staleAt });
      return { status, trace };
    } catch (error) {
      this.forget(executionId);
      throw error;
    }
  }

  /** Drops a stored run's reading after an action, whose effect the actor wants to see at once. */
  expire(executionId: string): void {
    if (this.kept.get(executionId)?.reading) this.forget(executionId);
  }

  private keep(executionId: string, kept: Kept): void {
    this.forget(executionId);
    this.kept.set(executionId, kept);
    this.bytes += kept.trace.bytes;
    this.makeRoom(executionId);
  }

  private makeRoom(spared: string): void {
    while (this.kept.size > (this.bytes > MAX_BYTES ? 1 : this.maxRuns)) {
      const others = [...this.kept].filter(([executionId]) => executionId !== spared);
      const [oldest] = others.find(([, { trace, reading }]) => reading !== undefined || trace.endedAt) ?? others[0]!;
      this.forget(oldest);
    }
  }

  private forget(executionId: string): void {
    this.bytes -= this.kept.get(executionId)?.trace.bytes ?? 0;
    this.kept.delete(executionId);
  }
}
