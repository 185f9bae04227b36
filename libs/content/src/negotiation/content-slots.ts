// Between a message's typed content and the texts of its template's slots.
import { isRecord, type Performative } from '../../../protocol/src/index.js';
import { describeErrors, NegotiationContentException, NegotiationGenerationException } from '../errors.js';
import { tidy } from '../text/sections.js';
import type { SlotTexts } from '../text/template.js';
import { fieldsOf, hasAction, hasRelationship, keysOf, type Field, type Situation } from './fields.js';
import { ItemListFormat } from './item-list.js';
import type { NegotiationKind } from './kinds.js';
import { NegotiationAction, type NegotiationItem, type TypedNegotiation } from './types.js';
import type { Vocabulary } from './vocabulary.js';

const { REQUEST_FEASIBILITY_EVALUATION: REQUEST, PROPOSE_ALTERNATIVE_ON_FAILURE: ALTERNATIVE } = NegotiationAction;

export interface WrittenContent {
  readonly slots: SlotTexts;
  /** Fields that were given, but have no place in this round, action or conclusion. */
  readonly leftOut: readonly string[];
}

/** The conclusion that a word states, in any letter case. */
export function conclusionOf(word: unknown): Performative | undefined {
  const upper = typeof word === 'string' ? word.trim().toUpperCase() : '';
  return upper === 'ACCEPT' || upper === 'REJECT' || upper === 'ABORT' ? upper : undefined;
}

export function writeContent(
  kind: NegotiationKind,
  given: unknown,
  situation: Situation,
  words: Vocabulary,
): WrittenContent {
  const content = checkedContent(kind, given, situation.performative);
  const format = new ItemListFormat(words);
  const relationship = hasRelationship(kind) ? textAt(content.relationship, 'relationship') : '';
  const textOf = ({ name, alias, form }: Field) => {
    if (form === 'conclusion') return situation.performative === 'ACCEPT' ? 'Accept' : 'Reject';
    if (form !== 'items') return textAt(content[name], name) || (alias ? textAt(content[alias], alias) : '');
    const items = itemsAt(content[name], name);
    return items.length > 0 ? format.write(items, relationship) : '';
  };
  const written = fieldsOf(kind).map((field) => ({
    ...field,
    text: textOf(field),
    isSent: field.when?.({ ...situation, action: content.action }) ?? true,
  }));

  const confirmation = written.find(({ form, text }) => form === 'confirmRequest' && text);
  if (confirmation && (content.action === ALTERNATIVE || written.some(({ form, text }) => form === 'items' && text))) {
    throw new NegotiationContentException(`content.${confirmation.name}`, 'goes with no list and no alternative');
  }
  const missing = written.filter(
    ({ required, isSent, text, form }) => required && isSent && !text && !(confirmation && form === 'items'),
  );
  if (missing.length > 0) throw slotsMissing(missing.map(({ name }) => name));
  return {
    slots: new Map(written.filter(({ isSent }) => isSent).map(({ slot, text }) => [words[slot], text])),
    leftOut: written.filter(({ isSent, text }) => text && !isSent).map(({ name }) => name),
  };
}

/** The content in a message's slots, with null for what is absent, or why they make none. */
export function readContent(kind: NegotiationKind, slots: SlotTexts, words: Vocabulary): TypedNegotiation | string {
  const fields = fieldsOf(kind);
  const textOf = (field: Field | undefined) => (field && slots.get(words[field.slot])) ?? '';
  const stated = conclusionOf(textOf(fields.find(({ form }) => form === 'conclusion')));
  const performative = kind.phase === 'propose' ? 'PROPOSE' : kind.phase === 'abort' ? 'ABORT' : stated;
  if (!performative || stated === 'ABORT') return 'its result is neither Accept nor Reject';

  const offersAlternative = Boolean(slots.get(words['slot.feasibility_infeasible']));
  if (offersAlternative && slots.get(words['slot.feasibility_evaluate']))
    return 'it both asks for an evaluation and reports one';
  const action = hasAction(kind) ? (offersAlternative ? ALTERNATIVE : REQUEST) : undefined;
  const isConfirmation = fields.some((field) => field.form === 'confirmRequest' && textOf(field));

  const content: Record<string, unknown> = action ? { action } : {};
  for (const field of fields) {
    const { name, form, required, when } = field;
    const isSent = when?.({ performative, action }) ?? true;
    const text = isSent ? textOf(field) : '';
    if (required && isSent && !text && !(isConfirmation && form === 'items')) return `${name} is missing`;
    if (form === 'items') {
      const list = new ItemListFormat(words).read(text);
      if (!list || (list.relationship && !hasRelationship(kind))) return `${name} is not a list numbered from 1`;
      content[name] = list.items.length > 0 || name === 'items' ? list.items : null;
      if (hasRelationship(kind)) content.relationship = list.relationship;
    } else if (form === 'conclusion') content[name] = performative;
    else if (text || form === 'text') content[name] = text || null;
  }
  return { type: kind.type, performative, content } as TypedNegotiation;
}

export function slotsMissing(names: readonly string[]): NegotiationGenerationException {
  const errors = names.map((slotName) => ({ slotName, code: 'missing_required', message: 'is required' }));
  const message = describeErrors('The negotiation content is incomplete', errors);
  return new NegotiationGenerationException('negotiation_slot_missing', message, { errors });
}

function checkedContent(kind: NegotiationKind, content: unknown, performative: Performative): Record<string, unknown> {
  if (!isRecord(content)) throw new NegotiationContentException('content', 'must be an object');
  const mustConclude = kind.phase === 'accept-reject' || (kind.phase === 'abort' && content.conclusion != null);
  if (mustConclude && conclusionOf(content.conclusion) !== performative) {
    throw new NegotiationContentException('content.conclusion', `must be ${performative} for this method`);
  }
  const keys = keysOf(kind);
  const foreign = Object.keys(content).find((key) => content[key] != null && !keys.includes(key));
  if (foreign) {
    throw new NegotiationContentException('content', `has ${foreign}, but this template takes ${keys.join(', ')}`);
  }
  if (hasAction(kind) && content.action !== REQUEST && content.action !== ALTERNATIVE) {
    throw new NegotiationContentException('content.action', `must be ${REQUEST} or ${ALTERNATIVE}`);
  }
  return content;
}

function textAt(value: unknown, path: string): string {
  if (typeof value === 'string') return tidy(value);
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (value == null) return '';
  throw new NegotiationContentException(`content.${path}`, 'must be text');
}

function itemsAt(value: unknown, path: string): NegotiationItem[] {
  if (value == null) return [];
  if (!Array.isArray(value))
    throw new NegotiationContentException(`content.${path}`, 'must be a list of { name, value }');
  return value.map((item: unknown, index) => {
    const at = `${path}[${index}]`;
    const name = isRecord(item) && textAt(item.name, `${at}.name`);
    if (!name) throw new NegotiationContentException(`content.${at}.name`, 'must not be blank');
    return { name, value: textAt(item.value, `${at}.value`) };
  });
}
