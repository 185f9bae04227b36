import type { EngineClient, RemoteTask } from '../../../../libs/agents/src/index.js';
import { A2atError } from '../../../../libs/protocol/src/index.js';
import { withAgent, type CallFlags } from '../agent-access.js';
import { oneLine, stateWord, type Session } from '../session.js';

interface TasksFlags extends CallFlags {
  readonly state?: string;
  readonly limit: number;
  readonly cancel?: readonly string[];
}

const MAX_PAGE_SIZE = 100;

export function tasks(session: Session, location: string, flags: TasksFlags): Promise<boolean> {
  return withAgent(session, location, flags, (client, agent) =>
    flags.cancel ? cancel(session, client, agent, flags.cancel) : list(session, client, agent, flags),
  );
}

async function list(session: Session, client: EngineClient, agent: string, flags: TasksFlags): Promise<boolean> {
  const state = flags.state && `TASK_STATE_${flags.state.replace('-', '_').toUpperCase()}`;
  const seen = new Set<string>();
  for (let pageToken = ''; ;) {
    const pageSize = Math.min(flags.limit, MAX_PAGE_SIZE);
    const page = await client.listTasks(agent, { state, pageSize, pageToken, signal: session.signal });
    const fresh = page.tasks.filter(({ taskId }) => !seen.has(taskId));
    const shown = fresh.slice(0, flags.limit - seen.size);
    for (const task of shown) {
      seen.add(task.taskId);
      show(session, task);
    }
    pageToken = page.nextPageToken;
    const hasMore = shown.length < fresh.length || (pageToken !== '' && fresh.length > 0);
    if (hasMore && seen.size < flags.limit) continue;
    if (hasMore) session.warn('There are more tasks; raise --limit');
    if (seen.size === 0) session.progress('No tasks');
    return true;
  }
}

/** One task that cannot be cancelled does not keep the others running. */
async function cancel(session: Session, client: EngineClient, agent: string, ids: readonly string[]): Promise<boolean> {
  let succeeded = true;
  for (const taskId of ids) {
    try {
      show(session, await client.cancelTask(agent, taskId, { signal: session.signal }));
    } catch (error) {
      if (!A2atError.is(error) || !error.code.startsWith('a2a.')) throw error;
      succeeded = false;
      session.emit({ taskId, error: { code: error.code, message: error.message } });
      session.warn(`error: ${taskId}: ${error.message} [${error.code}]`);
    }
  }
  return succeeded;
}

function show(session: Session, { taskId, contextId, state, updatedAt }: RemoteTask): void {
  session.emit({ taskId, contextId, state, updatedAt });
  session.print([oneLine(taskId), stateWord(state).padEnd(14), oneLine(updatedAt ?? '')].join('  ').trimEnd());
}
