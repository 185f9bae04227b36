import { NO_STEP, type WorkflowGraph } from './graph.js';

/**
 * Tracks, for one pass through a workflow, which steps have all their incoming edges settled. It visits each edge once.
 */
export class Frontier {
  private readonly unsettledEdges: number[];
  private readonly reached: Uint8Array;
  private readonly behindNewWork: Uint8Array;
  /** The settled steps, in order. Those from position `next` on have yet to be started or skipped. */
  private readonly settled: number[] = [];
  private next = 0;

  constructor(private readonly graph: WorkflowGraph) {
    this.unsettledEdges = graph.predecessors.map((sources) => sources.length);
    this.reached = new Uint8Array(graph.targets.length);
    this.behindNewWork = new Uint8Array(graph.targets.length);
    this.unsettledEdges.forEach((count, step) => {
      if (count > 0) return;
      this.reached[step] = 1;
      this.settled.push(step);
    });
  }

  get hasSteps(): boolean {
    return this.next < this.settled.length;
  }

  /** Takes the next settled step. If no taken edge leads to it, the step is skipped and the result is undefined. */
  take(): number | undefined {
    const step = this.settled[this.next++]!;
    if (this.reached[step]) return step;
    this.graph.targets[step]!.forEach((_, edge) => this.settle(step, edge, false));
    return undefined;
  }

  settle(step: number, edge: number, isTaken: boolean): void {
    const target = this.graph.targets[step]![edge]!;
    if (target === NO_STEP) return;
    if (isTaken) this.reached[target] = 1;
    this.behindNewWork[target]! |= this.behindNewWork[step]!;
    if (--this.unsettledEdges[target]! === 0) this.settled.push(target);
  }

  /** Notes that the step runs in this pass, instead of keeping the results of an earlier pass. */
  markNewWork(step: number): void {
    this.behindNewWork[step] = 1;
  }

  isBehindNewWork(step: number): boolean {
    return this.behindNewWork[step] === 1;
  }
}
