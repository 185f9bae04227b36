import type { JsonObject } from '../../../protocol/src/index.js';
import type { Scenario } from '../catalog/catalog.js';
import { A2ATError, type SlotError } from '../errors.js';
import { folded } from '../language.js';
import type { Llm } from '../llm/llm.js';
import type { LlmCallOptions } from '../llm/provider.js';
import { ERROR_LIST, NULLABLE_TEXT, rejectionOf, slotErrorsOf, type ModelErrors } from '../llm/verdicts.js';
import type { JsonSchema } from '../schema-check.js';
import type { Slots, TaskTemplate } from './task-template.js';

export interface Extraction {
  readonly slots: Slots;
  /** What the schema finds, and the values that the model would not take. */
  readonly errors: readonly SlotError[];
}

/** The code of the scenario that the input belongs to. Throws `scenario_not_matched`. */
export async function recognizeScenario(
  llm: Llm,
  input: unknown,
  scenarios: readonly Scenario[],
  options?: LlmCallOptions,
) {
  const replySchema = {
    type: 'object',
    properties: { matched: { type: 'boolean' }, scenario_code: NULLABLE_TEXT, error_message: NULLABLE_TEXT },
    required: ['matched'],
  };
  const reply = await llm.ask<{ matched: boolean; scenario_code?: string | null; error_message?: string | null }>(
    { name: 'scenario_recognition', data: { scenarios, input }, replySchema },
    options,
  );
  const scenario = scenarios.find(({ scenario_code }) => folded(scenario_code) === folded(reply.scenario_code ?? ''));
  if (reply.matched && scenario) return scenario.scenario_code;
  const reason = reply.matched
    ? `the model named ${JSON.stringify(reply.scenario_code)}, which is unknown`
    : reply.error_message;
  throw new A2ATError('scenario_not_matched', `No scenario fits the input${reason ? `: ${reason}` : ''}`);
}

export async function extractSlots(
  llm: Llm,
  template: TaskTemplate,
  data: { input: unknown; input_schema?: JsonSchema },
  options?: LlmCallOptions,
): Promise<Extraction> {
  const properties = Object.fromEntries([...template.properties.keys()].map((name) => [name, {}]));
  // A value under any other name would be lost, and the prompt sent without it.
  const slotsSchema = { type: 'object', properties, additionalProperties: { type: 'null' } };
  const replySchema = {
    type: 'object',
    properties: { slots: slotsSchema, slot_errors: ERROR_LIST },
    required: ['slots'],
  };
  const reply = await llm.ask<{ slots: JsonObject; slot_errors?: ModelErrors }>(
    {
      name: 'slot_extraction',
      data: { slot_json_schema: template.schema, template: template.source, ...data },
      replySchema,
    },
    options,
  );
  const slots = template.typed(Object.entries(reply.slots));
  // The schema says what is missing. A refused value counts even in an optional slot, or a filter would silently vanish.
  const refused = slotErrorsOf(reply.slot_errors).filter(
    ({ slotName, code }) => template.properties.has(slotName) && !code.startsWith('missing'),
  );
  const found = template
    .errorsIn(slots)
    .filter(({ slotName }) => !refused.some((error) => error.slotName === slotName));
  return { slots, errors: [...refused, ...found] };
}

/** Throws `slot_validation_error` where the model finds fault with the slots' meaning. */
export async function judgeSlots(
  llm: Llm,
  template: TaskTemplate,
  slots: Slots,
  options?: LlmCallOptions,
): Promise<void> {
  const replySchema = {
    type: 'object',
    properties: { passed: { type: 'boolean' }, errors: ERROR_LIST },
    required: ['passed'],
  };
  const { passed, errors } = await llm.ask<{ passed: boolean; errors?: ModelErrors }>(
    { name: 'semantic_validation', data: { slot_json_schema: template.schema, extracted_slots: slots }, replySchema },
    options,
  );
  const rejection = rejectionOf(passed, errors, 'slot_validation_error');
  if (rejection) throw rejection;
}
