import { Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent, type StreamResponse } from '@a2a-js/sdk';
import { maskSecrets } from '../../../platform/src/index.js';
import { decodeJson, isRecord, type Fields } from '../../../protocol/src/index.js';
import { invalidResponse } from '../remote-error.js';

export type Frame = NonNullable<StreamResponse['payload']>;

/** The agent that sent a payload, and the credentials that we sent to it, which are masked where it repeats them. */
export interface Sender {
  readonly agent: string;
  readonly secrets: readonly string[];
}

/**
 * The event in a payload, whether it is under a key such as `task` or bare. Undefined for a kind that we do not know.
 */
export function frameOf(payload: unknown, sender: Sender): Frame | undefined {
  if (!isRecord(payload)) throw invalidResponse(sender.agent, 'sent an event that is not a JSON object');
  const keyed = (...names: string[]) => names.map((name) => payload[name]).find(isRecord);
  const bare = (...names: string[]) => (names.every((name) => payload[name] != null) ? payload : undefined);
  return decoded(sender, (): Frame | undefined => {
    const artifact = keyed('artifactUpdate', 'artifact_update') ?? bare('artifact');
    if (artifact) return { $case: 'artifactUpdate', value: decodeJson(TaskArtifactUpdateEvent, artifact) };
    const update = keyed('statusUpdate', 'status_update') ?? bare('taskId', 'status') ?? bare('task_id', 'status');
    if (update) return { $case: 'statusUpdate', value: decodeJson(TaskStatusUpdateEvent, withStatus(update, sender)) };
    const task = keyed('task') ?? bare('id', 'status');
    if (task) return { $case: 'task', value: decodeJson(Task, withStatus(task, sender)) };
    const message = keyed('message', 'msg') ?? bare('role', 'parts');
    return message && { $case: 'message', value: decodeJson(Message, message) };
  });
}

export function taskOf(payload: unknown, sender: Sender): Task {
  const frame = frameOf(payload, sender);
  if (frame?.$case !== 'task' || !frame.value.id) throw invalidResponse(sender.agent, 'answered with no task');
  return frame.value;
}

export interface TaskPage {
  readonly tasks: readonly Task[];
  readonly nextPageToken: string;
  readonly totalSize: number;
}

const PAGE_KEYS = /^(tasks|next_?page_?token|page_?size|total_?size)$/i;

export function pageOf(payload: unknown, sender: Sender): TaskPage {
  // Protobuf JSON leaves out what is empty, so `{}` is a page. Any other object must not pass for an empty one.
  const keys = isRecord(payload) ? Object.keys(payload) : [];
  const tasks = isRecord(payload) ? (payload.tasks ?? []) : undefined;
  if (!isRecord(payload) || !Array.isArray(tasks) || (keys.length > 0 && !keys.some((key) => PAGE_KEYS.test(key)))) {
    throw invalidResponse(sender.agent, 'answered with no list of tasks');
  }
  const token = payload.nextPageToken ?? payload.next_page_token;
  return {
    tasks: tasks.map((task) => taskOf(task, sender)),
    nextPageToken: typeof token === 'string' ? token : '',
    totalSize: Number(payload.totalSize ?? payload.total_size ?? tasks.length),
  };
}

function decoded<T>({ agent }: Sender, decode: () => T): T {
  try {
    return decode();
  } catch {
    throw invalidResponse(agent, 'sent an event whose fields are not of the types that A2A gives them');
  }
}

function withStatus(fields: Fields, { secrets }: Sender): Fields {
  if (!isRecord(fields.status) || typeof fields.status.state !== 'string') return fields;
  const name = fields.status.state.toUpperCase().replace('TASK_STATE_', '').replace('-', '_');
  const state = `TASK_STATE_${name === 'CANCELLED' ? 'CANCELED' : name}`;
  // A status message may quote the request's credentials, and goes on into events, errors and logs, so they are masked.
  // That of a completed task is its result, and stays as it is.
  const isFailure = ['FAILED', 'REJECTED', 'AUTH_REQUIRED'].includes(name);
  const status: Fields = { ...fields.status, state };
  if (name !== 'COMPLETED') {
    status.message = masked(status.message, isFailure ? secrets : secrets.filter(isNoCommonWord));
  }
  return { ...fields, status };
}

/** A short password may also be an ordinary word, and masking it would spoil the text of a Propose. */
const isNoCommonWord = (secret: string) => secret.length >= 8;

function masked(value: unknown, secrets: readonly string[]): unknown {
  if (value === undefined || secrets.length === 0) return value;
  return JSON.parse(JSON.stringify(value), (_key, item: unknown) =>
    typeof item === 'string' ? maskSecrets(item, secrets) : item,
  );
}
