import { codes, ending } from './entry.js';

const sendersFault = (meaning: string) => ending(meaning, { isSendersFault: true });

/** These are spelled as OpenAN's SDKs spell them. */
export const contentCodes = codes({
  template_not_found: 'No resource root holds the template.',
  validation_prompt_resource_not_found: 'No resource root holds the template to validate against.',
  slot_schema_not_found: "A model's step needs the template's `slot.json`, and no resource root holds it.",
  prompt_resource_load_error: 'A resource file is unreadable or malformed.',
  render_failed: 'A placeholder is unknown or broken, or the prompt is too long.',
  invalid_input: sendersFault('The text of a task is blank.'),
  input_text_too_long: sendersFault('The text of a task is past its limit.'),
  scenario_not_matched: sendersFault('No scenario fits the input, or the agent accepts another one.'),
  processed_prompt_parse_error: sendersFault(
    'The prompt to check fits no scenario, or is free text where there is no model.',
  ),
  slot_validation_error: ending('Slots are missing, unknown, invalid or judged wrong. `errors` lists them.'),
  llm_required: 'The text cannot be read without a model. The message says why.',
  llm_execution_failed: 'The model could not be asked in `generateTaskPrompt` or `checkTaskPrompt`, or none is set.',
  invalid_llm_output: "The model's answer was unusable in `generateTaskPrompt` or `checkTaskPrompt`.",
  slot_extraction_error: 'The model failed while `checkTaskPrompt` extracted slots.',
  llm_invocation_failed: 'The model failed in another method that generates, or none is set.',
  validation_llm_infrastructure_error: 'The model failed in a method that validates, or none is set.',
  validation_semantic_rejected: 'The model rejected the message. `errors` has its reasons.',
  param_extraction_failed: 'The extracted parameters do not fit your schema.',
  negotiation_content_invalid: 'The calling code gave a wrong argument, which `field` names.',
  negotiation_invalid_input:
    'The text is blank, too long or no negotiation, or has another conclusion; or `parseNegotiation` cannot read the metadata.',
  negotiation_slot_missing: 'Content that the negotiation message requires is absent.',
  negotiation_rule_violation: "The negotiation's context breaks a rule.",
  negotiation_llm_infrastructure_error: 'The model failed in a negotiation method, or none is set.',
  negotiation_content_extract_failed: "The model's content did not fit the message's fields.",
  negotiation_semantic_rejected: 'The model rejected the negotiation message. `errors` has its reasons.',
  negotiation_rejected: ending('The sender declined to give the slots that the agent asked for.'),
  negotiation_not_found: 'The stateful negotiation is unknown here, or has expired.',
  negotiation_state_conflict: 'The stateful negotiation is at another round, or has another type or role.',
  negotiation_ended: 'The stateful negotiation is over.',
  'llm.not_configured':
    'In logs and spans: no model is set. Each method reports this and the next three under a code of its own, above.',
  'llm.invocation_failed': "In logs and spans: the model's service failed, or did not answer in time.",
  'llm.response_invalid': 'In logs and spans: the model refused, or its answer was cut short or is no JSON object.',
  'llm.response_off_schema': "In logs and spans: the model's answer does not fit the step's schema.",
});

/** The codes in an error's `errors`, each for one slot. */
export const slotCodes = codes({
  missing_required: 'The slot is required, and absent or blank.',
  unknown_slot: 'The schema has no such slot.',
  invalid_value: "The value breaks the slot's schema.",
  invalid_uuid: "The negotiation's id is no UUID.",
  out_of_range: 'A round is no integer from 1, or is past the last round.',
  misplaced_section: "The negotiation's context comes more than once, or not first.",
  type_mismatch: 'The model takes the message for another type of negotiation.',
  semantic_mismatch: 'The model rejected the value. A model may also give a code of its own.',
});
