import type { Suspension } from '../../../workflow/src/index.js';
import type { Answer, RunFact } from './run-facts.js';

/** What a run's jobs need from their driver. */
export interface RunHost {
  /** The driver applies each fact, in order. */
  report(fact: RunFact): void;
  /** Like `report`, and resolves once the fact is stored. Only a driver whose runs outlive the process has it. */
  record?(fact: RunFact): Promise<void>;
  /** The value given to `resume`, or undefined once the wait has expired. */
  awaitAnswer(job: string, suspension: Suspension, signal: AbortSignal): Promise<Answer | undefined>;
}
