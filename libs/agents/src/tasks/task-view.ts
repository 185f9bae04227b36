import { TaskState, type Message, type Task, type TaskStatus } from '@a2a-js/sdk';
import {
  ArtifactWeights,
  memoryBudget,
  SMALL_BYTES,
  weigh,
  weighContent,
  type Holding,
} from '../../../platform/src/index.js';
import { A2atError, isInterruptedState, isTerminalState } from '../../../protocol/src/index.js';
import type { AgentLink } from '../agent-link.js';
import { invalidResponse, responseTooLarge } from '../remote-error.js';
import type { Frame } from '../wire/frames.js';
import { ArtifactAssembly } from './artifact-assembly.js';
import type { TaskEvents } from './task-events.js';
import type { TaskFacts } from './task-results.js';

/** What we know of one remote task, from its events and snapshots. Its ids live in the link, where the logs see them. */
export class TaskView {
  readonly artifacts = new ArtifactAssembly();
  /** Undefined until the agent has shown a status. */
  state: TaskState | undefined;
  /** The message of the latest status, or a bare message. */
  message: Message | undefined;
  /** The timestamp of the latest status. */
  statusAt: string | undefined;
  /** True from when we send a reply until the task is seen to have stopped waiting for its caller. */
  awaitsMove = false;
  private metadata = Object.create(null) as Record<string, unknown>;
  private metadataBytes = 0;
  private messageCameAlone = false;
  private weights = new ArtifactWeights();

  constructor(
    private readonly link: AgentLink,
    private readonly events: TaskEvents,
    /** The part of the memory budget that holds what the agent has sent, until `releaseMemory`. */
    private memory?: Holding,
  ) {}

  get taskId(): string | undefined {
    return this.link.ids.remoteTaskId;
  }

  get hasEnded(): boolean {
    return isTerminalState(this.state);
  }

  get isBareMessage(): boolean {
    return this.taskId === undefined && this.message !== undefined;
  }

  facts(): TaskFacts {
    const { taskId, state, message, metadata } = this;
    const contextId = this.link.ids.contextId ?? '';
    return { taskId, contextId, state, message, taskMetadata: metadata, artifacts: this.artifacts.all };
  }

  apply(frame: Frame, bytes = 0): void {
    this.makeRoom(frame);
    switch (frame.$case) {
      case 'task':
        this.applySnapshot(frame.value, bytes);
        break;
      case 'statusUpdate': {
        const { taskId, contextId, status, metadata } = frame.value;
        this.identify(taskId, contextId);
        this.mergeMetadata(metadata, bytes);
        if (status) this.setStatus(status, metadata);
        break;
      }
      case 'artifactUpdate': {
        const { taskId, contextId, artifact, append, lastChunk, metadata } = frame.value;
        this.identify(taskId, contextId);
        this.mergeMetadata(metadata, bytes);
        if (!artifact) break;
        this.artifacts.add(artifact, append, bytes);
        this.events.artifact(artifact, append, lastChunk);
        break;
      }
      case 'message':
        this.message = frame.value;
        this.messageCameAlone = this.taskId !== undefined;
        this.link.ids.contextId ??= frame.value.contextId || undefined;
        this.events.message(frame.value);
    }
    const { maxResponseBytes } = this.link.network.settings;
    if (this.artifacts.bytes > maxResponseBytes || this.metadataBytes > maxResponseBytes) {
      throw responseTooLarge(this.link.agent, maxResponseBytes);
    }
  }

  releaseMemory(): void {
    this.memory?.release();
    this.memory = undefined;
  }

  /** Reserves memory for the frame before anything copies it, and throws if there is none. */
  private makeRoom({ $case, value }: Frame): void {
    if ($case === 'artifactUpdate' && value.artifact) this.weights.add(value.artifact, value.append);
    else if ($case === 'task' && value.artifacts.length > 0) {
      this.weights = new ArtifactWeights();
      for (const artifact of value.artifacts) this.weights.add(artifact, true);
    }
    const message = $case === 'message' ? value : $case === 'artifactUpdate' ? undefined : value.status?.message;
    const bytes = this.weights.bytes + weighContent(message) + weigh(value.metadata);
    if (bytes <= SMALL_BYTES || (bytes <= memoryBudget.largest && (this.memory?.grow(bytes) ?? true))) return;
    const agent = JSON.stringify(this.link.agent);
    throw new A2atError('remote.response_too_large', `The answer of ${agent} is more than there is memory for`);
  }

  private applySnapshot({ id, contextId, status, metadata, artifacts }: Task, bytes: number): void {
    this.identify(id, contextId);
    for (const artifact of artifacts) {
      const news = this.artifacts.newsIn(artifact);
      if (news) this.events.artifact({ ...artifact, parts: news.parts }, news.append, isTerminalState(status?.state));
    }
    // Some peers end a stream with a task that leaves out what they have streamed.
    if (artifacts.length > 0 || !isTerminalState(status?.state)) this.artifacts.replaceAll(artifacts, bytes);
    this.metadata = Object.assign(Object.create(null) as Record<string, unknown>, metadata);
    this.metadataBytes = 0;
    if (!status) return;
    const isNews = status.state !== this.state || status.message?.messageId !== this.message?.messageId;
    if (isNews) this.setStatus(status, metadata);
    else [this.message, this.statusAt] = [status.message, status.timestamp];
  }

  private setStatus(status: TaskStatus, metadata: object | undefined): void {
    // A peer may give its answer as a message, and then complete the task without one.
    const keepsAnswer = status.state === TaskState.TASK_STATE_COMPLETED && this.messageCameAlone;
    this.messageCameAlone = false;
    this.message = status.message ?? (keepsAnswer ? this.message : undefined);
    this.state = status.state;
    this.statusAt = status.timestamp;
    this.awaitsMove &&= isInterruptedState(status.state);
    this.events.status(status, metadata);
  }

  private mergeMetadata(metadata: object | undefined, bytes: number): void {
    if (!metadata) return;
    if (Object.keys(metadata).some((key) => !(key in this.metadata))) this.metadataBytes += bytes;
    Object.assign(this.metadata, metadata);
  }

  private identify(taskId: string, contextId: string): void {
    const { ids, agent } = this.link;
    ids.remoteTaskId ??= taskId || undefined;
    if (ids.remoteTaskId === undefined) throw invalidResponse(agent, 'sent a task without an id');
    if (taskId && taskId !== ids.remoteTaskId) throw invalidResponse(agent, 'changed the id of its task');
    ids.contextId ??= contextId || undefined;
    if (!contextId || contextId === ids.contextId) return;
    const fix = this.link.ownsContext ? '; if it makes its own, set context-id-from: agent' : '';
    throw invalidResponse(agent, `changed the context id of its task${fix}`);
  }
}
