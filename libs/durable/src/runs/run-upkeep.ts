import { log, logError, type A2atLogger } from '../../../platform/src/index.js';
import { isUnavailable, Repeater, type Database } from '../database/index.js';
import type { DbosRuntime } from './dbos-runtime.js';
import type { OwnedRun } from './owned-run.js';
import { ANSWER_CHANNEL, CANCEL_CHANNEL, type RunTable } from './run-table.js';

export interface RunUpkeepParts {
  readonly database: Database;
  readonly dbos: DbosRuntime;
  readonly table: RunTable;
  readonly owned: ReadonlyMap<string, OwnedRun>;
  readonly retentionSeconds: number;
  readonly resumableTaskIds?: () => Promise<string[]>;
  readonly logger: A2atLogger;
}

const MAX_EXPIRY_INTERVAL_MS = 60_000;

/** A replica's standing duties: adopting orphaned runs, passing on cancels and answers, and deleting expired runs. */
export class RunUpkeep {
  /** Runs that DBOS takes for this replica's though it does not execute them, as after an error or a lost answer. */
  private missing = new Set<string>();
  /** Those that were missing on two checks in a row. */
  private stalled: string[] = [];
  private readonly selfCheck: Repeater;
  private readonly adoption: Repeater;
  private readonly cancels: Repeater;
  private readonly expiry: Repeater;
  private readonly stops: (() => void)[];

  constructor(private readonly parts: RunUpkeepParts) {
    const { database, owned, retentionSeconds } = parts;
    const { lease } = database;
    this.adoption = this.repeater(lease.durationMs, () => this.adopt());
    this.selfCheck = this.repeater(lease.durationMs, () => this.findStalled());
    this.cancels = this.repeater(lease.durationMs / 5, () => this.passOnCancels());
    this.expiry = this.repeater(Math.min(retentionSeconds * 1000, MAX_EXPIRY_INTERVAL_MS), () => this.deleteExpired());
    this.stops = [
      lease.onRenewed((wasLost) => {
        if (wasLost) for (const run of owned.values()) run.checkOwnership();
        this.adoption.trigger();
      }),
      database.listen(
        CANCEL_CHANNEL,
        (executionId) => owned.has(executionId) && this.cancels.trigger(),
        () => this.cancels.trigger(),
      ),
      database.listen(
        ANSWER_CHANNEL,
        (executionId) => owned.get(executionId)?.checkAnswers(),
        () => owned.forEach((run) => run.checkAnswers()),
      ),
    ];
    for (const repeater of [this.adoption, this.selfCheck, this.cancels, this.expiry]) repeater.trigger();
  }

  async stop(): Promise<void> {
    for (const stop of this.stops) stop();
    await Promise.all([this.adoption.stop(), this.selfCheck.stop(), this.cancels.stop(), this.expiry.stop()]);
  }

  private async adopt(): Promise<void> {
    const { table, dbos, logger } = this.parts;
    const orphans = await table.claimOrphans(this.stalled.splice(0));
    if (orphans.length === 0) return;
    await dbos.resume(orphans.filter(({ isKnownToDbos }) => isKnownToDbos).map(({ executionId }) => executionId));
    for (const { executionId, isKnownToDbos } of orphans) if (!isKnownToDbos) await dbos.start(executionId);
    log(logger, 'info', 'RUNS_ADOPTED', { count: orphans.length });
    this.adoption.trigger();
  }

  private async findStalled(): Promise<void> {
    const { table, database, owned } = this.parts;
    const missing = (await table.assignedTo(database.replicaId)).filter((executionId) => !owned.has(executionId));
    this.stalled = missing.filter((executionId) => this.missing.has(executionId));
    this.missing = new Set(missing);
  }

  private async passOnCancels(): Promise<void> {
    const { table, owned } = this.parts;
    if (owned.size === 0) return;
    for (const { executionId, reason } of await table.cancellations()) owned.get(executionId)?.cancel(reason);
  }

  private async deleteExpired(): Promise<void> {
    const { table, dbos, retentionSeconds, resumableTaskIds } = this.parts;
    const expired = await table.expire(retentionSeconds, (await resumableTaskIds?.()) ?? []);
    if (expired.length === 0) return;
    await dbos.delete(expired);
    await table.delete(expired);
    this.expiry.trigger();
  }

  private repeater(intervalMs: number, job: () => Promise<void>): Repeater {
    return new Repeater(intervalMs, () =>
      job().catch((error: unknown) => {
        if (!isUnavailable(error)) logError(this.parts.logger, 'STORE_FAILED', error);
      }),
    );
  }
}
