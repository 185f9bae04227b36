import type { JsonObject, Performative } from '../../../protocol/src/index.js';
import { NegotiationContentException, NegotiationGenerationException } from '../errors.js';
import type { Llm } from '../llm/llm.js';
import { LlmCode, type LlmCallOptions } from '../llm/provider.js';
import { NULLABLE_TEXT } from '../llm/verdicts.js';
import { conclusionOf, slotsMissing } from './content-slots.js';
import { fieldsOf, hasAction, hasRelationship, keysOf } from './fields.js';
import type { NegotiationKind } from './kinds.js';
import type { NegotiationTemplate } from './negotiation-templates.js';
import { NegotiationAction } from './types.js';

const ITEM_LIST = {
  type: ['array', 'null'],
  items: {
    type: 'object',
    properties: { name: { type: 'string', pattern: '\\S' }, value: { type: ['string', 'number', 'boolean', 'null'] } },
    required: ['name'],
  },
};
const FORM_SCHEMAS = {
  text: NULLABLE_TEXT,
  confirmRequest: NULLABLE_TEXT,
  items: ITEM_LIST,
  conclusion: { ...NULLABLE_TEXT, description: 'Accept or Reject' },
};

export const EXTRACTION_CODES = {
  [LlmCode.notConfigured]: 'negotiation_llm_infrastructure_error',
  [LlmCode.failed]: 'negotiation_llm_infrastructure_error',
  [LlmCode.notJson]: 'negotiation_llm_infrastructure_error',
  [LlmCode.offSchema]: 'negotiation_content_extract_failed',
};

const snakeCase = (name: string) => name.replace(/[A-Z]/g, '_$&').toLowerCase();

/** The typed content that a free text states. The model never sees the context's id, and cannot change the round. */
export async function extractContent(
  llm: Llm,
  { kind, source }: NegotiationTemplate,
  { input, performative, round }: { input: string; performative: Performative; round: number },
  options?: LlmCallOptions,
): Promise<JsonObject> {
  const problem = llm.problemWith(input);
  if (problem) throw invalidInput(problem.message);
  const data = {
    negotiation_type: kind.type ?? null,
    phase: performative.toLowerCase(),
    round,
    template: source,
    input,
  };
  const reply = await llm.ask<JsonObject>(
    { name: 'negotiation_extraction', data, replySchema: replySchemaOf(kind) },
    options,
  );

  const content = Object.fromEntries(keysOf(kind).map((key) => [key, reply[snakeCase(key)] ?? null]));
  const decidingKey = kind.phase === 'accept-reject' ? 'conclusion' : hasAction(kind) ? 'action' : undefined;
  if (decidingKey && !content[decidingKey]) throw slotsMissing([decidingKey]);
  if (content.conclusion && conclusionOf(content.conclusion) !== performative) {
    throw invalidInput(`The text does not conclude with ${performative}`);
  }
  return content;
}

/** Content that came from the model is no mistake of the caller's. */
export function asExtractionFailure(error: unknown): unknown {
  if (!(error instanceof NegotiationContentException)) return error;
  return new NegotiationGenerationException('negotiation_invalid_input', `The text cannot be sent: ${error.message}`, {
    cause: error,
  });
}

function replySchemaOf(kind: NegotiationKind) {
  const properties: Record<string, unknown> = {
    ...Object.fromEntries(fieldsOf(kind).map(({ name, form }) => [snakeCase(name), FORM_SCHEMAS[form]])),
    ...(hasAction(kind) && { action: { enum: [...Object.values(NegotiationAction), null] } }),
    ...(hasRelationship(kind) && {
      relationship: { ...NULLABLE_TEXT, description: 'AND or OR, where the input says' },
    }),
  };
  return { type: 'object', properties };
}

const invalidInput = (message: string) => new NegotiationGenerationException('negotiation_invalid_input', message);
