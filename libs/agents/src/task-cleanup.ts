import { TaskState, type Task } from '@a2a-js/sdk';
import { checkedOptions } from '../../config/src/checked-options.js';
import { taskCleanupSection } from '../../config/src/sections/agents.js';
import type { OptionsOf, ValuesOf } from '../../config/src/setting.js';
import { log, withAbortScope } from '../../platform/src/index.js';
import { A2atError, AbortCode, hasCode, isTerminalState, messageOf } from '../../protocol/src/index.js';
import { AgentLink } from './agent-link.js';
import type { EngineClient } from './engine-client.js';
import { invalidResponse, RemoteA2AError } from './remote-error.js';
import { logStillLive } from './tasks/remote-cancel.js';

/** The `task-cleanup` settings in camelCase, and the options that only code can give. */
export interface TaskCleanupOptions extends Omit<OptionsOf<typeof taskCleanupSection>, 'enabled'> {
  /** The agents to clean up. By default every agent of `listAgentCards`. */
  readonly agents?: readonly string[];
  /** Agents to leave out, such as the app's own. */
  readonly except?: readonly string[];
  /** Gives the task ids and context ids that live work owns. It is asked after an agent's tasks are listed. */
  readonly spare?: () => ReadonlySet<string> | Promise<ReadonlySet<string>>;
  /** Stops the cleanup. */
  readonly signal?: AbortSignal;
}

/** What `cleanUpTasks` did with each live task that it found. */
export interface TaskCleanupReport {
  /** Tasks that were cancelled. Each is logged too. */
  readonly cancelled: { agent: string; taskId: string }[];
  /** Tasks that ended between the listing and the cancel. */
  readonly alreadyEnded: { agent: string; taskId: string }[];
  /** Tasks that were left alone because of `spare`. */
  readonly spared: { agent: string; taskId: string }[];
  /** What went wrong. Empty unless `failFast` is off. */
  readonly failures: Error[];
  /** Tasks whose agent took the cancel, and answered with the task still live. */
  readonly unconfirmed: { agent: string; taskId: string }[];
}

type Limits = ValuesOf<typeof taskCleanupSection>;

const LIVE_STATES = ['SUBMITTED', 'WORKING', 'INPUT_REQUIRED', 'AUTH_REQUIRED'].map((name) => `TASK_STATE_${name}`);
/**
 * For a peer that ignores the state filter and lists its whole history.
 * @limit The pages that a cleanup reads for each state of a task, beyond `max-tasks` of them.
 */
const SPARE_PAGES = 1_000;
const CANCELS_AT_ONCE = 8;

/**
 * Cancels every submitted, working or waiting task that the agents show to the client's identity. It lists all of an
 * agent's tasks first, and cancels none of them if more than `maxTasks` are live. It has connections of its own, and
 * may take `sendTimeoutSeconds` in all.
 */
export async function cleanUpTasks(client: EngineClient, options: TaskCleanupOptions = {}): Promise<TaskCleanupReport> {
  const { network, sendTimeoutMs: timeoutMs } = client;
  const limits = checkedOptions(taskCleanupSection, options, ['agents', 'except', 'spare', 'signal']);
  network.assertOpen();
  const report: TaskCleanupReport = { cancelled: [], alreadyEnded: [], spared: [], failures: [], unconfirmed: [] };
  const channel = network.openChannel('cleanup');

  const cleanUp = async (signal: AbortSignal) => {
    const fail = (cause: unknown, agent?: string, taskId?: string) => {
      const isStuck = taskId !== undefined && hasCode(signal.reason, AbortCode.timeout);
      if (!isStuck) signal.throwIfAborted();
      const where = agent === undefined ? '' : ` on ${JSON.stringify(agent)}`;
      const why = taskId === undefined ? messageOf(cause) : notCancelled(taskId, cause);
      const failure = new A2atError('cleanup.failed', `Task cleanup failed${where}: ${why}`, { cause });
      if (limits.failFast) throw failure;
      log(network.logger, 'warn', 'TASK_CLEANUP_FAILED', { agent, remoteTaskId: taskId, error: messageOf(cause) });
      report.failures.push(failure);
    };
    const found = options.agents
      ? { names: options.agents, failures: [] }
      : await network.directory.names(signal).catch((error: Error) => ({ names: [], failures: [error] }));
    for (const failure of found.failures) fail(failure);

    for (const agent of found.names.filter((name) => !options.except?.includes(name))) {
      const link = new AgentLink(network, channel, agent, {});
      const failHere = (cause: unknown, taskId?: string) => {
        link.logRefusal(cause);
        fail(cause, agent, taskId);
        return [];
      };
      const tasks = await liveTasks(link, limits, signal).catch(failHere);
      const owned = tasks.length > 0 ? await options.spare?.() : undefined;
      // Live work is recognised by the context ids that we made. Where the agent makes them, any of its tasks could be
      // live work, so all are spared.
      const mayOwnAny = !!owned?.size && network.settingOf(agent, 'contextIdFrom') === 'agent';
      if (mayOwnAny) log(network.logger, 'warn', 'TASK_CLEANUP_SKIPPED', { agent, reason: 'context-id-from is agent' });
      const settle = async ({ id: taskId, contextId }: Task) => {
        if (mayOwnAny || owned?.has(taskId) || owned?.has(contextId)) return void report.spared.push({ agent, taskId });
        const outcome = await cancel(link, taskId, signal);
        report[outcome].push({ agent, taskId });
        if (outcome !== 'cancelled') return;
        log(network.logger, 'info', 'TASK_CLEANUP_CANCELLED', { agent, remoteTaskId: taskId, contextId });
      };
      for (let start = 0; start < tasks.length; start += CANCELS_AT_ONCE) {
        const batch = tasks.slice(start, start + CANCELS_AT_ONCE);
        for (const [index, outcome] of (await Promise.allSettled(batch.map(settle))).entries()) {
          if (outcome.status === 'rejected') failHere(outcome.reason, batch[index]!.id);
        }
      }
    }
  };
  const work = withAbortScope({ parents: [options.signal, network.closing], timeoutMs }, cleanUp);
  await network.track(work.finally(() => channel.close()));
  const counts = Object.entries(report).map(([name, list]: [string, unknown[]]) => [name, list.length] as const);
  log(network.logger, 'info', 'TASK_CLEANUP', Object.fromEntries(counts));
  return report;
}

/** OpenAN's sample agents leave a cancelled task live, and never answer its second cancel. */
function notCancelled(taskId: string, cause: unknown): string {
  const fix = 'End it at the agent, or set task-cleanup.fail-fast to false to start in spite of it';
  return `the task ${JSON.stringify(taskId)} was not cancelled (${messageOf(cause)}). ${fix}`;
}

/** Everything is listed before anything is cancelled, since a cancel would shift the pages. */
async function liveTasks(link: AgentLink, { pageSize, maxTasks }: Limits, signal: AbortSignal): Promise<Task[]> {
  if (!(await link.listsTasks(signal))) {
    log(link.network.logger, 'warn', 'TASK_CLEANUP_SKIPPED', { agent: link.agent, reason: 'it cannot list its tasks' });
    return [];
  }
  const live = new Map<string, Task>();
  for (const status of LIVE_STATES) {
    const tokens = new Set<string>();
    for (let pageToken: string | undefined; pageToken !== '';) {
      const { tasks, nextPageToken } = await link.listTasks({ status, pageSize, pageToken, historyLength: 0 }, signal);
      for (const task of tasks) if (!isTerminalState(task.status?.state)) live.set(task.id, task);
      if (live.size > maxTasks) {
        throw new A2atError('cleanup.too_many_tasks', `More than ${maxTasks} tasks are live; see max-tasks`);
      }
      if (tokens.has(nextPageToken) || tokens.size > maxTasks + SPARE_PAGES) {
        throw invalidResponse(link.agent, 'lists pages of tasks without end');
      }
      tokens.add(nextPageToken);
      pageToken = nextPageToken;
    }
  }
  return [...live.values()];
}

type Outcome = 'cancelled' | 'alreadyEnded' | 'unconfirmed';

/** Cancels one task. A refusal does not prove that the task has ended, so the task is then read. */
async function cancel(link: AgentLink, taskId: string, signal: AbortSignal): Promise<Outcome> {
  const isGone = (error: unknown) => hasCode(error, 'a2a.task_not_found');
  try {
    const task = await link.cancelTask(taskId, signal);
    if (task.status?.state === TaskState.TASK_STATE_CANCELED) return 'cancelled';
    if (isTerminalState(task.status?.state)) return 'alreadyEnded';
    logStillLive(link, task);
    return 'unconfirmed';
  } catch (error) {
    if (isGone(error)) return 'alreadyEnded';
    const hasEnded = () => link.getTask(taskId, signal).then((task) => isTerminalState(task.status?.state), isGone);
    if (error instanceof RemoteA2AError && (await hasEnded())) return 'alreadyEnded';
    throw error;
  }
}
