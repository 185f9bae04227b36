import type { ExecutionReporter } from '../../../centers/src/reporting/index.js';
import type { RunObserver } from '../run-observers.js';
import { RunReport } from './run-report.js';

/** For `WorkflowRunner.observe`. Only a workflow that came from the center has the two values that a report needs. */
export function reportingObserver(reporter: ExecutionReporter): RunObserver {
  return (run) => {
    if (run.dispatch === 'proven') return undefined;
    const { revision, executionReportingSource: source } = run.workflow;
    const record = revision && source ? reporter.begin({ source, subject: run.executionId }) : undefined;
    if (!record) return undefined;
    const report = new RunReport(run);
    return (event) => report.entriesOf(event).forEach((entry) => record(entry));
  };
}
