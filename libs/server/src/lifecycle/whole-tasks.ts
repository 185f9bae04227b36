import { Role, TaskState, type SendMessageRequest, type Task } from '@a2a-js/sdk';
import {
  CENTER_EVENT_KEY,
  CONCERN_KEY,
  contentOfMessage,
  MessageContent,
  resolutionDialectMetadata,
  type NegotiationContext,
} from '../../../protocol/src/index.js';
import { proposalIn } from '../agent/negotiation-answer.js';
import { agentArtifact } from '../storage/task-events.js';

/**
 * Recognises OpenAN's centers and its Python engine 0.0.3, which read only whole tasks. They send as ROLE_AGENT, which
 * no caller that follows the specification does.
 */
export const readsWholeTasks = ({ message }: SendMessageRequest) => message?.role === Role.ROLE_AGENT;

/** OpenAN's Python SDK closes a negotiation with its first answer, so each round is given an id of its own. */
export const idOfRound = ({ id, round }: NegotiationContext) => (round > 1 ? `${id}/${round}` : id);

/** A settled task in the form for those callers, which read only the artifacts' text and the task's metadata. */
export function wholeTask(task: Task): Task {
  const { [CENTER_EVENT_KEY]: _alreadyStreamed, ...kept } = task.metadata ?? {};
  const metadata = { ...questionOf(task), ...kept };
  const artifacts = [
    ...task.artifacts,
    ...missingText(task).map((text) => agentArtifact(`${task.id}-text`, MessageContent.text(text))),
  ];
  return { ...task, artifacts, metadata: Object.keys(metadata).length > 0 ? metadata : undefined };
}

function questionOf({ status }: Task): object | undefined {
  if (status?.state !== TaskState.TASK_STATE_INPUT_REQUIRED || !status.message) return undefined;
  const proposal = proposalIn(status.message);
  if (!proposal) return { [CONCERN_KEY]: contentOfMessage(status.message).text };
  const context = { ...proposal.context, id: idOfRound(proposal.context), round: 1 };
  return resolutionDialectMetadata({ context, text: proposal.text });
}

/** The text that no artifact holds: a question, or a result that is data or only a status message. */
function missingText({ status, artifacts }: Task): string[] {
  if (status?.state === TaskState.TASK_STATE_INPUT_REQUIRED)
    return status.message ? [contentOfMessage(status.message).text] : [];
  if (status?.state !== TaskState.TASK_STATE_COMPLETED) return [];
  const parts = artifacts.flatMap((artifact) => artifact.parts);
  if (parts.some(({ content }) => content?.$case === 'text' && content.value)) return [];
  const texts = (parts.length > 0 ? parts : (status.message?.parts ?? [])).flatMap(({ content }) => {
    if (content?.$case === 'data') return JSON.stringify(content.value);
    return content?.$case === 'text' || content?.$case === 'url' ? content.value : [];
  });
  return texts.length > 0 ? [texts.join('\n')] : [];
}
