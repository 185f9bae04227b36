import type { Suspension } from '../../../workflow/src/index.js';
import type { Answer, RunFact } from './run-facts.js';

/** What a run's jobs need from their driver. */
export interface RunHost {
  /** Hands a fact to the driver, which applies the facts in order. */
  report(fact: RunFact): void;
  /**
   * Like `report`, but resolves once the fact is stored. Only a driver whose runs outlive the process has this method.
   */
  record?(fact: RunFact): Promise<void>;
  /** The value given to `resume`, or undefined once the wait has expired. */
  awaitAnswer(job: string, suspension: Suspension, signal: AbortSignal): Promise<Answer | undefined>;
}
