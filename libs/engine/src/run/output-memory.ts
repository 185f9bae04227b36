import { Holding, SMALL_BYTES, weigh } from '../../../platform/src/index.js';
import type { Failure, WorkflowEvent } from '../../../workflow/src/index.js';

export const NO_ROOM: Failure = {
  error: "The run's outputs are more than there is memory for",
  errorCode: 'workflow.too_large',
};

/** Counts a run's outputs against the memory budget while this process executes the run. */
export class OutputMemory {
  private readonly holding = new Holding();
  private readonly keys = new Set<string>();
  private bytes = 0;
  private wasRefused = false;

  note(event: WorkflowEvent): void {
    if (event.type === 'task_response') this.bytes += weigh(event.data.outputs, this.keys);
  }

  /**
   * Reserves memory for the outputs so far. It returns false the first time that a large run finds no room. The outputs
   * are counted in either case, until the run has ended.
   */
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
