import { randomUUID } from 'node:crypto';
import { TaskState } from '@a2a-js/sdk';
import { A2atError, A2atExtension, isRecord, MessageContent, messageOf } from '../../../protocol/src/index.js';
import type { Turn } from '../lifecycle/turn.js';
import { agentArtifact, agentMessage } from '../storage/task-events.js';
import type { AgentResult, Subscribable } from './agent-handler.js';
import type { AgentContent, ArtifactOptions, TaskOutcome } from './agent-task.js';
import { proposalIn } from './negotiation-answer.js';
import { contentOf, isOutcome } from './outcomes.js';
import { sourceOf, type Source } from './stream-sources.js';
import { readStreamedFile, streamedFileOf } from './streamed-files.js';

type Wait = Promise<void> | undefined;
type Emit = (content: MessageContent) => Wait;

const STATES: Record<TaskOutcome['kind'], TaskState> = {
  fail: TaskState.TASK_STATE_FAILED,
  reject: TaskState.TASK_STATE_REJECTED,
  inputRequired: TaskState.TASK_STATE_INPUT_REQUIRED,
  authRequired: TaskState.TASK_STATE_AUTH_REQUIRED,
  negotiate: TaskState.TASK_STATE_INPUT_REQUIRED,
  reply: TaskState.TASK_STATE_COMPLETED,
};

/** Turns what an agent gives, returns or throws into the events of its turn, in that order. */
export class Delivery {
  /** Set while a file is being read. Whatever the agent gave after the file waits for it. */
  private backlog: Promise<void> | undefined;
  private artifactCount = 0;

  constructor(private readonly turn: Turn) {}

  result(result: AgentResult): Wait {
    const stream = streamOf(result);
    if (stream) {
      const { artifactId } = this;
      let count = 0;
      return this.drain(stream, (content) => this.turn.chunk(agentArtifact(artifactId, content), count++ > 0));
    }
    void this.take(result, (content) => this.whole(randomUUID(), content));
    return this.complete();
  }

  /** Sends each value as a whole artifact that replaces the one before, so that the task never grows. */
  notifications(result: AgentResult): Wait {
    const stream = streamOf(result);
    if (!stream) return this.result(result);
    const artifactId = randomUUID();
    const emit: Emit = (content) => this.whole(artifactId, content.withExtension(A2atExtension.notification));
    this.turn.announce();
    return this.drain(stream, emit);
  }

  async artifact(content: AgentContent, options?: ArtifactOptions): Promise<void> {
    const artifactId = `${this.artifactId}-${++this.artifactCount}`;
    await this.take(content, (loaded) => this.whole(artifactId, loaded, options));
  }

  /**
   * Fails the task. The caller sees an error's text only if it was written for callers: a BusinessFailure or a 4xx
   * exception.
   */
  thrown(error: unknown): void {
    if (A2atError.is(error) && error.name === 'BusinessFailure') return this.turn.fail(error);
    const refusal = clientErrorOf(error);
    if (refusal) this.turn.fail(refusal);
    else this.turn.crash(error);
  }

  // The id is the same each time that the agent is called with one message, so a resumed turn replaces what was sent
  // before.
  private get artifactId(): string {
    return `${this.turn.task.id}-${this.turn.task.history.length}`;
  }

  private whole(id: string, content: MessageContent, options?: ArtifactOptions): Wait {
    const artifact = agentArtifact(id, content);
    artifact.name = options?.name ?? '';
    artifact.description = options?.description ?? '';
    return this.turn.artifact({ artifact, append: false, lastChunk: true, metadata: undefined });
  }

  private take(value: unknown, emit: Emit): Wait {
    if (value == null) return undefined;
    try {
      if (isOutcome(value)) return this.inOrder(() => void conclude(this.turn, value));
      const file = streamedFileOf(value);
      if (file) return this.enqueue(async () => emit(await readStreamedFile(this.turn, file)));
      if (this.turn.isEnded) return undefined;
      const content = withParts(contentOf(value));
      return this.inOrder(() => emit(content));
    } catch (error) {
      return void this.thrown(error);
    }
  }

  private complete(): Wait {
    return this.inOrder(() => void this.turn.settle(TaskState.TASK_STATE_COMPLETED));
  }

  private inOrder(action: () => Wait): Wait {
    return this.backlog ? this.enqueue(action) : action();
  }

  private enqueue(action: () => Wait): Promise<void> {
    const last: Promise<void> = Promise.resolve(this.backlog)
      .then(action)
      .catch((error) => this.thrown(error))
      .finally(() => this.backlog === last && (this.backlog = undefined));
    return (this.backlog = last);
  }

  private drain(stream: Source | Subscribable<unknown>, emit: Emit): Promise<void> {
    return isSubscribable(stream) ? this.observe(stream, emit) : this.iterate(stream, emit);
  }

  private async iterate(source: Source, emit: Emit): Promise<void> {
    const { turn } = this;
    let isDone = false;
    const release = async () => void (isDone || (await source.stop()));
    turn.onEnd(() => void release().catch((error) => turn.logError('AGENT_FAILED', error)));
    try {
      while (!turn.isEnded) {
        const next = await source.next();
        if (next.done) {
          isDone = true;
          return isOutcome(next.value) ? this.take(next.value, emit) : this.complete();
        }
        await this.take(next.value, emit);
      }
    } catch (error) {
      // Stopping a stream makes its pending read fail, which is no fault of the agent.
      if (!turn.isEnded) throw error;
    }
  }

  private observe(source: Subscribable<unknown>, emit: Emit): Promise<void> {
    const { turn } = this;
    return new Promise((resolve, reject) => {
      if (turn.isEnded) return resolve();
      const subscription = source.subscribe({
        next: (value) => void this.take(value, emit),
        error: (cause) =>
          reject(cause instanceof Error ? cause : new A2atError('agent.failed', 'The Observable failed', { cause })),
        complete: () => void this.complete(),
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
}

function streamOf(result: AgentResult): Source | Subscribable<unknown> | undefined {
  if (typeof result !== 'object' || result === null) return undefined;
  return isSubscribable(result) && !('toJSON' in result) ? result : sourceOf(result);
}

function isSubscribable(source: object): source is Subscribable<unknown> {
  return typeof (source as Partial<Subscribable<unknown>>).subscribe === 'function';
}

function conclude(turn: Turn, outcome: TaskOutcome): void {
  const message = outcome.content && agentMessage(turn.task, withParts(outcome.content));
  if (!message || (outcome.kind !== 'reply' && !outcome.taskless)) return turn.settle(STATES[outcome.kind], message);
  // The task of a Propose must stay open, since the caller's answer is matched to it.
  turn.reply(proposalIn(message) ? STATES.negotiate : STATES.reply, message);
}

/** A2A requires a part in every message and artifact, even in one that carries only metadata. */
function withParts(content: MessageContent): MessageContent {
  return content.parts.length > 0 ? content : MessageContent.of({ ...content, parts: [{ text: '' }] });
}

/** What Nest would tell an HTTP client of a 4xx HttpException. */
function clientErrorOf(error: unknown): { code: string; message: string } | undefined {
  if (!isRecord(error) || typeof error.getStatus !== 'function' || typeof error.getResponse !== 'function') return;
  const exception = error as { getStatus(): number; getResponse(): { message?: unknown } | undefined };
  const status = exception.getStatus();
  if (!(status >= 400 && status < 500)) return undefined;
  const listed = exception.getResponse()?.message;
  return { code: `http.${status}`, message: Array.isArray(listed) ? listed.join('; ') : messageOf(error) };
}
