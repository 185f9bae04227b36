import { TaskState, taskStateToJSON, type Artifact, type Message, type Task } from '@a2a-js/sdk';
import { redactText } from '../../../platform/src/index.js';
import {
  artifactText,
  isInterruptedState,
  receivedMessage,
  valuesOf,
  type ContentPart,
  type SendMessageResult,
} from '../../../protocol/src/index.js';

/** A task as an agent shows it. While it runs, `success` is false and there is no `errorCode`. */
export interface RemoteTask extends SendMessageResult {
  /** The agent's id of the task. */
  readonly taskId: string;
  /** Such as `TASK_STATE_WORKING`. */
  readonly state: string;
  /** When its status last changed, as the agent gives it. */
  readonly updatedAt?: string;
}

/** What is known of a task, or of a bare message, which has neither `taskId` nor `state`. */
export interface TaskFacts {
  readonly taskId?: string;
  readonly contextId: string;
  readonly state?: TaskState;
  readonly message?: Message;
  readonly taskMetadata?: object;
  readonly artifacts?: readonly Artifact[];
}

const FAILURE_CODES: Partial<Record<TaskState, string>> = {
  [TaskState.TASK_STATE_FAILED]: 'a2a.task_failed',
  [TaskState.TASK_STATE_CANCELED]: 'a2a.task_canceled',
  [TaskState.TASK_STATE_REJECTED]: 'a2a.task_rejected',
};

export function resultOf(facts: TaskFacts): SendMessageResult {
  const { taskId, contextId } = facts;
  const received = receivedMessage(facts);
  const state = facts.state === undefined ? undefined : taskStateToJSON(facts.state);
  const success = facts.state === undefined || facts.state === TaskState.TASK_STATE_COMPLETED;
  const usesMessage = success && received.artifacts.length === 0;
  const parts = usesMessage
    ? (received.message?.parts ?? [])
    : received.artifacts.flatMap((artifact) => artifact.parts);
  const outputs = Object.freeze(valuesOf(parts));
  const texts = usesMessage
    ? outputs.filter((output) => typeof output === 'string')
    : received.artifacts.flatMap((artifact) => artifactText(artifact.parts.map(textOrString)) ?? []);
  const errorCode = facts.state === undefined ? undefined : FAILURE_CODES[facts.state];
  return {
    success,
    contextId,
    outputs,
    ...(taskId !== undefined && { taskId, state }),
    text: texts.join('\n'),
    receivedMessages: Object.freeze([received]),
    ...(isInterruptedState(facts.state) && { question: received.message?.text ?? '' }),
    ...(errorCode && { errorCode, error: redactText(received.message?.text ?? '') || state }),
  };
}

/** A data part that is a string counts as text. */
const textOrString = (part: ContentPart) => (typeof part.data === 'string' ? { text: part.data } : part);

export function factsOf({ id, contextId, status, metadata, artifacts }: Task): TaskFacts {
  const state = status?.state ?? TaskState.TASK_STATE_UNSPECIFIED;
  return { taskId: id, contextId, state, message: status?.message, taskMetadata: metadata, artifacts };
}

export function remoteTaskOf(task: Task): RemoteTask {
  return { ...(resultOf(factsOf(task)) as RemoteTask), updatedAt: task.status?.timestamp };
}
