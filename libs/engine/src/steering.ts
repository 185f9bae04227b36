import { A2atError, type Caller } from '../../protocol/src/index.js';
import type { RetryFact } from './run/run-facts.js';
import type { RunState } from './run/run-state.js';

/** Whose runs a method of `WorkflowRunner` may find. */
export interface RunLookup {
  /** Only this caller's runs are found. Without it, anybody's. */
  readonly caller?: Caller;
}

/** Who answers, cancels or retries a run. */
export interface RunAction extends RunLookup {
  /** The name for the audit trail, in at most 1,000 characters. By default the id of `caller`. */
  readonly actor?: string;
}

/** The options of `WorkflowRunner.retry`. */
export interface RetryOptions extends RunAction {
  /** The task ids, from `status().unknown`, of work that may have been done and yet is to be sent again. */
  readonly resend?: readonly string[];
}

const MAX_ACTOR_LENGTH = 1000;

export function actorOf({ caller, actor = caller?.id }: RunAction): string | undefined {
  if (actor === undefined || (typeof actor === 'string' && actor.length <= MAX_ACTOR_LENGTH)) return actor;
  throw new A2atError('workflow.invalid_options', `actor must be a string of at most ${MAX_ACTOR_LENGTH} characters`);
}

export function retryFactOf(options: RetryOptions): RetryFact {
  const { resend = [] } = options;
  if (!Array.isArray(resend) || !resend.every((taskId) => typeof taskId === 'string')) {
    throw new A2atError('workflow.invalid_options', 'resend must be an array of task ids');
  }
  return { kind: 'retry', resend: Object.freeze([...new Set(resend)]), actor: actorOf(options) };
}

/**
 * Returns false where a retry under way already does all that this one would. Throws if the run cannot be retried like
 * this.
 */
export function isRetryNeeded(state: RunState, fact: RetryFact): boolean {
  const { retryUnderWay } = state.audit;
  if (retryUnderWay) checkJoin(retryUnderWay, fact);
  else state.checkRetry(fact.resend);
  return !retryUnderWay;
}

/** Throws unless the second retry can join the first, which it can if it resends nothing more. */
export function checkJoin(first: RetryFact, second: RetryFact): void {
  const resent = new Set(first.resend);
  if (second.resend.every((taskId) => resent.has(taskId))) return;
  throw new A2atError('workflow.not_retryable', 'Another retry came first, and it does not resend all that this names');
}
