import type { Workflow } from './model.js';

export const NO_STEP = -1;

/** A workflow's steps and edges by index. */
export interface WorkflowGraph {
  readonly indexOf: ReadonlyMap<string, number>;
  /** For each step, the target of each of its edges, or NO_STEP where an edge ends the path. */
  readonly targets: readonly (readonly number[])[];
  /** For each step, the steps that lead to it, in the order of the definition. */
  readonly predecessors: readonly (readonly number[])[];
}

const graphs = new WeakMap<Workflow, WorkflowGraph>();

export function graphOf(workflow: Workflow): WorkflowGraph {
  const known = graphs.get(workflow);
  if (known) return known;
  const indexOf = new Map<string, number>();
  workflow.steps.forEach(({ name }, index) => {
    if (name && !indexOf.has(name)) indexOf.set(name, index);
  });
  const targets = workflow.steps.map(({ next }) => next.map(({ step }) => indexOf.get(step) ?? NO_STEP));
  const predecessors = workflow.steps.map((): number[] => []);
  targets.forEach((ofStep, source) => {
    for (const target of ofStep) if (target !== NO_STEP) predecessors[target]!.push(source);
  });
  const graph = { indexOf, targets, predecessors };
  graphs.set(workflow, graph);
  return graph;
}

/** The steps, each after its predecessors. Steps on or behind a cycle are left out. */
export function topologicalOrder({ targets, predecessors }: WorkflowGraph): number[] {
  const waiting = predecessors.map((sources) => sources.length);
  const order = [...waiting.keys()].filter((step) => waiting[step] === 0);
  for (const step of order) {
    for (const target of targets[step]!) if (target !== NO_STEP && --waiting[target]! === 0) order.push(target);
  }
  return order;
}

/** The steps from which a path leads to the given ones, nearest first. */
export const ancestorsOf = ({ predecessors }: WorkflowGraph, steps: number | readonly number[]) =>
  reachedFrom([steps].flat(), predecessors);

export const descendantsOf = ({ targets }: WorkflowGraph, steps: readonly number[]) => reachedFrom(steps, targets);

function reachedFrom(steps: readonly number[], links: readonly (readonly number[])[]): number[] {
  const found = new Set(steps.flatMap((step) => links[step]!));
  for (const step of found) if (step !== NO_STEP) for (const linked of links[step]!) found.add(linked);
  found.delete(NO_STEP);
  return [...found];
}
