import { NO_STEP, type WorkflowGraph } from './graph.js';

/** One pass through a workflow's graph: which steps have all their incoming edges settled. Each edge is visited once. */
export class Frontier {
  private readonly unsettledEdges: number[];
  private readonly reached: Uint8Array;
  private readonly behindNewWork: Uint8Array;
  /** Those from `next` on have yet to start or be skipped. */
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

  /** The next settled step, or undefined where that one is skipped. */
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

  /** Notes that the step works in this pass, rather than standing from an earlier one. */
  markNewWork(step: number): void {
    this.behindNewWork[step] = 1;
  }

  isBehindNewWork(step: number): boolean {
    return this.behindNewWork[step] === 1;
  }
}
