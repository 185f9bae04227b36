import type { Type } from '@nestjs/common';
import type { StandardSchema } from '../../../../server/src/index.js';

/** The options of `@A2aSkill()`. Where the agent's `card` lists a skill of the same id, the card's fields win. */
export interface A2aSkillOptions {
  /** What a message names in `metadata.skillId`. */
  readonly id: string;
  /** The skill's name on the card. By default it is the id. */
  readonly name?: string;
  /** What the skill does, for callers and their models to read. By default it is the name. */
  readonly description?: string;
  /**
   * What callers must send: a class with class-validator's decorators, or a Standard Schema such as zod's. A class is
   * filled by class-transformer, and refuses fields that it has no rule for. The card carries the input's JSON Schema
   * among the skill's `inputModes`, as `application/json; schema="data:application/schema+json;base64,…"`. That schema
   * comes from a class's common rules and `@ApiProperty` descriptions, or from `~standard.jsonSchema`, which zod 4 has.
   * The boot logs `SKILL_SCHEMA_LEFT_OUT` for one that cannot be converted or, with `registry.register`, takes the
   * skill past the registry's 4,096 characters. The input is checked all the same.
   */
  readonly input?: Type<object> | StandardSchema;
  /** Keywords for the card. By default the id is the only one. */
  readonly tags?: readonly string[];
  /** Sample requests for the card. */
  readonly examples?: readonly string[];
  /** The media types that the skill takes, where they differ from the card's. */
  readonly inputModes?: readonly string[];
  /** The media types that the skill gives, where they differ from the card's. */
  readonly outputModes?: readonly string[];
}

/** @internal On a method, its skills. On a class, true where it has any. */
export const A2A_SKILLS = Symbol.for('nestjs-a2at.skills');

/**
 * Makes a method of an `@A2aAgent` a skill on its card. The method is called with the checked input and the task, and
 * returns what `handle` can. A subclass that overrides it must repeat its decorators.
 */
export function A2aSkill(options: A2aSkillOptions): MethodDecorator {
  return (prototype, method) => {
    // Not on the function, which another decorator may replace.
    const others = (Reflect.getOwnMetadata(A2A_SKILLS, prototype, method) ?? []) as A2aSkillOptions[];
    Reflect.defineMetadata(A2A_SKILLS, [options, ...others], prototype, method);
    Reflect.defineMetadata(A2A_SKILLS, true, prototype.constructor);
  };
}
