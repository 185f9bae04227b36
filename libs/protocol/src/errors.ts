import type { A2atErrorCode } from './error-codes/index.js';
import type { JsonObject } from './json.js';

export * from './error-codes/index.js';

const BRAND = Symbol.for('nestjs-a2at.error');
const MAX_CAUSE_DEPTH = 16;

export interface A2atErrorOptions {
  readonly cause?: unknown;
  readonly details?: JsonObject;
}

/** Every error of this package. Match on `code`: messages may change, codes do not. */
export class A2atError extends Error {
  override name = 'A2atError';
  readonly details: JsonObject;

  constructor(
    readonly code: A2atErrorCode,
    message: string,
    options: A2atErrorOptions = {},
  ) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.details = options.details ?? {};
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Like `instanceof`, but also true for an error from a second installed copy of the package. */
  static is(error: unknown): error is A2atError {
    return typeof error === 'object' && error !== null && BRAND in error;
  }
}

/** Thrown by the host from a callback. Its code, message and details reach the run's history as they are. */
export class BusinessFailure extends A2atError {
  override name = 'BusinessFailure';

  constructor(code: string, message: string, details?: JsonObject, options: { cause?: unknown } = {}) {
    super(code, message, { ...options, details });
  }

  /** The first BusinessFailure in an error's chain of causes. */
  static findIn(error: unknown): BusinessFailure | undefined {
    return causesOf(error).find(
      (link): link is BusinessFailure => A2atError.is(link) && link.name === 'BusinessFailure',
    );
  }
}

/** The error and its causes, outermost first. */
export function causesOf(error: unknown): unknown[] {
  const chain: unknown[] = [];
  for (let link = error; link != null && chain.length < MAX_CAUSE_DEPTH; link = (link as Error).cause) chain.push(link);
  return chain;
}

export const hasCode = (error: unknown, ...codes: A2atErrorCode[]) => A2atError.is(error) && codes.includes(error.code);

export function messageOf(error: unknown): string {
  const message = (error as Partial<Error> | null | undefined)?.message;
  if (typeof message === 'string') return message;
  // `String` throws for an object without a prototype.
  return typeof error === 'object' && error && !('toString' in error) ? '[object]' : String(error);
}

/** The codes that `signal.reason` carries when this package aborts work. */
export const AbortCode = {
  /** Somebody asked to stop. Remote tasks are cancelled. */
  cancelled: 'workflow.cancelled',
  /** A deadline passed. Remote tasks are cancelled. */
  timeout: 'workflow.timeout',
  /** The process is closing, and nobody will go on with the work. Remote tasks are cancelled. */
  shutdown: 'app.shutdown',
  /** Another replica goes on with the work. Remote tasks are left running. */
  handover: 'app.handover',
} as const;

/** Why a signal aborted, as a coded error: a foreign reason counts as a cancel, a TimeoutError as a deadline. */
export function abortErrorOf(signal: AbortSignal): A2atError {
  const reason: unknown = signal.reason;
  if (A2atError.is(reason)) return reason;
  return (reason as Partial<Error> | undefined)?.name === 'TimeoutError'
    ? new A2atError(AbortCode.timeout, 'The deadline passed', { cause: reason })
    : new A2atError(AbortCode.cancelled, 'Cancelled', { cause: reason });
}
