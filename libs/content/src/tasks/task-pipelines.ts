import { isRecord, snapshot } from '../../../protocol/src/index.js';
import type { Catalog } from '../catalog/catalog.js';
import {
  addressOf,
  checkTemplateUri,
  extensionUriOf,
  isOfExtension,
  isScenarioCode,
  isTemplateUri,
} from '../catalog/template-uri.js';
import {
  A2ATError,
  A2ATParamExtractionError,
  failed,
  NegotiationContentException,
  recast,
  slotValidationError,
  type Failed,
} from '../errors.js';
import type { Llm } from '../llm/llm.js';
import { everyLlmCodeAs, LlmCode, type LlmCallOptions } from '../llm/provider.js';
import { filledParams, rejectionOf, VERDICT_SCHEMA, type FilledParamData, type Verdict } from '../llm/verdicts.js';
import { MetadataContent } from '../metadata-content.js';
import { callerSchemaCheck, type JsonSchema } from '../schema-check.js';
import type { TaskPrompts } from './task-prompts.js';
import { extractSlots, judgeSlots, recognizeScenario, type Extraction } from './task-steps.js';
import { isMissing, type Slots, type TaskTemplate } from './task-template.js';

export type PromptExtension = 'Task-T' | 'Notification-T' | 'Authorization-T';

interface Recognized {
  readonly success: true;
  readonly failure?: undefined;
  readonly scenarioCode: string;
  readonly templateUri: string;
  readonly slots: Slots;
}

/** What `generateTaskPrompt` gives: the prompt with its scenario and slots, or a failure. */
export type PromptGenerationResult =
  | (Recognized & { readonly promptText: string; readonly content: MetadataContent })
  | (Failed & { readonly promptText?: undefined });

/** What `checkTaskPrompt` gives: the scenario and slots of a prompt that passed, or a failure. */
export type PromptComplianceResult = Recognized | Failed;

const STAGED_LLM_CODES = {
  ...everyLlmCodeAs('invalid_llm_output'),
  [LlmCode.notConfigured]: 'llm_execution_failed',
  [LlmCode.failed]: 'llm_execution_failed',
};

/** The task, notification and authorization methods that call the model. */
export class TaskPipelines {
  constructor(
    private readonly catalog: Catalog,
    private readonly prompts: TaskPrompts,
    private readonly llm: Llm,
  ) {}

  /** Required slots are not enforced, so that the receiver can negotiate for them. */
  async generate(given: string | object, options?: LlmCallOptions): Promise<PromptGenerationResult> {
    let stage = 'scenario';
    try {
      const input = this.checkedInput(given);
      const scenarios = this.catalog.scenarios();
      const only = scenarios.length === 1 ? scenarios[0]?.scenario_code : undefined;
      const scenarioCode = only ?? (await recognizeScenario(this.llm, input, scenarios, options));
      stage = 'generation';
      const template = this.withSlotFile(scenarioCode);
      const { slots, errors } =
        this.slotsByName(template, input) ?? (await extractSlots(this.llm, template, { input }, options));
      if (!errors.every(isMissing)) throw slotValidationError(errors.filter((error) => !isMissing(error)));
      const content = new MetadataContent(template.uri, template.render(slots), extensionUriOf(template.uri));
      return { success: true, promptText: content.promptText, scenarioCode, templateUri: template.uri, slots, content };
    } catch (error) {
      return staged(error, stage, STAGED_LLM_CODES);
    }
  }

  async check(input: string, options?: LlmCallOptions): Promise<PromptComplianceResult> {
    let stage = 'prompt_parse';
    try {
      this.checkText(input);
      const scenarioCode = await recognizeScenario(this.llm, input, this.catalog.scenarios(), options);
      stage = 'generation';
      const template = this.withSlotFile(scenarioCode);
      stage = 'slot_extraction';
      const { slots, errors } = await extractSlots(this.llm, template, { input }, options);
      stage = 'slot_validation';
      if (errors.length > 0) throw slotValidationError(errors);
      await judgeSlots(this.llm, template, slots, options);
      return { success: true, scenarioCode, templateUri: template.uri, slots };
    } catch (error) {
      return staged(error, stage, {
        ...(stage === 'slot_extraction' ? everyLlmCodeAs('slot_extraction_error') : STAGED_LLM_CODES),
        scenario_not_matched: 'processed_prompt_parse_error',
        invalid_input: 'processed_prompt_parse_error',
      });
    }
  }

  async fromText(
    extension: PromptExtension,
    input: string,
    uri: string,
    options?: LlmCallOptions,
  ): Promise<MetadataContent> {
    checkExtension(uri, extension);
    this.checkText(input);
    return this.extractAndRender(uri, { input }, options);
  }

  async fromData(extension: PromptExtension, data: object, schema: JsonSchema, uri: string, options?: LlmCallOptions) {
    checkExtension(uri, extension);
    const check = callerSchemaCheck(schema);
    if (Object.keys(schema).length === 0) throw new NegotiationContentException('schema', 'must not be empty');
    if (!isRecord(data)) throw new NegotiationContentException('data', 'must be an object');
    const input = this.checkedInput(data);
    const errors = check(input);
    if (errors.length > 0) throw slotValidationError(errors);
    return this.extractAndRender(uri, { input, input_schema: schema }, options);
  }

  async validate(
    extension: PromptExtension,
    input: string,
    schema: JsonSchema,
    uri: string,
    options?: LlmCallOptions,
  ): Promise<FilledParamData> {
    checkExtension(uri, extension);
    if (addressOf(uri).version !== 'v1') throw new NegotiationContentException('templateUri', 'must be of version v1');
    callerSchemaCheck(schema);
    try {
      this.checkText(input);
      const template = this.prompts.require(uri).source;
      const data = { extension_name: extension, template_uri: uri, template, schema, input };
      const verdict = await this.llm.ask<Verdict>(
        { name: 'content_validation', data, replySchema: VERDICT_SCHEMA },
        options,
      );
      const rejection = rejectionOf(
        verdict.semantic_verdict,
        verdict.errors,
        'validation_semantic_rejected',
        verdict.params,
      );
      if (rejection) throw rejection;
      return filledParams(verdict.params, schema);
    } catch (error) {
      throw recast(error, A2ATParamExtractionError, {
        ...everyLlmCodeAs('validation_llm_infrastructure_error'),
        template_not_found: 'validation_prompt_resource_not_found',
      });
    }
  }

  private async extractAndRender(
    uri: string,
    data: { input: unknown; input_schema?: JsonSchema },
    options?: LlmCallOptions,
  ) {
    try {
      const template = this.withSlotFile(uri);
      const { slots, errors } = await extractSlots(this.llm, template, data, options);
      if (errors.length > 0) throw slotValidationError(errors);
      return new MetadataContent(uri, template.render(slots), extensionUriOf(uri));
    } catch (error) {
      throw recast(error, A2ATError, everyLlmCodeAs('llm_invocation_failed'));
    }
  }

  /** A model needs the slots' descriptions, which a template alone does not give. */
  private withSlotFile(wanted: string): TaskTemplate {
    if (!isScenarioCode(wanted) && !isTemplateUri(wanted)) {
      throw new A2ATError('template_not_found', `The scenario code ${JSON.stringify(wanted)} names no template`);
    }
    const template = this.prompts.require(wanted);
    if (template.hasSlotFile) return template;
    throw new A2ATError(
      'slot_schema_not_found',
      `No resource root holds a ${template.language} slot.json for ${wanted}`,
    );
  }

  /** An object whose keys are all slot names needs no extraction. */
  private slotsByName(template: TaskTemplate, input: unknown): Extraction | undefined {
    if (!isRecord(input)) return undefined;
    const slots = this.prompts.slotsOf(template, input);
    const isAllSlots = Object.keys(slots).every((name) => template.properties.has(name));
    return isAllSlots ? { slots, errors: template.errorsIn(slots) } : undefined;
  }

  private checkedInput(given: unknown): unknown {
    const input = isRecord(given) ? snapshot(given, 'The input') : given;
    this.checkText(isRecord(input) ? JSON.stringify(input) : input);
    return input;
  }

  private checkText(text: unknown): void {
    const problem = this.llm.problemWith(text);
    if (problem) throw new A2ATError(problem.code, problem.message);
  }
}

function checkExtension(uri: string, extension: PromptExtension): void {
  checkTemplateUri(uri);
  if (!isOfExtension(uri, extension))
    throw new NegotiationContentException('templateUri', `must start with ${extension}/`);
}

function staged(error: unknown, stage: string, codes: Readonly<Record<string, string>>): Failed {
  if (!(error instanceof A2ATError)) throw error;
  return failed(stage, codes[error.code] ?? error.code, error.message, error.errors);
}
