import { log, type A2atLogger } from '../../../platform/src/index.js';
import { isRecord } from '../../../protocol/src/index.js';
import { templateNotFound, type Catalog } from '../catalog/catalog.js';
import type { AddressedFile } from '../catalog/resource-root.js';
import {
  addressOf,
  checkTemplateUri,
  extensionUriOf,
  isOfExtension,
  isScenarioCode,
  isTemplateUri,
  NEGOTIATION_EXTENSION,
} from '../catalog/template-uri.js';
import {
  A2ATError,
  failed,
  needsLlm,
  NegotiationContentException,
  slotValidationError,
  type Failed,
  type SlotError,
} from '../errors.js';
import { LANGUAGES, languagesFrom, type Language } from '../language.js';
import { MetadataContent } from '../metadata-content.js';
import { requiredOf } from '../schema-check.js';
import { MAX_TEXT_CHARS, type Section } from '../text/sections.js';
import { Template } from '../text/template.js';
import { isMissing, TaskTemplate, type Slots } from './task-template.js';

const BASIC_TEMPLATES = ['Task-T/basic-task/v1', 'Notification-T/basic-notification/v1'];

/** The options of `renderPrompt`. */
export interface RenderOptions {
  /** Leaves required slots blank instead of failing, so that the receiver can ask for them. */
  readonly allowMissing?: boolean;
}

/** What `parseTaskPrompt` read from a text. */
export interface ParsedTaskPrompt {
  /** True, since the text could be read. `errors` says whether its slots fit. */
  readonly success: true;
  /** The template that the text was made from. */
  readonly templateUri: string;
  /** The language that the text is in. */
  readonly language: Language;
  /** The values by slot name, each of its schema's type. A blank slot has no entry. */
  readonly slots: Slots;
  /** What the slots' schema says of them; empty for a compliant prompt. */
  readonly errors: readonly SlotError[];
}

/** Renders and reads task, notification and authorization prompts, with no model. */
export class TaskPrompts {
  private readonly loaded = new Map<AddressedFile, TaskTemplate>();

  constructor(
    private readonly catalog: Catalog,
    private readonly language: Language,
    private readonly logger: A2atLogger,
  ) {}

  /** The template for a URI or a scenario code. */
  require(wanted: string): TaskTemplate {
    const [template] = this.translations(wanted);
    if (template?.language !== this.language) throw templateNotFound(wanted, this.language);
    return template;
  }

  /** The template, in the configured language where it has that, and then its translation. */
  translations(wanted: string): TaskTemplate[] {
    if (!isScenarioCode(wanted)) checkTemplateUri(wanted);
    if (isOfExtension(wanted, NEGOTIATION_EXTENSION)) {
      throw new NegotiationContentException('templateUri', 'names a negotiation; use the negotiation methods');
    }
    const templates = languagesFrom(this.language).flatMap((language) => {
      const found = this.catalog.find('templates', wanted, language, this.catalog.bySourceType);
      if (!found) return [];
      return language === this.language ? this.load(found, language) : unlessBroken(() => [this.load(found, language)]);
    });
    return templates.filter((template) => template.isTranslationOf(templates[0] ?? template));
  }

  render(wanted: string, values: object, { allowMissing }: RenderOptions = {}): MetadataContent {
    const template = this.require(wanted);
    if (!isRecord(values)) throw new NegotiationContentException('slots', 'must be an object');
    const slots = this.slotsOf(template, values);
    const errors = template.errorsIn(slots).filter((error) => !(allowMissing && isMissing(error)));
    if (errors.length > 0) throw slotValidationError(errors);
    const uri = isScenarioCode(wanted) ? template.uri : wanted;
    return new MetadataContent(uri, template.render(slots), extensionUriOf(uri));
  }

  /** Values under either language's slot names, as the template's own slots. */
  slotsOf(template: TaskTemplate, values: object): Slots {
    const entries = Object.entries(values instanceof Map ? (Object.fromEntries(values) as object) : values);
    return template.typed(entries.map(([name, value]) => [this.nameIn(template, name), value]));
  }

  /** A slot's name in this template, given its name in any translation. */
  nameIn(target: TaskTemplate, name: string): string {
    if (target.properties.has(name)) return name;
    const other = this.translations(target.uri).find(({ template }) => template.slotNames.includes(name));
    return target.template.slotNames[other?.template.slotNames.indexOf(name) ?? -1] ?? name;
  }

  parse(text: string, wanted?: string): ParsedTaskPrompt | Failed {
    if (typeof text !== 'string') throw new NegotiationContentException('text', 'must be a string');
    if (text.length > MAX_TEXT_CHARS) {
      return failed('parse', 'input_text_too_long', `The text is longer than ${MAX_TEXT_CHARS} characters`);
    }
    const sections = Template.sectionsOf(text);
    if (wanted === undefined && !sections.some(({ heading }) => heading)) return needsLlm('it has no "## " sections');
    const candidates = wanted === undefined ? this.everyTemplate() : this.translations(wanted);
    if (wanted !== undefined && candidates.length === 0) throw templateNotFound(wanted, this.language);

    const { fits: all, problems } = readAll(candidates, sections);
    const fits = wanted === undefined ? withoutIdleBasics(all) : all;
    const [best] = fits;
    if (!best) return needsLlm((wanted !== undefined && problems[0]) || 'its sections are those of no known template');
    const rival = fits.find((fit) => fit.sameText === best.sameText && fit.candidate.uri !== best.candidate.uri);
    if (rival && wanted === undefined) return needsLlm(`it fits both ${best.candidate.uri} and ${rival.candidate.uri}`);

    const { uri, language } = best.candidate;
    const [target = best.candidate] = this.translations(uri);
    const slots = this.slotsOf(target, best.slots);
    // Allowed values are in the text's own language, so its own schema judges them.
    const errors = best.candidate
      .errorsIn(best.candidate.typed(best.slots))
      .map((error) => ({ ...error, slotName: this.nameIn(target, error.slotName) }));
    return { success: true, templateUri: uri, language, slots, errors };
  }

  private everyTemplate(): TaskTemplate[] {
    const { catalog } = this;
    const uris = LANGUAGES.flatMap((language) => catalog.templates(language, catalog.bySourceType))
      .map((found) => catalog.uriOf(found))
      .filter((uri) => isTemplateUri(uri) && addressOf(uri).version && !isOfExtension(uri, NEGOTIATION_EXTENSION));
    return [...new Set(uris)].flatMap((uri) => unlessBroken(() => this.translations(uri)));
  }

  private load(found: AddressedFile, language: Language): TaskTemplate {
    const known = this.loaded.get(found);
    if (known) return known;
    const template = new TaskTemplate(this.catalog, found, language);
    const noPlaceholder = [...template.properties.keys()].filter((name) => !template.template.slotNames.includes(name));
    if (noPlaceholder.length > 0) log(this.logger, 'warn', 'CONTENT_LEFT_OUT', { file: found.file, noPlaceholder });
    this.loaded.set(found, template);
    return template;
  }
}

// A search skips a broken template. Only a call that names that template fails.
function unlessBroken(load: () => TaskTemplate[]): TaskTemplate[] {
  try {
    return load();
  } catch (error) {
    if (error instanceof A2ATError) return [];
    throw error;
  }
}

type Fit = ReturnType<typeof readAll>['fits'][number];

/** An L0 template fits many texts, so it counts only where its required section is there and no scenario fits as closely. */
function withoutIdleBasics(fits: readonly Fit[]): Fit[] {
  const isBasic = ({ candidate }: Fit) => BASIC_TEMPLATES.includes(candidate.uri);
  const closest = fits.find((fit) => !isBasic(fit))?.sameText ?? -1;
  const isWhole = ({ candidate, slots }: Fit) => requiredOf(candidate.schema).every((name) => slots.has(name));
  return fits.filter((fit) => !isBasic(fit) || (fit.sameText > closest && isWhole(fit)));
}

/** The templates that the text fits, the closest in wording first. */
function readAll(candidates: readonly TaskTemplate[], sections: readonly Section[]) {
  const readings = candidates.map((candidate) => ({ candidate, ...candidate.template.read(sections) }));
  return {
    fits: readings.flatMap((reading) => ('slots' in reading ? reading : [])).sort((a, b) => b.sameText - a.sameText),
    problems: readings.flatMap((reading) => ('problem' in reading ? reading.problem : [])),
  };
}
