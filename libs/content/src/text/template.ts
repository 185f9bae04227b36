import { escapeHeadings, unescapeHeadings } from './escaping.js';
import { fixedSection, PLACEHOLDER, readFixed, renderFixed, type FixedSection } from './fixed-section.js';
import { protectFromCut, withoutGuidance } from './guidance.js';
import { joinSections, spellingKey, splitSections, tidy, type Section } from './sections.js';

/** Text by slot name. A slot with no entry is blank. */
export type SlotTexts = ReadonlyMap<string, string>;

/** A section that is one slot. What follows the placeholder is for the template's reader, and is not sent. */
interface SlotSection {
  readonly heading: string;
  readonly slot: string;
  readonly tail: string;
}

type TemplateSection = SlotSection | FixedSection;

export interface TemplateStyle {
  /** A negotiation drops blank sections and leading text; a task prompt keeps both. */
  readonly kind: 'task' | 'negotiation';
  /** The slots that have values. Any other placeholder is left as it is. Default: all. */
  readonly knownSlots?: ReadonlySet<string>;
}

export type Reading = { readonly slots: Map<string, string>; readonly sameText: number } | { readonly problem: string };

const SLOT_LINE = /^\{\{([^{}\n]+)\}\}(?:[ \t\u3000]*([(（][^\n]*[)）]))?[ \t\u3000]*(?:\n|$)/;
const DESCRIPTION = /^<!--(.*?)-->/s;
// These sections name the scenario. The wording of other fixed text differs between SDKs.
const NAMING_HEADING = /tasktype|任务类型|notificationtopic|通知主题/;

/** A Chinese heading is the same with and without its English name, as in `任务类型(Task Type)`. */
const shortKey = (heading: string) => spellingKey(heading).replace(/(?<=\p{sc=Han})\([a-z]+\)$/u, '');
/** OpenAN's newer templates end in a glossary, and its older ones do not. */
const isGlossary = (heading = '') => ['terminologyexplanation', '术语解释'].includes(shortKey(heading));

export const descriptionOf = (source: string) => DESCRIPTION.exec(source.trimStart())?.[1]?.trim() ?? '';

const sectionsOf = (text: string) => splitSections(text.trimStart().replace(DESCRIPTION, ''));

/** Renders slots into `## ` sections, and reads them back. */
export class Template {
  readonly sections: readonly TemplateSection[];
  readonly slotNames: readonly string[];
  private readonly byHeading: ReadonlyMap<string, TemplateSection>;
  private readonly isTask: boolean;

  constructor(source: string, { kind, knownSlots }: TemplateStyle) {
    this.isTask = kind === 'task';
    this.sections = sectionsOf(source)
      .filter(({ heading }) => heading || this.isTask)
      .map((section) => this.slotSection(section) ?? fixedSection(section, knownSlots));
    this.slotNames = [...new Set(this.sections.flatMap(slotsIn))];
    this.byHeading = new Map(this.sections.map((section) => [spellingKey(section.heading), section]));
  }

  /** The slots that the template marks as required without a condition. */
  get markedRequired(): string[] {
    const isRequired = (tail: string) => /^[(（](required|必选|必填)[)）]/i.test(tail);
    return this.sections.flatMap((section) => ('slot' in section && isRequired(section.tail) ? section.slot : []));
  }

  /** A heading or line that is sent with `{{` in it, which is a mistyped placeholder. */
  get strayBraces(): string | undefined {
    return this.sections
      .flatMap((section) => [section.heading, ...('literals' in section ? section.literals : [])])
      .flatMap((text) => text.split('\n'))
      .find((line) => line.includes('{{'));
  }

  /** Why no prompt of this template could be read back, whatever its values. */
  get whyUnreadable(): string | undefined {
    const reading = this.read(sectionsOf(this.render(new Map(this.slotNames.map((name) => [name, '\ufffc'])))));
    return 'problem' in reading ? reading.problem : undefined;
  }

  /** Equal for translations of one template, whose slots then pair up in order. */
  get shape(): string {
    return this.sections.map((section) => slotsIn(section).length).join();
  }

  render(slots: SlotTexts): string {
    const valueOf = (slot: string) => escapeHeadings(tidy(slots.get(slot) ?? ''));
    const sections = this.sections.flatMap((section): Section[] => {
      const { heading } = section;
      if ('literals' in section) return [{ heading, body: renderFixed(section, valueOf) }];
      const value = valueOf(section.slot);
      if (this.isTask) return [{ heading, body: protectFromCut(value, section.tail) }];
      return value ? [{ heading, body: value }] : [];
    });
    return joinSections(sections);
  }

  /** The slots in a text of this template. `sameText` counts the fixed sections that are worded as here. */
  read(sections: readonly Section[]): Reading {
    const slots = new Map<string, string>();
    const seen = new Set<TemplateSection>();
    let sameText = 0;
    for (const received of sections) {
      const { heading, body } = received;
      const section = this.sectionUnder(heading);
      if (!section && received === sections.at(-1) && isGlossary(heading)) continue;
      const name = heading
        ? `the section ${JSON.stringify(heading.slice(0, 80))}`
        : 'the text before the first heading';
      if (!section) return { problem: `${name} is not in the template` };
      if (seen.has(section)) return { problem: `${name} comes twice` };
      seen.add(section);

      if ('literals' in section && section.slots.length === 0) {
        if (spellingKey(body) === spellingKey(section.literals.join(''))) sameText++;
        else if (NAMING_HEADING.test(spellingKey(heading))) return { problem: `${name} names another scenario` };
        continue;
      }
      const values = 'literals' in section ? readFixed(section, body) : [this.valueIn(section, received)];
      if (typeof values === 'string') return { problem: `${name} ${values}` };
      for (const [index, slot] of slotsIn(section).entries()) {
        const value = unescapeHeadings(values[index] ?? '');
        if ((slots.get(slot) ?? value) !== value) return { problem: `${slot} has two different values` };
        slots.set(slot, value);
      }
    }
    const absent = this.sections.find(
      (section) =>
        'literals' in section && !seen.has(section) && (section.slots.length > 0 || !isGlossary(section.heading)),
    );
    if (absent) return { problem: `the section ${JSON.stringify(absent.heading)} is missing` };
    return seen.size > 0 ? { slots, sameText } : { problem: 'it is empty' };
  }

  /** A received text's sections. OpenAN sends the template's description comment along. */
  static sectionsOf(text: string): Section[] {
    return sectionsOf(text);
  }

  private sectionUnder(heading: string): TemplateSection | undefined {
    const key = spellingKey(heading);
    const known = this.byHeading.get(key) ?? this.byHeading.get(shortKey(heading));
    if (known) return known;
    const [only, rival] = this.sections.filter((section) => shortKey(section.heading) === key);
    return rival ? undefined : only;
  }

  private valueIn(section: SlotSection, { body, opensBlank }: Section): string {
    return this.isTask ? withoutGuidance(opensBlank ? `\n\n${body}` : body, section.tail) : body;
  }

  private slotSection({ heading, body }: Section): SlotSection | undefined {
    const [, name, marker] = SLOT_LINE.exec(body) ?? [];
    if (!name || !heading || !(marker || this.isTask)) return undefined;
    const slot = name.trim();
    // Dropping the rest would lose the values of any other slots in it.
    if ([...body.matchAll(PLACEHOLDER)].some(([, other]) => other?.trim() !== slot)) return undefined;
    return { heading, slot, tail: body.slice(body.indexOf('}}') + 2).trim() };
  }
}

const slotsIn = (section: TemplateSection) => ('slot' in section ? [section.slot] : section.slots);
