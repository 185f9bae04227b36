import type { Performative } from '../../../protocol/src/index.js';
import type { NegotiationKind } from './kinds.js';
import { NegotiationAction } from './types.js';
import type { Word } from './vocabulary.js';

/** What decides whether a field is sent. */
export interface Situation {
  readonly performative: Performative;
  /** Unknown when reading a bare text. */
  readonly round?: number;
  readonly action?: unknown;
}

/** One field of a message's content, and the template slot that carries it. */
export interface Field {
  readonly name: string;
  readonly alias?: string;
  readonly slot: Word;
  readonly form: 'text' | 'items' | 'conclusion' | 'confirmRequest';
  readonly required?: boolean;
  readonly when?: (situation: Situation) => boolean;
}

const conclusion = (slot: Word): Field => ({ name: 'conclusion', slot, form: 'conclusion' });
const text = (name: string, slot: Word, more?: Partial<Field>): Field => ({
  name,
  slot,
  form: 'text',
  required: true,
  ...more,
});
const items = (name: string, slot: Word, more?: Partial<Field>): Field => ({ name, slot, form: 'items', ...more });

const FIELDS: Record<string, readonly Field[]> = {
  'information/propose': [items('items', 'slot.info_items', { required: true })],
  'information/accept-reject': [conclusion('slot.info_conclusion'), items('items', 'slot.info_result_content')],
  'target/propose': [
    text('targetNegotiationDescription', 'slot.target', { alias: 'description' }),
    items('intentUnderstanding', 'slot.target_intent', { when: ({ round }) => round === undefined || round === 1 }),
    items('alignmentAndClarification', 'slot.target_alignment', { when: ({ round }) => round !== 1 }),
    items('requestForClarification', 'slot.target_clarification'),
    { name: 'targetConfirmRequest', slot: 'slot.target_confirm_request', form: 'confirmRequest' },
  ],
  'target/accept-reject': [
    conclusion('slot.target_conclusion'),
    text('confirmedIntent', 'slot.target_result_content', { when: ({ performative }) => performative === 'ACCEPT' }),
    text('failureReason', 'slot.target_result_content', { when: ({ performative }) => performative === 'REJECT' }),
  ],
  'feasibility/propose': [
    text('feasibilityNegotiationDescription', 'slot.feasibility', { alias: 'description' }),
    items('contentsToEvaluate', 'slot.feasibility_evaluate', {
      required: true,
      when: ({ action }) => action === NegotiationAction.REQUEST_FEASIBILITY_EVALUATION,
    }),
    items('infeasibilityDetailsAndProposal', 'slot.feasibility_infeasible', {
      required: true,
      when: ({ action }) => action === NegotiationAction.PROPOSE_ALTERNATIVE_ON_FAILURE,
    }),
    { name: 'feasibilityConfirmRequest', slot: 'slot.feasibility_confirm_request', form: 'confirmRequest' },
  ],
  'feasibility/accept-reject': [
    conclusion('slot.feasibility_conclusion'),
    text('feasibilitySummary', 'slot.feasibility_confirm'),
  ],
  abort: [text('terminationReason', 'slot.termination_reason')],
};

export const fieldsOf = ({ type, phase }: NegotiationKind) => FIELDS[type ? `${type}/${phase}` : phase] ?? [];

export const hasAction = ({ type, phase }: NegotiationKind) => type === 'feasibility' && phase === 'propose';

export const hasRelationship = ({ type, phase }: NegotiationKind) => type === 'information' && phase === 'propose';

/** The keys that a kind's content may have. */
export function keysOf(kind: NegotiationKind): string[] {
  return [
    ...fieldsOf(kind).flatMap(({ name, alias }) => (alias ? [name, alias] : name)),
    ...(hasAction(kind) ? ['action'] : []),
    ...(hasRelationship(kind) ? ['relationship'] : []),
    ...(kind.phase === 'abort' ? ['conclusion'] : []),
  ];
}
