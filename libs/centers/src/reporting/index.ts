export type { ExecutionEvent, ExecutionEventKind, ReportEntry } from './execution-event.js';
export * from './execution-reporter.js';
export * from './report-queue.js';
