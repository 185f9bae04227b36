import { isRecord, type Performative } from '../../../protocol/src/index.js';
import { isGuideSpelling } from '../catalog/template-uri.js';
import { A2ATError, describeErrors, type SlotError } from '../errors.js';
import { Template } from '../text/template.js';
import {
  contextInText,
  isContextSection,
  isCount,
  NegotiationContext,
  type NegotiationContextInput,
} from './context.js';
import { statedConclusion } from './negotiation-reader.js';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

type Position = { id: string; round: number; maxRounds: number };

/** The checks that need no model. Returns the message's context, or throws. */
export function passRuleGate(
  prompt: string,
  expected: Performative,
  uri: string,
  received?: NegotiationContextInput,
): Position {
  const sections = Template.sectionsOf(prompt);
  const inText = contextInText(sections);
  const beside = isRecord(received) ? { maxRounds: NegotiationContext.DEFAULT_MAX_ROUNDS, ...received } : undefined;
  const context = isGuideSpelling(uri) ? (inText ?? beside) : (beside ?? inText);
  if (!context) {
    const fix = isGuideSpelling(uri)
      ? 'it does not open with a context section'
      : 'pass the received negotiationContext';
    throw new A2ATError('negotiation_invalid_input', `This is not a negotiation message: ${fix}`);
  }

  const errors = positionErrors(context, !isGuideSpelling(uri));
  if (sections.filter(isContextSection).length > (inText ? 1 : 0)) {
    errors.push({
      slotName: 'negotiation_context',
      code: 'misplaced_section',
      message: 'may come only once, and first',
    });
  }
  if (errors.length > 0) {
    throw new A2ATError('negotiation_rule_violation', describeErrors('The negotiation context is invalid', errors), {
      errors,
    });
  }

  // A reply keeps the Propose's id and round, so a caller may well pass the Propose's context for it.
  const claims = [
    statedConclusion(sections),
    received?.performative === 'PROPOSE' ? undefined : received?.performative,
  ];
  const other = claims.find((claim) => claim && claim !== expected);
  if (other) throw new A2ATError('negotiation_invalid_input', `The message is ${other}, not ${expected}`);
  const { id, round, maxRounds } = context as Position;
  return { id, round, maxRounds };
}

function positionErrors({ id, round, maxRounds }: Record<string, unknown>, needsUuid: boolean): SlotError[] {
  const errors: SlotError[] = [];
  const add = (slotName: string, code: string, message: string) => errors.push({ slotName, code, message });
  if (needsUuid && !(typeof id === 'string' && UUID.test(id))) add('id', 'invalid_uuid', 'must be a UUID');
  else if (typeof id !== 'string' || !id.trim()) add('id', 'missing_required', 'must not be blank');
  if (!isCount(round)) add('round', 'out_of_range', 'must be an integer from 1');
  if (!isCount(maxRounds)) add('maxRounds', 'out_of_range', 'must be an integer from 1');
  else if (isCount(round) && round > maxRounds) add('round', 'out_of_range', `is past the last round, ${maxRounds}`);
  return errors;
}
