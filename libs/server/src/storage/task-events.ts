import { randomUUID } from 'node:crypto';
import {
  Role,
  TaskState,
  type Artifact,
  type Message,
  type StreamResponse,
  type TaskArtifactUpdateEvent,
} from '@a2a-js/sdk';
import { isInterruptedState, isTerminalState, MessageContent, toSdkParts } from '../../../protocol/src/index.js';

export type TaskChange = Exclude<NonNullable<StreamResponse['payload']>, { $case: 'task' }>;

/** One change to a task. A `message` is the caller's follow-up, which goes into the history and onto no stream. */
export interface TaskEvent {
  readonly payload: TaskChange;
  /** About how much memory the event holds. */
  readonly bytes: number;
}

export interface TaskIds {
  readonly id: string;
  readonly contextId: string;
}

type Metadata = Message['metadata'];

const OBJECT_BYTES = 100;

export function taskEvent(payload: TaskChange): TaskEvent {
  if (payload.$case === 'message') return { payload, bytes: bytesOf(payload.value) };
  const content = payload.$case === 'statusUpdate' ? payload.value.status?.message : payload.value.artifact;
  return { payload, bytes: OBJECT_BYTES + jsonBytes(payload.value.metadata) + (content ? bytesOf(content) : 0) };
}

export function statusEvent(task: TaskIds, state: TaskState, message?: Message, metadata?: Metadata): TaskEvent {
  const status = { state, message, timestamp: timestamp() };
  return taskEvent({ $case: 'statusUpdate', value: { taskId: task.id, contextId: task.contextId, status, metadata } });
}

export type ArtifactChange = Pick<TaskArtifactUpdateEvent, 'artifact' | 'append' | 'lastChunk' | 'metadata'>;

export function artifactEvent(task: TaskIds, { artifact, append, lastChunk, metadata }: ArtifactChange): TaskEvent {
  const value = { taskId: task.id, contextId: task.contextId, artifact, append, lastChunk, metadata };
  return taskEvent({ $case: 'artifactUpdate', value });
}

/** An ending that the server decides on. The caller reads the code in the status message's metadata. */
export function endingEvent(
  task: TaskIds,
  { code, message }: { code: string; message: string },
  state = TaskState.TASK_STATE_FAILED,
): TaskEvent {
  const content = MessageContent.of({ parts: [{ text: message }], metadata: { errorCode: code } });
  return statusEvent(task, state, agentMessage(task, content));
}

export function agentMessage(task: TaskIds, content: MessageContent): Message {
  return {
    messageId: randomUUID(),
    contextId: task.contextId,
    taskId: task.id,
    role: Role.ROLE_AGENT,
    parts: toSdkParts(content.parts),
    metadata: metadataOf(content),
    extensions: [...content.extensions],
    referenceTaskIds: [],
  };
}

export function agentArtifact(artifactId: string, content: MessageContent): Artifact {
  return {
    artifactId,
    name: '',
    description: '',
    parts: toSdkParts(content.parts),
    metadata: metadataOf(content),
    extensions: [...content.extensions],
  };
}

/** The state that an event sets, if it sets one. */
export function stateOf({ payload }: TaskEvent): TaskState | undefined {
  return payload.$case === 'statusUpdate' ? payload.value.status?.state : undefined;
}

/** True for a state that ends a turn: the task has ended, or waits for its caller. */
export function isSettledState(state: TaskState | undefined): boolean {
  return isTerminalState(state) || isInterruptedState(state);
}

/** The size of a message or an artifact. It counts every field whose size the sender can choose. */
export function bytesOf(value: Message | Artifact): number {
  let bytes = OBJECT_BYTES + jsonBytes(value.metadata) + listBytes(value.extensions);
  if ('messageId' in value) bytes += listBytes(value.referenceTaskIds);
  else bytes += (value.name?.length ?? 0) + (value.description?.length ?? 0);
  for (const { content, filename, mediaType, metadata } of value.parts) {
    const size = content?.$case === 'data' ? jsonBytes(content.value) : (content?.value.length ?? 0);
    bytes += OBJECT_BYTES + size + (filename?.length ?? 0) + (mediaType?.length ?? 0) + jsonBytes(metadata);
  }
  return bytes;
}

function listBytes(texts: readonly string[] | undefined): number {
  return texts?.length ? jsonBytes(texts) : 0;
}

export function jsonBytes(value: unknown): number {
  return value === undefined ? 0 : JSON.stringify(value).length;
}

function metadataOf({ metadata }: MessageContent): Metadata {
  return Object.keys(metadata).length > 0 ? metadata : undefined;
}

let stampedAt = 0;
let stamp = '';

export function timestamp(): string {
  const now = Date.now();
  if (now !== stampedAt) [stampedAt, stamp] = [now, new Date(now).toISOString()];
  return stamp;
}
