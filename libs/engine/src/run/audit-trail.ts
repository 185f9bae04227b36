import { AbortCode, type JsonValue } from '../../../protocol/src/index.js';
import type { EventDraft, ExecutionResult, Failure, Suspension } from '../../../workflow/src/index.js';
import type { RetryFact, RunSpec, SubtaskFact } from './run-facts.js';

export type EndState = 'succeeded' | 'failed' | 'cancelled';

/**
 * Who did what to a run. `at` is in milliseconds since the epoch, and `actor` is absent where nobody was named, and
 * in the answers and cancels of stored format 1. By `type`:
 *
 * - `start`: its actor is the run's caller.
 * - `answer`: the wait under `key` in `step` got `value`.
 * - `timeout`: nobody answered that wait in time.
 * - `cancel`: with its `reason`. Only the first cancel counts.
 * - `retry`: with its `resend`.
 * - `undo`: one undo ended, with its `step`, `agent`, `taskId`, `itemIndex`, `success` and `error`.
 * - `end`: with the run's `state`, `error` and `errorCode`, and the `step` that failed it.
 */
export type AuditEntry = { readonly at: number; readonly actor?: string } & (
  | { readonly type: 'start' }
  | { readonly type: 'answer'; readonly step: string; readonly key: string; readonly value: JsonValue }
  | { readonly type: 'timeout'; readonly step: string; readonly key: string }
  | { readonly type: 'cancel'; readonly reason: string }
  | { readonly type: 'retry'; readonly resend: readonly string[] }
  | {
      readonly type: 'undo';
      readonly step: string;
      readonly agent: string;
      readonly taskId: string;
      readonly itemIndex?: number;
      readonly success: boolean;
      readonly error?: string;
    }
  | ({ readonly type: 'end'; readonly state: EndState; readonly step?: string } & Partial<Failure>)
);

export const endStateOf = ({ success, errorCode }: ExecutionResult): EndState =>
  success ? 'succeeded' : errorCode === AbortCode.cancelled ? 'cancelled' : 'failed';

/**
 * A run's audit entries. They follow from its facts alone, so they need no storage and are the same on every replica.
 */
export class AuditTrail {
  readonly entries: AuditEntry[] = [];
  private latestRetry: RetryFact | undefined;
  private failedStep: string | undefined;
  private isCancelled = false;

  constructor({ startedAt, caller }: RunSpec) {
    this.add({ at: startedAt, type: 'start' }, caller.id);
  }

  /** Set once the run has ended. */
  get end(): Extract<AuditEntry, { type: 'end' }> | undefined {
    const last = this.entries.at(-1)!;
    return last.type === 'end' ? last : undefined;
  }

  get retryUnderWay(): RetryFact | undefined {
    return this.end ? undefined : this.latestRetry;
  }

  waitEnded({ step, key }: Suspension, { outcome, actor, isUnanswered }: SubtaskFact, at: number): void {
    if (!outcome.success || isUnanswered) this.add({ at, type: 'timeout', step, key });
    else this.add({ at, type: 'answer', step, key, value: outcome.outputs[0] ?? null }, actor);
  }

  /** Notes only the first cancel, since a replica that takes the run over reports the same cancel again. */
  aborted({ error, errorCode }: Failure, actor: string | undefined, at: number): void {
    if (errorCode !== AbortCode.cancelled || this.isCancelled || this.end) return;
    this.isCancelled = true;
    this.add({ at, type: 'cancel', reason: error }, actor);
  }

  retried(fact: RetryFact, at: number): void {
    [this.latestRetry, this.failedStep, this.isCancelled] = [fact, undefined, false];
    this.add({ at, type: 'retry', resend: fact.resend }, fact.actor);
  }

  note({ type, data }: EventDraft, at: number): void {
    if (type === 'error' && !data.handled) this.failedStep ??= data.step;
    if (type !== 'task_response' || !data.undo || data.retryInMs !== undefined) return;
    const { step, agent, taskId, itemIndex, success, error } = data;
    const item = itemIndex === undefined ? undefined : { itemIndex };
    this.add({ at, type: 'undo', step, agent, taskId, ...item, success, ...(error && { error }) });
  }

  ended(result: ExecutionResult, at: number): void {
    const { success, error, errorCode } = result;
    const state = endStateOf(result);
    const step = state === 'failed' ? this.failedStep : undefined;
    this.add({ at, type: 'end', state, ...(step && { step }), ...(!success && { error, errorCode }) });
  }

  private add(entry: AuditEntry, actor?: string): void {
    this.entries.push(Object.freeze(actor ? { ...entry, actor } : entry));
  }
}
