import { randomUUID } from 'node:crypto';
import { TaskState } from '@a2a-js/sdk';
import { A2atError, A2atExtension, MessageContent } from '../../../protocol/src/index.js';
import type { Turn } from '../lifecycle/turn.js';
import { agentArtifact, agentMessage } from '../storage/task-events.js';
import type { AgentResult, AgentStream, Subscribable } from './agent-handler.js';
import type { AgentContent, TaskOutcome } from './agent-task.js';
import { proposalIn } from './negotiation-answer.js';
import { contentOf, isOutcome } from './outcomes.js';

type Value = AgentContent | null | undefined;
type Emit = (content: MessageContent) => Promise<void> | undefined;

const STATES: Record<TaskOutcome['kind'], TaskState> = {
  fail: TaskState.TASK_STATE_FAILED,
  reject: TaskState.TASK_STATE_REJECTED,
  inputRequired: TaskState.TASK_STATE_INPUT_REQUIRED,
  negotiate: TaskState.TASK_STATE_INPUT_REQUIRED,
  reply: TaskState.TASK_STATE_COMPLETED,
};

/** Turns what `handle` returned into the rest of the turn. */
export function deliverResult(turn: Turn, result: AgentResult): Promise<void> | undefined {
  if (isStream(result)) {
    // One id for the message, so that a turn that is resumed replaces what it had sent.
    const artifactId = `${turn.task.id}-${turn.task.history.length}`;
    let count = 0;
    return pump(turn, result, (content) => turn.chunk(agentArtifact(artifactId, content), count++ > 0));
  }
  if (result != null && !isOutcome(result)) {
    const artifact = agentArtifact(randomUUID(), withParts(contentOf(result)));
    void turn.artifact({ artifact, append: false, lastChunk: true, metadata: undefined });
  }
  conclude(turn, result);
  return undefined;
}

/** Sends each value as a whole artifact that replaces the one before, so that the task never grows. */
export function deliverNotifications(turn: Turn, result: AgentResult): Promise<void> | undefined {
  if (!isStream(result)) return deliverResult(turn, result);
  const artifactId = randomUUID();
  turn.announce();
  return pump(turn, result, (content) => {
    const artifact = agentArtifact(artifactId, content.withExtension(A2atExtension.notification));
    return turn.artifact({ artifact, append: false, lastChunk: true, metadata: undefined });
  });
}

function conclude(turn: Turn, result: unknown): void {
  if (!isOutcome(result)) return turn.settle(TaskState.TASK_STATE_COMPLETED);
  const message = result.content && agentMessage(turn.task, withParts(result.content));
  if (!message || (result.kind !== 'reply' && !result.taskless)) return turn.settle(STATES[result.kind], message);
  // A Propose needs its task, which the answer is matched to.
  turn.reply(proposalIn(message) ? STATES.negotiate : STATES.reply, message);
}

/** A2A wants a part in every message and artifact, even where all that is said is metadata. */
function withParts(content: MessageContent): MessageContent {
  return content.parts.length > 0 ? content : MessageContent.of({ ...content, parts: [{ text: '' }] });
}

function isStream(result: AgentResult): result is AgentStream {
  if (typeof result !== 'object' || result === null) return false;
  return Symbol.asyncIterator in result || isSubscribable(result);
}

function isSubscribable(source: object): source is Subscribable<AgentContent | TaskOutcome> {
  return typeof (source as Partial<Subscribable<Value>>).subscribe === 'function';
}

function pump(turn: Turn, source: AgentStream, emit: Emit): Promise<void> {
  const take = (value: Value) => {
    if (isOutcome(value)) return void conclude(turn, value);
    return value == null || turn.isEnded ? undefined : emit(withParts(contentOf(value)));
  };
  return isSubscribable(source) ? observe(turn, source, take) : iterate(turn, source, take);
}

type Take = (value: Value) => Promise<void> | undefined;

async function iterate(turn: Turn, source: AsyncIterable<Value>, take: Take): Promise<void> {
  const iterator = source[Symbol.asyncIterator]();
  let isDone = false;
  const release = async () => void (isDone || (await iterator.return?.()));
  turn.onEnd(() => void release().catch((error) => turn.logError('AGENT_FAILED', error)));
  while (!turn.isEnded) {
    const step = await iterator.next();
    if (step.done) {
      isDone = true;
      return conclude(turn, step.value);
    }
    await take(step.value);
  }
}

function observe(turn: Turn, source: Subscribable<Value>, take: Take): Promise<void> {
  return new Promise((resolve, reject) => {
    if (turn.isEnded) return resolve();
    const fail = (cause: unknown) =>
      reject(cause instanceof Error ? cause : new A2atError('agent.failed', 'The Observable failed', { cause }));
    let isBroken = false;
    const subscription = source.subscribe({
      next(value) {
        try {
          if (!isBroken) void take(value);
        } catch (error) {
          isBroken = true;
          fail(error);
        }
      },
      error: fail,
      complete: () => void (isBroken || conclude(turn, undefined)),
    });
    turn.onEnd(() => {
      try {
        subscription.unsubscribe();
      } catch (error) {
        turn.logError('AGENT_FAILED', error);
      }
      resolve();
    });
  });
}
