import { logError, type A2atLogger, type LogFields } from './logging.js';

/** Calls a listener. What it throws, or rejects with, is logged and changes nothing. */
export function callSafely<T>(
  logger: A2atLogger,
  tag: string,
  listener: (value: T) => unknown,
  value: T,
  fields?: () => LogFields,
): void {
  try {
    const returned = listener(value);
    if (returned instanceof Promise) returned.catch((error: unknown) => logError(logger, tag, error, fields?.()));
  } catch (error) {
    logError(logger, tag, error, fields?.());
  }
}
