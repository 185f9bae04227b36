import type { AgentSkill } from '@a2a-js/sdk';
import type { Type } from '@nestjs/common';
import { log, type A2atLogger } from '../../../../platform/src/index.js';
import type { Skill } from '../../../../server/src/index.js';
import { skillMetadata } from '../agent-guards.js';
import type { ScopedAgent } from '../scoped-agent.js';
import { cardSkill, declaredSkills } from './agent-skills.js';
import { skillAdmission, type SkillGuarding } from './skill-guards.js';

type Methods = Record<string, Skill['run']>;

export interface SkillHost extends SkillGuarding {
  readonly types: readonly Type<object>[];
  readonly instance: object;
  readonly scoped: ScopedAgent | undefined;
  readonly isRegistered: boolean;
  readonly logger: A2atLogger;
}

export interface ServedSkill extends Skill {
  readonly method: string;
  readonly card: AgentSkill;
}

/** An agent's `@A2aSkill` methods, as its server calls them and its card lists them. */
export function servedSkills(host: SkillHost): ServedSkill[] {
  const { type, types, instance, scoped, isRegistered, logger } = host;
  // With `useClass`, the instance's class may add skills to those of the class that it extends.
  const owner = instance instanceof type ? (instance.constructor as Type<object>) : type;
  return declaredSkills(owner, types).map((declared) => {
    const { method, input, options } = declared;
    const { id } = options;
    const metadata = skillMetadata(types, method);
    const warn = (reason: string) => log(logger, 'warn', 'SKILL_SCHEMA_LEFT_OUT', { agent: type.name, id, reason });
    return {
      id,
      method,
      input,
      card: cardSkill(declared, { isRegistered, warn }),
      admit: metadata && skillAdmission(host, method, metadata),
      run: scoped
        ? async (value, task) => (await scoped.instanceFor<Methods>(task.caller))[method]?.(value, task)
        : (value, task) => (instance as Methods)[method]!(value, task),
    };
  });
}
