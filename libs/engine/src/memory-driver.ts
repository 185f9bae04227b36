import { Holding, weigh } from '../../platform/src/index.js';
import { AbortCode, type Caller } from '../../protocol/src/index.js';
import { MemoryRun } from './memory-run.js';
import { runnerClosed, tooManyRuns, type DrivenRun, type RunDriver, type RunLimits } from './run-driver.js';
import type { RunServices } from './run/execution.js';
import type { RunSpec } from './run/run-facts.js';

const scopeOf = ({ tenant = '', id }: Caller) => JSON.stringify([tenant, id]);

/** Keeps runs in this process: every live one, and the latest that have ended. */
export class MemoryDriver implements RunDriver {
  private services!: RunServices;
  private limits!: RunLimits;
  /** By run id and by execution id, then by caller. */
  private readonly byId = new Map<string, Map<string, MemoryRun>>();
  private readonly live = new Set<MemoryRun>();
  /** Oldest first, each with its size. */
  private readonly ended = new Map<MemoryRun, { readonly bytes: number; readonly memory: Holding }>();
  private endedBytes = 0;
  private isClosed = false;

  attach(services: RunServices, limits: RunLimits): void {
    this.services = services;
    this.limits = limits;
  }

  start(spec: RunSpec): Promise<DrivenRun> {
    const scope = scopeOf(spec.caller);
    const existing = this.byId.get(spec.runId)?.get(scope);
    if (existing) return Promise.resolve(existing);
    if (this.isClosed) return Promise.reject(runnerClosed());
    if (this.live.size >= this.limits.maxLiveRuns) return Promise.reject(tooManyRuns(this.limits.maxLiveRuns));
    const run = new MemoryRun(spec, this.services, this.limits.maxReplayedEvents);
    for (const id of [spec.runId, spec.executionId]) {
      this.byId.set(id, (this.byId.get(id) ?? new Map<string, MemoryRun>()).set(scope, run));
    }
    this.live.add(run);
    void run.ended.then((result) => this.retire(run, run.sizeWith(result), weigh(result.history)));
    return Promise.resolve(run);
  }

  find(id: string, caller: Caller | undefined): Promise<DrivenRun[]> {
    const runs = this.byId.get(id);
    const found = caller ? [runs?.get(scopeOf(caller))] : [...(runs?.values() ?? [])];
    return Promise.resolve(found.filter((run) => run !== undefined));
  }

  async close(graceMs: number): Promise<void> {
    this.isClosed = true;
    const reason = { error: 'The app is shutting down', errorCode: AbortCode.shutdown };
    const timer = setTimeout(() => this.live.forEach((run) => void run.cancel(reason)), graceMs);
    await Promise.all([...this.live].map((run) => run.ended));
    clearTimeout(timer);
    for (const { memory } of this.ended.values()) memory.release();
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

  private forget(run: MemoryRun): void {
    const { bytes, memory } = this.ended.get(run)!;
    this.ended.delete(run);
    this.endedBytes -= bytes;
    memory.release();
    const { runId, executionId, caller } = run.info;
    for (const id of [runId, executionId]) {
      this.byId.get(id)?.delete(scopeOf(caller));
      if (this.byId.get(id)?.size === 0) this.byId.delete(id);
    }
  }
}
