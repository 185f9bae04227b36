import { A2atError } from './errors.js';
import type { MessageContent, ReceivedMessage } from './message-content.js';

export const PERFORMATIVES = ['PROPOSE', 'ACCEPT', 'REJECT', 'ABORT'] as const;
export type Performative = (typeof PERFORMATIVES)[number];

export const DEFAULT_MAX_ROUNDS = 5;

export interface NegotiationContext {
  readonly id: string;
  readonly round: number;
  readonly maxRounds: number;
  readonly performative: Performative;
}

/**
 * - `current`: `templateUri`, and `negotiationContext` with `performative`.
 * - `no-performative`: the same without it.
 * - `context-in-text`: `template_uri`, and the context as the text's first section.
 * - `resolution-text`: `NEGOTIATION-T` and `negotiationConcern`, answered by a `[NEGOTIATION_RESOLUTION]` text.
 */
export type NegotiationDialect = 'current' | 'no-performative' | 'context-in-text' | 'resolution-text';

/** A Negotiation-T message, the same whichever dialect carried it. */
export interface NegotiationMessage {
  readonly context: NegotiationContext;
  readonly text: string;
  readonly templateUri: string | undefined;
  readonly dialect: NegotiationDialect;
}

export type NegotiationReply =
  | { readonly kind: 'send'; readonly content: MessageContent }
  | { readonly kind: 'stop'; readonly code: string; readonly reason: string };

export const NegotiationReply = {
  /** Sends the host's Accept, Reject or Abort. */
  send(content: MessageContent): NegotiationReply {
    return Object.freeze({ kind: 'send', content });
  },

  /** Sends nothing, cancels the remote task and fails with the code. */
  stop(code: string, reason: string): NegotiationReply {
    if (!code.trim() || !reason.trim()) {
      throw new A2atError('negotiation.invalid_reply', 'NegotiationReply.stop needs a code and a reason');
    }
    return Object.freeze({ kind: 'stop', code, reason });
  },
};

export interface NegotiationExchange {
  readonly received: ReceivedMessage;
  readonly reply: NegotiationReply;
}

/** A Propose that waits for the host's answer. */
export interface NegotiationPrompt {
  readonly agentName: string;
  readonly originalSubmission: MessageContent;
  readonly received: ReceivedMessage;
  /** The earlier rounds of this negotiation id. */
  readonly previousExchanges: readonly NegotiationExchange[];
  /** Milliseconds left until the task's deadline. */
  readonly remainingWait: number;
  readonly signal: AbortSignal;
}

export type NegotiationStrategy = (prompt: NegotiationPrompt) => NegotiationReply | Promise<NegotiationReply>;
