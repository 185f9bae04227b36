import { TaskState, type Message, type Task } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import {
  A2atMessages,
  contentOfMessage,
  MessageContent,
  toSdkParts,
  type Resolution,
} from '../../../protocol/src/index.js';
import { proposalIn } from '../agent/negotiation-answer.js';
import type { TaskRepository } from '../storage/task-repository.js';
import { idOfRound } from './whole-tasks.js';

const AWAITING_INPUT = { state: TaskState.TASK_STATE_INPUT_REQUIRED, since: undefined, pageSize: 100, pageToken: '' };

/**
 * Translates a `[NEGOTIATION_RESOLUTION]` text into the follow-up that a handler expects: addressed to the task that
 * asked, and in the dialect of its Propose. Undefined where no task waits for that answer.
 */
export async function asFollowUp(
  sent: Message,
  resolution: Resolution,
  repository: TaskRepository,
  context: ServerCallContext,
): Promise<[Message, MessageContent] | undefined> {
  const { taskId, contextId } = sent;
  if (!contextId) return undefined;
  const query = { ...AWAITING_INPUT, contextId, historyLength: undefined, includeArtifacts: false };
  const { tasks } = await repository.list(context, query);
  const task = tasks.find((waiting) => (taskId ? waiting.id === taskId : isAnsweredBy(resolution, waiting)));
  if (!task) return undefined;
  const asked = task.status?.message;
  const content =
    asked && proposalIn(asked)
      ? A2atMessages.reply(contentOfMessage(asked), resolution.isAgreed ? 'ACCEPT' : 'REJECT', resolution.answer)
      : MessageContent.text(resolution.answer);
  const { parts, metadata, extensions } = content;
  return [{ ...sent, taskId: task.id, parts: toSdkParts(parts), metadata, extensions: [...extensions] }, content];
}

/**
 * Callers of this dialect send all of a run's tasks in one context. An answer names its negotiation, or else repeats
 * its task's text.
 */
function isAnsweredBy({ negotiationId, originalTask }: Resolution, { status, history: [first] }: Task): boolean {
  const proposal = proposalIn(status?.message);
  if (negotiationId && proposal) return idOfRound(proposal.context) === negotiationId;
  return first !== undefined && contentOfMessage(first).text.trim() === originalTask;
}
