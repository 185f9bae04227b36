import type { ControlPoint, Failure, Workflow } from '../../../workflow/src/index.js';

/**
 * Refuses a run whose policies need a callback that the control point lacks, so that no change begins that could not be
 * finished or undone.
 */
export function refusalOfMissingCallback({ steps }: Workflow, point: ControlPoint): Failure | undefined {
  for (const { name, policy } of steps) {
    const needs =
      policy?.forEach && !point.onItems
        ? ['for_each', 'onItems']
        : policy?.undo && !point.onUndo
          ? ['undo', 'onUndo']
          : undefined;
    if (!needs) continue;
    const error = `Step ${JSON.stringify(name)} has the policy ${needs[0]}, and the control point has no ${needs[1]}`;
    return { error, errorCode: 'workflow.missing_callback' };
  }
  return undefined;
}
