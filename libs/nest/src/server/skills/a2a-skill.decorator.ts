import type { Type } from '@nestjs/common';
import type { StandardSchema } from '../../../../server/src/index.js';

export interface A2aSkillOptions {
  /** What a message names in `metadata.skillId`. */
  readonly id: string;
  /** By default the id. */
  readonly name?: string;
  readonly description?: string;
  /** A class with class-validator's decorators, or a Standard Schema such as zod's. */
  readonly input?: Type<object> | StandardSchema;
  readonly tags?: readonly string[];
  readonly examples?: readonly string[];
  readonly inputModes?: readonly string[];
  readonly outputModes?: readonly string[];
}

/** @internal On a method, its skills. On a class, true where it has any. */
export const A2A_SKILLS = Symbol.for('nestjs-a2at.skills');

/** Makes a method of an `@A2aAgent` a skill on its card. It is called with the checked input and the task. */
export function A2aSkill(options: A2aSkillOptions): MethodDecorator {
  return (prototype, method) => {
    // Not on the function, which another decorator may replace.
    const others = (Reflect.getOwnMetadata(A2A_SKILLS, prototype, method) ?? []) as A2aSkillOptions[];
    Reflect.defineMetadata(A2A_SKILLS, [options, ...others], prototype, method);
    Reflect.defineMetadata(A2A_SKILLS, true, prototype.constructor);
  };
}
