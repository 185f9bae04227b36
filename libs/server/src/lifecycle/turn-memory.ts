import type { Message, Task } from '@a2a-js/sdk';
import { RequestMalformedError } from '@a2a-js/sdk/errors';
import { ArtifactWeights, Holding, memoryBudget, weighContent, weighTask } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import type { TaskEvent } from '../storage/task-events.js';
import { NO_MEMORY } from '../storage/task-repository.js';

/** About the memory that a turn's own objects take. */
const TURN_BYTES = 2048;
/** Set aside when the turn starts, so that a short answer never fails for lack of memory. */
const ANSWER_BYTES = 2048;
/**
 * A follow-up up to this size counts as work under way, not as new work, since it may be what lets the task end and
 * free its memory.
 */
const SHORT_REPLY_BYTES = 8192;

/** What a task draws on the memory budget while its agent works on it, wherever it is stored. */
export class TurnMemory {
  private readonly holding: Holding;
  private artifacts: ArtifactWeights | undefined;
  private taskBytes = 0;
  private statusBytes = 0;

  constructor(readonly holder: string | undefined) {
    this.holding = new Holding(holder);
  }

  /** Throws unless there is room for the message, and for the task that it continues. */
  admit(message: Message, task: Task | undefined): void {
    const bytes = TURN_BYTES + ANSWER_BYTES + weighContent(message);
    if (2 * bytes > memoryBudget.largest)
      throw new RequestMalformedError("The message is too large for the agent's memory");
    const isShortReply = task !== undefined && bytes <= SHORT_REPLY_BYTES;
    if ((isShortReply || this.holding.admit(bytes)) && (!task || this.holding.grow(bytes + weighTask(task)))) return;
    throw new A2atError('server.busy', NO_MEMORY);
  }

  begin(task: Task): void {
    this.taskBytes = TURN_BYTES + weighTask(task);
    this.holding.set(this.taskBytes + ANSWER_BYTES);
  }

  /** Whether there is room for the event. `storedBytes` is what the store says that the task holds with it. */
  fits(event: Partial<TaskEvent>, storedBytes: number): boolean {
    const { payload } = event;
    if (payload?.$case === 'statusUpdate') this.statusBytes = weighContent(payload.value.status?.message);
    else if (payload?.$case === 'artifactUpdate' && payload.value.artifact) {
      (this.artifacts ??= new ArtifactWeights()).add(payload.value.artifact, payload.value.append);
    }
    const bytes = Math.max(storedBytes, this.taskBytes + this.statusBytes + (this.artifacts?.bytes ?? 0));
    return bytes <= this.holding.bytes || this.holding.grow(bytes);
  }

  /** Runs the turn's last write, and holds the memory only until that is done. */
  releaseWith(store: () => Promise<void> | undefined): Promise<void> | undefined {
    const { bytes } = this.holding;
    // The release comes first, since the memory store reserves memory for the task during the write.
    this.release();
    const stored = store();
    if (stored) this.holding.set(bytes);
    return stored;
  }

  release(): void {
    this.holding.release();
  }
}
