import { randomUUID } from 'node:crypto';
import { types } from 'node:util';
import {
  A2atError,
  A2atExtension,
  A2atMessages,
  DEFAULT_MAX_ROUNDS,
  MessageContent,
  negotiationMetadata,
  type GeneratedContent,
  type NegotiationMessage,
} from '../../../protocol/src/index.js';
import type { AgentContent, AgentTask, NegotiateOptions, TaskOutcome } from './agent-task.js';

const BRAND = Symbol.for('nestjs-a2at.outcome');
const PROPOSE_TEMPLATE = 'Negotiation-T/information-negotiation/propose/v1';

export function isOutcome(value: unknown): value is TaskOutcome {
  return typeof value === 'object' && value !== null && BRAND in value;
}

export function contentOf(value: AgentContent): MessageContent {
  if (value instanceof MessageContent) return value;
  if (typeof value === 'string') return MessageContent.text(value);
  // An error that is returned is thrown. As data it would pass for a result, and show its fields to the caller.
  if (value instanceof Error || types.isNativeError(value)) throw value;
  if (types.isUint8Array(value)) return MessageContent.file(value);
  const isGenerated = typeof (value as Partial<GeneratedContent> | null)?.buildMetadataContent === 'function';
  return isGenerated ? A2atMessages.from(value as GeneratedContent) : MessageContent.data(value);
}

function outcome(kind: TaskOutcome['kind'], content?: AgentContent, taskless = false): TaskOutcome {
  const value = { kind, content: content === undefined ? undefined : contentOf(content), taskless };
  return Object.freeze(Object.defineProperty(value, BRAND, { value: true }));
}

export const plainOutcomes: Pick<AgentTask, 'fail' | 'reject' | 'inputRequired' | 'authRequired' | 'reply'> = {
  fail: (content) => outcome('fail', content),
  reject: (content) => outcome('reject', content),
  inputRequired: (content) => outcome('inputRequired', content),
  authRequired: (content) => outcome('authRequired', content),
  reply: (content) => outcome('reply', content),
};

/** The next round of the negotiation that `previous` belongs to, or the first of a new one. */
export function proposeOutcome(
  proposal: AgentContent,
  { templateUri = PROPOSE_TEMPLATE, maxRounds = DEFAULT_MAX_ROUNDS, taskless }: NegotiateOptions = {},
  previous?: NegotiationMessage,
): TaskOutcome {
  const given = contentOf(proposal);
  const content = A2atExtension.negotiation in given.metadata ? given : asPropose(given);
  const context = A2atMessages.contextOf(content);
  if (context.performative !== 'PROPOSE') {
    throw new A2atError('negotiation.invalid_metadata', `task.negotiate takes a PROPOSE, not ${context.performative}`);
  }
  if (context.round <= context.maxRounds) {
    return outcome('negotiate', content.withExtension(A2atExtension.negotiation), taskless);
  }
  const text = `No agreement was reached in ${context.maxRounds} rounds`;
  return outcome('fail', MessageContent.of({ parts: [{ text }], metadata: { errorCode: 'negotiation.no_agreement' } }));

  function asPropose({ parts, metadata, extensions, text }: MessageContent): MessageContent {
    const position = previous
      ? { ...previous.context, round: previous.context.round + 1 }
      : { id: randomUUID(), round: 1, maxRounds };
    const negotiation = negotiationMetadata({
      context: { ...position, performative: 'PROPOSE' },
      text: text || JSON.stringify(parts[0]?.data ?? ''),
      templateUri,
      dialect: 'current',
    });
    return MessageContent.of({ parts, metadata: { ...metadata, ...negotiation }, extensions });
  }
}
