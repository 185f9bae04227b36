import type { RunStatus } from '../../engine/src/index.js';
import { redactValue } from '../../platform/src/index.js';
import type { WorkflowStep } from '../../workflow/src/index.js';
import { culpritOf, summaryOf } from './messages.js';
import type { RunTrace, StepTrace, TryTrace } from './run-trace.js';
import type { RunView, State, StepView, TryFilter, TryPage } from './views.js';

/** @limit The tries on one page. */
const TRIES_PER_PAGE = 50;

const isFailed = ({ state }: TryTrace) => state === 'failed';
const isOpen = ({ endedAt }: TryTrace) => endedAt === undefined;

export const TRY_FILTERS: Record<TryFilter, (trace: TryTrace) => boolean> = {
  all: () => true,
  failed: isFailed,
  open: isOpen,
  undo: ({ undo }) => undo === true,
};

export function runView(status: RunStatus, trace: RunTrace): RunView {
  const { executionId, runId, workflow, caller, state, startedAt, result, phase, waiting, missingControlPoint } =
    status;
  const positions = new Map(workflow.steps.map(({ name }, index) => [name, index]));
  const view: RunView = {
    ...{ executionId, runId, state, phase, startedAt, endedAt: result && trace.endedAt, waiting, missingControlPoint },
    workflow: { id: workflow.id, name: workflow.name },
    intent: status.intent ?? '',
    caller: { id: caller.id, tenant: caller.tenant },
    error: result?.error,
    errorCode: result?.errorCode,
    cause: state === 'failed' ? causeOf(workflow.steps, trace) : undefined,
    retries: status.retries ?? 0,
    mayRetry: state === 'failed' && workflow.steps.length > 0,
    active: status.active ?? [],
    unknown: (status.unknown ?? []).map(({ step, taskId, task, agent, itemIndex, attempt, undo }) => ({
      ...{ step, taskId, task, agent, itemIndex, attempt, undo },
    })),
    isPartial: !trace.hasFirstEvent,
    steps: workflow.steps.map((step) => stepView(step, trace.steps.get(step.name), positions, result !== undefined)),
  };
  // The run's id and the waits' keys are not redacted, since an action must name them.
  return { ...redactValue(view), runId, waiting: waiting.map((wait) => ({ ...redactValue(wait), key: wait.key })) };
}

export function tryPage(step: StepTrace | undefined, filter: TryFilter, offset: number): TryPage {
  const tries = step?.tries ?? [];
  const count = (name: TryFilter) => tries.filter(TRY_FILTERS[name]).length;
  const page = tries.filter(TRY_FILTERS[filter]).slice(offset, offset + TRIES_PER_PAGE);
  return {
    counts: { all: tries.length, failed: count('failed'), open: count('open'), undo: count('undo') },
    pageSize: TRIES_PER_PAGE,
    tries: page.map((trace) => {
      const { events, dropped, response, ...rest } = trace;
      return { ...redactValue(rest), outcomeUnknown: response?.outcomeUnknown, summary: summaryOf(trace) };
    }),
  };
}

function causeOf(steps: readonly WorkflowStep[], trace: RunTrace): RunView['cause'] {
  const step = steps.findIndex(({ name }) => name === trace.failedStep);
  if (step < 0) return undefined;
  const { failure, tries } = trace.steps.get(trace.failedStep!)!;
  if (failure?.next !== undefined) return { step, culprit: "This app's onRoute" };
  const response = tries.findLast((each) => isFailed(each) && !each.undo)?.response;
  return { step, culprit: response ? culpritOf(response, steps[step]!.type === 'SelfLoop') : 'This app' };
}

function stepView(
  { name, type, subtasks, next }: WorkflowStep,
  trace: StepTrace | undefined,
  positions: ReadonlyMap<string, number>,
  hasRunEnded: boolean,
): StepView {
  const tries = trace?.tries ?? [];
  const undos = tries.filter(({ undo }) => undo);
  const work = trace ? standingWork(tries) : undefined;
  const agents = new Set([...tries, ...(tries.length > 0 ? [] : subtasks)].map(({ agent }) => agent));
  return {
    name,
    type,
    state: trace ? stateOf(trace, work!.failedUndos, hasRunEnded) : hasRunEnded ? 'skipped' : 'pending',
    startedAt: trace?.startedAt,
    endedAt: trace?.endedAt ?? (hasRunEnded ? (tries.at(-1)?.endedAt ?? trace?.startedAt) : undefined),
    agents: type === 'SelfLoop' ? [] : [...agents].filter(Boolean),
    items: trace?.itemCount === undefined ? undefined : { done: work!.doneItems, total: trace.itemCount },
    error: trace?.failure?.error,
    undoing: undos[0] && {
      startedAt: undos[0].startedAt!,
      endedAt: undos.some(isOpen) ? undefined : undos.at(-1)!.endedAt,
      done: undos.filter(({ state }) => state === 'succeeded').length,
      failed: work!.failedUndos,
    },
    next: next.map(({ step, condition, on }) => {
      const { allowed: taken, reason } = trace?.decisions.get(step) ?? {};
      return { to: positions.get(step) ?? -1, condition, onFailure: on === 'failure', taken, reason };
    }),
  };
}

/**
 * Counts finished items and failed undos by the last try of each subtask and item, which replaces the earlier outcomes.
 */
function standingWork(tries: readonly TryTrace[]) {
  const last = new Map(tries.map((each) => [`${each.itemIndex}/${each.subtaskIndex}`, each]));
  const unfinished = new Set<number | undefined>();
  const items = new Set<number | undefined>();
  let failedUndos = 0;
  for (const each of last.values()) {
    items.add(each.itemIndex);
    if (each.undo && isFailed(each)) failedUndos++;
    if (each.undo || isOpen(each) || isFailed(each)) unfinished.add(each.itemIndex);
  }
  return { doneItems: items.size - unfinished.size, failedUndos };
}

function stateOf({ state, tries }: StepTrace, failedUndos: number, hasRunEnded: boolean): State {
  const open = tries.filter(isOpen);
  if (state === 'failed') return state;
  if (tries.at(-1)?.undo && open.length === 0) return failedUndos > 0 ? 'failed' : 'undone';
  if (state !== 'running') return open.length > 0 ? 'running' : state;
  if (hasRunEnded) return 'cancelled';
  if (open.some((each) => each.state === 'waiting')) return 'waiting';
  return open.length > 0 && open.every((each) => each.state === 'sleeping') ? 'sleeping' : 'running';
}
