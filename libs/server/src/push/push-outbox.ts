import type { StreamResponse } from '@a2a-js/sdk';
import type { TaskRepository } from '../storage/task-repository.js';

export interface PushRepository extends TaskRepository {
  /** Present where the updates that webhooks are owed outlive the process. */
  readonly outbox?: PushOutbox;
}

export interface PushOutbox {
  /** Calls the listener for each task whose updates this process may have to send, such as a dead replica's. */
  onDue(listener: (taskId: string) => void): void;
  /** The updates that this process is to send for the task: the newest that fit in about `maxBytes`. */
  due(taskId: string, maxBytes: number, roomBytes: number): Promise<DuePushes>;
  /** Notes that the updates up to `seq` are dealt with. Resolves with false where this process has no more to send. */
  sent(taskId: string, seq: number): Promise<boolean>;
}

export interface DuePushes {
  /** The size of the updates. Where it is more than `roomBytes`, none is loaded. */
  readonly bytes: number;
  readonly updates: readonly (StreamResponse & { readonly seq: number })[];
  /** How many older updates did not fit. */
  readonly dropped: number;
}
