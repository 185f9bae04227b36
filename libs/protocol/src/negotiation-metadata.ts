import { A2atError } from './errors.js';
import { A2atExtension, EXTENSION_BASE } from './extensions.js';
import { isRecord, type JsonObject, type JsonValue } from './json.js';
import type { ReceivedMessage } from './message-content.js';
import { PERFORMATIVES, type NegotiationContext, type NegotiationMessage, type Performative } from './negotiation.js';
import {
  hasResolutionDialect,
  readResolutionDialect,
  resolutionDialectMetadata,
  UPPER_CASE_KEY,
} from './resolution-dialect.js';

type Position = Omit<NegotiationContext, 'performative'>;

const CONTEXT_HEADINGS = ['Negotiation Context', '协商上下文'];
const STATEFUL_KEY = `${EXTENSION_BASE}Negotiation-T/NL/v1`;

/** Every metadata object of an answer: the message's, the task's and each artifact's. */
export function metadataLayersOf({ message, taskMetadata, artifacts }: ReceivedMessage): JsonObject[] {
  return [...(message ? [message.metadata] : []), taskMetadata, ...artifacts.map(({ metadata }) => metadata)];
}

/**
 * The negotiation that the metadata carries, or undefined where it carries none.
 * Throws `negotiation.invalid_metadata`, or `negotiation.unsupported_dialect` for the oldest forms.
 */
export function readNegotiation(layers: readonly JsonObject[]): NegotiationMessage | undefined {
  const carrier = layers.find((layer) => A2atExtension.negotiation in layer);
  if (!carrier) {
    const early = layers.find(hasResolutionDialect);
    return early ? readResolutionDialect(early) : refuseOldDialects(layers);
  }

  const text = carrier[A2atExtension.negotiation];
  if (isRecord(text) && 'negotiationId' in text) throw statefulDialect();
  if (typeof text !== 'string') throw invalid('its text is not a string');
  const templateUri = [carrier, ...layers]
    .map((layer) => layer.templateUri ?? layer.template_uri)
    .find((uri) => typeof uri === 'string');

  const [stated, ...repeats] = layers.map((layer) => layer.negotiationContext).filter((context) => context != null);
  if (stated === undefined) {
    const context = { ...positionInText(text), performative: performativeOfPhase(templateUri, text) };
    return { context, text, templateUri, dialect: 'context-in-text' };
  }
  const { performative, ...position } = statedContext(stated);
  const isSame = (other: JsonValue) => JSON.stringify(statedContext(other)) === JSON.stringify(statedContext(stated));
  if (!repeats.every(isSame)) throw invalid('it carries two different negotiationContext values');
  return {
    context: { ...position, performative: performative ?? performativeOfPhase(templateUri, text) },
    text,
    templateUri,
    dialect: performative ? 'current' : 'no-performative',
  };
}

/** The metadata that carries a negotiation in its dialect. The text is sent as it is. */
export function negotiationMetadata({ context, text, templateUri, dialect }: NegotiationMessage): JsonObject {
  if (dialect === 'resolution-text') return resolutionDialectMetadata({ context, text });
  const { id, round, maxRounds, performative } = context;
  const uriKey = dialect === 'context-in-text' ? 'template_uri' : 'templateUri';
  return {
    [A2atExtension.negotiation]: text,
    ...(templateUri !== undefined && { [uriKey]: templateUri }),
    ...(dialect !== 'context-in-text' && {
      negotiationContext: { id, round, maxRounds, ...(dialect === 'current' && { performative }) },
    }),
  };
}

function statedContext(value: JsonValue): Position & { performative?: Performative } {
  if (!isRecord(value)) throw invalid('negotiationContext is not an object');
  const performative = PERFORMATIVES.find((known) => known === value.performative);
  if (!performative && value.performative !== undefined) {
    throw invalid(`performative is not one of ${PERFORMATIVES.join(', ')}`);
  }
  return { ...checkedPosition(value), performative };
}

function checkedPosition({ id, round, maxRounds }: Record<string, unknown>): Position {
  const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 1;
  if (typeof id !== 'string' || !id.trim()) throw invalid('the id is blank');
  if (!isCount(round) || !isCount(maxRounds)) throw invalid('round and maxRounds must be integers from 1');
  return { id, round, maxRounds };
}

// Only the first section counts, so that a value further down cannot forge a context.
function positionInText(text: string): Position {
  const [first] = sectionsOf(text);
  if (!first || !CONTEXT_HEADINGS.includes(first.heading)) throw invalid('negotiationContext is missing');
  const field = (name: string) => new RegExp(`^- ${name}[:：](.*)$`, 'm').exec(first.body)?.[1]?.trim();
  return checkedPosition({ id: field('id'), round: Number(field('round')), maxRounds: Number(field('maxRounds')) });
}

function performativeOfPhase(templateUri: string | undefined, text: string): Performative {
  const segments = templateUri?.split('/') ?? [];
  if (segments.includes('propose')) return 'PROPOSE';
  if (segments.includes('abort')) return 'ABORT';
  if (!segments.includes('accept-reject'))
    throw invalid('it has no performative, and no template URI that names a phase');
  const conclusion = sectionsOf(text).find(({ heading }) => !CONTEXT_HEADINGS.includes(heading))?.body;
  if (conclusion === 'Accept') return 'ACCEPT';
  if (conclusion === 'Reject') return 'REJECT';
  throw invalid('its result section holds neither Accept nor Reject');
}

function sectionsOf(text: string): { heading: string; body: string }[] {
  return text
    .split(/^## /m)
    .slice(1, 3)
    .map((section) => {
      const [heading = '', ...lines] = section.split('\n');
      return { heading: heading.trim(), body: lines.join('\n').trim() };
    });
}

function refuseOldDialects(layers: readonly JsonObject[]): undefined {
  const keys = layers.flatMap((layer) => Object.keys(layer));
  if (keys.includes(STATEFUL_KEY)) throw statefulDialect();
  if (keys.includes(UPPER_CASE_KEY)) throw unsupported('a NEGOTIATION-T text with neither a context nor a concern');
  return undefined;
}

const statefulDialect = () => unsupported('the stateful Negotiation-T/NL/v1 dialect');

function unsupported(dialect: string): A2atError {
  return new A2atError('negotiation.unsupported_dialect', `The peer negotiates in ${dialect}; use Negotiation-T/v1`);
}

function invalid(problem: string): A2atError {
  return new A2atError('negotiation.invalid_metadata', `Invalid Negotiation-T message: ${problem}`);
}
