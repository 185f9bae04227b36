export * from './run-reporting.js';
