import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as delay } from 'node:timers/promises';
import { context, propagation, ROOT_CONTEXT } from '@opentelemetry/api';
import { contextIdOf } from '../../../agents/src/index.js';
import {
  runnerClosed,
  tooManyRuns,
  type DrivenRun,
  type ListedRun,
  type RunBinding,
  type RunDriver,
  type RunFilter,
  type RunLimits,
  type RunServices,
  type RunSpec,
  type TaskRun,
} from '../../../engine/src/index.js';
import { AbortScope, atMost, log, logError, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, AbortCode, type Caller } from '../../../protocol/src/index.js';
import type { Database, Queryable } from '../database/index.js';
import { AgentSlots } from './agent-slots.js';
import { DbosRuntime } from './dbos-runtime.js';
import { OwnedRun, type RunContext, type RunTenure } from './owned-run.js';
import { RunClaims, type ClaimedRun } from './run-claims.js';
import { RunIndex } from './run-index.js';
import { RunLogs } from './run-logs.js';
import { RunTable } from './run-table.js';
import { RunUpkeep } from './run-upkeep.js';
import { RunVersions } from './run-versions.js';
import { rebuilt } from './stored-forms.js';
import { StoredRun } from './stored-run.js';

export interface DurableDriverOptions {
  /** The database, opened with `runMigrations`. Its owner closes it after this driver. */
  readonly database: Database;
  readonly retentionSeconds: number;
  /**
   * The tasks whose handler may be called again. Such a handler must find its runs, so those are kept past the
   * retention.
   */
  readonly resumableTaskIds?: () => Promise<string[]>;
  /** Wakes the tasks that were parked with their runs. */
  readonly wakeTasks?: (transaction: Queryable, taskIds: string[]) => Promise<void>;
  readonly logger: A2atLogger;
}

interface Launched {
  readonly dbos: DbosRuntime;
  readonly upkeep: RunUpkeep;
}

const DRAIN_CHECK_MS = 50;
/** How long closing waits for DBOS, which retries for as long as the database is away. */
const STOP_TIMEOUT_MS = 5000;
/** How long a list waits for the runs of format 1 to be read. */
const INDEXING_TIMEOUT_MS = 10_000;

/** Keeps runs in PostgreSQL, and executes each on one replica at a time. */
export class DurableDriver implements RunDriver {
  /** Direct calls to agents still need the slots after the last run has gone, so the driver's owner closes them. */
  readonly slots: AgentSlots;
  private readonly versions: RunVersions;
  private services!: RunServices;
  private limits!: RunLimits;
  private readonly table: RunTable;
  private readonly claims: RunClaims;
  private readonly logs: RunLogs;
  private readonly index: RunIndex;
  private readonly owned = new Map<string, OwnedRun>();
  /** The execution ids of the runs that are being stored. */
  private readonly starting = new Set<string>();
  private readonly appContext: RunContext = AsyncLocalStorage.snapshot();
  private readonly accepting = new AbortScope();
  /** Aborts once the grace period is over. Until then a closing replica still takes runs up. */
  private readonly executing = new AbortScope();
  private connected: Promise<DbosRuntime> | undefined;
  private launched: Promise<Launched> | undefined;
  private indexed: Promise<true> | undefined;
  private closed: Promise<void> | undefined;

  constructor(private readonly options: DurableDriverOptions) {
    const { database, logger } = options;
    this.table = new RunTable(database);
    this.claims = new RunClaims(database, options.wakeTasks);
    this.index = new RunIndex(database, logger);
    this.versions = new RunVersions(database);
    this.slots = new AgentSlots(database, logger);
    this.logs = new RunLogs({
      ...{ database, logger, table: this.table },
      stepsOf: async (segment, offset) => (await this.dbos()).stepsOf(segment, offset),
      localLength: (executionId) => this.localLength(executionId),
    });
  }

  attach(services: RunServices, limits: RunLimits): void {
    this.services = services;
    this.limits = limits;
    if (services.engineClient) services.engineClient.sharedSlots = this.slots;
  }

  /**
   * Begins to execute runs, including those of dead replicas, so call it once the callbacks are ready. The first use of
   * the driver has the same effect.
   */
  async launch(): Promise<void> {
    await this.runtime();
  }

  async start(spec: RunSpec, binding?: RunBinding): Promise<DrivenRun> {
    const inContext: RunContext = AsyncLocalStorage.snapshot();
    const launched = await this.runtime();
    const { executionId } = spec;
    const { maxLiveRuns } = this.limits;
    if (this.accepting.signal.aborted) throw runnerClosed();
    if (this.owned.size + this.starting.size >= maxLiveRuns) throw tooManyRuns(maxLiveRuns);
    this.starting.add(executionId);
    let storedSince: number | undefined = performance.now();
    try {
      while (storedSince !== undefined && !(await this.table.insert(spec, binding))) {
        const [existing] = await this.find(spec.runId, spec.caller);
        // An earlier try whose answer was lost may have stored this very run.
        if (existing?.info.executionId === executionId) storedSince = undefined;
        else if (existing) return existing;
      }
    } finally {
      this.starting.delete(executionId);
    }
    if (!this.owned.has(executionId))
      await this.take({ executionId, segment: 0, spec, inContext, storedSince }, launched);
    return this.storedRun(spec);
  }

  async find(id: string, caller: Caller | undefined): Promise<DrivenRun[]> {
    await this.runtime();
    return (await this.table.find(id, caller)).map(({ spec, retries }) => this.storedRun(spec, retries));
  }

  async list(filter: RunFilter): Promise<ListedRun[]> {
    await this.runtime();
    if (await atMost(INDEXING_TIMEOUT_MS, this.indexOlderRuns())) return this.index.list(filter);
    throw new A2atError('workflow.indexing', 'The runs of an earlier release are still being read; ask again soon');
  }

  async runsOf(taskId: string): Promise<TaskRun[]> {
    return (await this.table.ofTask(taskId)).map((found) => ({ ...found, run: this.storedRun(found.spec) }));
  }

  /** Cancels the runs that are bound to an A2A task, wherever they are. */
  cancelRunsOf(taskId: string): Promise<void> {
    return this.table.cancel('task_id', taskId, { error: "The run's task has ended", errorCode: AbortCode.cancelled });
  }

  /** The context id of every remote task that a run may have at present. */
  async liveContextIds(): Promise<ReadonlySet<string>> {
    await this.dbos();
    const ids = new Set<string>();
    for await (const run of this.table.awake()) {
      for (const taskId of rebuilt(run.spec, await this.logs.replay(run)).openTaskIds()) ids.add(contextIdOf(taskId));
    }
    return ids;
  }

  /** Lets runs go on for the grace period. The other replicas take over the rest once this one gives up its lease. */
  close(graceMs: number): Promise<void> {
    return (this.closed ??= this.handOver(graceMs));
  }

  private async handOver(graceMs: number): Promise<void> {
    this.accepting.abort(runnerClosed());
    const dbos = await this.connected?.catch(() => undefined);
    const launched = await this.launched?.catch(() => undefined);
    if (!dbos) return;
    const isStarting = () => this.starting.size > 0 || [...this.owned.values()].some((run) => !run.hasBegun);
    // DBOS must not shut down while a run's workflow is being started.
    await Promise.all([
      waitWhile(isStarting, STOP_TIMEOUT_MS),
      waitWhile(() => this.starting.size > 0 || [...this.owned.values()].some((run) => !run.isSuspended), graceMs),
    ]);
    this.executing.abort(runnerClosed());
    /** @log This replica is closing, and has left its runs to the others. */
    if (this.owned.size > 0) log(this.options.logger, 'info', 'RUNS_HANDED_OVER', { count: this.owned.size });
    for (const run of this.owned.values()) run.abandon();
    this.owned.clear();
    await atMost(STOP_TIMEOUT_MS, Promise.all([launched?.upkeep.stop(), this.logs.stop()]));
    await atMost(STOP_TIMEOUT_MS, dbos.shutDown());
  }

  /** Launches DBOS alone, which is enough to read runs before this replica is ready to execute any. */
  private dbos(): Promise<DbosRuntime> {
    if (!this.connected && this.accepting.signal.aborted) return Promise.reject(runnerClosed());
    return (this.connected ??= this.appContext(() => DbosRuntime.launch(this.options)));
  }

  private runtime(): Promise<Launched> {
    if (!this.launched && this.accepting.signal.aborted) return Promise.reject(runnerClosed());
    return (this.launched ??= this.appContext(async () => {
      const dbos = await this.dbos();
      const { table, claims, owned, starting } = this;
      const versions = this.services.versions();
      const execute = (run: ClaimedRun) => this.take({ ...run, inContext: this.contextOf(run) }, launched);
      const parts = { dbos, table, claims, owned, starting, execute, maxLiveRuns: this.limits.maxLiveRuns, versions };
      const launched: Launched = {
        dbos,
        upkeep: new RunUpkeep({ ...this.options, ...parts, runVersions: this.versions }),
      };
      this.logs.start();
      // If this fails, the next `list` tries again and reports the failure.
      this.indexOlderRuns().catch(() => undefined);
      return launched;
    }));
  }

  private indexOlderRuns(): Promise<true> {
    return (this.indexed ??= this.index
      .addUnlisted(async (last, spec) => rebuilt(spec, await this.logs.replay(last)), this.accepting.signal)
      .then(
        () => true,
        (error: unknown) => {
          this.indexed = undefined;
          throw error;
        },
      ));
  }

  private contextOf({ spec }: ClaimedRun): RunContext {
    const trace = propagation.extract(ROOT_CONTEXT, { traceparent: spec.traceparent });
    return (work) => this.appContext(() => context.with(trace, work));
  }

  /**
   * Begins to execute a run, and resolves once it is replayed and at work. If that fails, the upkeep takes the run up
   * again later.
   */
  private async take(tenure: RunTenure, { dbos, upkeep }: Launched): Promise<void> {
    if (this.executing.signal.aborted) return;
    const { executionId } = tenure;
    const { table, claims, logs, slots, services, owned } = this;
    const { database, logger } = this.options;
    // A replica that was taken for dead may claim its own run again.
    owned.get(executionId)?.abandon();
    const run = new OwnedRun(tenure, { dbos, lease: database.lease, table, claims, logs, slots, services });
    owned.set(executionId, run);
    const onError = (error: unknown) => {
      /** @log One of this replica's runs has a new owner. */
      if (dbos.isFenced(error)) return log(logger, 'warn', 'RUN_FENCED', { executionId });
      /** @log A run stopped on an error, such as a statement that was refused. It is tried again within three leases. */
      if (!run.isAbandoned) logError(logger, 'RUN_STALLED', error, { executionId });
    };
    const disown = () => {
      run.abandon();
      if (owned.get(executionId) === run) owned.delete(executionId);
      if (!owned.has(executionId)) slots.forget(executionId);
      logs.moved(executionId, run.length);
      upkeep.onLeft(run.parkedUntil);
    };
    await new Promise<void>((resolve) => {
      // During a shutdown the body never returns, since DBOS would have no connection on which to record that it did.
      const body = () => run.execute(resolve).finally(() => this.executing.signal.aborted && never());
      void dbos.run(tenure, body).catch(onError).then(disown).then(resolve);
      run.onAbandoned(resolve);
    });
  }

  private localLength(executionId: string): number | undefined {
    const run = this.owned.get(executionId);
    return run?.isCaughtUp ? run.length : undefined;
  }

  private storedRun(spec: RunSpec, retries = 0): StoredRun {
    const { executionId } = spec;
    return new StoredRun(spec, retries, this.table, this.logs, {
      isMissing: (version) => this.versions.isMissing(version),
      cancel: (reason) => this.owned.get(executionId)?.cancel(reason),
      attend: () => void this.launched?.then(({ upkeep }) => upkeep.attendTo(executionId)),
    });
  }
}

const never = () => new Promise<never>(() => undefined);

async function waitWhile(condition: () => boolean, ms: number): Promise<void> {
  const deadline = Date.now() + ms;
  while (condition() && Date.now() < deadline) await delay(DRAIN_CHECK_MS);
}
