export * from './postgres-report-queue.js';
