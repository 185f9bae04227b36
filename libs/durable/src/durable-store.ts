import { storeSection } from '../../config/src/sections/store.js';
import { withDefaults, type OptionsOf } from '../../config/src/setting.js';
import { defaultLogger, log, type A2atLogger } from '../../platform/src/index.js';
import { Database } from './database/index.js';
import { reportingMigrations } from './reporting/index.js';
import { dispatchMigrations, DurableDriver, PostgresProofClaims, runMigrations } from './runs/index.js';
import { subscriptionMigrations } from './subscriptions/index.js';
import {
  PostgresNegotiationStore,
  PostgresTaskStorage,
  taskMigrations,
  UnservedTasks,
  wakeTasks,
} from './tasks/index.js';

export interface DurableStoreOptions extends OptionsOf<typeof storeSection> {
  readonly url: string;
  /** The key of `enc:` values, for webhooks' credentials. */
  readonly encryptionKey?: string;
  readonly logger?: A2atLogger;
}

/** All that `store.url` turns on, in one database and under one lease. */
export class DurableStore {
  readonly runs: DurableDriver;
  readonly tasks: PostgresTaskStorage;
  readonly negotiations: PostgresNegotiationStore;
  readonly proofClaims: PostgresProofClaims;
  private readonly unservedTasks: UnservedTasks;

  private constructor(
    readonly database: Database,
    private readonly options: DurableStoreOptions,
  ) {
    const { encryptionKey, logger = defaultLogger } = options;
    const { retentionSeconds } = withDefaults(storeSection, options);
    const cancelRuns = (taskId: string) => this.runs.cancelRunsOf(taskId);
    const resumableTaskIds = () => this.tasks.resumableIds();
    this.runs = new DurableDriver({ database, retentionSeconds, resumableTaskIds, wakeTasks, logger });
    this.tasks = new PostgresTaskStorage({ database, retentionSeconds, cancelRuns, encryptionKey });
    this.unservedTasks = new UnservedTasks({ database, logger, cancelRuns, servedNames: () => this.tasks.servedNames });
    this.negotiations = new PostgresNegotiationStore({ database, retentionSeconds });
    this.proofClaims = new PostgresProofClaims(database);
  }

  static async open(options: DurableStoreOptions): Promise<DurableStore> {
    const migrations = [taskMigrations, runMigrations, reportingMigrations, dispatchMigrations, subscriptionMigrations];
    return new DurableStore(await Database.open({ ...options, migrations }), options);
  }

  /** Starts executing runs. Call it once the agents have opened their tasks. */
  async launch(): Promise<void> {
    const { appName, logger = defaultLogger } = this.options;
    const here = this.tasks.servedNames;
    const elsewhere = await this.database.lease.compareAgents(here);
    if (elsewhere && !appName) {
      const fix = 'If that is another app, give each its own database and a2at.store.app-name';
      /** @log This app has no `store.app-name`, and a live replica on its database serves other agents. */
      log(logger, 'warn', 'STORE_SHARED', { agents: here.join(), otherReplica: elsewhere.join(), fix });
    }
    await this.runs.launch();
  }

  /** Close the servers first. Giving up the lease comes last, since it lets the others take over. */
  async close(): Promise<void> {
    try {
      await Promise.all([this.runs.close(0), this.unservedTasks.close()]);
    } finally {
      await this.runs.slots.close();
      await this.database.close();
    }
  }
}
