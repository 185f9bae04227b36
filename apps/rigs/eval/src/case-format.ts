import type { A2atContent, JsonSchema } from '../../../../libs/content/src/index.js';
import type { Mismatches } from './checks.js';

export interface LabelledCase {
  readonly id: string;
  run(content: A2atContent): Promise<Mismatches>;
}

/** A kind of case file. `read` gets only documents that fit `schema`. */
export interface CaseFormat {
  matches(document: unknown): boolean;
  readonly schema: JsonSchema;
  read(document: never): LabelledCase[];
}

export const TEXT = { type: 'string', minLength: 1 };
export const OBJECT = { type: 'object' };

export const objectOf = (required: Record<string, object>, optional: Record<string, object> = {}) => ({
  type: 'object',
  properties: { ...required, ...optional },
  required: Object.keys(required),
});

export const listOf = (items: object) => ({ type: 'array', items });
