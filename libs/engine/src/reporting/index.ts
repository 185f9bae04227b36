import type { ExecutionReporter } from '../../../centers/src/reporting/index.js';
import type { RunObserver } from '../run-observers.js';
import { RunReport } from './run-report.js';

export interface ReportingOptions {
  /** The host's own name at the center, in place of the one that comes with a workflow. */
  readonly source?: string;
  readonly summaries?: boolean;
}

/**
 * An observer that reports runs to the orchestration center. It reports only workflows that came from the center, since
 * a report needs their revision.
 */
export function reportingObserver(reporter: ExecutionReporter, options: ReportingOptions = {}): RunObserver {
  return (run) => {
    if (run.dispatch === 'proven') return undefined;
    const { revision, executionReportingSource } = run.workflow;
    const source = options.source ?? executionReportingSource;
    const record = revision && source ? reporter.begin({ source, subject: run.executionId }) : undefined;
    if (!record) return undefined;
    const report = new RunReport(run, options.summaries);
    return (event) => report.entriesOf(event).forEach((entry) => record(entry));
  };
}
