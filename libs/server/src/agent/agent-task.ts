import type { Caller, JsonObject, MessageContent, NegotiationMessage } from '../../../protocol/src/index.js';

/**
 * What an agent can send. A string becomes a text part, bytes become a file part, and any other JSON value becomes a
 * data part. A `MessageContent` or generated A2A-T content keeps its parts, metadata and extensions.
 */
export type AgentContent = string | MessageContent | object | number | boolean;

/** A message of a task. It can be passed on wherever content is taken. */
export type TaskMessage = MessageContent & {
  readonly messageId: string;
  /** Who sent it: `user` is the caller. */
  readonly role: 'user' | 'agent';
  /** The ids of earlier tasks that the message refers to. */
  readonly referenceTaskIds: readonly string[];
};

/**
 * An end of a turn other than with an artifact, as `task.fail()` and its like make it. It takes effect when the agent
 * returns it.
 */
export interface TaskOutcome {
  /** The method of the task that made it. */
  readonly kind: 'fail' | 'reject' | 'inputRequired' | 'authRequired' | 'negotiate' | 'reply';
  /** The message that the caller gets with it. */
  readonly content: MessageContent | undefined;
  /** True for a Propose that goes out as a bare message. */
  readonly taskless: boolean;
}

/** A file part of a message. It has `bytes` or a `url`, which the server does not fetch. */
export interface TaskFile {
  /** The file's content, where the message carries it. */
  readonly bytes?: Buffer;
  /** Where the caller says that the file is. */
  readonly url?: string;
  /** As the caller gave it, so it is not safe in a path. */
  readonly filename?: string;
  /** As the caller gave it. A type that is not among the card's input modes is refused before the agent is called. */
  readonly mediaType?: string;
}

/** The options of `task.progress()`. */
export interface ProgressOptions {
  /** The metadata of the status update itself. The metadata of its message belongs in the content. */
  readonly metadata?: object;
}

/** The options of `task.artifact()`. */
export interface ArtifactOptions {
  /** A name for people to read. */
  readonly name?: string;
  /** What the artifact holds, for people to read. */
  readonly description?: string;
}

/** The options of `task.conversation()`. */
export interface TaskConversationOptions {
  /** How many of the newest messages to give. By default 50, and at most 1,000. */
  readonly limit?: number;
}

/** The options of `task.negotiate()`. */
export interface NegotiateOptions {
  /** The template that the Propose names. By default `Negotiation-T/information-negotiation/propose/v1`. */
  readonly templateUri?: string;
  /**
   * How many Proposes the negotiation may have; one more fails the task. It is 5 by default, and the first round fixes
   * it.
   */
  readonly maxRounds?: number;
  /**
   * Sends the Propose as a bare message, where the caller has not been told of a task yet. The caller answers it by its
   * `contextId` alone. The server still parks a task for it, which ListTasks shows. Do not use it with OpenAN's Python
   * engine, which takes a bare message for the result.
   */
  readonly taskless?: boolean;
}

/** The caller's answer to the agent's Propose. */
export interface NegotiationAnswer extends NegotiationMessage {
  /** True for an Accept, and false for a Reject. */
  readonly accepted: boolean;
  /** The Propose that it answers. */
  readonly proposal: NegotiationMessage;
}

/** What an agent's method is called with: one incoming message, and the task that it belongs to. */
export interface AgentTask {
  /** The task's id, which the server chooses. */
  readonly id: string;
  /** The id that the tasks of one conversation share. It is the caller's own where the caller sends one. */
  readonly contextId: string;
  /** The text parts of the message, one per line. */
  readonly text: string;
  /** The incoming message, with its parts, metadata and extensions. */
  readonly message: TaskMessage;
  /** The file parts of the message. */
  readonly files: readonly TaskFile[];
  /** The request's metadata. The message's is in `message`. */
  readonly metadata: JsonObject;
  /** The media types that the caller asks for. Empty where it names none. */
  readonly acceptedOutputModes: readonly string[];
  /**
   * True when a replica that took the task over calls the agent again with the same message. Skip checks that could
   * hold only the first time. Credentials in `metadata` are masked by then.
   */
  readonly resumed: boolean;
  /** The task's messages, from the one that began it to this one. Progress is not among them. */
  readonly history: readonly TaskMessage[];
  /** The extensions that this request activates and the card declares. */
  readonly extensions: readonly string[];
  /** Who sent the message. With no guard its `id` is empty, and all callers share their tasks. */
  readonly caller: Caller;
  /** The caller's tenant or, where it has none, the one that the request names. Tasks are kept apart by it too. */
  readonly tenant: string | undefined;
  /**
   * Aborts when the agent should stop; a dropped connection does not abort it. `signal.reason.code` says why:
   * `workflow.cancelled` when the caller cancels, `workflow.timeout` after `server.task-timeout-seconds`,
   * `app.shutdown` when the app closes, and `server.task_too_large` or `store.failed` when the task's events cannot be
   * kept. With `app.handover` the task stays live, and another replica goes on with it.
   */
  readonly signal: AbortSignal;
  /** The caller's answer, where the message answers this task's Propose. It is undefined for a plain follow-up. */
  readonly negotiation: NegotiationAnswer | undefined;

  /** Sends a `WORKING` update. Updates keep their order. It never rejects, and does nothing once the task has ended. */
  progress(content: AgentContent, options?: ProgressOptions): Promise<void>;
  /**
   * Adds an artifact, which may be a file but not a stream, and lets the task go on. It never rejects: content that
   * cannot be sent fails the task.
   */
  artifact(content: AgentContent, options?: ArtifactOptions): Promise<void>;
  /**
   * This caller's earlier messages in the context and the answers to them, oldest first, from the tasks that are still
   * kept. Each artifact counts as one message of the role `agent`. An agent that calls it keeps a task for its bare
   * `reply` too, so that the reply is remembered.
   */
  conversation(options?: TaskConversationOptions): Promise<TaskMessage[]>;
  /** Return it to end the task as `FAILED`. An `Error` given here counts as thrown, so its text stays in the log. */
  fail(content?: AgentContent): TaskOutcome;
  /** Return it to end the task as `REJECTED`: the agent will not do the work. */
  reject(content?: AgentContent): TaskOutcome;
  /** Return it to ask a question. The task waits as `INPUT_REQUIRED` for the caller's next message. */
  inputRequired(content?: AgentContent): TaskOutcome;
  /** Like `inputRequired`, but as `AUTH_REQUIRED`: the caller must first log in or consent somewhere. */
  authRequired(content?: AgentContent): TaskOutcome;
  /**
   * Return it to make the task wait with a Negotiation-T Propose. Text or data is given the number of its round, and
   * content that already carries a Propose is sent as it is.
   */
  negotiate(proposal: AgentContent, options?: NegotiateOptions): TaskOutcome;
  /**
   * Return it to answer with a bare message, and leave no task. Where the caller already knows of the task, it
   * completes the task with the content as its status message. That is so after progress, in a follow-up, and, for a
   * caller that streams or sets `returnImmediately`, after `server.reply-window-seconds`.
   */
  reply(content: AgentContent): TaskOutcome;

  /** @internal When the task fails by itself, in milliseconds since the epoch. */
  readonly deadlineAt?: number;
  /**
   * @internal Call before starting a durable run for this message. If the replica then dies or closes, another calls
   * the agent again with the same `id` and `message.messageId`. It does nothing where tasks live in memory.
   * It resolves with the number of the stored turn, if there is one.
   */
  markResumable?(): Promise<number | void>;
  /** @internal Ends this call of the agent until the parked run wakes. False where tasks live in memory. */
  park?(executionId: string): boolean;
}
