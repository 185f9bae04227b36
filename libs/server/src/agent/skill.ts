import type { Caller } from '../../../protocol/src/index.js';
import type { AgentResult } from './agent-handler.js';
import type { AgentTask } from './agent-task.js';

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

export type SchemaResult<Output = unknown> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

/** The part of a [Standard Schema](https://standardschema.dev) that the server uses. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
    readonly jsonSchema?: { readonly input: (options: { readonly target: 'draft-07' }) => Record<string, unknown> };
  };
}

/** A method of an agent that takes checked input. */
export interface Skill {
  readonly id: string;
  /** Without one, the skill takes any input, but only a message that names it. */
  readonly input: StandardSchema | undefined;
  /** Rejects where the caller may not use this skill. */
  readonly admit: ((caller: Caller) => Promise<void>) | undefined;
  run(input: unknown, task: AgentTask): AgentResult | Promise<AgentResult>;
}

/** The call that a message leads to. */
export interface SkillCall {
  readonly skill: Skill;
  readonly input: unknown;
}
