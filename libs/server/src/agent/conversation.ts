import { Role, type Artifact, type Message, type Task } from '@a2a-js/sdk';
import { A2atError } from '../../../protocol/src/index.js';
import type { Turn } from '../lifecycle/turn.js';
import { bytesOf } from '../storage/task-events.js';
import type { TaskRepository } from '../storage/task-repository.js';
import type { TaskConversationOptions, TaskMessage } from './agent-task.js';
import { taskMessage } from './task-message.js';

const DEFAULT_LIMIT = 50;
/** @limit The messages that `task.conversation()` may be asked for. */
const MAX_LIMIT = 1000;
/** @limit What `task.conversation()` gives. Past it, the oldest messages are left out. */
const MAX_BYTES = 8 * 1024 * 1024;
// Pages are small, since each holds its tasks whole.
const PAGE_SIZE = 10;
const MAX_PAGES = MAX_LIMIT / PAGE_SIZE + 1;

export function conversationLimit({ limit = DEFAULT_LIMIT }: TaskConversationOptions = {}): number {
  if (Number.isInteger(limit) && limit >= 0 && limit <= MAX_LIMIT) return limit;
  throw new A2atError('agent.invalid_limit', `A conversation's limit must be a whole number from 0 to ${MAX_LIMIT}`);
}

/** The newest messages before the turn's own, oldest first. The repository shows only the caller's tasks. */
export async function readConversation(
  turn: Turn,
  repository: TaskRepository,
  options: TaskConversationOptions | undefined,
): Promise<TaskMessage[]> {
  const limit = conversationLimit(options);
  // An agent that reads conversations will later look for this turn's bare reply too, and only a stored task can hold
  // that.
  turn.keepsTask = true;
  const newestFirst: TaskMessage[] = [];
  let bytes = 0;
  for await (const message of earlierMessages(turn, repository)) {
    bytes += bytesOf(message);
    if (newestFirst.length === limit || bytes > MAX_BYTES) break;
    newestFirst.push(taskMessage(message));
  }
  return newestFirst.reverse();
}

async function* earlierMessages({ task: own, context }: Turn, repository: TaskRepository): AsyncGenerator<Message> {
  yield* messagesOf({ ...own, history: own.history.slice(0, -1) }).reverse();
  const { contextId } = own;
  const query = { contextId, state: undefined, since: undefined, pageSize: PAGE_SIZE, includeArtifacts: true };
  let pageToken = '';
  for (let page = 0; page < MAX_PAGES; page++) {
    const { tasks, nextPageToken } = await repository.list(context, { ...query, pageToken });
    // A user's store may neither filter nor sort.
    const others = tasks.filter((task) => task.contextId === contextId && task.id !== own.id);
    for (const task of others.sort((a, b) => changedAt(b) - changedAt(a))) yield* messagesOf(task).reverse();
    if (!nextPageToken) return;
    pageToken = nextPageToken;
  }
}

const changedAt = ({ status }: Task) => Date.parse(status?.timestamp ?? '');

/** A task does not record when an artifact came, so all its artifacts count as answers to its last request. */
function messagesOf({ history, artifacts }: Task): Message[] {
  if (history.length === 0) return [];
  const afterLastRequest = history.findLastIndex(({ role }) => role === Role.ROLE_USER) + 1;
  return history.toSpliced(afterLastRequest, 0, ...artifacts.map(asAnswer));
}

function asAnswer({ artifactId, parts, metadata, extensions }: Artifact): Message {
  const ids = { messageId: artifactId, taskId: '', contextId: '', referenceTaskIds: [] };
  return { ...ids, role: Role.ROLE_AGENT, parts, metadata, extensions };
}
