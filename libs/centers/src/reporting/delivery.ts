import { backoffMs } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import type { OrchestrationClient } from '../orchestration-client.js';
import { eventTypeOf, executionEvent, type ExecutionEvent } from './execution-event.js';

export type ReportTarget = Pick<OrchestrationClient, 'report'>;

const MAX_RETRY_MS = 60_000;
// Centers lock an account after a few wrong passwords.
const REFUSED_LOGIN_RETRY_MS = 15 * 60_000;
/** @limit How long a run's report is tried again. */
const CENTER_WINDOW_MS = 7 * 24 * 60 * 60_000;

const REFUSALS_OF_A_RUN = ['SOURCE_MISMATCH', 'OWNER_MISMATCH', 'PSOP_FORBIDDEN'];
const IRREPLACEABLE = (['execution.started', 'execution.finished', 'execution.gap.declared'] as const).map(eventTypeOf);

/**
 * Sends one run's batch. Resolves with undefined once the center has it, or with the reason why the center will never
 * take this run. Rejects if a later try may succeed. If the center refuses a single event, a gap event is sent in its
 * place.
 */
export async function deliver(
  center: ReportTarget,
  batch: readonly ExecutionEvent[],
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    await center.report(batch, { signal });
    return undefined;
  } catch (error) {
    if (!A2atError.is(error)) throw error;
    const { httpStatus, reason, eventIndex } = error.code.startsWith('center.') ? error.details : {};
    const refused = typeof eventIndex === 'number' ? batch[eventIndex] : undefined;
    if (refused && !IRREPLACEABLE.includes(refused.type) && (httpStatus === 413 || httpStatus === 422)) {
      return deliver(center, batch.with(batch.indexOf(refused), gapInPlaceOf(refused)), signal);
    }
    const isFinal =
      [400, 409, 410, 413, 422].includes(httpStatus as number) || REFUSALS_OF_A_RUN.includes(reason as string);
    const isTooOld = batch.every(({ time }) => Date.parse(time) < Date.now() - CENTER_WINDOW_MS);
    if (isFinal || isTooOld) return error.message;
    throw error;
  }
}

function gapInPlaceOf(event: ExecutionEvent): ExecutionEvent {
  const data = { reason_code: 'permanent_rejection' };
  return executionEvent(event, Number(event.seq), { kind: 'execution.gap.declared', time: event.time, data });
}

/** How long to wait after this many failures in a row. */
export function retryDelayMs(error: unknown, failures: number, firstRetryMs: number): number {
  const { code, details } = A2atError.is(error) ? error : { code: '', details: undefined };
  const status = details?.httpStatus;
  if (code === 'auth.login_failed' && (status === 401 || status === 403)) return REFUSED_LOGIN_RETRY_MS;
  return backoffMs(failures, { firstMs: firstRetryMs, maxMs: MAX_RETRY_MS, maxRetryAfterMs: MAX_RETRY_MS }, error);
}
