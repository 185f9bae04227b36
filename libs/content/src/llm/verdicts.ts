// What the judging steps answer, and how far it is trusted.
import { isRecord, type JsonObject, type JsonValue } from '../../../protocol/src/index.js';
import { A2ATError, describeErrors, type SlotError } from '../errors.js';
import { branchesOf, propertiesOf, requiredOf, schemaCheck, typesIn, type JsonSchema } from '../schema-check.js';

export const NULLABLE_TEXT = { type: ['string', 'null'] };

export const ERROR_LIST = {
  type: ['array', 'null'],
  items: { type: 'object', properties: { slot_name: NULLABLE_TEXT, code: NULLABLE_TEXT, message: NULLABLE_TEXT } },
};

export type ModelErrors = readonly Partial<Record<'slot_name' | 'code' | 'message', string | null>>[] | null;

export const VERDICT_SCHEMA = {
  type: 'object',
  properties: { semantic_verdict: { type: 'boolean' }, errors: ERROR_LIST, params: { type: ['object', 'null'] } },
  required: ['semantic_verdict', 'errors', 'params'],
};

export interface Verdict {
  readonly semantic_verdict: boolean;
  readonly errors: ModelErrors;
  readonly params: JsonObject | null;
}

/** The parameters of a message that passed. */
export interface FilledParamData {
  readonly data: JsonObject;
}

export function slotErrorsOf(errors: ModelErrors | undefined): SlotError[] {
  return (errors ?? []).map(({ slot_name, code, message }) => ({
    slotName: slot_name ?? '',
    code: code ?? 'semantic_mismatch',
    message: message ?? code ?? 'was rejected',
  }));
}

/** A model that says "passed" and lists an error has rejected. */
export function rejectionOf(passed: boolean, listed: ModelErrors | undefined, code: string): A2ATError | undefined {
  const errors = slotErrorsOf(listed);
  if (passed && errors.length === 0) return undefined;
  return new A2ATError(code, describeErrors('The semantic check rejected the content', errors), { errors });
}

/** The model's parameters, checked against the caller's schema, under the context's, which win. */
export function filledParams(params: JsonObject | null, schema: JsonSchema, context: JsonObject = {}): FilledParamData {
  const extracted = Object.entries(withoutNulls(params ?? {}, [schema], schema) as JsonObject).filter(
    ([key]) => !Object.hasOwn(context, key),
  );
  const named = [...propertiesOf(schema).keys(), ...requiredOf(schema)];
  const checked = [...extracted, ...Object.entries(context).filter(([key]) => named.includes(key))];
  const errors = schemaCheck(schema)(Object.fromEntries(checked));
  if (errors.length > 0) {
    throw new A2ATError('param_extraction_failed', describeErrors('The parameters do not fit the schema', errors), {
      errors,
    });
  }
  return { data: { ...context, ...Object.fromEntries(extracted) } };
}

// Models are told to answer null for what a text does not state.
function withoutNulls(value: JsonValue, schemas: readonly unknown[], root: JsonSchema): JsonValue {
  const branches = branchesOf(schemas, root);
  if (Array.isArray(value)) {
    const itemSchemas = branches.map(({ items }) => items);
    return value.map((item: JsonValue) => withoutNulls(item, itemSchemas, root));
  }
  if (!isRecord(value)) return value;
  const schemasOf = (key: string) => branches.map((branch) => propertiesOf(branch).get(key));
  const isNullable = (key: string) => typesIn(branchesOf(schemasOf(key), root)).includes('null');
  const kept = Object.entries(value).filter(([key, item]) => item !== null || isNullable(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutNulls(item, schemasOf(key), root)]));
}
