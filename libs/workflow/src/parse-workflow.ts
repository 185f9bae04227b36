import { A2atError, parseDocument, snapshot } from '../../protocol/src/index.js';
import { MAX_REPORTED_PROBLEMS } from './field-reader.js';
import type { Workflow, WorkflowDefinition, WorkflowProblem } from './model.js';
import { readDefinition } from './read-definition.js';
import { validateWorkflow } from './validate-workflow.js';

/** Each checked workflow, with its warnings. */
const checked = new WeakMap<object, readonly WorkflowProblem[]>();

/**
 * Reads a PSOP from JSON or YAML text, or from an object, and returns a frozen copy. Throws `document.malformed`, or
 * `workflow.invalid` with every problem, and its step and place, in the message and in `details.problems`. `source`
 * names the file in those errors.
 */
export function parseWorkflow(textOrObject: string | WorkflowDefinition | object, source?: string): Workflow {
  if (checked.has(textOrObject as object)) return textOrObject as Workflow;
  const {
    workflow,
    problems: ofShape,
    warnings,
  } = typeof textOrObject === 'string'
    ? readText(textOrObject, source ?? 'The workflow')
    : readDefinition(textOrObject);
  const problems = ofShape.concat(validateWorkflow(workflow));
  if (problems.length > 0) {
    throw invalidWorkflow(
      source ?? (workflow.name ? `Workflow ${JSON.stringify(workflow.name)}` : 'The workflow'),
      problems,
    );
  }
  checked.set(workflow, warnings);
  return workflow;
}

export function withId(workflow: Workflow, id: string): Workflow {
  const named = parseWorkflow({ ...workflow, id });
  checked.set(named, warningsOf(workflow));
  return named;
}

/** The unknown keys that `parseWorkflow` passed over. */
export function warningsOf(workflow: Workflow): readonly WorkflowProblem[] {
  return checked.get(workflow) ?? [];
}

/** A YAML name such as `1.10` or `007` stays as it was typed, while in a subtask's input data it is a number. */
function readText(text: string, source: string): ReturnType<typeof readDefinition> {
  const spelled = readDefinition(parseDocument(text, source, { keepSpelling: true }));
  const hasData = spelled.workflow.steps.some(({ subtasks }) =>
    subtasks.some(({ input }) => input?.data !== undefined),
  );
  if (!hasData || spelled.problems.length > 0) return spelled;
  const typed = readDefinition(parseDocument(text, source)).workflow;
  const steps = spelled.workflow.steps.map((step, at) => {
    const subtasks = step.subtasks.map((subtask, index) =>
      subtask.input?.data === undefined
        ? subtask
        : Object.freeze({ ...subtask, input: typed.steps[at]!.subtasks[index]!.input }),
    );
    return Object.freeze({ ...step, subtasks: Object.freeze(subtasks) });
  });
  return { ...spelled, workflow: Object.freeze({ ...spelled.workflow, steps: Object.freeze(steps) }) };
}

export function invalidWorkflow(subject: string, problems: readonly WorkflowProblem[]): A2atError {
  const reported = problems.slice(0, MAX_REPORTED_PROBLEMS);
  const lines = reported.map(({ path, step, message }) =>
    step === undefined ? `- ${path}: ${message}` : `- step ${JSON.stringify(step)} (${path}): ${message}`,
  );
  if (problems.length > reported.length) lines.push(`- and ${problems.length - reported.length} more`);
  return new A2atError('workflow.invalid', [`${subject} is invalid:`, ...lines].join('\n'), {
    details: { problems: snapshot(reported, 'The problems') },
  });
}
