import { log } from '../../../platform/src/index.js';
import { messageOf } from '../../../protocol/src/index.js';
import { withContextPlaceholder } from '../negotiation/context.js';
import { NEGOTIATION_KINDS, uriOfKind } from '../negotiation/kinds.js';
import type { ContentSettings } from '../settings.js';
import { descriptionOf } from '../text/template.js';
import type { Catalog } from './catalog.js';
import { isGuideSpelling, isOfExtension, isTemplateUri, NEGOTIATION_EXTENSION } from './template-uri.js';

/** A template as it is written, before any slot is filled. */
export interface PromptTemplate {
  /** @deprecated Use `templateUri`. */
  readonly uri: string;
  /** Such as `Task-T/network-layer/spn-diagnosis/v1`. */
  readonly templateUri: string;
  /** The HTML comment that opens the template, or an empty string. */
  readonly description: string;
  /** The template's Markdown. */
  readonly content: string;
}

/** Lists and loads templates. Nothing here throws: a miss is a warning in the log. */
export class TemplateQueries {
  constructor(
    private readonly catalog: Catalog,
    private readonly settings: ContentSettings,
  ) {}

  all(): PromptTemplate[] {
    const { catalog } = this;
    const files = this.orWarn('*', () => catalog.templates(this.settings.language, catalog.localFirst)) ?? [];
    return [...new Set(files.map((file) => catalog.uriOf(file)))].sort().flatMap((uri) => this.one(uri) ?? []);
  }

  negotiations(): PromptTemplate[] {
    return NEGOTIATION_KINDS.flatMap((kind) => this.one(uriOfKind(kind)) ?? []);
  }

  one(uri: string, extension?: string): PromptTemplate | undefined {
    const { catalog } = this;
    const { language } = this.settings;
    return this.orWarn(uri, () => {
      const isUsable = isTemplateUri(uri) && (!extension || isOfExtension(uri, extension));
      const found = isUsable ? catalog.find('templates', uri, language, catalog.localFirst) : undefined;
      if (!found) throw new Error(`there is no such ${language} template`);
      const source = catalog.text(found.file);
      const needsContext = isOfExtension(uri, NEGOTIATION_EXTENSION) && isGuideSpelling(uri);
      const content = needsContext ? withContextPlaceholder(source, language) : source;
      return { uri, templateUri: uri, description: descriptionOf(source), content };
    });
  }

  private orWarn<T>(uri: string, load: () => T): T | undefined {
    try {
      return load();
    } catch (error) {
      log(this.settings.logger, 'warn', 'CONTENT_TEMPLATE', { uri, problem: messageOf(error) });
      return undefined;
    }
  }
}
