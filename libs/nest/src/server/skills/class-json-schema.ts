import type { Type } from '@nestjs/common';
import { plainToInstance } from 'class-transformer';
import { getMetadataStorage, ValidationTypes, type MetadataStorage } from 'class-validator';

type Schema = Record<string, unknown>;
type Rule = ReturnType<MetadataStorage['getTargetValidationMetadatas']>[number];

// Where `@ApiProperty` of @nestjs/swagger keeps its options.
const SWAGGER_KEY = 'swagger/apiModelProperties';

const ofType = (type: string) => () => ({ type });
const format = (name: string) => () => ({ type: 'string', format: name });

/** What a rule says in JSON Schema, by its name in class-validator. Any other rule is enforced but not published. */
const KEYWORDS: Record<string, (first: unknown, second: unknown) => Schema> = {
  isString: ofType('string'),
  isInt: ofType('integer'),
  isNumber: ofType('number'),
  isBoolean: ofType('boolean'),
  isObject: ofType('object'),
  isArray: ofType('array'),
  isEmail: format('email'),
  isUuid: format('uuid'),
  isDate: format('date-time'),
  isIn: (values) => ({ enum: values }),
  isEnum: (_entity, values) => ({ enum: values }),
  equals: (value) => ({ const: value }),
  min: (minimum) => ({ minimum }),
  max: (maximum) => ({ maximum }),
  isPositive: () => ({ exclusiveMinimum: 0 }),
  isNegative: () => ({ exclusiveMaximum: 0 }),
  minLength: (minLength) => ({ minLength }),
  maxLength: (maxLength) => ({ maxLength }),
  isLength: (minLength, maxLength) => ({ minLength, maxLength }),
  // JSON Schema has no flags.
  matches: (pattern, flags) => {
    const regExp = new RegExp(pattern as string, flags as string | undefined);
    return /[ims]/.test(regExp.flags) ? {} : { pattern: regExp.source };
  },
  arrayNotEmpty: () => ({ minItems: 1 }),
  arrayMinSize: (minItems) => ({ minItems }),
  arrayMaxSize: (maxItems) => ({ maxItems }),
};

const DECLARED_TYPES = new Map<unknown, string>([
  [String, 'string'],
  [Number, 'number'],
  [Boolean, 'boolean'],
  [Array, 'array'],
]);

export const rulesOf = (type: Type<object>): Rule[] =>
  getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);

/** The JSON Schema of a class with class-validator's decorators. Where a class holds itself, it says only `object`. */
export function classJsonSchema(type: Type<object>, enclosing: readonly unknown[] = []): Schema {
  const rules = enclosing.includes(type) ? [] : rulesOf(type);
  if (rules.length === 0) return { type: 'object' };
  const defaults = new type() as Schema;
  const properties: Schema = {};
  const required: string[] = [];
  for (const [name, own] of Object.entries(getMetadataStorage().groupByPropertyName(rules))) {
    properties[name] = propertySchema(type, name, own, [...enclosing, type]);
    const isOptional = own.some((rule) => rule.type === ValidationTypes.CONDITIONAL_VALIDATION);
    const isChecked = own.some((rule) => rule.type !== ValidationTypes.WHITELIST);
    if (isChecked && !isOptional && defaults[name] === undefined) required.push(name);
  }
  return { type: 'object', properties, required, additionalProperties: false };
}

function propertySchema(type: Type<object>, name: string, rules: Rule[], enclosing: readonly unknown[]): Schema {
  const metadata = (key: string): unknown => Reflect.getMetadata(key, type.prototype as object, name);
  const { description } = (metadata(SWAGGER_KEY) ?? {}) as Schema;
  const schema: Schema = { type: DECLARED_TYPES.get(metadata('design:type')), description };
  let items: Schema | undefined;
  for (const { name: rule = '', constraints = [], each } of rules) {
    Object.assign(each ? (items ??= {}) : schema, KEYWORDS[rule]?.(constraints[0], constraints[1]));
  }
  const nested = rules.find((rule) => rule.type === ValidationTypes.NESTED_VALIDATION);
  if (nested) {
    const isList = nested.each || schema.type === 'array';
    Object.assign(isList ? (items ??= {}) : schema, classJsonSchema(nestedTypeOf(type, name), enclosing));
  }
  return items || schema.type === 'array' ? { ...schema, type: 'array', items: items ?? {} } : schema;
}

/** class-transformer does not show what `@Type` names, but makes an instance of it. */
function nestedTypeOf(type: Type<object>, name: string): Type<object> {
  const instance = plainToInstance(type, { [name]: {} }) as Record<string, object | undefined>;
  return (instance[name]?.constructor ?? Object) as Type<object>;
}
