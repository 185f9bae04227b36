import type { MessageContent, ReceivedMessage } from '../../protocol/src/index.js';
import type { PromptTemplate } from './catalog/template-queries.js';
import { NEGOTIATION_EXTENSION } from './catalog/template-uri.js';
import { contentParts, type ContentParts } from './content-parts.js';
import type { Failed } from './errors.js';
import type { Language } from './language.js';
import type { LlmCallOptions } from './llm/provider.js';
import type { FilledParamData } from './llm/verdicts.js';
import type { MetadataContent } from './metadata-content.js';
import type { NegotiationContextInput } from './negotiation/context.js';
import type { ParsedNegotiation } from './negotiation/negotiation-reader.js';
import type { NegotiationStatus } from './negotiation/state-store.js';
import type { NegotiationPayload, ReceivedNegotiation } from './negotiation/stateful.js';
import type {
  AbortContent,
  EndingContent,
  NegotiationAbortData,
  NegotiationEndingData,
  NegotiationProposeData,
  NegotiationType,
} from './negotiation/types.js';
import type { JsonSchema } from './schema-check.js';
import type { A2atContentOptions } from './settings.js';
import { ScenarioIntake, type IntakeOptions } from './tasks/scenario-intake.js';
import type { PromptComplianceResult, PromptGenerationResult } from './tasks/task-pipelines.js';
import type { ParsedTaskPrompt, RenderOptions } from './tasks/task-prompts.js';

type FromTextArguments = [
  text: string,
  context: NegotiationContextInput,
  templateUri: string,
  options?: LlmCallOptions,
];
type ValidationArguments = [
  prompt: string,
  schema: JsonSchema,
  templateUri: string,
  context?: NegotiationContextInput,
  options?: LlmCallOptions,
];
type ContextSecondArguments = [
  prompt: string,
  context: NegotiationContextInput | undefined,
  schema: JsonSchema,
  templateUri: string,
  options?: LlmCallOptions,
];

const optionsOf = (given: A2atContentOptions | string) => (typeof given === 'string' ? { envPath: given } : given);

/**
 * Writes, checks and reads A2A-T content. A method that returns no promise never calls a model. A method with `success`
 * in its result reports a failure there, and the others throw. The counts of model calls leave out retries.
 */
export class A2atContent {
  // Private at run time too, so that printing an instance shows no key.
  readonly #parts: ContentParts;

  /** Takes options, or the path of a `.env` file. The process's environment is not read. */
  constructor(options: A2atContentOptions | string = {}) {
    this.#parts = contentParts(optionsOf(options));
  }

  /** The language that it writes in. */
  get language(): Language {
    return this.#parts.settings.language;
  }

  /** True if a model is configured. Without one, a method that needs it fails and names the settings. */
  get hasLlm(): boolean {
    return this.#parts.llm.isConfigured;
  }

  /** Checks slots against the template's schema, and renders them. Slot names may be either language's. */
  renderPrompt(templateUri: string, slots: object, options?: RenderOptions): MetadataContent {
    return this.#parts.prompts.render(templateUri, slots, options);
  }

  /**
   * Reads a rendered task, notification or authorization prompt, in either language. Without a URI it tries every
   * template, and prefers a scenario to a basic one. Any other text fails with `llm_required`.
   */
  parseTaskPrompt(text: string, templateUri?: string): ParsedTaskPrompt | Failed {
    return this.#parts.prompts.parse(text, templateUri);
  }

  /** Reads a rendered negotiation, from a message or its text. Any other text fails with `llm_required`. */
  parseNegotiation(
    message: ReceivedMessage | MessageContent | string,
    templateUri?: string,
  ): ParsedNegotiation | Failed {
    return this.#parts.reader.parse(message, templateUri);
  }

  /** The answer to a Propose, in its type, context, dialect and language. Pass `{ terminationReason }` to abort. */
  replyTo(propose: ReceivedMessage | MessageContent, content: EndingContent | AbortContent): MessageContent {
    return this.#parts.writer.replyTo(propose, content);
  }

  /**
   * Recognises the scenario, extracts its slots and renders them, in two model calls. Required slots may stay blank. A
   * catalogue of one scenario saves one call, and so does an object keyed by slot names.
   */
  generateTaskPrompt(input: string | object, options?: LlmCallOptions): Promise<PromptGenerationResult> {
    return this.#parts.tasks.generate(input, options);
  }

  /**
   * Recognises the scenario, extracts its slots, checks them against the schema and has their meaning judged, in three
   * model calls.
   */
  checkTaskPrompt(prompt: string, options?: LlmCallOptions): Promise<PromptComplianceResult> {
    return this.#parts.tasks.check(prompt, options);
  }

  /** Fills a Task-T template from free text, in one model call. Throws if a required slot stays blank. */
  generateTaskPromptFromText(text: string, templateUri: string, options?: LlmCallOptions): Promise<MetadataContent> {
    return this.#parts.tasks.fromText('Task-T', text, templateUri, options);
  }

  /** `generateTaskPromptFromText` for a Notification-T template. */
  generateNotificationPromptFromText(
    text: string,
    templateUri: string,
    options?: LlmCallOptions,
  ): Promise<MetadataContent> {
    return this.#parts.tasks.fromText('Notification-T', text, templateUri, options);
  }

  /** `generateTaskPromptFromText` for an Authorization-T template. */
  generateAuthPromptFromText(text: string, templateUri: string, options?: LlmCallOptions): Promise<MetadataContent> {
    return this.#parts.tasks.fromText('Authorization-T', text, templateUri, options);
  }

  /** Fills a Task-T template from data that `schema` describes and checks, in one model call. */
  generateTaskPromptFromDataWithSchema(
    data: object,
    schema: JsonSchema,
    templateUri: string,
    options?: LlmCallOptions,
  ) {
    return this.#parts.tasks.fromData('Task-T', data, schema, templateUri, options);
  }

  /** `generateTaskPromptFromDataWithSchema` for a Notification-T template. */
  generateNotificationPromptFromDataWithSchema(
    data: object,
    schema: JsonSchema,
    templateUri: string,
    options?: LlmCallOptions,
  ) {
    return this.#parts.tasks.fromData('Notification-T', data, schema, templateUri, options);
  }

  /** `generateTaskPromptFromDataWithSchema` for an Authorization-T template. */
  generateAuthPromptFromDataWithSchema(
    data: object,
    schema: JsonSchema,
    templateUri: string,
    options?: LlmCallOptions,
  ) {
    return this.#parts.tasks.fromData('Authorization-T', data, schema, templateUri, options);
  }

  /**
   * Has a Task-T prompt judged, and extracts `data` that fits `schema`, in one model call. A rejection throws an
   * `A2ATParamExtractionError`, and so does a pass that lists an error.
   */
  validateTaskPromptAndDataFilling(prompt: string, schema: JsonSchema, templateUri: string, options?: LlmCallOptions) {
    return this.#parts.tasks.validate('Task-T', prompt, schema, templateUri, options);
  }

  /** `validateTaskPromptAndDataFilling` for a Notification-T prompt. */
  validateNotificationPromptAndDataFilling(
    prompt: string,
    schema: JsonSchema,
    templateUri: string,
    options?: LlmCallOptions,
  ) {
    return this.#parts.tasks.validate('Notification-T', prompt, schema, templateUri, options);
  }

  /** `validateTaskPromptAndDataFilling` for an Authorization-T prompt. */
  validateAuthPromptAndDataFilling(prompt: string, schema: JsonSchema, templateUri: string, options?: LlmCallOptions) {
    return this.#parts.tasks.validate('Authorization-T', prompt, schema, templateUri, options);
  }

  /**
   * Renders a Propose, in the dialect that the URI's spelling picks. A field that has no place in the round, action or
   * conclusion is left out with a warning.
   */
  generateNegotiationProposePromptFromData(data: NegotiationProposeData, templateUri: string): MetadataContent {
    return this.#parts.writer.fromData('PROPOSE', data, templateUri);
  }

  /** Renders an Accept, with an `accept-reject` template. */
  generateNegotiationAcceptPromptFromData(data: NegotiationEndingData, templateUri: string): MetadataContent {
    return this.#parts.writer.fromData('ACCEPT', data, templateUri);
  }

  /** Renders a Reject, with an `accept-reject` template. */
  generateNegotiationRejectPromptFromData(data: NegotiationEndingData, templateUri: string): MetadataContent {
    return this.#parts.writer.fromData('REJECT', data, templateUri);
  }

  /** Renders an Abort, with `Negotiation-T/common/abort/v1`. */
  generateNegotiationAbortPromptFromData(data: NegotiationAbortData, templateUri: string): MetadataContent {
    return this.#parts.writer.fromData('ABORT', data, templateUri);
  }

  /** Makes a Propose from free text, in one model call. The context never passes through the model. */
  generateNegotiationProposePromptFromText(...call: FromTextArguments): Promise<MetadataContent> {
    return this.#parts.negotiations.fromText('PROPOSE', ...call);
  }

  /** `generateNegotiationProposePromptFromText` for an Accept. */
  generateNegotiationAcceptPromptFromText(...call: FromTextArguments): Promise<MetadataContent> {
    return this.#parts.negotiations.fromText('ACCEPT', ...call);
  }

  /** `generateNegotiationProposePromptFromText` for a Reject. */
  generateNegotiationRejectPromptFromText(...call: FromTextArguments): Promise<MetadataContent> {
    return this.#parts.negotiations.fromText('REJECT', ...call);
  }

  /** `generateNegotiationProposePromptFromText` for an Abort. */
  generateNegotiationAbortPromptFromText(...call: FromTextArguments): Promise<MetadataContent> {
    return this.#parts.negotiations.fromText('ABORT', ...call);
  }

  /**
   * Has a Propose judged, and extracts the parameters of `schema`, in one model call. It first checks that there is a
   * context, that its round is within `maxRounds`, and that its id is a UUID, which the earlier dialect does not need.
   * `data` also has the context's `id`, `round` and `maxRounds`, which win over parameters of those names. A Propose
   * asks for values, so a required parameter may be null. `context` is the received one, or undefined in the
   * dialect that has it in the text.
   */
  validateProposePromptAndDataFilling(...call: ContextSecondArguments): Promise<FilledParamData> {
    return this.validateAndFillingProposeData(...contextLast(call));
  }

  /** `validateProposePromptAndDataFilling` for an Accept, whose conclusion must be to accept. */
  validateAcceptPromptAndDataFilling(...call: ContextSecondArguments): Promise<FilledParamData> {
    return this.validateAndFillingAcceptData(...contextLast(call));
  }

  /** `validateProposePromptAndDataFilling` for a Reject, whose conclusion must be to reject. */
  validateRejectPromptAndDataFilling(...call: ContextSecondArguments): Promise<FilledParamData> {
    return this.validateAndFillingRejectData(...contextLast(call));
  }

  /** `validateProposePromptAndDataFilling` for an Abort. */
  validateAbortPromptAndDataFilling(...call: ContextSecondArguments): Promise<FilledParamData> {
    return this.validateAndFillingAbortData(...contextLast(call));
  }

  /** @deprecated Use `validateProposePromptAndDataFilling`, which takes the context second. */
  validateAndFillingProposeData(...call: ValidationArguments): Promise<FilledParamData> {
    return this.#parts.negotiations.validate('PROPOSE', ...call);
  }

  /** @deprecated Use `validateAcceptPromptAndDataFilling`, which takes the context second. */
  validateAndFillingAcceptData(...call: ValidationArguments): Promise<FilledParamData> {
    return this.#parts.negotiations.validate('ACCEPT', ...call);
  }

  /** @deprecated Use `validateRejectPromptAndDataFilling`, which takes the context second. */
  validateAndFillingRejectData(...call: ValidationArguments): Promise<FilledParamData> {
    return this.#parts.negotiations.validate('REJECT', ...call);
  }

  /** @deprecated Use `validateAbortPromptAndDataFilling`, which takes the context second. */
  validateAndFillingAbortData(...call: ValidationArguments): Promise<FilledParamData> {
    return this.#parts.negotiations.validate('ABORT', ...call);
  }

  /** Every template of the language, sorted by URI. A local one wins over a bundled one. It never throws. */
  getPrompts(): PromptTemplate[] {
    return this.#parts.queries.all();
  }

  /** One template. For one that is missing, it logs a warning and gives undefined. */
  getPrompt(templateUri: string): PromptTemplate | undefined {
    return this.#parts.queries.one(templateUri);
  }

  /**
   * The negotiation templates: information, target and feasibility, each propose before accept-reject, and then abort.
   */
  getNegotiationPrompts(): PromptTemplate[] {
    return this.#parts.queries.negotiations();
  }

  /** @deprecated Use `getPrompt`, which finds the other templates too. */
  getNegotiationPrompt(templateUri: string): PromptTemplate | undefined {
    return this.#parts.queries.one(templateUri, NEGOTIATION_EXTENSION);
  }

  /** Opens a negotiation of OpenAN's older, stateful API at round 1. Send the result as a message's metadata. */
  startNegotiation(type: NegotiationType, text: string, facts?: object): Promise<NegotiationPayload> {
    return this.#parts.stateful.start(type, text, facts);
  }

  /**
   * Records a peer's stateful message. `context` is its metadata, or the context object in it, and a known negotiation
   * takes only the same or the next round. The result's `message` is the peer's own, except that from round 8 it
   * advises rejecting, and that with `role: 'server'` and a model it reports what `checkTaskPrompt` makes of an
   * information message.
   */
  receiveNegotiation(message: string, context: object, options?: LlmCallOptions): Promise<ReceivedNegotiation> {
    return this.#parts.stateful.receive(message, context, options);
  }

  /** Answers a stateful negotiation with its next round. `context` must be the negotiation's latest. */
  continueNegotiation(context: object, status: NegotiationStatus, text: string): Promise<NegotiationPayload> {
    return this.#parts.stateful.continue(context, status, text);
  }

  /** @internal */
  intake(options: IntakeOptions): ScenarioIntake {
    return new ScenarioIntake(this.#parts, options);
  }
}

/** An A2atContent whose role in stateful negotiations is `client`. */
export class A2ATClient extends A2atContent {
  constructor(options: A2atContentOptions | string = {}) {
    super({ ...optionsOf(options), role: 'client' });
  }
}

/** An A2atContent whose role in stateful negotiations is `server`. */
export class A2ATServer extends A2atContent {
  constructor(options: A2atContentOptions | string = {}) {
    super({ ...optionsOf(options), role: 'server' });
  }
}

function contextLast([prompt, context, schema, templateUri, options]: ContextSecondArguments): ValidationArguments {
  return [prompt, schema, templateUri, context, options];
}
