import type { Caller } from '../../protocol/src/index.js';
import { RunTrace, type TracedRun } from './run-trace.js';

/** The latest runs of this process. Past the bound, the oldest ended run goes first. */
export class RunLog {
  private readonly traces = new Map<string, RunTrace>();

  constructor(private readonly maxRuns: number) {}

  begin({ executionId, workflow, caller: { id, tenant } }: TracedRun): RunTrace {
    this.traces.delete(executionId);
    if (this.traces.size >= this.maxRuns) {
      const kept = [...this.traces.values()];
      const oldest = kept.find(({ endedAt }) => endedAt !== undefined) ?? kept[0];
      if (oldest) this.traces.delete(oldest.run.executionId);
    }
    const trace = new RunTrace({ executionId, workflow, caller: { id, tenant } });
    this.traces.set(executionId, trace);
    return trace;
  }

  /** Newest first; with a caller, only that caller's. */
  list(caller?: Caller): RunTrace[] {
    const isVisible = ({ run }: RunTrace) =>
      !caller || (run.caller.id === caller.id && run.caller.tenant === caller.tenant);
    return [...this.traces.values()].filter(isVisible).reverse();
  }
}
