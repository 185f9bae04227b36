import { AgentSkill } from '@a2a-js/sdk';
import type { Type } from '@nestjs/common';
import { MetadataScanner } from '@nestjs/core';
import { A2atError, messageOf, schemaInputMode } from '../../../../protocol/src/index.js';
import type { StandardSchema } from '../../../../server/src/index.js';
import { A2A_SKILLS, type A2aSkillOptions } from './a2a-skill.decorator.js';
import { rulesOf } from './class-json-schema.js';
import { classSchema } from './class-schema.js';

const RESERVED_METHODS = ['handle', 'handleAuthorization', 'handleSubscription', 'execute'];

/** OpenAN's registry takes 4,096 characters of a skill's indented ASCII JSON. The rest is for what is filled in. */
const MAX_REGISTERED_LENGTH = 3800;

export interface DeclaredSkill {
  readonly method: string;
  readonly options: A2aSkillOptions;
  readonly input: StandardSchema | undefined;
}

/**
 * The skills of a class, inherited ones too. Throws `server.invalid_agent` for one that could not be served.
 * `types` are the classes whose decorators count.
 */
export function declaredSkills(type: Type<object>, types: readonly Type<object>[]): DeclaredSkill[] {
  const prototype = type.prototype as object;
  const byId = new Map<string, DeclaredSkill>();
  for (const method of new MetadataScanner().getAllMethodNames(prototype)) {
    const invalid = (problem: string) => new A2atError('server.invalid_agent', `${type.name}.${method} ${problem}`);
    for (const options of (Reflect.getMetadata(A2A_SKILLS, prototype, method) ?? []) as A2aSkillOptions[]) {
      const { id } = options;
      const other = byId.get(id);
      if (typeof id !== 'string' || !id.trim()) throw invalid('is a skill without an id; give it one');
      if (other) throw invalid(`has the skill id ${JSON.stringify(id)}, as ${other.method} does; give each its own`);
      if (RESERVED_METHODS.includes(method)) throw invalid('cannot be a skill; give the method another name');
      if (!types.some((each) => isDeclaredSkill(each.prototype as object, method))) {
        throw invalid('overrides a skill, and would lose its guards; repeat @A2aSkill and the other decorators');
      }
      byId.set(id, { method, options, input: inputOf(options, invalid) });
    }
  }
  return [...byId.values()];
}

/** Whether the function that is called for a method is the one that `@A2aSkill` decorated. */
function isDeclaredSkill(prototype: object | null, method: string): boolean {
  if (!prototype) return false;
  if (Object.hasOwn(prototype, method)) return Reflect.hasOwnMetadata(A2A_SKILLS, prototype, method);
  return isDeclaredSkill(Object.getPrototypeOf(prototype) as object | null, method);
}

function inputOf(options: A2aSkillOptions, invalid: (problem: string) => Error): StandardSchema | undefined {
  // An `input` that is there but undefined is a class that a circular import has not made yet.
  if (!('input' in options)) return undefined;
  const { input } = options;
  if ((input as Partial<StandardSchema> | undefined)?.['~standard']) return input as StandardSchema;
  if (typeof input === 'function' && rulesOf(input).length > 0) return classSchema(input);
  throw invalid("has an input that is neither a Standard Schema nor a class with class-validator's decorators");
}

/** The skill as the card has it. `warn` is told why a schema that exists is left out. */
export function cardSkill(
  { options, input }: DeclaredSkill,
  { isRegistered, warn }: { isRegistered: boolean; warn: (reason: string) => void },
): AgentSkill {
  const inputModes = options.inputModes ?? (input && ['application/json']);
  const plain = AgentSkill.fromJSON({ ...options, inputModes });
  const converter = input?.['~standard'].jsonSchema;
  if (!converter) return plain;
  try {
    const { $schema: _draft, ...schema } = converter.input({ target: 'draft-07' });
    const typed = { ...plain, inputModes: [...plain.inputModes, schemaInputMode(schema)] };
    if (!isRegistered || registeredLength(typed) <= MAX_REGISTERED_LENGTH) return typed;
    warn('With it, the skill is longer than the registry allows');
  } catch (error) {
    warn(messageOf(error));
  }
  return plain;
}

const registeredLength = (skill: AgentSkill) =>
  JSON.stringify(AgentSkill.toJSON(skill), null, 2).replace(/[^\n -~]/g, '\\u0000').length;
