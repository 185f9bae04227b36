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
  /** The parameters, which fit the schema that was given. */
  readonly data: JsonObject;
}

export function slotErrorsOf(errors: ModelErrors | undefined): SlotError[] {
  return (errors ?? []).map(({ slot_name, code, message }) => ({
    slotName: slot_name ?? '',
    code: code ?? 'semantic_mismatch',
    message: message ?? code ?? 'was rejected',
  }));
}

/** A model that says "passed" and lists an error has rejected. `params` are those that it could still read. */
export function rejectionOf(
  passed: boolean,
  listed: ModelErrors | undefined,
  code: string,
  params?: JsonObject | null,
): A2ATError | undefined {
  const errors = slotErrorsOf(listed);
  if (passed && errors.length === 0) return undefined;
  const message = describeErrors('The semantic check rejected the content', errors);
  return new A2ATError(code, message, { errors, ...(params && { details: { params } }) });
}

interface Filling {
  /** Values that win over the model's. */
  readonly context?: JsonObject;
  /** The message asks for values, so a required one may be null. */
  readonly isRequest?: boolean;
}

/** The model's parameters, checked against the caller's schema. */
export function filledParams(
  params: JsonObject | null,
  schema: JsonSchema,
  { context = {}, isRequest = false }: Filling = {},
): FilledParamData {
  const askedFor = new Set<string>();
  // Models are told to answer null for what a text does not state.
  const withoutNulls = (value: JsonValue, schemas: readonly unknown[], path: readonly unknown[]): JsonValue => {
    const branches = branchesOf(schemas, schema);
    if (Array.isArray(value)) {
      const itemSchemas = branches.map(({ items }) => items);
      return value.map((item: JsonValue, index) => withoutNulls(item, itemSchemas, [...path, index]));
    }
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).flatMap(([key, item]): [string, JsonValue][] => {
      const own = branches.map((branch) => propertiesOf(branch).get(key));
      if (item !== null) return [[key, withoutNulls(item, own, [...path, key])]];
      if (typesIn(branchesOf(own, schema)).includes('null')) return [[key, null]];
      if (!isRequest || !branches.flatMap(requiredOf).includes(key)) return [];
      askedFor.add([...path, key].join('.'));
      return [[key, null]];
    });
    return Object.fromEntries(entries);
  };

  const extracted = Object.entries(withoutNulls(params ?? {}, [schema], []) as JsonObject).filter(
    ([key]) => !Object.hasOwn(context, key),
  );
  const named = [...propertiesOf(schema).keys(), ...requiredOf(schema)];
  const checked = [...extracted, ...Object.entries(context).filter(([key]) => named.includes(key))];
  const errors = schemaCheck(schema)(Object.fromEntries(checked)).filter(({ slotName }) => !askedFor.has(slotName));
  if (errors.length > 0) {
    const message = describeErrors('The parameters do not fit the schema', errors);
    throw new A2ATError('param_extraction_failed', message, { errors, ...(params && { details: { params } }) });
  }
  return { data: { ...context, ...Object.fromEntries(extracted) } };
}
