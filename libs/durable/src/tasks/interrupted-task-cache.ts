import { Holding, weighTask } from '../../../platform/src/index.js';
import type { KnownTask, StoredTask } from './task-reads.js';

/** @limit The large waiting tasks that one agent keeps in memory, so that a follow-up loads only what is new. */
const MAX_BYTES = 16 * 1024 * 1024;
/** A smaller task is not worth keeping, since it is read again quickly. */
const MIN_TASK_BYTES = 16 * 1024;

/** Keeps the latest large tasks that wait for their caller, so that a follow-up loads only the events stored since. */
export class InterruptedTaskCache {
  private readonly tasks = new Map<string, KnownTask & { readonly bytes: number; readonly holding: Holding }>();
  private bytes = 0;

  keep({ head: { id, seq }, record }: StoredTask): void {
    this.take(id);
    const { bytes } = record;
    if (bytes < MIN_TASK_BYTES || bytes > MAX_BYTES) return;
    const [task, holding] = [record.snapshot(), new Holding()];
    this.tasks.set(id, { seq, task, bytes, holding });
    this.bytes += bytes;
    holding.retire(weighTask(task), () => this.take(id));
    for (const oldest of this.tasks.keys()) {
      if (this.bytes <= MAX_BYTES) break;
      this.take(oldest);
    }
  }

  take(id: string): KnownTask | undefined {
    const known = this.tasks.get(id);
    this.tasks.delete(id);
    this.bytes -= known?.bytes ?? 0;
    known?.holding.release();
    return known;
  }

  clear(): void {
    for (const id of this.tasks.keys()) this.take(id);
  }
}
