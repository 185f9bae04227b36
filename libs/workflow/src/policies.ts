import { isRecord } from '../../protocol/src/index.js';
import { FieldReader } from './field-reader.js';
import type { StepPolicy, Workflow } from './model.js';
import { invalidWorkflow, parseWorkflow } from './parse-workflow.js';
import { readPolicy } from './read-policy.js';

/** Checks policies by step name, with no workflow at hand. Throws `workflow.invalid`, which names the `source`. */
export function parsePolicies(policies: unknown, source: string): ReadonlyMap<string, StepPolicy> {
  const reader = new FieldReader();
  const isByName = isRecord(policies);
  if (!isByName) reader.problem('policies', 'must be an object, with a policy for each step name');
  const entries = Object.entries(isByName ? policies : {}).map(([name, policy]) => {
    reader.stepName = name;
    return [name.trim(), readPolicy(reader, policy, 'policy')] as const;
  });
  if (reader.problems.length > 0) throw invalidWorkflow(source, reader.problems);
  return new Map(entries);
}

/**
 * Lays policies over a workflow's steps. Each part that is given, such as `retry`, replaces that part of the step's
 * own.
 */
export function withPolicies(workflow: Workflow, policies: unknown, source: string): Workflow {
  if (policies == null) return workflow;
  const byStep = parsePolicies(policies, source);
  const names = new Set(workflow.steps.map(({ name }) => name));
  const message = `is no step of ${JSON.stringify(workflow.id || workflow.name)}`;
  const strays = [...byStep.keys()].flatMap((step) => (names.has(step) ? [] : { path: 'policy', step, message }));
  if (strays.length > 0) throw invalidWorkflow(source, strays);
  const steps = workflow.steps.map((step) =>
    byStep.has(step.name) ? { ...step, policy: { ...step.policy, ...byStep.get(step.name) } } : step,
  );
  return parseWorkflow({ ...workflow, steps }, source);
}
