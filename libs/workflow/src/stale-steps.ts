import { ancestorsOf, descendantsOf, graphOf } from './graph.js';
import type { Workflow } from './model.js';
import type { StepRun } from './step-run.js';

/**
 * The steps that a retry must run again although they succeeded. A step after an undone step saw a change that is gone.
 * A sleep before a step with `undo` waited for a maintenance window that may have closed since.
 */
export function staleSteps(workflow: Workflow, steps: readonly StepRun[]): StepRun[] {
  const graph = graphOf(workflow);
  const undone = steps.flatMap(({ index, wasUndone }) => (wasUndone ? index : []));
  const changes = workflow.steps.flatMap(({ policy }, index) => (policy?.undo ? index : []));
  const behindUndone = new Set(descendantsOf(graph, undone));
  const aheadOfChange = new Set(ancestorsOf(graph, changes));
  return steps.filter(({ index, hasSlept }) => behindUndone.has(index) || (hasSlept && aheadOfChange.has(index)));
}
