import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { context, propagation, ROOT_CONTEXT } from '@opentelemetry/api';
import { contextIdOf } from '../../../agents/src/index.js';
import {
  runnerClosed,
  throughOutages,
  tooManyRuns,
  type DrivenRun,
  type RunBinding,
  type RunDriver,
  type RunLimits,
  type RunServices,
  type RunSpec,
  type TaskRun,
} from '../../../engine/src/index.js';
import { AbortScope, log, logError, type A2atLogger } from '../../../platform/src/index.js';
import { AbortCode, type Caller } from '../../../protocol/src/index.js';
import { taskIdOf } from '../../../workflow/src/index.js';
import type { Database } from '../database/index.js';
import { DbosRuntime } from './dbos-runtime.js';
import { never, OwnedRun, type RunContext } from './owned-run.js';
import { RunLogs } from './run-logs.js';
import { RunTable } from './run-table.js';
import { RunUpkeep } from './run-upkeep.js';
import { StoredRun } from './stored-run.js';

export interface DurableDriverOptions {
  /** Opened with `runMigrations`. Its owner closes it, after this driver. */
  readonly database: Database;
  readonly url: string;
  readonly retentionSeconds: number;
  /** The tasks whose handler may be called again. It must then find its runs, so they outlast the retention. */
  readonly resumableTaskIds?: () => Promise<string[]>;
  readonly logger: A2atLogger;
}

interface Launched {
  readonly dbos: DbosRuntime;
  readonly upkeep: RunUpkeep;
}

const DRAIN_CHECK_MS = 50;
/** How long closing waits for DBOS, which retries for as long as the database is away. */
const STOP_TIMEOUT_MS = 5000;

/** Keeps runs in PostgreSQL, and executes each on one replica at a time. */
export class DurableDriver implements RunDriver {
  private services!: RunServices;
  private limits!: RunLimits;
  private readonly table: RunTable;
  private readonly logs: RunLogs;
  private readonly owned = new Map<string, OwnedRun>();
  /** New runs that DBOS has yet to call back for. They keep their caller's claims and async context. */
  private readonly starting = new Map<string, { spec: RunSpec; inContext: RunContext }>();
  private readonly appContext: RunContext = AsyncLocalStorage.snapshot();
  private readonly accepting = new AbortScope();
  /** Aborts once the grace period is over. Until then a closing replica executes the runs that DBOS gives it. */
  private readonly executing = new AbortScope();
  private launched: Promise<Launched> | undefined;
  private closed: Promise<void> | undefined;

  constructor(private readonly options: DurableDriverOptions) {
    const { database, logger } = options;
    this.table = new RunTable(database, database.lease.durationMs);
    this.logs = new RunLogs(this.table, (executionId) => this.localLength(executionId), logger);
  }

  attach(services: RunServices, limits: RunLimits): void {
    this.services = services;
    this.limits = limits;
  }

  /** Begins to execute runs, other replicas' too, so call it once the callbacks are ready. The first use also does. */
  async launch(): Promise<void> {
    await this.runtime();
  }

  async start(spec: RunSpec, binding?: RunBinding): Promise<DrivenRun> {
    const inContext: RunContext = AsyncLocalStorage.snapshot();
    const { dbos } = await this.runtime();
    const { maxLiveRuns } = this.limits;
    if (this.accepting.signal.aborted) throw runnerClosed();
    if (this.owned.size + this.starting.size >= maxLiveRuns) throw tooManyRuns(maxLiveRuns);
    this.starting.set(spec.executionId, { spec, inContext });
    try {
      while (!(await this.table.insert(spec, binding))) {
        const [existing] = await this.find(spec.runId, spec.caller);
        // An earlier try whose answer was lost may have stored this very run.
        if (existing?.info.executionId === spec.executionId) break;
        if (existing) return existing;
      }
      // From here the run exists: if DBOS does not hear of it now, a replica adopts it after one lease.
      await dbos
        .start(spec.executionId)
        .catch((error: unknown) => logError(this.options.logger, 'STORE_FAILED', error));
      if (this.starting.has(spec.executionId)) await nextTurn();
      return this.storedRun(spec);
    } finally {
      this.starting.delete(spec.executionId);
    }
  }

  async find(id: string, caller: Caller | undefined): Promise<DrivenRun[]> {
    await this.runtime();
    return (await this.table.find(id, caller)).map((spec) => this.storedRun(spec));
  }

  async runsOf(taskId: string): Promise<TaskRun[]> {
    return (await this.table.ofTask(taskId)).map((found) => ({ ...found, run: this.storedRun(found.spec) }));
  }

  /** Cancels the runs that are bound to an A2A task, wherever they are. */
  cancelRunsOf(taskId: string): Promise<void> {
    return this.table.cancel('task_id', taskId, { error: "The run's task has ended", errorCode: AbortCode.cancelled });
  }

  /** The context id of every remote task that a live run has or may yet have. */
  async liveContextIds(): Promise<ReadonlySet<string>> {
    const ids = new Set<string>();
    for await (const { executionId, workflow } of this.table.liveSpecs()) {
      for (const { name, type, subtasks } of workflow.steps) {
        if (type !== 'SelfLoop')
          subtasks.forEach((_, index) => ids.add(contextIdOf(taskIdOf(executionId, name, index))));
      }
    }
    return ids;
  }

  /** The other replicas take over what is left once the database's lease is given up. */
  close(graceMs: number): Promise<void> {
    return (this.closed ??= this.handOver(graceMs));
  }

  private async handOver(graceMs: number): Promise<void> {
    this.accepting.abort(runnerClosed());
    const launched = await this.launched?.catch(() => undefined);
    if (!launched) return;
    // DBOS must not shut down under a run that it is being told of.
    await Promise.all([
      waitWhile(() => this.starting.size > 0, STOP_TIMEOUT_MS),
      waitWhile(() => this.starting.size > 0 || [...this.owned.values()].some((run) => !run.isSuspended), graceMs),
    ]);
    this.executing.abort(runnerClosed());
    if (this.owned.size > 0) log(this.options.logger, 'info', 'RUNS_HANDED_OVER', { count: this.owned.size });
    for (const run of this.owned.values()) run.abandon();
    this.owned.clear();
    await atMost(STOP_TIMEOUT_MS, Promise.all([launched.upkeep.stop(), this.logs.stop()]));
    await atMost(STOP_TIMEOUT_MS, launched.dbos.shutDown());
  }

  private runtime(): Promise<Launched> {
    if (!this.launched && this.accepting.signal.aborted) return Promise.reject(runnerClosed());
    return (this.launched ??= this.appContext(async () => {
      const { database, url, logger } = this.options;
      const dbos = await DbosRuntime.launch({ url, database, logger, execute: (id) => this.execute(id) });
      this.logs.start();
      return { dbos, upkeep: new RunUpkeep({ ...this.options, dbos, table: this.table, owned: this.owned }) };
    }));
  }

  /** DBOS would store any error as the end of the workflow, so a run that stops here just never returns. */
  private async execute(executionId: string): Promise<void> {
    const fresh = this.starting.get(executionId);
    this.starting.delete(executionId);
    const { dbos } = await this.launched!.catch(never);
    const { table, logs, services, owned } = this;
    const { database, logger } = this.options;
    let run: OwnedRun | undefined;
    try {
      const begun = fresh ?? (await this.recover(executionId));
      if (!begun) return;
      if (!fresh && this.executing.signal.aborted) return await never();
      // A replica that was taken for dead may be given its own run again.
      owned.get(executionId)?.abandon();
      run = new OwnedRun(begun.spec, { dbos, lease: database.lease, table, logs, services }, begun.inContext, !!fresh);
      owned.set(executionId, run);
      const cancels = fresh ? [] : await throughOutages(() => table.cancellations(executionId), this.executing.signal);
      if (cancels[0]) run.cancel(cancels[0].reason);
      await run.execute();
    } catch (error) {
      const wasAbandoned = run?.isAbandoned ?? false;
      run?.abandon();
      if (dbos.isFenced(error)) log(logger, 'warn', 'RUN_FENCED', { executionId });
      else if (!wasAbandoned && !this.executing.signal.aborted) logError(logger, 'RUN_STALLED', error, { executionId });
      this.disown(executionId, run);
      await never();
    }
    this.disown(executionId, run);
  }

  private disown(executionId: string, run: OwnedRun | undefined): void {
    if (this.owned.get(executionId) === run) this.owned.delete(executionId);
  }

  private async recover(executionId: string): Promise<{ spec: RunSpec; inContext: RunContext } | undefined> {
    const spec = await throughOutages(() => this.table.load(executionId), this.executing.signal);
    if (!spec) return undefined;
    const trace = propagation.extract(ROOT_CONTEXT, { traceparent: spec.traceparent });
    return { spec, inContext: (work) => this.appContext(() => context.with(trace, work)) };
  }

  private localLength(executionId: string): number | undefined {
    const run = this.owned.get(executionId);
    return run?.isCaughtUp ? run.length : undefined;
  }

  private storedRun(spec: RunSpec): StoredRun {
    return new StoredRun(spec, this.table, this.logs, (reason) => this.owned.get(spec.executionId)?.cancel(reason));
  }
}

async function waitWhile(condition: () => boolean, ms: number): Promise<void> {
  const deadline = Date.now() + ms;
  while (condition() && Date.now() < deadline) await delay(DRAIN_CHECK_MS);
}

async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]).finally(() =>
    clearTimeout(timer),
  );
}
