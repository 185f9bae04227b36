import { TaskState, type Artifact, type Message, type Task, type TaskStatus } from '@a2a-js/sdk';
import { appendParts } from '../../../protocol/src/index.js';
import { bytesOf, isSettledState, jsonBytes, type TaskEvent } from './task-events.js';

/** How much of a task a caller asked for. */
export interface TaskView {
  readonly historyLength?: number;
  readonly includeArtifacts?: boolean;
}

interface StoredArtifact {
  readonly artifact: Artifact;
  bytes: number;
}

/**
 * A task as the sum of its events. Applying an event costs in proportion to the event, however large the task is.
 * Messages and parts are never changed, so snapshots share them.
 */
export class TaskRecord {
  readonly id: string;
  readonly contextId: string;
  status: TaskStatus;
  /** The size of the history, the artifacts and the metadata. */
  bytes = 0;
  private readonly history: Message[];
  private artifacts: Map<string, StoredArtifact> | undefined;
  private metadata: Task['metadata'];

  constructor(task: Task) {
    this.id = task.id;
    this.contextId = task.contextId;
    this.status = task.status ?? { state: TaskState.TASK_STATE_UNSPECIFIED, message: undefined, timestamp: undefined };
    this.history = [...task.history];
    for (const message of task.history) this.bytes += bytesOf(message);
    for (const artifact of task.artifacts) this.putArtifact(artifact, false, bytesOf(artifact));
    if (task.metadata) this.mergeMetadata(task.metadata);
  }

  get state(): TaskState {
    return this.status.state;
  }

  apply({ payload, bytes }: TaskEvent): void {
    if (payload.$case === 'message') return this.remember(payload.value, bytes);
    if (payload.$case === 'artifactUpdate') {
      if (payload.value.artifact) this.putArtifact(payload.value.artifact, payload.value.append, bytes);
      return;
    }
    const { status = this.status, metadata } = payload.value;
    this.status = status;
    if (status.message && isSettledState(status.state)) this.remember(status.message, bytes);
    if (metadata) this.mergeMetadata(metadata);
  }

  snapshot({ historyLength, includeArtifacts = true }: TaskView = {}): Task {
    const artifacts: Artifact[] = [];
    if (includeArtifacts && this.artifacts) {
      for (const { artifact } of this.artifacts.values()) artifacts.push({ ...artifact, parts: [...artifact.parts] });
    }
    const { id, contextId, status, metadata } = this;
    return { id, contextId, status, artifacts, history: lastOf(this.history, historyLength), metadata };
  }

  private remember(message: Message, bytes: number): void {
    this.history.push(message);
    this.bytes += bytes;
  }

  private putArtifact(artifact: Artifact, append: boolean, bytes: number): void {
    const stored = (this.artifacts ??= new Map<string, StoredArtifact>()).get(artifact.artifactId);
    this.bytes += bytes;
    if (!stored || !append) {
      this.bytes -= stored?.bytes ?? 0;
      this.artifacts.set(artifact.artifactId, { artifact: { ...artifact, parts: [...artifact.parts] }, bytes });
      return;
    }
    const whole = stored.artifact;
    stored.bytes += bytes;
    appendParts(whole.parts, artifact.parts);
    whole.name = artifact.name || whole.name;
    whole.description = artifact.description || whole.description;
    if (artifact.metadata) whole.metadata = { ...whole.metadata, ...artifact.metadata };
    if (artifact.extensions.length > 0) whole.extensions = [...new Set([...whole.extensions, ...artifact.extensions])];
  }

  private mergeMetadata(metadata: NonNullable<Task['metadata']>): void {
    this.bytes -= jsonBytes(this.metadata);
    this.metadata = { ...this.metadata, ...metadata };
    this.bytes += jsonBytes(this.metadata);
  }
}

export function viewOf(task: Task, { historyLength, includeArtifacts = true }: TaskView): Task {
  if (historyLength === undefined && includeArtifacts) return task;
  return { ...task, history: lastOf(task.history, historyLength), artifacts: includeArtifacts ? task.artifacts : [] };
}

function lastOf(history: Message[], length = history.length): Message[] {
  return history.slice(Math.max(0, history.length - length));
}
