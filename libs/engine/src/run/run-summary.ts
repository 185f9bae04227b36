import type { JsonValue } from '../../../protocol/src/index.js';
import type { Suspension } from '../../../workflow/src/index.js';
import type { RunState } from './run-state.js';
import { stateOf, type RunStatus } from './run-status.js';

/** A run in a list. Times are in milliseconds since the epoch. `status()` has whatever is cut here. */
export interface RunSummary {
  /** The id that was given, or one of ours. */
  readonly runId: string;
  /** The engine's own id for the run. */
  readonly executionId: string;
  /** The workflow that it executes. */
  readonly workflow: { readonly id: string; readonly name: string };
  /** The first 1,000 characters of its intent. */
  readonly intent: string;
  /** Who started it. */
  readonly caller: { readonly id: string; readonly tenant?: string };
  /** The A2A task that the run is bound to. */
  readonly taskId?: string;
  /** As in `RunStatus`. */
  readonly state: RunStatus['state'];
  /** When it began. */
  readonly startedAt: number;
  /** When it ended. */
  readonly endedAt?: number;
  /** The first 1,000 characters of its error. */
  readonly error?: string;
  /** That error's code. */
  readonly errorCode?: string;
  /** The step that failed the run. */
  readonly failedStep?: string;
  /** How often the run has been retried. */
  readonly retries: number;
  /** The first five waits for a person. A prompt of over 2,000 characters as JSON is left out. */
  readonly waiting: readonly (Omit<Suspension, 'prompt'> & { readonly prompt?: JsonValue })[];
  /** How many waits for a person it has in all. */
  readonly waitingCount: number;
  /** When a suspended run goes on by itself. */
  readonly wakesAt?: number;
}

const MAX_TEXT_LENGTH = 1000;
const MAX_PROMPT_LENGTH = 2000;
const MAX_WAITS = 5;

export function summaryOf(run: RunState): RunSummary {
  const { runId, executionId, workflow, runtimeIntent, caller, taskId, startedAt } = run.spec;
  const { waiting } = run;
  const { end } = run.audit;
  const state = stateOf(run, run.result);
  return {
    runId,
    executionId,
    workflow: { id: workflow.id, name: workflow.name },
    intent: cut(runtimeIntent),
    caller: { id: caller.id, tenant: caller.tenant },
    taskId,
    state,
    startedAt,
    endedAt: end?.at,
    error: end?.error && cut(end.error),
    errorCode: end?.errorCode,
    failedStep: end?.step,
    retries: run.scheduler.retries,
    waiting: waiting
      .slice(0, MAX_WAITS)
      .map(({ prompt, ...wait }) => (JSON.stringify(prompt).length > MAX_PROMPT_LENGTH ? wait : { ...wait, prompt })),
    waitingCount: waiting.length,
    wakesAt: state === 'suspended' ? run.idleUntil : undefined,
  };
}

/** A URL that is cut before its `@` loses what follows the scheme, since redaction would not know it for a password. */
function cut(text: string): string {
  const whole = String(text);
  return whole.length <= MAX_TEXT_LENGTH ? whole : whole.slice(0, MAX_TEXT_LENGTH).replace(/:\/\/[^\s/]*$/, '://');
}
