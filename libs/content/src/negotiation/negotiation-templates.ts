import { templateNotFound, type Catalog } from '../catalog/catalog.js';
import { resourceError, type AddressedFile } from '../catalog/resource-root.js';
import type { Language } from '../language.js';
import { joinSections } from '../text/sections.js';
import { Template } from '../text/template.js';
import { isContextSection } from './context.js';
import { fieldsOf } from './fields.js';
import { uriOfKind, type NegotiationKind } from './kinds.js';
import { bundledVocabulary, localVocabulary, type Vocabulary } from './vocabulary.js';

export interface NegotiationTemplate {
  readonly kind: NegotiationKind;
  readonly language: Language;
  /** Without a context section: the dialect decides whether one is sent, so one file serves both. */
  readonly source: string;
  readonly template: Template;
  readonly words: Vocabulary;
}

export class NegotiationTemplates {
  private readonly loaded = new Map<AddressedFile, NegotiationTemplate>();

  constructor(private readonly catalog: Catalog) {}

  /** The local template where there is one, else the bundled one. */
  effective(kind: NegotiationKind, language: Language, uri = uriOfKind(kind)): NegotiationTemplate {
    const found = this.catalog.find('templates', uri, language, this.catalog.localFirst);
    if (!found) throw templateNotFound(uri, language);
    return this.load(found, kind, language);
  }

  /** The template with the standard headings, which peers use whatever we override. */
  standard(kind: NegotiationKind, language: Language): NegotiationTemplate {
    const found = this.catalog.find('templates', uriOfKind(kind), language, [this.catalog.bundled]);
    if (!found) throw templateNotFound(uriOfKind(kind), language);
    return this.load(found, kind, language);
  }

  private load(found: AddressedFile, kind: NegotiationKind, language: Language): NegotiationTemplate {
    const known = this.loaded.get(found);
    if (known) return known;
    const local = localVocabulary(this.catalog, language);
    // A local vocabulary names the placeholders of local templates; its punctuation holds for all.
    const bundledNames = Object.entries(bundledVocabulary(language)).filter(([key]) => key.startsWith('slot.'));
    const words = found.root === this.catalog.bundled ? { ...local, ...Object.fromEntries(bundledNames) } : local;
    const sections = Template.sectionsOf(this.catalog.text(found.file));
    const source = joinSections(sections.filter((section) => !isContextSection(section)));
    const knownSlots = new Set(fieldsOf(kind).map(({ slot }) => words[slot]));
    const loaded = {
      kind,
      language,
      source,
      words,
      template: new Template(source, { kind: 'negotiation', knownSlots }),
    };
    if (loaded.template.sections.length === 0) throw resourceError(`${found.file} has no "## " section`);
    this.loaded.set(found, loaded);
    return loaded;
  }
}
