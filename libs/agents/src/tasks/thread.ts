import type { Task } from '@a2a-js/sdk';
import { A2atError, hasCode, isInterruptedState } from '../../../protocol/src/index.js';

/** The state of a conversation. Each of its calls starts from this state, and updates it. */
export class Thread {
  /** The extensions that the waiting task's first message activated. The agent may require them of an answer too. */
  extensions: readonly string[] | undefined;

  constructor(
    public contextId: string | undefined,
    /** The task that was last seen to wait for its caller. */
    public taskId: string | undefined,
  ) {}

  waitOn(taskId: string | undefined, extensions?: readonly string[]): void {
    this.taskId = taskId;
    this.extensions = extensions;
  }

  /** The task, if it still waits. It may have ended since, or have been answered by another process. */
  async waitingTask(read: (taskId: string) => Promise<Task>): Promise<Task | undefined> {
    if (this.taskId === undefined) return undefined;
    const task = await read(this.taskId).catch((error: unknown) => {
      if (hasCode(error, 'a2a.task_not_found')) this.waitOn(undefined);
      throw error;
    });
    this.contextId ??= task.contextId || undefined;
    if (task.contextId && task.contextId !== this.contextId) {
      throw new A2atError('agent.invalid_request', "The conversation's taskId is not in its contextId");
    }
    if (isInterruptedState(task.status?.state)) return task;
    this.waitOn(undefined);
    return undefined;
  }
}
