import {
  A2atError,
  A2atMessages,
  isRecord,
  type MessageContent,
  type NegotiationMessage,
  type Performative,
  type ReceivedMessage,
} from '../../../protocol/src/index.js';
import { failed, needsLlm, NegotiationContentException, type Failed } from '../errors.js';
import { languagesFrom, type Language } from '../language.js';
import { MAX_TEXT_CHARS, spellingKey, type Section } from '../text/sections.js';
import { Template } from '../text/template.js';
import { conclusionOf, readContent } from './content-slots.js';
import {
  checkedContext,
  contextInText,
  isContextSection,
  type NegotiationContext,
  type NegotiationContextInput,
} from './context.js';
import { kindOfUri, NEGOTIATION_KINDS, requireKind, uriOfKind, type NegotiationKind } from './kinds.js';
import type { NegotiationTemplate, NegotiationTemplates } from './negotiation-templates.js';
import type { TypedNegotiation } from './types.js';

/** What `parseNegotiation` read. `type` and `performative` tell which fields its `content` has. */
export type ParsedNegotiation = TypedNegotiation & {
  readonly success: true;
  readonly templateUri: string;
  readonly language: Language;
  /** From the metadata or the text's context section; undefined for a bare text that has none. */
  readonly context: NegotiationContext | undefined;
};

/** The conclusion that stands alone in a message's first section after the context. */
export function statedConclusion(sections: readonly Section[]): Performative | undefined {
  return conclusionOf(sections.find((section) => section.heading && !isContextSection(section))?.body);
}

export function negotiationIn(message: ReceivedMessage | MessageContent): NegotiationMessage | undefined {
  if (isRecord(message) && ('parts' in message || 'artifacts' in message)) return A2atMessages.negotiationOf(message);
  throw new NegotiationContentException('message', 'must be a received message or a MessageContent');
}

/** Reads negotiation messages back into typed data, with no model. */
export class NegotiationReader {
  constructor(
    private readonly templates: NegotiationTemplates,
    private readonly language: Language,
  ) {}

  parse(input: string | ReceivedMessage | MessageContent, templateUri?: string): ParsedNegotiation | Failed {
    if (templateUri !== undefined) requireKind(templateUri);
    if (typeof input === 'string') return this.parseText(input, templateUri);
    let negotiation: NegotiationMessage | undefined;
    try {
      negotiation = negotiationIn(input);
    } catch (error) {
      if (!A2atError.is(error) || error instanceof NegotiationContentException) throw error;
      return invalid(error.message);
    }
    if (!negotiation) return invalid('The message carries no Negotiation-T metadata');

    const { text, context } = negotiation;
    const uri = templateUri ?? (kindOfUri(negotiation.templateUri) && negotiation.templateUri);
    const parsed = this.parseText(text, uri, context);
    if (!parsed.success || parsed.performative === context.performative) return parsed;
    return invalid(`The metadata says ${context.performative}, but the text says ${parsed.performative}`);
  }

  /** The template that the text opens like, even where the rest needs a model. */
  recognize(text: string): NegotiationTemplate | undefined {
    return this.candidates(bodyOf(Template.sectionsOf(text)), NEGOTIATION_KINDS)[0];
  }

  private parseText(text: string, uri?: string, received?: NegotiationContextInput): ParsedNegotiation | Failed {
    if (text.length > MAX_TEXT_CHARS) return invalid(`The text is longer than ${MAX_TEXT_CHARS} characters`);
    const sections = Template.sectionsOf(text);
    const inText = contextInText(sections) as NegotiationContextInput | undefined;
    let context: NegotiationContext | undefined;
    try {
      const stated = received ?? inText;
      context = stated && checkedContext(stated);
    } catch (error) {
      if (!(error instanceof NegotiationContentException)) throw error;
      return failed('parse', 'negotiation_rule_violation', error.message);
    }

    const body = bodyOf(sections);
    const kind = kindOfUri(uri);
    const problems: string[] = [];
    for (const { kind: found, language, template, words } of this.candidates(body, kind ? [kind] : NEGOTIATION_KINDS)) {
      const reading = template.read(body);
      const typed = 'problem' in reading ? reading.problem : readContent(found, reading.slots, words);
      if (typeof typed === 'string') problems.push(typed);
      else if ((statedConclusion(body) ?? 'ABORT') !== 'ABORT' && typed.performative === 'ABORT')
        problems.push('its result is not Abort');
      else return { success: true, ...typed, templateUri: uri ?? uriOfKind(found, Boolean(inText)), language, context };
    }
    return needsLlm(problems[0] ?? `its first section is not that of ${uri ?? 'a negotiation template'}`);
  }

  /** The templates that have the text's first heading. */
  private candidates(body: readonly Section[], kinds: readonly NegotiationKind[]): NegotiationTemplate[] {
    const first = spellingKey(body[0]?.heading ?? '');
    const all = languagesFrom(this.language).flatMap((language) =>
      kinds.flatMap((kind) => [
        this.templates.effective(kind, language),
        this.templates.effective(kind, language, uriOfKind(kind, true)),
        this.templates.standard(kind, language),
      ]),
    );
    return [...new Set(all)].filter(({ template }) =>
      template.sections.some(({ heading }) => spellingKey(heading) === first),
    );
  }
}

const bodyOf = (sections: readonly Section[]) =>
  sections[0] && isContextSection(sections[0]) ? sections.slice(1) : sections;

const invalid = (message: string) => failed('parse', 'negotiation_invalid_input', message);
