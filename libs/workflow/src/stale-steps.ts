import { ancestorsOf, descendantsOf, graphOf } from './graph.js';
import type { Workflow } from './model.js';
import type { StepRun } from './step-run.js';

/**
 * The steps whose success a retry of the run must not rely on: those behind an undone step, which saw a change that is
 * gone, and sleeps ahead of a step with `undo`, whose window may have closed.
 */
export function staleSteps(workflow: Workflow, steps: readonly StepRun[]): StepRun[] {
  const graph = graphOf(workflow);
  const undone = steps.flatMap(({ index, wasUndone }) => (wasUndone ? index : []));
  const changes = workflow.steps.flatMap(({ policy }, index) => (policy?.undo ? index : []));
  const behindUndone = new Set(descendantsOf(graph, undone));
  const aheadOfChange = new Set(ancestorsOf(graph, changes));
  return steps.filter(({ index, hasSlept }) => behindUndone.has(index) || (hasSlept && aheadOfChange.has(index)));
}
