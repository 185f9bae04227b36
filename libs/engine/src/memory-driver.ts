import { Holding, weigh } from '../../platform/src/index.js';
import { AbortCode, type Caller } from '../../protocol/src/index.js';
import { searchTextOf, type ListedRun, type RunFilter } from './run-list.js';
import { MemoryRun, type RunKeeper } from './memory-run.js';
import {
  runnerClosed,
  runNotFound,
  tooManyRuns,
  type DrivenRun,
  type RunDriver,
  type RunLimits,
} from './run-driver.js';
import type { RunServices } from './run/execution.js';
import type { RunSpec } from './run/run-facts.js';
import type { RunSummary } from './run/run-summary.js';

const scopeOf = ({ tenant = '', id }: RunSummary['caller']) => JSON.stringify([tenant, id]);

function matches({ state, waiting, workflow, caller, since, text }: RunFilter, run: RunSummary, intent: string) {
  return (
    (!state || run.state === state) &&
    (waiting === undefined || run.waitingCount > 0 === waiting) &&
    (workflow === undefined || run.workflow.id === workflow) &&
    (!caller || scopeOf(run.caller) === scopeOf(caller)) &&
    (since === undefined || run.startedAt >= since) &&
    (!text || searchTextOf(run, intent).includes(text))
  );
}

/** Keeps runs in this process: every live one, and the latest that have ended. */
export class MemoryDriver implements RunDriver {
  private services!: RunServices;
  private limits!: RunLimits;
  /** By run id and by execution id, then by caller. */
  private readonly byId = new Map<string, Map<string, MemoryRun>>();
  /** Every run, oldest first, with its sequence number. */
  private readonly all = new Map<MemoryRun, number>();
  private count = 0;
  private readonly live = new Set<MemoryRun>();
  /** The runs that have ended, oldest first, with their sizes. */
  private readonly ended = new Map<MemoryRun, { readonly bytes: number; readonly memory: Holding }>();
  private endedBytes = 0;
  private isClosed = false;
  private readonly keeper: RunKeeper = {
    onEnded: (run, result) => this.retire(run, run.sizeWith(result), weigh(result.history)),
    onRetry: (run) => this.revive(run),
  };

  attach(services: RunServices, limits: RunLimits): void {
    this.services = services;
    this.limits = limits;
  }

  start(spec: RunSpec): Promise<DrivenRun> {
    const scope = scopeOf(spec.caller);
    const existing = this.byId.get(spec.runId)?.get(scope);
    if (existing) return Promise.resolve(existing);
    const refusal = this.refusal();
    if (refusal) return Promise.reject(refusal);
    const run = new MemoryRun(spec, this.services, this.limits.maxReplayedEvents, this.keeper);
    for (const id of [spec.runId, spec.executionId]) {
      this.byId.set(id, (this.byId.get(id) ?? new Map<string, MemoryRun>()).set(scope, run));
    }
    this.live.add(run);
    this.all.set(run, ++this.count);
    return Promise.resolve(run);
  }

  find(id: string, caller: Caller | undefined): Promise<DrivenRun[]> {
    const runs = this.byId.get(id);
    const found = caller ? [runs?.get(scopeOf(caller))] : [...(runs?.values() ?? [])];
    return Promise.resolve(found.filter((run) => run !== undefined));
  }

  list(filter: RunFilter): Promise<ListedRun[]> {
    const found: ListedRun[] = [];
    for (const [run, sequence] of [...this.all].reverse()) {
      if (found.length === filter.limit) break;
      if (sequence >= (filter.before?.sequence ?? Infinity)) continue;
      const summary = run.summary();
      if (matches(filter, summary, run.intent)) found.push({ summary, sequence });
    }
    return Promise.resolve(found);
  }

  async close(graceMs: number): Promise<void> {
    this.isClosed = true;
    const reason = { error: 'The app is shutting down', errorCode: AbortCode.shutdown };
    const timer = setTimeout(() => this.live.forEach((run) => void run.cancel(reason)), graceMs);
    await Promise.all([...this.live].map((run) => run.ended));
    clearTimeout(timer);
    for (const { memory } of this.ended.values()) memory.release();
  }

  private refusal(): Error | undefined {
    const { maxLiveRuns } = this.limits;
    return this.isClosed ? runnerClosed() : this.live.size >= maxLiveRuns ? tooManyRuns(maxLiveRuns) : undefined;
  }

  private revive(run: MemoryRun): void {
    const refusal = this.ended.has(run) ? this.refusal() : runNotFound(run.info.runId);
    if (refusal) throw refusal;
    this.release(run);
    this.live.add(run);
  }

  private retire(run: MemoryRun, bytes: number, weight: number): void {
    const { maxStoredRuns, maxStoredBytes } = this.limits;
    this.live.delete(run);
    const memory = new Holding();
    this.ended.set(run, { bytes, memory });
    this.endedBytes += bytes;
    for (const oldest of this.ended.keys()) {
      if (oldest === run || (this.ended.size <= maxStoredRuns && this.endedBytes <= maxStoredBytes)) break;
      this.forget(oldest);
    }
    memory.retire(Math.max(bytes, weight), () => this.forget(run));
  }

  private release(run: MemoryRun): void {
    const { bytes, memory } = this.ended.get(run)!;
    this.ended.delete(run);
    this.endedBytes -= bytes;
    memory.release();
  }

  private forget(run: MemoryRun): void {
    this.release(run);
    this.all.delete(run);
    const { runId, executionId, caller } = run.info;
    for (const id of [runId, executionId]) {
      this.byId.get(id)?.delete(scopeOf(caller));
      if (this.byId.get(id)?.size === 0) this.byId.delete(id);
    }
  }
}
