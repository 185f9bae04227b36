import { v5 as uuidV5 } from 'uuid';
import type { Caller, JsonObject, MessageContent } from '../../protocol/src/index.js';
import type { RunOrigin } from './run-driver.js';

/** What a run needs of the A2A task that it is bound to. An `AgentTask` fits. */
export interface BoundTask {
  readonly id: string;
  readonly text: string;
  readonly message: { readonly messageId: string; readonly metadata?: JsonObject };
  readonly caller: Caller;
  readonly signal: AbortSignal;
  progress(content: MessageContent, options?: { readonly metadata?: object }): unknown;
  /** True when a takeover calls the handler again. Its runs then rejoin those that it had begun. */
  readonly resumed?: boolean;
  /** @internal */
  readonly history?: readonly { readonly messageId: string }[];
  /** @internal */
  readonly deadlineAt?: number;
  /** @internal Leaves the task until its parked run wakes. False where no replica could go on with it. */
  park?(executionId: string): boolean;
  /** @internal */
  markResumable?(): Promise<number | void>;
}

const RUN_ID_NAMESPACE = '6f0c8f0e-3b0d-4a53-9d0b-52a7c1a2a7f1';
const runsStarted = new WeakMap<BoundTask, Map<string, number>>();

/**
 * The origin of the handler's next run. Calls are counted by the workflow that they ask for; a given run id is a name
 * of its own.
 */
export function nextOriginOf(task: BoundTask, workflowId: string, runId: string | undefined): RunOrigin {
  const { messageId } = task.message;
  if (runId !== undefined) return { messageId, name: runId, ordinal: 0 };
  const counts = runsStarted.get(task) ?? new Map<string, number>();
  const ordinal = counts.get(workflowId) ?? 0;
  runsStarted.set(task, counts.set(workflowId, ordinal + 1));
  return { messageId, name: workflowId, ordinal };
}

/**
 * Derives a run's id from its origin, so that a handler that is called again after a takeover arrives at the same ids
 * and finds its runs. Stored runs depend on this, so it must never change.
 */
export function runIdOf(taskId: string, { messageId, name, ordinal }: RunOrigin): string {
  return uuidV5(JSON.stringify([taskId, messageId, name, ordinal]), RUN_ID_NAMESPACE);
}
