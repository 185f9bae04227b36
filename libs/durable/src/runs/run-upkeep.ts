import { log, type A2atLogger } from '../../../platform/src/index.js';
import { logUnlessOutage, Repeater, type Database } from '../database/index.js';
import type { DbosRuntime } from './dbos-runtime.js';
import type { OwnedRun } from './owned-run.js';
import type { ClaimedRun, RunClaims } from './run-claims.js';
import { RUN_CHANNEL, type RunTable } from './run-table.js';
import type { RunVersions } from './run-versions.js';

export interface RunUpkeepParts {
  readonly database: Database;
  readonly dbos: DbosRuntime;
  readonly table: RunTable;
  readonly claims: RunClaims;
  readonly owned: ReadonlyMap<string, OwnedRun>;
  /** The execution ids of the runs that are being stored. */
  readonly starting: ReadonlySet<string>;
  readonly maxLiveRuns: number;
  readonly versions: readonly string[];
  readonly runVersions: RunVersions;
  /** Resolves once the run has been replayed. */
  readonly execute: (run: ClaimedRun) => Promise<void>;
  readonly retentionSeconds: number;
  readonly resumableTaskIds?: () => Promise<string[]>;
  readonly logger: A2atLogger;
}

const MAX_EXPIRY_INTERVAL_MS = 60_000;
const VERSION_CHECK_MS = 60_000;
/** The pause after finding only runs that somebody else has locked. */
const LOCKED_RETRY_MS = 100;

/** A replica's standing duties: taking up orphaned and due runs, passing on cancels and answers, and deleting old runs. */
export class RunUpkeep {
  /** The runs that this replica owns but does not execute, as after an error or a lost reply from the database. */
  private missing = new Set<string>();
  /** The runs that were missing on two checks in a row. */
  private stalled: string[] = [];
  private readonly selfCheck: Repeater;
  private readonly adoption: Repeater;
  private readonly news: Repeater;
  private readonly expiry: Repeater;
  private readonly versionCheck: Repeater;
  private readonly stops: (() => void)[];
  private nextDue: NodeJS.Timeout | undefined;
  private isFull = false;

  constructor(private readonly parts: RunUpkeepParts) {
    const { database, owned, retentionSeconds } = parts;
    const { lease } = database;
    this.adoption = this.repeater(lease.durationMs, () => this.adopt());
    this.selfCheck = this.repeater(lease.durationMs, () => this.findStalled());
    this.news = this.repeater(lease.durationMs / 5, () => this.passOnNews());
    this.expiry = this.repeater(Math.min(retentionSeconds * 1000, MAX_EXPIRY_INTERVAL_MS), () => this.deleteExpired());
    this.versionCheck = this.repeater(VERSION_CHECK_MS, () => this.checkVersions());
    this.stops = [
      lease.onRenewed((wasLost) => {
        if (wasLost) for (const run of owned.values()) run.checkOwnership();
        if (wasLost) this.versionCheck.trigger();
        this.adoption.trigger();
      }),
      database.listen(
        RUN_CHANNEL,
        (executionId) => this.attendTo(executionId),
        () => [this.news, this.adoption].forEach((repeater) => repeater.trigger()),
      ),
    ];
    for (const repeater of this.repeaters) repeater.trigger();
  }

  /** Called when a run has been answered, cancelled or made due. */
  attendTo(executionId: string): void {
    if (this.parts.owned.has(executionId)) this.news.trigger();
    this.adoption.trigger();
  }

  /** Called when a run has left this replica. That may make room for another, or the run may be parked and due soon. */
  onLeft(parkedUntil = Infinity): void {
    if (this.isFull || parkedUntil - Date.now() < this.parts.database.lease.durationMs) this.adoption.trigger();
  }

  async stop(): Promise<void> {
    for (const stop of this.stops) stop();
    await Promise.all(this.repeaters.map((repeater) => repeater.stop()));
    clearTimeout(this.nextDue);
  }

  private get repeaters(): Repeater[] {
    return [this.versionCheck, this.adoption, this.selfCheck, this.news, this.expiry];
  }

  private async checkVersions(): Promise<void> {
    const { runVersions, versions, logger } = this.parts;
    await runVersions.offer(versions);
    await runVersions.warnOfMissing(logger);
  }

  private async adopt(): Promise<void> {
    const { database, claims, dbos, owned, starting, maxLiveRuns, versions, execute, logger } = this.parts;
    const stalled = this.stalled.splice(0).filter((executionId) => this.isMissing(executionId));
    const wanted = { stalled, room: maxLiveRuns - owned.size - starting.size, versions };
    this.isFull = wanted.room <= 0;
    const ms = (await claims.nextIn(wanted)) ?? Infinity;
    if (ms > 0) return this.adoptIn(ms, database.lease.durationMs);
    const { runs, orphanCount } = await claims.claim(wanted, (last) => dbos.seal(last));
    /** @log This replica has taken over runs whose owner had gone. */
    if (orphanCount > 0) log(logger, 'info', 'RUNS_ADOPTED', { count: orphanCount });
    // While this page of runs is replayed, the other replicas claim the next.
    await Promise.all(runs.map(execute));
    this.adoptIn(runs.length > 0 ? 0 : LOCKED_RETRY_MS, Infinity);
  }

  /** Sets a timer for the next claim. A time past the horizon needs none, since the regular check comes first. */
  private adoptIn(ms: number, horizonMs: number): void {
    clearTimeout(this.nextDue);
    if (ms < horizonMs) this.nextDue = setTimeout(() => this.adoption.trigger(), Math.ceil(ms)).unref();
  }

  private async findStalled(): Promise<void> {
    const missing = (await this.parts.claims.assigned()).filter((executionId) => this.isMissing(executionId));
    this.stalled = missing.filter((executionId) => this.missing.has(executionId));
    this.missing = new Set(missing);
  }

  private isMissing(executionId: string): boolean {
    return !this.parts.owned.has(executionId) && !this.parts.starting.has(executionId);
  }

  private async passOnNews(): Promise<void> {
    const { claims, owned } = this.parts;
    if (owned.size > 0) for (const news of await claims.news()) owned.get(news.executionId)?.hear(news);
  }

  private async deleteExpired(): Promise<void> {
    const { table, dbos, retentionSeconds, resumableTaskIds } = this.parts;
    const expired = await table.expire(retentionSeconds, (await resumableTaskIds?.()) ?? []);
    if (expired.length === 0) return;
    await dbos.delete(expired);
    await table.delete(expired.map(({ executionId }) => executionId));
    this.expiry.trigger();
  }

  private repeater(intervalMs: number, duty: () => Promise<void>): Repeater {
    return new Repeater(intervalMs, () =>
      /** @log The database refused a statement. */
      duty().catch((error) => logUnlessOutage(this.parts.logger, 'STORE_FAILED', error)),
    );
  }
}
