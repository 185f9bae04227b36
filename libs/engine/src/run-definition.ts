import { AbortScope } from '../../platform/src/index.js';
import { A2atError, AbortCode, abortErrorOf } from '../../protocol/src/index.js';
import { parseWorkflow, type Failure, type Workflow, type WorkflowDefinition } from '../../workflow/src/index.js';
import type { Dispatch } from './dispatch/dispatch-gate.js';
import type { RunSpec } from './run/run-facts.js';
import { checkRolesResolved, type WorkflowSource } from './workflow-source.js';

/** Each way in which a run may name its workflow, strongest first. */
export interface WorkflowChoice {
  readonly workflowText?: string;
  readonly workflow?: string | WorkflowDefinition | Workflow;
  readonly dispatch: Dispatch | undefined;
  readonly intent: string;
}

const INVALID_DEFINITION = ['workflow.invalid', 'document.malformed', 'dispatch.invalid', 'dispatch.refused'];

/**
 * Finds and checks a run's workflow. An invalid definition, or a cancel by `signal`, gives a refusal, with which the
 * run fails before its first step. An abort of `closing` only stops the search, and is thrown.
 */
export async function definitionFor(
  { workflowText, workflow: given, dispatch, intent }: WorkflowChoice,
  source: WorkflowSource,
  withPolicies: (workflow: Workflow) => Workflow,
  signal: AbortSignal,
  closing: AbortSignal,
): Promise<Pick<RunSpec, 'workflow' | 'refusal'>> {
  const scope = new AbortScope({ parents: [signal, closing] });
  try {
    const find = (id?: string) => source(id, intent, scope.signal);
    const named = workflowText ?? (typeof given === 'string' ? await find(given) : given);
    const found = named ?? (await dispatch?.workflow(find)) ?? (await find());
    if (signal.aborted) throw abortErrorOf(signal);
    const workflow = withPolicies(parseWorkflow(found));
    checkRolesResolved(workflow);
    return { workflow };
  } catch (thrown) {
    const error = signal.aborted ? abortErrorOf(signal) : thrown;
    const isRefusal = A2atError.is(error) && (signal.aborted || INVALID_DEFINITION.includes(error.code));
    if (!isRefusal || error.code === AbortCode.handover) throw error;
    const { id = '', name = id } = typeof given === 'string' ? { id: given } : (given ?? {});
    return {
      workflow: { id: String(id), name: String(name), description: '', steps: [] },
      refusal: failureOf(error),
    };
  } finally {
    scope.dispose();
  }
}

export function failureOf({ message, code }: A2atError): Failure {
  // `app.handover` would leave remote tasks running for the next replica. A cancelled run has no next replica.
  return { error: message, errorCode: code === AbortCode.handover ? AbortCode.shutdown : code };
}
