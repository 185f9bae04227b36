import type { Performative } from '../../../protocol/src/index.js';
import { A2ATError, NegotiationGenerationException, NegotiationParamExtractionException, recast } from '../errors.js';
import type { Language } from '../language.js';
import type { Llm } from '../llm/llm.js';
import { everyLlmCodeAs, type LlmCallOptions } from '../llm/provider.js';
import {
  filledParams,
  NULLABLE_TEXT,
  rejectionOf,
  VERDICT_SCHEMA,
  type FilledParamData,
  type Verdict,
} from '../llm/verdicts.js';
import type { MetadataContent } from '../metadata-content.js';
import { callerSchemaCheck, type JsonSchema } from '../schema-check.js';
import { asExtractionFailure, extractContent, EXTRACTION_CODES } from './content-extraction.js';
import { checkedContext, type NegotiationContextInput } from './context.js';
import { requireKind } from './kinds.js';
import type { NegotiationTemplates } from './negotiation-templates.js';
import type { NegotiationWriter } from './negotiation-writer.js';
import { passRuleGate } from './rule-gate.js';

const REPLY_SCHEMA = {
  ...VERDICT_SCHEMA,
  properties: { ...VERDICT_SCHEMA.properties, negotiation_type: NULLABLE_TEXT },
  required: [...VERDICT_SCHEMA.required, 'negotiation_type'],
};

/** The negotiation methods that call the model, once each unless it fails. */
export class NegotiationPipelines {
  constructor(
    private readonly templates: NegotiationTemplates,
    private readonly writer: NegotiationWriter,
    private readonly llm: Llm,
    private readonly language: Language,
  ) {}

  async fromText(
    performative: Performative,
    input: string,
    given: NegotiationContextInput,
    uri: string,
    options?: LlmCallOptions,
  ): Promise<MetadataContent> {
    const kind = requireKind(uri, performative);
    const context = checkedContext(given);
    try {
      const template = this.templates.effective(kind, this.language, uri);
      const content = await extractContent(this.llm, template, { input, performative, round: context.round }, options);
      return this.writer.fromData(performative, { context, content }, uri);
    } catch (error) {
      throw recast(asExtractionFailure(error), NegotiationGenerationException, EXTRACTION_CODES);
    }
  }

  async validate(
    performative: Performative,
    prompt: string,
    schema: JsonSchema,
    templateUri: string,
    context?: NegotiationContextInput,
    options?: LlmCallOptions,
  ): Promise<FilledParamData> {
    const kind = requireKind(templateUri, performative);
    callerSchemaCheck(schema);
    try {
      const problem = this.llm.problemWith(prompt);
      if (problem) throw new A2ATError('negotiation_invalid_input', problem.message);
      const position = passRuleGate(prompt, performative, templateUri, context);

      const data = {
        negotiation_type: kind.type ?? null,
        phase: performative.toLowerCase(),
        template: this.templates.effective(kind, this.language, templateUri).source,
        schema,
        input: prompt,
      };
      const verdict = await this.llm.ask<Verdict & { negotiation_type: string | null }>(
        { name: 'negotiation_semantic_validation', data, replySchema: REPLY_SCHEMA },
        options,
      );
      const type = verdict.negotiation_type?.trim().toLowerCase();
      const mismatch = {
        slot_name: 'negotiation_type',
        code: 'type_mismatch',
        message: `is ${type ?? 'none'}, not ${kind.type}`,
      };
      const isOtherType = verdict.semantic_verdict && kind.type !== undefined && type !== kind.type;
      const errors = [...(verdict.errors ?? []), ...(isOtherType ? [mismatch] : [])];
      const rejection = rejectionOf(verdict.semantic_verdict, errors, 'negotiation_semantic_rejected', verdict.params);
      if (rejection) throw rejection;
      return filledParams(verdict.params, schema, { context: position, isRequest: performative === 'PROPOSE' });
    } catch (error) {
      throw recast(error, NegotiationParamExtractionException, everyLlmCodeAs('negotiation_llm_infrastructure_error'));
    }
  }
}
