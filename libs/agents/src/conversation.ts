import { AbortScope, withAbortScope } from '../../platform/src/index.js';
import {
  A2atError,
  AbortCode,
  type AgentEvent,
  type MessageContent,
  type SendMessageResult,
  type SendTaskOptions,
} from '../../protocol/src/index.js';
import { CallLimiter } from './call-limiter.js';
import { callTimeout } from './call-runner.js';
import { AnswerText } from './tasks/answer-text.js';
import { Thread } from './tasks/thread.js';

/**
 * `contextId` and `taskId` go on with an earlier conversation. The other options hold for every message, and this
 * `signal` holds beside a message's own.
 */
export interface ConversationOptions extends SendTaskOptions {
  /** The task to answer. If it does not wait for its caller, the next message starts a new task in its context. */
  readonly taskId?: string;
}

/** The options of one message of a conversation. They win over the conversation's. */
export type TurnOptions = Omit<SendTaskOptions, 'contextId'>;

/**
 * The messages of one context, sent one at a time. A question leaves its task waiting, and the next message answers it.
 * Where no task waits, a message starts a new one in the same context.
 */
export interface Conversation {
  /** The context's id, which is known once the agent has answered. */
  readonly contextId: string | undefined;
  /** The task that the next message answers, if one waits. */
  readonly taskId: string | undefined;
  /**
   * Like `sendTask`, but a question that no callback takes resolves, with its text in `question`. The wait for earlier
   * messages counts towards the deadline. An answer that the agent refuses leaves the question open.
   */
  send(content: MessageContent | string, options?: TurnOptions): Promise<SendMessageResult>;
  /**
   * Yields the text of the answer or question as it comes. A task that fails throws, and leaving early cancels the
   * task.
   */
  stream(content: MessageContent | string, options?: TurnOptions): AsyncGenerator<string, SendMessageResult>;
}

type SendTurn = (content: MessageContent | string, options: TurnOptions, thread: Thread) => Promise<SendMessageResult>;

export class AgentConversation implements Conversation {
  private readonly thread: Thread;
  private readonly defaults: TurnOptions;
  private readonly turns = new CallLimiter(1);

  constructor(
    private readonly agent: string,
    private readonly sendTurn: SendTurn,
    { contextId, taskId, ...defaults }: ConversationOptions,
    private readonly sendTimeoutMs: number,
  ) {
    this.thread = new Thread(contextId, taskId);
    this.defaults = defaults;
  }

  get contextId(): string | undefined {
    return this.thread.contextId;
  }

  get taskId(): string | undefined {
    return this.thread.taskId;
  }

  async send(content: MessageContent | string, given: TurnOptions = {}): Promise<SendMessageResult> {
    const { agent, defaults, turns } = this;
    const timeoutMs = given.timeoutMs ?? defaults.timeoutMs ?? this.sendTimeoutMs;
    const timeoutError = () => callTimeout(agent, timeoutMs);
    return withAbortScope({ parents: [defaults.signal, given.signal], timeoutMs, timeoutError }, async (signal) => {
      await turns.enter(signal);
      try {
        return await this.sendTurn(content, { ...defaults, ...given, signal, timeoutMs }, this.thread);
      } finally {
        turns.leave();
      }
    });
  }

  async *stream(content: MessageContent | string, given: TurnOptions = {}): AsyncGenerator<string, SendMessageResult> {
    const options = { ...this.defaults, ...given };
    const scope = new AbortScope({ parents: [given.signal] });
    const texts: string[] = [];
    let hasEnded = false;
    let wake: (() => void) | undefined;
    const answer = new AnswerText((text) => {
      texts.push(text);
      wake?.();
      wake = undefined;
    });
    const onEvent = (event: AgentEvent) => {
      answer.take(event);
      return options.onEvent?.(event);
    };
    const turn = this.send(content, { ...given, signal: scope.signal, onEvent });
    const ended = turn
      .then((result) => answer.finish(result))
      .catch(() => undefined)
      .then(() => {
        hasEnded = true;
        wake?.();
      });
    try {
      while (texts.length > 0 || !hasEnded) {
        if (texts.length === 0) await new Promise<void>((resolve) => (wake = resolve));
        for (const text of texts.splice(0)) yield text;
      }
      const result = await turn;
      const { errorCode, error = errorCode, taskId, contextId } = result;
      if (!errorCode) return result;
      const message = `The task of ${JSON.stringify(this.agent)} did not succeed: ${error}`;
      throw new A2atError(errorCode, message, { details: { taskId: taskId ?? '', contextId } });
    } finally {
      scope.abort(new A2atError(AbortCode.cancelled, 'The reader has left the stream'));
      await ended;
    }
  }
}
