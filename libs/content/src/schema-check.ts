import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import { isRecord, messageOf } from '../../protocol/src/index.js';
import { NegotiationContentException, type SlotError } from './errors.js';

export type JsonSchema = Readonly<Record<string, unknown>>;

/** Everything that is wrong with a value; empty where it fits. */
export type SchemaCheck = (value: unknown) => SlotError[];

/** @limit The schema errors that are reported of one check. */
const MAX_REPORTED_ERRORS = 50;
const validators = new LRUCache<string, ValidateFunction>({ max: 200 });

// Patterns written for Java or Python use both `\p{L}`, which needs the u flag, and `\-`, which it forbids.
const regExp = Object.assign((pattern: string) => new RegExp(pattern, /\\[pP]\{/.test(pattern) ? 'u' : ''), {
  code: 'new RegExp',
});

/** Throws Ajv's error for a schema that is none. */
export function schemaCheck(schema: JsonSchema): SchemaCheck {
  const key = JSON.stringify(schema);
  const validate = validators.get(key) ?? compile(JSON.parse(key) as JsonSchema);
  validators.set(key, validate);
  return (value) => (validate(value) ? [] : (validate.errors ?? []).slice(0, MAX_REPORTED_ERRORS).map(slotErrorOf));
}

/** The check for a schema that the calling code passed. */
export function callerSchemaCheck(schema: unknown): SchemaCheck {
  if (!isRecord(schema)) throw new NegotiationContentException('schema', 'must be a JSON Schema object');
  try {
    return schemaCheck(schema);
  } catch (cause) {
    throw new NegotiationContentException('schema', `is not a valid JSON Schema: ${messageOf(cause)}`, { cause });
  }
}

export function propertiesOf(schema: JsonSchema): Map<string, JsonSchema> {
  const entries = Object.entries(isRecord(schema.properties) ? schema.properties : {});
  return new Map(entries.map(([name, property]) => [name, isRecord(property) ? property : {}]));
}

export const requiredOf = (schema: JsonSchema) => (Array.isArray(schema.required) ? schema.required.map(String) : []);

/** The schemas, and those that they reach by `anyOf`, `oneOf`, `allOf` or a `$ref` into `root`. */
export function branchesOf(schemas: readonly unknown[], root: JsonSchema): JsonSchema[] {
  const found = new Set(schemas.filter(isRecord));
  for (const { anyOf, oneOf, allOf, $ref } of found) {
    const [start, ...steps] = typeof $ref === 'string' ? $ref.split('/') : [];
    const target = start === '#' && steps.reduce<unknown>((at, step) => isRecord(at) && at[unescaped(step)], root);
    for (const branch of [anyOf, oneOf, allOf, target].flat()) if (isRecord(branch)) found.add(branch);
  }
  return [...found];
}

export const typesIn = (branches: readonly JsonSchema[]) => branches.flatMap(({ type }): unknown => type ?? []);

const unescaped = (pointerStep: string) => pointerStep.replaceAll('~1', '/').replaceAll('~0', '~');

// An Ajv keeps whatever it has compiled, so each schema gets its own and leaves with its cache entry.
function compile({ $schema: _draft, $async: _async, ...schema }: JsonSchema): ValidateFunction {
  const ajv = new Ajv2020({
    allErrors: true,
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    ownProperties: true,
    logger: false,
    code: { regExp },
  });
  return ajv.compile(schema);
}

function slotErrorOf({ keyword, instancePath, params, message = 'is invalid' }: ErrorObject): SlotError {
  const path = instancePath.split('/').slice(1);
  const nameOf = (...last: unknown[]) => [...path.map(unescaped), ...last].join('.');
  if (keyword === 'required') {
    return { slotName: nameOf(params.missingProperty), code: 'missing_required', message: 'is required' };
  }
  if (keyword === 'additionalProperties') {
    return { slotName: nameOf(params.additionalProperty), code: 'unknown_slot', message: 'is not in the schema' };
  }
  const allowed = keyword === 'enum' ? `: ${JSON.stringify(params.allowedValues)}` : '';
  return { slotName: nameOf(), code: 'invalid_value', message: message + allowed };
}
