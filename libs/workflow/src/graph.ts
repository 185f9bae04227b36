import type { Workflow } from './model.js';

export const NO_STEP = -1;

/** A workflow's steps and edges by index. */
export interface WorkflowGraph {
  readonly indexOf: ReadonlyMap<string, number>;
  /** Per step, the target of each edge; NO_STEP where the edge ends the path. */
  readonly targets: readonly (readonly number[])[];
  /** Per step, in definition order. */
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

/** Every step after its predecessors. Steps on or behind a cycle are left out. */
export function topologicalOrder({ targets, predecessors }: WorkflowGraph): number[] {
  const waiting = predecessors.map((sources) => sources.length);
  const order = [...waiting.keys()].filter((step) => waiting[step] === 0);
  for (const step of order) {
    for (const target of targets[step]!) if (target !== NO_STEP && --waiting[target]! === 0) order.push(target);
  }
  return order;
}

/** Nearest first. */
export const ancestorsOf = ({ predecessors }: WorkflowGraph, steps: number | readonly number[]) =>
  reachedFrom([steps].flat(), predecessors);

export const descendantsOf = ({ targets }: WorkflowGraph, steps: readonly number[]) => reachedFrom(steps, targets);

function reachedFrom(steps: readonly number[], links: readonly (readonly number[])[]): number[] {
  const found = new Set(steps.flatMap((step) => links[step]!));
  for (const step of found) if (step !== NO_STEP) for (const linked of links[step]!) found.add(linked);
  found.delete(NO_STEP);
  return [...found];
}
