import { A2atError } from './errors.js';
import type { MessageContent, ReceivedMessage } from './message-content.js';

export const PERFORMATIVES = ['PROPOSE', 'ACCEPT', 'REJECT', 'ABORT'] as const;
export type Performative = (typeof PERFORMATIVES)[number];

export const DEFAULT_MAX_ROUNDS = 5;

/** Which negotiation a message belongs to, how far it has come, and what the message does. */
export interface NegotiationContext {
  /** The same in every round of one negotiation. */
  readonly id: string;
  /** Counts from 1. An agent's round may not fall, or pass `maxRounds`. The last round may still be answered. */
  readonly round: number;
  /** The last round. It may not change within one negotiation. */
  readonly maxRounds: number;
  /** Whether the message proposes, accepts, rejects or aborts. */
  readonly performative: Performative;
}

/**
 * The forms in which OpenAN's releases carry a negotiation in metadata.
 * - `current`: `templateUri`, and `negotiationContext` with `performative`.
 * - `no-performative`: the same without it, so the phase in the template's URI tells what the message does.
 * - `context-in-text`: `template_uri`, and the context as the text's first section.
 * - `resolution-text`: `NEGOTIATION-T`, `DATA-NEGOTIATION-T/v1` and `negotiationConcern`. Whichever dialect you
 *   answer in, the agent gets a `[NEGOTIATION_RESOLUTION]` text with your answer and the task.
 */
export type NegotiationDialect = 'current' | 'no-performative' | 'context-in-text' | 'resolution-text';

/** A Negotiation-T message, the same whichever dialect carried it. */
export interface NegotiationMessage {
  /** The negotiation's id, round and performative. */
  readonly context: NegotiationContext;
  /** The message's Negotiation-T text. */
  readonly text: string;
  /** The template that the text was made from, if the message names one. */
  readonly templateUri: string | undefined;
  /** The form of metadata that carried it. */
  readonly dialect: NegotiationDialect;
}

/** What `onNegotiation` returns: a message to send, or a stop. */
export type NegotiationReply =
  | { readonly kind: 'send'; readonly content: MessageContent }
  | { readonly kind: 'stop'; readonly code: string; readonly reason: string };

export const NegotiationReply = {
  /**
   * Sends an Accept, Reject or Abort. It must activate Negotiation-T, and keep the Propose's `id`, `round` and
   * `maxRounds`.
   */
  send(content: MessageContent): NegotiationReply {
    return Object.freeze({ kind: 'send', content });
  },

  /** Sends nothing, cancels the remote task, and fails the call with a `BusinessFailure` of this code. */
  stop(code: string, reason: string): NegotiationReply {
    if (!code.trim() || !reason.trim()) {
      throw new A2atError('negotiation.invalid_reply', 'NegotiationReply.stop needs a code and a reason');
    }
    return Object.freeze({ kind: 'stop', code, reason });
  },
};

/** One earlier round of a negotiation. */
export interface NegotiationExchange {
  /** The agent's Propose. */
  readonly received: ReceivedMessage;
  /** What the host answered. */
  readonly reply: NegotiationReply;
}

/** A Propose that waits for the host's answer. */
export interface NegotiationPrompt {
  /** The name on the agent's card. */
  readonly agentName: string;
  /** The call's first message. */
  readonly originalSubmission: MessageContent;
  /**
   * The Propose, which may be in the metadata of the message, the task or an artifact. One that was already answered is
   * left out.
   */
  readonly received: ReceivedMessage;
  /** The earlier rounds of this negotiation id. */
  readonly previousExchanges: readonly NegotiationExchange[];
  /** Milliseconds left until the task's deadline. */
  readonly remainingWait: number;
  /** Aborts when the call ends, after which no reply is sent. */
  readonly signal: AbortSignal;
}

/** Answers a Propose. It is asked once for each, and a throw fails the call with `negotiation.handler_failed`. */
export type NegotiationStrategy = (prompt: NegotiationPrompt) => NegotiationReply | Promise<NegotiationReply>;
