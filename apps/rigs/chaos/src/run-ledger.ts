import type { ReplicaNews } from './vocabulary.js';

export interface RunSighting {
  readonly runId: string;
  readonly executionIds: Set<string>;
  /** Undefined between owners, and after the end. */
  owner: string | undefined;
  hasWaited: boolean;
  hasEnded: boolean;
  orphanedAt: number | undefined;
}

/** Which replica executes which workflow, as the replicas tell it. */
export class RunLedger {
  /** From a SIGKILL until another replica executed the run. */
  readonly takeoversMs: number[] = [];
  private readonly runs = new Map<string, RunSighting>();

  of(workflowId: string): RunSighting | undefined {
    return this.runs.get(workflowId);
  }

  countOn(replica: string): number {
    return [...this.runs.values()].filter(({ owner }) => owner === replica).length;
  }

  /** A run that no task began has its workflow's id for its run id. */
  hasTaskRunOn(replica: string): boolean {
    return [...this.runs].some(([workflowId, { owner, runId }]) => owner === replica && runId !== workflowId);
  }

  note(replica: string, { kind, workflowId, runId, executionId, at }: Exclude<ReplicaNews, { kind: 'moment' }>): void {
    const fresh = { owner: undefined, hasWaited: false, hasEnded: false, orphanedAt: undefined };
    const run = this.runs.get(workflowId) ?? { runId, executionIds: new Set(), ...fresh };
    this.runs.set(workflowId, run);
    run.executionIds.add(executionId);
    if (kind === 'waiting') run.hasWaited = true;
    if (kind === 'ended') Object.assign(run, { hasEnded: true, owner: undefined, orphanedAt: undefined });
    if (kind !== 'executing' || run.hasEnded) return;
    if (run.orphanedAt !== undefined && at > run.orphanedAt) this.takeoversMs.push(at - run.orphanedAt);
    Object.assign(run, { owner: replica, orphanedAt: undefined });
  }

  /** Where no replica is left, the wait is for one to start, which says nothing of a takeover. */
  stopTiming(): void {
    for (const run of this.runs.values()) run.orphanedAt = undefined;
  }

  noteKill(replica: string): void {
    for (const run of this.runs.values())
      if (run.owner === replica) Object.assign(run, { owner: undefined, orphanedAt: Date.now() });
  }
}
