import { MessageContent, type JsonValue } from '../../../../libs/protocol/src/index.js';
import {
  RouteDecision,
  TaskResult,
  type ControlPoint,
  type TaskRequest,
  type Workflow,
} from '../../../../libs/workflow/src/index.js';
import { usageError } from '../session.js';
import type { Items } from './run-items.js';

export interface RouteFlags {
  readonly mock?: boolean;
  readonly allow?: readonly string[];
  readonly deny?: readonly string[];
}

/** Stands in for the app's ControlPoint: it passes text and results on, and judges nothing. */
export function controlPointOf(workflow: Workflow, items: Items, flags: RouteFlags) {
  const isAllowed = routesOf(workflow, flags);
  const localSteps = localStepsOf(workflow);
  return {
    onItems: ({ stepName }) => items.get(stepName)!,
    onTask(request) {
      const { runtimeIntent } = request.workflowInput;
      const upstream = upstreamOutputsOf(request);
      const intent = runtimeIntent ? [{ text: runtimeIntent }] : [];
      return MessageContent.of({
        parts: [
          request.input,
          ...itemPartOf(request),
          ...intent,
          ...(upstream.length > 0 ? [{ data: { upstream } }] : []),
        ],
      });
    },
    onSelfTask: (request) => TaskResult.success(upstreamOutputsOf(request)),
    onRoute: ({ stepName, nextStep }) => (isAllowed(stepName, nextStep) ? RouteDecision.allow() : RouteDecision.deny()),
    onUndo: (request) =>
      localSteps.has(request.stepName)
        ? TaskResult.success()
        : MessageContent.of({ parts: [{ text: `Undo: ${request.instruction}` }, ...itemPartOf(request)] }),
  } satisfies ControlPoint;
}

export const localStepsOf = ({ steps }: Workflow) =>
  new Set(steps.flatMap(({ name, type }) => (type === 'SelfLoop' ? name : [])));

const itemPartOf = ({ item }: TaskRequest) => (item === undefined ? [] : [{ data: { item } }]);

/** Each value once, since a local step repeats what it was given. */
function upstreamOutputsOf({ workflowInput }: TaskRequest): JsonValue[] {
  const outputs = workflowInput.upstreamResults.flatMap(({ taskResults }) =>
    taskResults.flatMap((task) => task.outputs),
  );
  return [...new Map(outputs.map((output) => [JSON.stringify(output), output])).values()];
}

/** Every condition is settled before the first task goes out, since a run that stops halfway may have changed a network. */
function routesOf(
  { steps }: Workflow,
  { mock, allow = [], deny = [] }: RouteFlags,
): (from: string, to: string) => boolean {
  const namesOf = (from: string, to: string) => [`${from}:${to}`, to, 'all'];
  const edges = steps.flatMap(({ name, next }) =>
    next.flatMap(({ step, condition }) => (condition ? { from: name, to: step, condition } : [])),
  );
  const known = new Set(['all', ...edges.flatMap(({ from, to }) => namesOf(from, to))]);
  for (const name of [...allow, ...deny]) {
    if (!known.has(name)) throw usageError(`${JSON.stringify(name)} is no conditional edge of this workflow`);
    if (allow.includes(name) && deny.includes(name))
      throw usageError(`${JSON.stringify(name)} is both allowed and denied`);
  }
  const ruleFor = (from: string, to: string) =>
    namesOf(from, to).find((name) => allow.includes(name) || deny.includes(name));
  const open = edges.filter(({ from, to }) => ruleFor(from, to) === undefined);
  if (open.length > 0 && !mock) {
    const lines = open.map(({ from, to, condition }) => `  ${from}:${to}  if ${JSON.stringify(condition)}`);
    throw usageError(['Decide these edges with --allow or --deny:', ...lines].join('\n'));
  }
  return (from, to) => !deny.includes(ruleFor(from, to) ?? '');
}
