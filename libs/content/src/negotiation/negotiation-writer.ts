import { log } from '../../../platform/src/index.js';
import {
  A2atError,
  A2atExtension,
  isRecord,
  negotiationContent,
  type MessageContent,
  type Performative,
  type ReceivedMessage,
} from '../../../protocol/src/index.js';
import { isGuideSpelling } from '../catalog/template-uri.js';
import { NegotiationContentException, NegotiationGenerationException, recast } from '../errors.js';
import type { Language } from '../language.js';
import { MetadataContent } from '../metadata-content.js';
import type { ContentSettings } from '../settings.js';
import { MAX_TEXT_CHARS } from '../text/sections.js';
import { conclusionOf, writeContent } from './content-slots.js';
import { checkedContext, contextSection, type NegotiationContext } from './context.js';
import { fieldsOf } from './fields.js';
import { kindOfUri, phaseOf, requireKind, uriOfKind, type NegotiationKind } from './kinds.js';
import { negotiationIn, type NegotiationReader } from './negotiation-reader.js';
import type { NegotiationTemplates } from './negotiation-templates.js';
import type { AbortContent, EndingContent, NegotiationData } from './types.js';

interface Draft {
  readonly kind: NegotiationKind;
  readonly uri: string;
  readonly language: Language;
  readonly performative: Performative;
  readonly context: NegotiationContext;
  readonly content: unknown;
}

/** Renders negotiation messages from typed data. */
export class NegotiationWriter {
  constructor(
    private readonly templates: NegotiationTemplates,
    private readonly reader: NegotiationReader,
    private readonly settings: ContentSettings,
  ) {}

  fromData(performative: Performative, data: NegotiationData<unknown>, uri: string, language = this.settings.language) {
    if (!isRecord(data)) throw new NegotiationContentException('data', 'must be an object with context and content');
    const kind = requireKind(uri, performative);
    const context = checkedContext(data.context);
    const text = this.textOf({ kind, uri, language, performative, context, content: data.content });
    return new MetadataContent(uri, text, A2atExtension.negotiation, { ...context, performative });
  }

  replyTo(received: ReceivedMessage | MessageContent, content: EndingContent | AbortContent): MessageContent {
    const propose = negotiationIn(received);
    if (propose?.context.performative !== 'PROPOSE') {
      throw new A2atError('negotiation.invalid_metadata', 'The message is not a Negotiation-T Propose');
    }
    if (!isRecord(content)) throw new NegotiationContentException('content', 'must be an object');
    const performative = conclusionOf(content.conclusion ?? ('terminationReason' in content && 'ABORT'));
    if (!performative) throw new NegotiationContentException('content.conclusion', 'must be ACCEPT, REJECT or ABORT');

    const recognized = this.reader.recognize(propose.text);
    const type = kindOfUri(propose.templateUri)?.type ?? recognized?.kind.type ?? 'information';
    const kind = { type: performative === 'ABORT' ? undefined : type, phase: phaseOf(performative) };
    const uri = uriOfKind(kind, propose.dialect === 'context-in-text' && isGuideSpelling(propose.templateUri ?? ''));
    const language = recognized?.language ?? this.settings.language;
    const draft = { kind, uri, language, performative, context: checkedContext(propose.context), content };
    const text = this.textOf(draft, propose.dialect === 'context-in-text');
    return negotiationContent({ ...propose, context: { ...propose.context, performative }, text, templateUri: uri });
  }

  private textOf(draft: Draft, withContext = isGuideSpelling(draft.uri)): string {
    try {
      const body = this.bodyOf(draft);
      if (body.length > MAX_TEXT_CHARS) {
        throw new NegotiationGenerationException(
          'negotiation_invalid_input',
          `The message is longer than ${MAX_TEXT_CHARS} characters`,
        );
      }
      return withContext ? `${contextSection(draft.context, draft.language)}\n\n${body}` : body;
    } catch (error) {
      throw recast(error, NegotiationGenerationException);
    }
  }

  private bodyOf({ kind, uri, language, performative, context, content }: Draft): string {
    const situation = { performative, round: context.round };
    const { template, words } = this.templates.effective(kind, language, uri);
    const { slots, leftOut } = writeContent(kind, content, situation, words);
    if (leftOut.length > 0)
      log(this.settings.logger, 'warn', 'CONTENT_LEFT_OUT', { uri, ...situation, fields: leftOut });

    const unplaced = fieldsOf(kind).filter(
      ({ slot }) => slots.get(words[slot]) && !template.slotNames.includes(words[slot]),
    );
    // Confirm requests are newer than most local templates.
    if (unplaced.some(({ form }) => form === 'confirmRequest')) {
      const standard = this.templates.standard(kind, language);
      return standard.template.render(writeContent(kind, content, situation, standard.words).slots);
    }
    if (unplaced.length > 0) {
      log(this.settings.logger, 'warn', 'CONTENT_LEFT_OUT', {
        uri,
        noPlaceholder: unplaced.map(({ slot }) => words[slot]),
      });
    }
    return template.render(slots);
  }
}
