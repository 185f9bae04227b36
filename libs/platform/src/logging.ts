import { causesOf, messageOf } from '../../protocol/src/index.js';
import { framesOf, redactText } from './redaction.js';

/** Where log lines go. `console`, pino and winston all fit. */
export interface A2atLogger {
  debug(line: string): void;
  info(line: string): void;
  warn(line: string): void;
  error(line: string): void;
}

export type LogFields = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** @limit A field of a log line, other than a body in the PROTOCOL log. */
const MAX_FIELD_CHARS = 2_000;

/** Warnings and errors on the console, for a program that passes no logger. */
export const defaultLogger: A2atLogger = {
  debug: () => undefined,
  info: () => undefined,
  warn: (line) => console.warn(line),
  error: (line) => console.error(line),
};

/**
 * Writes `TAG key=value …`. Values are redacted, cut and quoted, so that nobody's text can forge a line.
 * A logger that throws changes nothing.
 */
export function log(logger: A2atLogger, level: keyof A2atLogger, tag: string, fields: LogFields = {}): void {
  write(logger, level, logLine(tag, fields));
}

/** Logs an unexpected error with its causes and stack frames. */
export function logError(logger: A2atLogger, tag: string, error: unknown, fields: LogFields = {}): void {
  const line = logLine(tag, { ...fields, error: causesOf(error).map(messageOf).join(': ') });
  write(logger, 'error', [line, ...framesOf(error)].join('\n'));
}

export function logLine(tag: string, fields: LogFields): string {
  const pairs = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${quoted(value)}`,
  );
  return [tag, ...pairs].join(' ');
}

function quoted(value: NonNullable<LogFields[string]>): string {
  const redacted = redactText(String(value));
  const text = redacted.length > MAX_FIELD_CHARS ? `${redacted.slice(0, MAX_FIELD_CHARS)}…` : redacted;
  return /^[\w./:@+,-]+$/.test(text) ? text : JSON.stringify(text);
}

function write(logger: A2atLogger, level: keyof A2atLogger, line: string): void {
  try {
    logger[level](line);
  } catch {
    // There is nowhere left to report a broken logger.
  }
}
