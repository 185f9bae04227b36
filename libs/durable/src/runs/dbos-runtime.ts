import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DLogger } from '@dbos-inc/dbos-sdk';
import { loadOptionalPeer, log, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, messageOf } from '../../../protocol/src/index.js';
import { STORE_PACKAGES, type Database } from '../database/index.js';
import { databaseError } from '../database/sql.js';
import type { Segment } from './run-claims.js';
import { NO_FACTS, type FactBatch } from './stored-forms.js';

type Sdk = typeof import('@dbos-inc/dbos-sdk');

const DBOS_SCHEMA = 'a2at_dbos';

/** Without one, DBOS would make up a version from the code, and register a new one with each release. */
const APPLICATION_VERSION = 'format-1';

/** DBOS connects through our pool, but still checks a URL, and may print it. */
const UNUSED_URL = 'postgres://a2at@pool.invalid/a2at';

/** A workflow was handed over, or sealed. */
const ROUTINE_WARNING = /^Shutting down while|no longer owned by this execution/;

type StepWriter = (produce: () => FactBatch) => Promise<FactBatch>;

export interface DbosOptions {
  readonly database: Database;
  readonly logger: A2atLogger;
}

// DBOS is one per process, and takes each workflow function once.
let isInUse = false;
let workflow: ((id: string) => Promise<void>) | undefined;
/** Of the workflows that are being started. Any other that DBOS calls for was queued in format 1, and ends at once. */
const bodies = new Map<string, () => Promise<void>>();

/** Stored runs are read by this, so it must never change. */
const idOf = ({ executionId, segment }: Segment) => (segment === 0 ? executionId : `${executionId}/${segment}`);

/** All that this package asks of DBOS, and only through its public API: to store steps, to give them back, to fence. */
export class DbosRuntime {
  /** Keeps DBOS from taking a call for a step, or a child, of whichever run caused it. */
  private readonly outside = AsyncLocalStorage.snapshot();

  private constructor(private readonly sdk: Sdk) {}

  static async launch(options: DbosOptions): Promise<DbosRuntime> {
    const sdk = await loadOptionalPeer('a2at.store.url', STORE_PACKAGES, () => import('@dbos-inc/dbos-sdk'));
    const { DBOS } = sdk;
    if (isInUse || DBOS.isInitialized()) {
      const fix = 'Close the other app first, or give each its own process';
      throw new A2atError(
        'store.dbos_in_use',
        `DBOS is already running in this process, and there can be only one. ${fix}.`,
      );
    }
    isInUse = true;
    try {
      workflow ??= DBOS.registerWorkflow(async (id: string) => bodies.get(id)?.(), { name: 'a2at.run' });
      DBOS.setConfig({
        name: 'nestjs-a2at',
        systemDatabaseUrl: UNUSED_URL,
        systemDatabaseSchemaName: DBOS_SCHEMA,
        systemDatabasePool: options.database.dbosPool,
        executorID: options.database.replicaId,
        applicationVersion: APPLICATION_VERSION,
        serializer: { name: () => 'a2at-json', stringify: (value) => JSON.stringify(value ?? null), parse: parseJson },
        useListenNotify: false,
        logger: dbosLogger(options),
      });
      // DBOS's own migrations fail when two processes run them together.
      await options.database.exclusively('a2at_dbos_launch', () => DBOS.launch());
      return new DbosRuntime(sdk);
    } catch (cause) {
      await DBOS.shutdown().catch(() => undefined);
      isInUse = false;
      throw new A2atError('store.failed', 'DBOS could not start on the database at a2at.store.url', { cause });
    }
  }

  /** Runs the body as the segment's workflow, and settles with it. Does nothing if that workflow exists. */
  async run(segment: Segment, body: () => Promise<void>): Promise<void> {
    const workflowID = idOf(segment);
    let running: Promise<void> | undefined;
    // The run's own row says what becomes of it, so DBOS need not hear of an error.
    bodies.set(workflowID, () => (running = body()).catch(() => undefined));
    try {
      await this.call((DBOS) => DBOS.startWorkflow(workflow!, { workflowID })(workflowID));
      if (!running) await nextTurn();
    } finally {
      bodies.delete(workflowID);
    }
    await running;
  }

  /**
   * Gives the function that stores the calling workflow's next step, and resolves with it as it was stored. DBOS makes
   * three reads before each step, so one is always opened ahead. The last is never given a value, and stores nothing.
   */
  stepWriter(): StepWriter {
    const open = (): StepWriter => {
      let give!: (produce: () => FactBatch) => void;
      const given = new Promise<() => FactBatch>((resolve) => (give = resolve));
      const stored = this.sdk.DBOS.runStep(async () => (await given)(), { name: 'facts' });
      stored.catch(() => undefined);
      return (produce) => (give(produce), stored);
    };
    let next = open();
    return (produce) => {
      const stored = next(produce);
      next = open();
      return stored;
    };
  }

  async stepsOf(segment: Segment, offset: number): Promise<FactBatch[]> {
    const steps = await this.call((DBOS) => DBOS.listWorkflowSteps(idOf(segment), { offset }));
    return (steps ?? []).map(({ output }) => (output as FactBatch | null) ?? NO_FACTS);
  }

  /** Fences whoever may still execute these segments. */
  async seal(segments: readonly Segment[]): Promise<void> {
    if (segments.length > 0) await this.call((DBOS) => DBOS.cancelWorkflows(segments.map(idOf)));
  }

  /** Deletes each run's segments, up to the given one. */
  async delete(lastSegments: readonly Segment[]): Promise<void> {
    const ids = lastSegments.flatMap(({ executionId, segment: last }) =>
      Array.from({ length: last + 1 }, (_, segment) => idOf({ executionId, segment })),
    );
    await this.call((DBOS) => DBOS.deleteWorkflows(ids));
  }

  /** True for what a step throws once its segment is sealed. */
  isFenced(error: unknown): boolean {
    const { DBOSWorkflowCancelledError, DBOSWorkflowConflictError } = this.sdk.Error;
    return error instanceof DBOSWorkflowCancelledError || error instanceof DBOSWorkflowConflictError;
  }

  async shutDown(): Promise<void> {
    try {
      await this.sdk.DBOS.shutdown();
    } finally {
      isInUse = false;
    }
  }

  private async call<T>(call: (DBOS: Sdk['DBOS']) => Promise<T>): Promise<T> {
    try {
      return await this.outside(call, this.sdk.DBOS);
    } catch (error) {
      throw databaseError(error);
    }
  }
}

const parseJson = (text: string | null | undefined): unknown => (text == null ? null : JSON.parse(text));

function dbosLogger({ database, logger }: DbosOptions): DLogger {
  const at = (level: keyof A2atLogger) => (entry: unknown) => log(logger, level, 'DBOS', { message: messageOf(entry) });
  // The lease reports an outage, once. DBOS would at each poll, and at each try of each run.
  const isNews = (entry: unknown) => database.lease.isReachable && !ROUTINE_WARNING.test(messageOf(entry));
  const warn = (entry: unknown) => at(isNews(entry) ? 'warn' : 'debug')(entry);
  return { debug: () => undefined, info: at('debug'), warn, error: at('error') };
}
