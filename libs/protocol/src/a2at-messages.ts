import { A2atError } from './errors.js';
import { A2atExtension } from './extensions.js';
import { MessageContent, type ReceivedMessage } from './message-content.js';
import { metadataLayersOf, negotiationMetadata, readNegotiation } from './negotiation-metadata.js';
import type { NegotiationContext, NegotiationMessage, Performative } from './negotiation.js';
import type { PartInput } from './parts.js';
import { hasResolutionDialect, resolutionDialectMetadata, resolutionText } from './resolution-dialect.js';

/** A2A-T content as a generator returns it. */
export interface GeneratedContent {
  readonly extensionUri: string;
  readonly promptText: string;
  buildMetadataContent(): object;
}

type Received = ReceivedMessage | MessageContent;

/** Puts A2A-T content into messages, and reads negotiations out of them. */
export const A2atMessages = {
  /** A message that carries the content as metadata and activates its extension. The parts default to its text. */
  from(content: GeneratedContent, parts: readonly PartInput[] = [{ text: content.promptText }]): MessageContent {
    return MessageContent.of({ parts, metadata: content.buildMetadataContent(), extensions: [content.extensionUri] });
  },

  /** The negotiation in a message, or undefined where there is none. Invalid metadata throws. */
  negotiationOf(received: Received): NegotiationMessage | undefined {
    return readNegotiation(layersOf(received));
  },

  /** The context of a message's negotiation. Throws `negotiation.invalid_metadata` where there is none. */
  contextOf(received: Received): NegotiationContext {
    return requireNegotiation(received).context;
  },

  /** The answer to a Propose, in the context and the dialect that it came in. */
  reply(received: Received, performative: Exclude<Performative, 'PROPOSE'>, text: string): MessageContent {
    const propose = requireNegotiation(received);
    if (propose.dialect === 'resolution-text') {
      return resolutionContent(received, { context: { ...propose.context, performative }, text });
    }
    return negotiationContent({
      ...propose,
      context: { ...propose.context, performative },
      text: propose.dialect === 'current' ? text : selfDescribingText(propose, performative, text),
      templateUri: replyTemplateUri(propose, performative),
    });
  },
};

export function negotiationContent(negotiation: NegotiationMessage): MessageContent {
  return MessageContent.of({
    parts: [{ text: negotiation.text }],
    metadata: negotiationMetadata(negotiation),
    extensions: [A2atExtension.negotiation],
  });
}

/**
 * The answer to a Propose of the `resolution-text` dialect. It repeats the original task, because an agent of that
 * dialect reads its task from the answer.
 */
export function resolutionContent(
  propose: Received,
  answer: Pick<NegotiationMessage, 'context' | 'text'>,
  originalTask = '',
): MessageContent {
  const metadata = resolutionDialectMetadata(answer, layersOf(propose).find(hasResolutionDialect));
  const text = resolutionText(answer.text, originalTask, metadata);
  return MessageContent.of({ parts: [{ text }], metadata, extensions: [A2atExtension.negotiation] });
}

const layersOf = (received: Received) => ('parts' in received ? [received.metadata] : metadataLayersOf(received));

function requireNegotiation(received: Received): NegotiationMessage {
  const negotiation = A2atMessages.negotiationOf(received);
  if (!negotiation)
    throw new A2atError('negotiation.invalid_metadata', 'The message carries no Negotiation-T metadata');
  return negotiation;
}

function replyTemplateUri(
  { templateUri, dialect }: NegotiationMessage,
  performative: Performative,
): string | undefined {
  if (performative !== 'ABORT') return templateUri?.replace(/\/propose(?=\/|$)/, '/accept-reject');
  return dialect === 'context-in-text' ? 'Negotiation-T/v1/common/abort' : 'Negotiation-T/common/abort/v1';
}

// The earlier dialects have no performative, so the text itself must state the conclusion. In `context-in-text` it must
// also state the context.
function selfDescribingText(
  { context, dialect }: NegotiationMessage,
  performative: Performative,
  text: string,
): string {
  const conclusion = performative.charAt(0) + performative.slice(1).toLowerCase();
  const statesConclusion = new RegExp(`^## .*\\s+${conclusion}\\s*(\\n## |$)`).test(text);
  const result = statesConclusion
    ? text
    : `## Negotiation Result\n${conclusion}\n\n## Negotiation Result Content\n${text}`;
  if (dialect !== 'context-in-text') return result;
  return `## Negotiation Context\n- id: ${context.id}\n- round: ${context.round}\n- maxRounds: ${context.maxRounds}\n\n${result}`;
}
