import { Inject, Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import type { OrchestrationClient } from '../../../centers/src/index.js';
import { ExecutionReporter } from '../../../centers/src/reporting/index.js';
import type { Settings } from '../../../config/src/index.js';
import type { DurableStore } from '../../../durable/src/index.js';
import { PostgresReportQueue } from '../../../durable/src/reporting/index.js';
import { WorkflowRunner } from '../../../engine/src/index.js';
import { reportingObserver } from '../../../engine/src/reporting/index.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { REPORT_TARGET } from '../center.providers.js';
import { DURABLE_STORE } from '../durable/index.js';
import { OpenClients } from '../open-clients.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from '../tokens.js';

/** Reports runs to the orchestration center, where `orchestration.reporting.enabled` asks for that. */
@Injectable()
export class RunReporting implements BeforeApplicationShutdown {
  private readonly reporter: ExecutionReporter | undefined;

  constructor(
    @Inject(A2AT_SETTINGS) settings: Settings,
    @Inject(A2AT_LOGGER) logger: A2atLogger,
    @Inject(REPORT_TARGET) center: OrchestrationClient,
    @Inject(WorkflowRunner) runner: WorkflowRunner,
    @Inject(DURABLE_STORE) store: DurableStore | undefined,
    @Inject(OpenClients) open: OpenClients,
  ) {
    const { enabled, maxQueuedEvents, token, source, summaries } = settings.orchestration.reporting;
    if (!enabled && token) {
      log(logger, 'warn', 'CONFIG', { key: 'a2at.orchestration.reporting.token', fix: 'it is unused; set enabled' });
    }
    if (!enabled) return;
    const queue = store && new PostgresReportQueue(store.database);
    this.reporter = open.keep(new ExecutionReporter({ center, queue, maxQueuedEvents, logger }));
    runner.observe(reportingObserver(this.reporter, { source, summaries }));
  }

  /** After the runs have ended, and before the database and the center's client close. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.reporter?.close();
  }
}
