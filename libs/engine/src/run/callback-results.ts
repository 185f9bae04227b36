import { A2atError, isRecord, MessageContent, snapshot, type JsonValue } from '../../../protocol/src/index.js';
import {
  agentOfItem,
  isTaskResult,
  POLICY_LIMITS,
  type RouteDecision,
  type TaskResult,
  type WorkflowStep,
} from '../../../workflow/src/index.js';
import { wrongAnswer } from './failures.js';

export function decisionOf(answer: unknown): RouteDecision {
  if (!isRecord(answer) || typeof answer.allowed !== 'boolean') throw wrongAnswer('onRoute', 'a RouteDecision');
  return { allowed: answer.allowed, reason: typeof answer.reason === 'string' ? answer.reason : '' };
}

export function resultOf(answer: unknown, callback: string): TaskResult {
  if (isTaskResult(answer)) return answer;
  throw wrongAnswer(callback, 'TaskResult.success, TaskResult.failure or TaskResult.suspend');
}

export function contentOf(answer: unknown, callback: string, expected = 'MessageContent'): MessageContent {
  if (answer instanceof MessageContent) return answer;
  if (isRecord(answer) && Array.isArray(answer.parts)) return MessageContent.of({ ...answer, parts: answer.parts });
  throw wrongAnswer(callback, expected);
}

/** The whole list is checked before any item starts. */
export function itemsOf(answer: unknown, step: WorkflowStep): readonly JsonValue[] {
  if (!Array.isArray(answer)) throw wrongAnswer('onItems', 'an array');
  const most = Math.floor(POLICY_LIMITS.items / Math.max(1, step.subtasks.length));
  if (answer.length > most)
    throw invalidItems(`${answer.length} items are more than the ${most} that the step may have`);
  const items = snapshot<JsonValue[]>(answer, 'An item');
  if (Buffer.byteLength(JSON.stringify(items)) > POLICY_LIMITS.itemBytes) {
    throw invalidItems(`The items are over ${POLICY_LIMITS.itemBytes} bytes as JSON`);
  }
  const field = step.policy?.forEach?.agentFrom;
  const nameless = field === undefined ? -1 : items.findIndex((item) => !agentOfItem(step, item));
  if (nameless >= 0) throw invalidItems(`Item ${nameless} names no agent in its field ${JSON.stringify(field)}`);
  return items;
}

const invalidItems = (message: string) => new A2atError('workflow.invalid_items', message);
