import { AsyncLocalStorage } from 'node:async_hooks';
import type { DLogger } from '@dbos-inc/dbos-sdk';
import { loadOptionalPeer, log, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, messageOf } from '../../../protocol/src/index.js';
import { STORE_PACKAGES, type Database } from '../database/index.js';

type Sdk = typeof import('@dbos-inc/dbos-sdk');

export const DBOS_SCHEMA = 'a2at_dbos';

/** DBOS resumes only the work of exactly this version, so another string would strand every stored run. */
const APPLICATION_VERSION = 'format-1';

/** DBOS connects through our pool, but still checks a URL, and may print it. */
const UNUSED_URL = 'postgres://a2at@pool.invalid/a2at';

export interface DbosOptions {
  readonly url: string;
  readonly database: Database;
  readonly logger: A2atLogger;
  /** The body of every DBOS workflow, on its first start and on each resumption. */
  readonly execute: (executionId: string) => Promise<void>;
}

// DBOS is one per process, and takes each workflow function once.
let user: DbosOptions | undefined;
let workflow: ((executionId: string) => Promise<void>) | undefined;

/** All that this package asks of DBOS: to store a run's steps, to resume it elsewhere, and to fence its old owner. */
export class DbosRuntime {
  /** Keeps DBOS from taking a new run for the child of whichever run caused it. */
  private readonly outside = AsyncLocalStorage.snapshot();

  private constructor(private readonly sdk: Sdk) {}

  static async launch(options: DbosOptions): Promise<DbosRuntime> {
    const sdk = await loadOptionalPeer('a2at.store.url', STORE_PACKAGES, () => import('@dbos-inc/dbos-sdk'));
    const { DBOS } = sdk;
    if (user || DBOS.isInitialized()) {
      const fix = 'Close the other app first, or give each its own process';
      throw new A2atError(
        'store.dbos_in_use',
        `DBOS is already running in this process, and there can be only one. ${fix}.`,
      );
    }
    user = options;
    try {
      workflow ??= DBOS.registerWorkflow((executionId: string) => user!.execute(executionId), { name: 'a2at.run' });
      DBOS.setConfig({
        name: 'nestjs-a2at',
        systemDatabaseUrl: UNUSED_URL,
        systemDatabaseSchemaName: DBOS_SCHEMA,
        systemDatabasePool: options.database.dbosPool,
        executorID: options.database.replicaId,
        applicationVersion: APPLICATION_VERSION,
        serializer: { name: () => 'a2at-json', stringify: (value) => JSON.stringify(value ?? null), parse: parseJson },
        useListenNotify: false,
        logger: dbosLogger(options.logger),
      });
      // DBOS's own migrations fail when two processes run them together.
      await options.database.exclusively('a2at_dbos_launch', () => DBOS.launch());
      return new DbosRuntime(sdk);
    } catch (cause) {
      await DBOS.shutdown().catch(() => undefined);
      user = undefined;
      throw new A2atError('store.failed', 'DBOS could not start on the database at a2at.store.url', { cause });
    }
  }

  /** Does nothing if the workflow exists. */
  async start(executionId: string): Promise<void> {
    await this.outside(() => this.sdk.DBOS.startWorkflow(workflow!, { workflowID: executionId })(executionId));
  }

  /** Fences the present owners, and queues the workflows for any replica. */
  async resume(executionIds: string[]): Promise<void> {
    if (executionIds.length > 0) await this.outside(() => this.sdk.DBOS.resumeWorkflows(executionIds));
  }

  async delete(executionIds: string[]): Promise<void> {
    if (executionIds.length > 0) await this.outside(() => this.sdk.DBOS.deleteWorkflows(executionIds));
  }

  /** The stored value of the workflow's next step; if there is none, what `produce` gives, once that is stored. */
  step<T>(produce: () => Promise<T>): Promise<T> {
    return this.sdk.DBOS.runStep(produce, { name: 'facts' });
  }

  /** True for what a step throws once another execution owns the workflow. */
  isFenced(error: unknown): boolean {
    return error instanceof this.sdk.Error.DBOSWorkflowConflictError;
  }

  async shutDown(): Promise<void> {
    try {
      await this.sdk.DBOS.shutdown();
    } finally {
      user = undefined;
    }
  }
}

const parseJson = (text: string | null | undefined): unknown => (text == null ? null : JSON.parse(text));

function dbosLogger(logger: A2atLogger): DLogger {
  const at = (level: keyof A2atLogger) => (entry: unknown) => log(logger, level, 'DBOS', { message: messageOf(entry) });
  // Runs that were handed over never return to DBOS, so it would warn of them at each shutdown.
  const warn = (entry: unknown) => at(messageOf(entry).startsWith('Shutting down while') ? 'debug' : 'warn')(entry);
  return { debug: () => undefined, info: at('debug'), warn, error: at('error') };
}
