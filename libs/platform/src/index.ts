export * from './abort.js';
export * from './backoff.js';
export * from './files.js';
export * from './forward-proxy.js';
export * from './logging.js';
export { countNegotiation, countNotification, noteTask, useOpenAnTelemetryNames } from './openan-telemetry.js';
export * from './optional-peer.js';
export * from './redaction.js';
export * from './telemetry.js';
