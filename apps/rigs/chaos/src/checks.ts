import { isDeepStrictEqual } from 'node:util';
import type { ExecutionResult, HistoryEntry } from '../../../../libs/engine/src/public.js';
import type { Account, HostTask } from './caller.js';
import { UNLISTING_AGENT } from './vocabulary.js';
import { expectedOutputs, type PlannedWorkflow } from './workflow-plan.js';

/** All that was seen, once the cluster has come to rest. */
export interface Evidence {
  readonly accounts: readonly Account[];
  /** One entry per message that an agent received. */
  readonly received: readonly string[];
  /** The agents' tasks, and the host's own tasks and runs, that have not ended. */
  readonly live: readonly string[];
  readonly executionsOf: (workflowId: string) => number;
}

const UNKNOWN = 'remote.outcome_unknown';
const CODES = { fails: 'workflow.step_failed', 'is cancelled': 'workflow.cancelled', 'times out': 'workflow.timeout' };

const isUnknown = ({ errorCode }: HistoryEntry) => errorCode === UNKNOWN;
const isExcused = (entry: HistoryEntry) => isUnknown(entry) && entry.agent === UNLISTING_AGENT;

/** Whether the run ended because the agent that cannot list tasks could not say if it had one. */
export const endedAsUnknown = ({ result }: Account) => result?.history.some(isExcused) ?? false;

/** The broken promises, by kind. Every list is empty after a good run. */
export function findViolations({ accounts, received, live, executionsOf }: Evidence) {
  const counts = new Map<string, number>();
  for (const message of received) counts.set(message, (counts.get(message) ?? 0) + 1);
  const each = (find: (account: Account) => (string | false | undefined)[]) =>
    accounts.flatMap((account) =>
      find(account).flatMap((problem) => (problem ? `${account.plan.id}: ${problem}` : [])),
    );
  return {
    'runs lost': each(({ result, problem }) => [!result && (problem ?? 'it has no result')]),
    'runs started twice': each(({ plan }) => [executionsOf(plan.id) > 1 && `${executionsOf(plan.id)} executions`]),
    'tasks or replies sent twice': [...counts]
      .filter(([, count]) => count > 1)
      .map(([what, n]) => `${what}: ${n} times`),
    'tasks left live': [...live],
    'unknown outcomes at agents that list': each(({ result }) =>
      (result?.history ?? []).map((entry) => isUnknown(entry) && !isExcused(entry) && `${entry.task}: ${entry.error}`),
    ),
    'wrong results': each((account) => {
      const { plan, result, task, problem } = account;
      if (!result) return [];
      const fate = endedAsUnknown(account) ? 'fails' : plan.fate;
      return [problem, ...checkResult({ ...plan, fate }, result, counts), task && checkTask(fate, task, result)];
    }),
  };
}

function checkResult(
  { steps, fate, culprit }: PlannedWorkflow,
  { success, errorCode, history }: ExecutionResult,
  received: ReadonlyMap<string, number>,
): (string | false)[] {
  const reached = expectedOutputs(steps);
  const expected = new Map([...reached.values()].flatMap((outputs) => [...outputs]));
  const subtasks = steps.flatMap((step) => step.subtasks.map((subtask) => ({ ...subtask, step: step.name })));
  const wantedCode = fate === 'succeeds' ? undefined : CODES[fate];
  const problems = [
    (success !== (fate === 'succeeds') || errorCode !== wantedCode) &&
      `it ${fate} by plan, but ended with ${errorCode ?? 'success'}`,
  ];
  for (const { label, step, action, agent, rounds = 0 } of subtasks) {
    const [entry, ...repeats] = history.filter(({ task }) => task === label);
    const messages = agent ? [label, ...Array.from({ length: rounds }, (_, i) => `${label} reply ${i + 1}`)] : [];
    const isDue = (fate === 'succeeds' && expected.has(label)) || (fate === 'fails' && label === culprit);
    problems.push(
      repeats.length > 0 && `${label} is in the history twice`,
      isDue && !entry && `${label} has no result`,
      !reached.has(step) && (entry !== undefined || received.has(label)) && `${label} ran behind a closed edge`,
    );
    if (entry?.status === 'success') {
      const isRight = isDeepStrictEqual(entry.outputs, [expected.get(label)]);
      problems.push(!isRight && `${label} gave ${JSON.stringify(entry.outputs)}, not ${expected.get(label)}`);
      problems.push(...messages.map((message) => !received.has(message) && `no agent received ${message}`));
    } else if (entry && !isUnknown(entry)) {
      const isPlanned = action === 'fail' && entry.error.includes('as planned');
      problems.push(!isPlanned && `${label} failed with ${entry.errorCode}: ${entry.error}`);
    }
  }
  return problems;
}

function checkTask(fate: PlannedWorkflow['fate'], task: HostTask, result: ExecutionResult): string | false {
  const state = `TASK_STATE_${fate === 'succeeds' ? 'COMPLETED' : fate === 'is cancelled' ? 'CANCELED' : 'FAILED'}`;
  if (task.status.state !== state) return `its task is in ${task.status.state}, not ${state}`;
  const data = (task.artifacts ?? []).flatMap(({ parts }) => parts.map((part) => part.data));
  const isRight = isDeepStrictEqual(data, fate === 'succeeds' ? [result.stepOutputs] : []);
  return !isRight && `its task holds ${JSON.stringify(data)}`;
}
