import { Holding, SMALL_BYTES, weigh } from '../../../platform/src/index.js';
import type { Failure, WorkflowEvent } from '../../../workflow/src/index.js';

export const NO_ROOM: Failure = {
  error: "The run's outputs are more than there is memory for",
  errorCode: 'workflow.too_large',
};

/** What a run's outputs draw on the memory budget while this process executes it. */
export class OutputMemory {
  private readonly holding = new Holding();
  private readonly keys = new Set<string>();
  private bytes = 0;
  private wasRefused = false;

  note(event: WorkflowEvent): void {
    if (event.type === 'task_response') this.bytes += weigh(event.data.outputs, this.keys);
  }

  /** False, once, where a large run finds no room. What it holds is counted regardless, until it has ended. */
  reserve(): boolean {
    const { holding, bytes } = this;
    if (bytes === holding.bytes) return true;
    const hasRoom = bytes <= SMALL_BYTES || this.wasRefused || holding.grow(bytes);
    this.wasRefused ||= !hasRoom;
    holding.set(bytes);
    return hasRoom;
  }

  release(): void {
    this.holding.release();
    this.wasRefused = false;
  }
}
