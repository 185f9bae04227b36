import { TaskState, taskStateToJSON, type Task } from '@a2a-js/sdk';
import { Backoff, log, withAbortScope } from '../../../platform/src/index.js';
import { hasCode, isTerminalState, messageOf } from '../../../protocol/src/index.js';
import type { AgentLink } from '../agent-link.js';
import { isTransient } from '../remote-error.js';

/** The pauses are short, since the response that names the task may come at any moment. */
const SEARCH_PAUSES = { firstMs: 100, maxMs: 200 };
const CANCEL_ATTEMPTS = 2;

const cancelDeadline = (link: AgentLink) => ({ timeoutMs: link.network.settings.cancelTimeoutSeconds * 1000 });

/** An agent may accept a cancel and answer with a task that goes on. */
export function logStillLive(link: AgentLink, { id, status }: Task): void {
  const state = taskStateToJSON(status?.state ?? TaskState.TASK_STATE_UNSPECIFIED);
  log(link.network.logger, 'warn', 'CANCEL_UNCONFIRMED', { ...link.fields(), remoteTaskId: id, state });
}

/** Cancels the call's task on a short deadline of its own. A failure is only logged. */
export async function cancelQuietly(link: AgentLink, taskId: string): Promise<void> {
  const cancel = async (signal: AbortSignal, attempts: number): Promise<Task> => {
    try {
      return await link.cancelTask(taskId, signal);
    } catch (error) {
      // A kept connection may have just been closed, or a token just revoked. A second cancel does no harm.
      if (attempts === 1 || !hasCode(error, 'net.failed', 'a2a.http.401', 'a2a.unauthenticated')) throw error;
      return cancel(signal, attempts - 1);
    }
  };
  try {
    const task = await withAbortScope(cancelDeadline(link), (signal) => cancel(signal, CANCEL_ATTEMPTS));
    if (!isTerminalState(task.status?.state)) logStillLive(link, task);
  } catch (error) {
    if (hasCode(error, 'a2a.task_not_cancelable', 'a2a.task_not_found')) return;
    log(link.network.logger, 'warn', 'CANCEL_FAILED', {
      ...link.fields(),
      remoteTaskId: taskId,
      error: messageOf(error),
    });
  }
}

/**
 * Cancels a task whose id the agent has not told us yet. The id comes from the response, if that is still awaited, or
 * from the agent's list of tasks.
 */
export async function cancelUnnamed(
  link: AgentLink,
  contextId: string,
  isOnItsWay: (canList: boolean) => boolean,
): Promise<void> {
  const search = async (signal: AbortSignal) => {
    const backoff = new Backoff(SEARCH_PAUSES);
    for (let canList = true; ; await backoff.wait(signal)) {
      const isLastLook = !isOnItsWay(canList);
      if (link.ids.remoteTaskId !== undefined) return link.ids.remoteTaskId;
      try {
        const task = canList ? await link.findTask(contextId, signal) : undefined;
        if (task) return isTerminalState(task.status?.state) ? undefined : task.id;
      } catch (error) {
        canList = isTransient(error);
      }
      if (isLastLook) return undefined;
    }
  };
  const taskId = await withAbortScope(cancelDeadline(link), search).catch(() => {
    if (link.ids.remoteTaskId !== undefined) return link.ids.remoteTaskId;
    log(link.network.logger, 'warn', 'CANCEL_FAILED', { ...link.fields(), error: 'The agent has not named its task' });
  });
  if (taskId !== undefined) await cancelQuietly(link, taskId);
}
