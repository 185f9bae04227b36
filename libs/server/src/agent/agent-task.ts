import type { Caller, JsonObject, MessageContent, NegotiationMessage } from '../../../protocol/src/index.js';

/** A string is a text part, bytes are a file part, and any other JSON value a data part. Generated A2A-T content keeps its metadata. */
export type AgentContent = string | MessageContent | object | number | boolean;

/** A message of a task. It can be passed on wherever content is taken. */
export type TaskMessage = MessageContent & {
  readonly messageId: string;
  readonly role: 'user' | 'agent';
  readonly referenceTaskIds: readonly string[];
};

/** How a call of an agent ends, other than with an artifact. It takes effect when the agent returns it. */
export interface TaskOutcome {
  readonly kind: 'fail' | 'reject' | 'inputRequired' | 'authRequired' | 'negotiate' | 'reply';
  readonly content: MessageContent | undefined;
  /** True for a Propose that goes out as a bare message. */
  readonly taskless: boolean;
}

/** A file part of a message. It has `bytes` or a `url`, which the server does not fetch. */
export interface TaskFile {
  readonly bytes?: Buffer;
  readonly url?: string;
  /** As the caller gave it, so it is not safe in a path. */
  readonly filename?: string;
  readonly mediaType?: string;
}

export interface ProgressOptions {
  /** The status update's own metadata. That of its message is in the content. */
  readonly metadata?: object;
}

export interface ArtifactOptions {
  readonly name?: string;
  readonly description?: string;
}

export interface TaskConversationOptions {
  /** How many of the newest messages to give. By default 50, and at most 1,000. */
  readonly limit?: number;
}

export interface NegotiateOptions {
  /** By default `Negotiation-T/information-negotiation/propose/v1`. */
  readonly templateUri?: string;
  /** By default 5. It is fixed by the first round. */
  readonly maxRounds?: number;
  /** Sends the Propose as a bare message, where the caller has not been told of a task yet. */
  readonly taskless?: boolean;
}

/** The caller's answer to the agent's Propose. */
export interface NegotiationAnswer extends NegotiationMessage {
  readonly accepted: boolean;
  readonly proposal: NegotiationMessage;
}

/** One message to an agent, with the task that it belongs to. */
export interface AgentTask {
  readonly id: string;
  readonly contextId: string;
  /** The text parts of the message, one per line. */
  readonly text: string;
  readonly message: TaskMessage;
  readonly files: readonly TaskFile[];
  /** The request's metadata. The message's is in `message`. */
  readonly metadata: JsonObject;
  /** The media types that the caller asks for. Empty where it names none. */
  readonly acceptedOutputModes: readonly string[];
  /** True when a replica that took the task over calls the agent again with the same message. */
  readonly resumed: boolean;
  /** The task's messages, from the one that began it to this one. Progress is not among them. */
  readonly history: readonly TaskMessage[];
  /** The extensions that this request activates and the card declares. */
  readonly extensions: readonly string[];
  readonly caller: Caller;
  /** The caller's tenant or, where it has none, the one that the request names. */
  readonly tenant: string | undefined;
  /** Its reason's code is `workflow.cancelled`, `workflow.timeout`, `app.shutdown` or `app.handover`. */
  readonly signal: AbortSignal;
  /** Set when the message answers this task's Propose. */
  readonly negotiation: NegotiationAnswer | undefined;

  /** Sends a status update. Updates keep their order; it never rejects, and does nothing once the task has ended. */
  progress(content: AgentContent, options?: ProgressOptions): Promise<void>;
  /** Adds an artifact, and goes on. It never rejects: content that cannot be sent fails the task. */
  artifact(content: AgentContent, options?: ArtifactOptions): Promise<void>;
  /** This caller's earlier messages in the context and the answers to them, oldest first. */
  conversation(options?: TaskConversationOptions): Promise<TaskMessage[]>;
  fail(content?: AgentContent): TaskOutcome;
  reject(content?: AgentContent): TaskOutcome;
  /** Parks the task until the caller's next message. */
  inputRequired(content?: AgentContent): TaskOutcome;
  /** Like `inputRequired`, for when the caller must first log in or consent somewhere. */
  authRequired(content?: AgentContent): TaskOutcome;
  /** Parks the task with a Negotiation-T Propose. Content that already carries one is sent as it is. */
  negotiate(proposal: AgentContent, options?: NegotiateOptions): TaskOutcome;
  /** Answers with a bare message, and leaves no task. */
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
