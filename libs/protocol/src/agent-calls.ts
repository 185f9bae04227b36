import type { Caller } from './caller.js';
import type { A2atErrorCode } from './error-codes/index.js';
import type { JsonObject, JsonValue } from './json.js';
import type { MessageContent, ReceivedMessage } from './message-content.js';
import type { NegotiationReply, NegotiationStrategy } from './negotiation.js';

/**
 * What happens during one call to an agent. `remoteTaskId` is the agent's own id, once it is known. An artifact's event
 * has its chunk's text as `text`, and its data parts as `values`. `negotiation_request` comes when the callback is
 * asked, `negotiation_resolved` when its reply has passed the checks, and `negotiation_failed` on a failure or a stop.
 */
export type AgentEvent = { readonly agent: string; readonly remoteTaskId?: string } & (
  | { readonly type: 'agent_request'; readonly content: MessageContent }
  | {
      readonly type: 'agent_status_update';
      readonly state: string;
      readonly isFinal: boolean;
      readonly metadata: JsonObject;
      readonly text?: string;
    }
  | {
      readonly type: 'agent_artifact_update';
      readonly artifactId: string;
      readonly artifactName: string;
      readonly append: boolean;
      readonly lastChunk: boolean;
      readonly metadata: JsonObject;
      readonly text?: string;
      /** The chunk's data parts, where it has any. */
      readonly values?: readonly JsonValue[];
    }
  | {
      readonly type: 'agent_message_event';
      readonly role: string;
      readonly text: string;
      readonly metadata: JsonObject;
    }
  | { readonly type: 'negotiation_request'; readonly exchange: number; readonly request: ReceivedMessage }
  | { readonly type: 'negotiation_resolved'; readonly exchange: number; readonly reply: NegotiationReply }
  | { readonly type: 'negotiation_failed'; readonly error: string; readonly errorType: string }
  | {
      readonly type: 'agent_response';
      readonly response: string;
      readonly receivedMessages: readonly ReceivedMessage[];
    }
);

/** The options of every call to an agent. */
export interface CallOptions {
  /** Stops the call, which rejects with `workflow.cancelled`. */
  readonly signal?: AbortSignal;
  /**
   * The deadline of the whole call, in place of `send-timeout-seconds`, which is 600 s by default. One get, list,
   * cancel or card request also ends after `request-timeout-seconds`.
   */
  readonly timeoutMs?: number;
  /** For whom the call is made. Passed to the AuthProvider, and never sent. */
  readonly caller?: Caller;
  /** The host's own JSON. Passed to the AuthProvider, and never sent. */
  readonly context?: JsonValue;
}

/** What a callback is told beside the text of an agent's question. */
export interface QuestionPrompt {
  /** The name on the agent's card. */
  readonly agentName: string;
  /** The agent's id of the task that asks. */
  readonly remoteTaskId: string;
  /** The context of that task. */
  readonly contextId: string;
  /** The question with all its parts, and the task's artifacts so far. */
  readonly received: ReceivedMessage;
  /** Milliseconds left until the task's deadline. */
  readonly remainingWait: number;
  /** Aborts when the call ends, after which no answer is sent. */
  readonly signal: AbortSignal;
}

/** The options of a call that sends a message and follows its task. */
export interface SendTaskOptions extends CallOptions {
  /**
   * The context of an earlier task, in place of a new one. Such a context may hold other tasks, so a connection that
   * breaks before the task's id has come gives `remote.outcome_unknown`.
   */
  readonly contextId?: string;
  /**
   * The id of a skill on the agent's card. It goes as the first message's `metadata.skillId`, with the credentials that
   * the skill requires.
   */
  readonly skill?: string;
  /** The request's metadata. The message's own is in its content. */
  readonly metadata?: object;
  /** The media types that the answer may have. */
  readonly acceptedOutputModes?: readonly string[];
  /**
   * Returns the answer to a question that is no Propose, which goes to the same task. Without it, `sendTask` cancels
   * the task and rejects with `agent.unsupported_interaction`.
   */
  readonly onInputRequired?: (
    question: string,
    prompt: QuestionPrompt,
  ) => MessageContent | string | PromiseLike<MessageContent | string>;
  /**
   * Is told once of each thing that the agent needs, such as a visit to a consent link. The client then goes on
   * following the task. Without it, `sendTask` cancels the task and rejects with `a2a.unsupported_task_state`.
   */
  readonly onAuthRequired?: (question: string, prompt: QuestionPrompt) => unknown;
  /** Answers this call's Proposes. The content must activate Negotiation-T to allow them. */
  readonly onNegotiation?: NegotiationStrategy;
  /** Gets each event of the call. A listener that throws is logged, and changes nothing. */
  readonly onEvent?: (event: AgentEvent) => void;
  /**
   * @internal A subtask's skill, which is free text. It is used as `skill` if the card has that id and the content
   * names no skill.
   */
  readonly skillHint?: string;
  /** @internal Fields for the logs. */
  readonly correlation?: { readonly executionId: string; readonly logicalTaskId: string; readonly attempt: number };
  /** @internal Is called before the call rejects, if it is certain that the message made no task at the agent. */
  readonly onNoTask?: () => void;
  /** @internal */
  readonly journal?: TaskJournal;
}

/** Lets a call go on in another process without sending anything twice. */
export interface TaskJournal {
  /** A UUID from which the context id and every message id are derived. */
  readonly seed: string;
  /** The last checkpoint of an earlier attempt. Its shape belongs to the agent client. */
  readonly recovered: JsonObject | undefined;
  /** Awaited before every send, and once the remote task is known. A rejection stops the call and cancels nothing. */
  record(checkpoint: JsonObject): Promise<void>;
}

/** How a remote task ended. A request that the agent refused, or that could not be followed, rejects instead. */
export interface SendMessageResult {
  /** True for TASK_STATE_COMPLETED, and for a bare message that is no negotiation. */
  readonly success: boolean;
  /** The agent's own task id; absent for a bare message. */
  readonly taskId?: string;
  /** The context of the task, in which a later message can go on. */
  readonly contextId: string;
  /** Such as `TASK_STATE_COMPLETED`; absent for a bare message. */
  readonly state?: string;
  /**
   * One value for each text or data part of the artifacts, or with no artifact of a successful final message. Appended
   * text chunks are one part, unless a chunk brings another media type, file name or metadata. Where the client did not
   * see an artifact grow, as with `getTask`, it has the parts that the agent stored.
   */
  readonly outputs: readonly JsonValue[];
  /** The outputs that are text, one per line, with nothing between the adjacent ones of one artifact. */
  readonly text: string;
  /** The final message, the task's metadata and the artifacts, file parts included. */
  readonly receivedMessages: readonly ReceivedMessage[];
  /** The agent's words, while the task is in `INPUT_REQUIRED` or `AUTH_REQUIRED`. */
  readonly question?: string;
  /** Why the task failed, was cancelled or was rejected, or why its negotiation was aborted. */
  readonly error?: string;
  /** The code of that error, such as `a2a.task_failed` or `negotiation.aborted`. */
  readonly errorCode?: A2atErrorCode;
  /** Facts beside the code. `EngineClient` leaves it unset. */
  readonly errorDetails?: JsonObject;
}
