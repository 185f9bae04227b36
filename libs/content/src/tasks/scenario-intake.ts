import { randomUUID } from 'node:crypto';
import {
  A2atMessages,
  DEFAULT_MAX_ROUNDS,
  ERROR_CODES,
  type MessageContent,
  type NegotiationMessage,
} from '../../../protocol/src/index.js';
import { templateNotFound } from '../catalog/catalog.js';
import { addressOf, extensionUriOf, isGuideSpelling } from '../catalog/template-uri.js';
import type { ContentParts } from '../content-parts.js';
import { A2ATError, describeErrors, NegotiationContentException, recast, type SlotError } from '../errors.js';
import type { Language } from '../language.js';
import { everyLlmCodeAs, type LlmCallOptions } from '../llm/provider.js';
import type { MetadataContent } from '../metadata-content.js';
import { isCount } from '../negotiation/context.js';
import { uriOfKind } from '../negotiation/kinds.js';
import { spellingKey } from '../text/sections.js';
import { extractSlots, recognizeScenario } from './task-steps.js';
import { isMissing, type Slots, type TaskTemplate } from './task-template.js';

export interface IntakeOptions {
  /** A template URI or a scenario code. */
  readonly templateUri: string;
  /** Slots that this agent needs besides those that the template requires. */
  readonly required?: readonly string[];
  /** How often it asks before it rejects the task. Default 5. */
  readonly maxRounds?: number;
}

export type IntakeOutcome =
  | { readonly kind: 'ready'; readonly slots: Slots }
  | { readonly kind: 'incomplete'; readonly propose: MetadataContent }
  | { readonly kind: 'refused'; readonly code: string; readonly message: string };

/** The slots so far, under the template of the prompt's own language. */
interface Form {
  readonly template: TaskTemplate;
  readonly slots: Slots;
  /** Values that the model would not take, and that no answer has replaced. */
  readonly refused: readonly SlotError[];
}

const INFORMATION_PROPOSE = { type: 'information', phase: 'propose' } as const;

/** Decides from a task's messages alone whether it can start, so that any replica can take a follow-up. */
export class ScenarioIntake {
  readonly templateUri: string;
  readonly extensionUri: string;
  private readonly own: TaskTemplate;
  private readonly required: readonly string[];
  private readonly maxRounds: number;

  constructor(
    private readonly parts: ContentParts,
    { templateUri, required = [], maxRounds = DEFAULT_MAX_ROUNDS }: IntakeOptions,
  ) {
    const [own] = parts.prompts.translations(templateUri);
    if (!own) throw templateNotFound(templateUri, parts.settings.language);
    const unreadable = parts.llm.isConfigured ? undefined : own.template.whyUnreadable;
    if (unreadable) {
      const fix = 'Give each section its own heading, and each slot a section or a label';
      throw new A2ATError('llm_required', `Only an LLM can read a prompt of ${own.uri}: ${unreadable}. ${fix}`);
    }
    const unknown = required.find((name) => !own.properties.has(parts.prompts.nameIn(own, name)));
    if (unknown) throw new NegotiationContentException('required', `names ${unknown}, which is no slot of ${own.uri}`);
    if (!isCount(maxRounds)) throw new NegotiationContentException('maxRounds', 'must be an integer from 1');
    this.own = own;
    this.required = required;
    this.maxRounds = maxRounds;
    this.templateUri = templateUri.includes('/') ? templateUri : own.uri;
    this.extensionUri = extensionUriOf(this.templateUri);
  }

  /** `messages` are the task's, both sides', oldest first. Throws only where the model fails. */
  async read(messages: readonly MessageContent[], options?: LlmCallOptions): Promise<IntakeOutcome> {
    const [first, ...later] = messages;
    if (!first) return refused('processed_prompt_parse_error', 'The task has no message');
    try {
      return await this.follow(first, later, options);
    } catch (error) {
      if (!(error instanceof A2ATError)) throw error;
      if (ERROR_CODES.get(error.code)?.isSendersFault) return refused(error.code, error.message);
      throw recast(error, A2ATError, everyLlmCodeAs('llm_invocation_failed'));
    }
  }

  private async follow(
    first: MessageContent,
    later: readonly MessageContent[],
    options?: LlmCallOptions,
  ): Promise<IntakeOutcome> {
    let form = await this.formOf(first, options);
    let asked: NegotiationMessage | undefined;
    for (const message of later) {
      // Once the form is complete, later messages are the agent's own business.
      if (this.errorsIn(form).length === 0) break;
      const negotiation = A2atMessages.negotiationOf(message);
      const performative = negotiation?.context.performative ?? 'ACCEPT';
      if (performative === 'PROPOSE') asked = negotiation;
      else if (performative === 'ACCEPT')
        form = await this.answered(form, message, negotiation?.text ?? message.text, options);
      else
        return refused(
          'negotiation_rejected',
          describeErrors('The sender declined to give what is needed', this.errorsIn(form)),
        );
    }

    const errors = this.errorsIn(form);
    if (errors.length === 0) return { kind: 'ready', slots: this.parts.prompts.slotsOf(this.own, form.slots) };
    const context = {
      id: asked?.context.id ?? randomUUID(),
      round: (asked?.context.round ?? 0) + 1,
      maxRounds: this.maxRounds,
    };
    if (context.round > this.maxRounds) {
      return refused(
        'slot_validation_error',
        describeErrors(`Slots are still missing or invalid after round ${this.maxRounds}`, errors),
      );
    }
    const uri = uriOfKind(INFORMATION_PROPOSE, isGuideSpelling(statedUriOf(first) ?? ''));
    const content = proposeFor(form.template, errors);
    return {
      kind: 'incomplete',
      propose: this.parts.writer.fromData('PROPOSE', { context, content }, uri, form.template.language),
    };
  }

  private async formOf(message: MessageContent, options?: LlmCallOptions): Promise<Form> {
    const { llm, catalog } = this.parts;
    const stated = statedUriOf(message);
    if (stated && !this.isOwn(stated)) throw this.otherScenario();
    const inMetadata = message.metadata[this.extensionUri];
    const input = typeof inMetadata === 'string' ? inMetadata : message.text;
    const parsed = this.parsedForm(input);
    if (typeof parsed !== 'string') return parsed;

    if (!llm.isConfigured)
      throw new A2ATError('processed_prompt_parse_error', `Send a prompt of ${this.templateUri}. ${parsed}`);
    const problem = llm.problemWith(input);
    if (problem) throw new A2ATError(problem.code, problem.message);
    if (!stated) {
      const known = catalog.scenarios();
      const isListed = known.some(({ scenario_code }) => this.isOwn(scenario_code));
      const scenarios = isListed ? known : [...known, { scenario_code: this.own.uri, description: this.own.source }];
      if (!this.isOwn(await recognizeScenario(llm, input, scenarios, options))) throw this.otherScenario();
    }
    return this.extracted({ template: this.own, slots: {}, refused: [] }, input, options);
  }

  /** An answer is an Accept with items, the whole prompt again, or, with a model, any text. */
  private async answered(form: Form, message: MessageContent, text: string, options?: LlmCallOptions): Promise<Form> {
    const { reader, llm, prompts } = this.parts;
    const reply = reader.parse(text);
    const items = reply.success && reply.type === 'information' ? (reply.content.items ?? []) : [];
    const named = items.map(({ name, value }) => [this.slotNamed(form.template, name), value] as const);
    const resent = message.metadata[this.extensionUri];
    const again = this.parsedForm(typeof resent === 'string' ? resent : text);
    const given = {
      ...(typeof again !== 'string' && prompts.slotsOf(form.template, again.slots)),
      ...form.template.typed(named.flatMap(([slot, value]) => (slot ? [[slot, value] as const] : []))),
    };
    const merged = withSlots(form, given);
    const isUnderstood = typeof again !== 'string' || (reply.success && named.every(([slot]) => slot));
    const needsModel = !isUnderstood && this.errorsIn(merged).length > 0 && llm.isConfigured && !llm.problemWith(text);
    return needsModel ? this.extracted(merged, text, options) : merged;
  }

  /** Adds what the model reads from the text to the slots that are still open. */
  private async extracted(form: Form, input: string, options?: LlmCallOptions): Promise<Form> {
    const { slots, errors } = await extractSlots(this.parts.llm, form.template, { input }, options);
    const faulty = this.errorsIn(form).map(({ slotName }) => slotName);
    const isOpen = (name: string) => !Object.hasOwn(form.slots, name) || faulty.includes(name);
    const merged = withSlots(form, Object.fromEntries(Object.entries(slots).filter(([name]) => isOpen(name))));
    const refusals = errors.filter((error) => !isMissing(error) && !Object.hasOwn(merged.slots, error.slotName));
    return {
      ...merged,
      refused: [...merged.refused, ...refusals.filter(({ slotName }) => form.template.properties.has(slotName))],
    };
  }

  /** The form in a rendered prompt, or why there is none. */
  private parsedForm(text: string): Form | string {
    const { prompts } = this.parts;
    const parsed = prompts.parse(text, this.templateUri);
    if (!parsed.success) return parsed.failure.message;
    const template = this.translation(parsed.language);
    return { template, slots: prompts.slotsOf(template, parsed.slots), refused: [] };
  }

  private errorsIn({ template, slots, refused }: Form): SlotError[] {
    const required = this.required.map((name) => this.parts.prompts.nameIn(template, name));
    return [...refused, ...template.errorsIn(slots, required)];
  }

  private slotNamed(template: TaskTemplate, itemName: string): string | undefined {
    const key = (name: string) => spellingKey(name).replace(/[-_]/g, '');
    const names = this.parts.prompts.translations(this.templateUri).flatMap(({ properties }) => [...properties.keys()]);
    const name = names.find((known) => known === itemName) ?? names.find((known) => key(known) === key(itemName));
    const slot = name && this.parts.prompts.nameIn(template, name);
    return slot && template.properties.has(slot) ? slot : undefined;
  }

  private translation(language: Language): TaskTemplate {
    return (
      this.parts.prompts.translations(this.templateUri).find((template) => template.language === language) ?? this.own
    );
  }

  private isOwn(uriOrCode: string): boolean {
    const [own, other] = [addressOf(this.templateUri), addressOf(uriOrCode)];
    return (
      own.name === other.name && own.version === other.version && (other.extension ?? own.extension) === own.extension
    );
  }

  private otherScenario(): A2ATError {
    return new A2ATError('scenario_not_matched', `This agent accepts only ${this.templateUri}`);
  }
}

const refused = (code: string, message: string): IntakeOutcome => ({ kind: 'refused', code, message });

function statedUriOf({ metadata }: MessageContent): string | undefined {
  const uri = metadata.templateUri ?? metadata.template_uri;
  return typeof uri === 'string' ? uri : undefined;
}

function withSlots(form: Form, given: Slots): Form {
  const stillRefused = form.refused.filter(({ slotName }) => !Object.hasOwn(given, slotName));
  return { ...form, slots: { ...form.slots, ...given }, refused: stillRefused };
}

/** One item per slot at fault, with its description and, for a wrong value, what is wrong. */
function proposeFor({ properties, template }: TaskTemplate, errors: readonly SlotError[]) {
  const slotOf = ({ slotName }: SlotError) => (properties.has(slotName) ? slotName : (slotName.split('.')[0] ?? ''));
  const names = [...new Set(errors.map((error) => slotOf(error) || (template.slotNames[0] ?? 'prompt')))];
  const items = names.map((name) => {
    const description = properties.get(name)?.description;
    const faults = errors.filter((error) => slotOf(error) === name && error.slotName === name && !isMissing(error));
    const hints = [typeof description === 'string' ? description : '', ...faults.map(({ message }) => `(${message})`)];
    return { name, value: hints.join(' ') };
  });
  return { items, relationship: items.length > 1 ? 'AND' : null };
}
