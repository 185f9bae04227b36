import type { Type } from '@nestjs/common';
import { plainToInstance } from 'class-transformer';
import { validate, ValidationTypes, type ValidationError } from 'class-validator';
import { isRecord } from '../../../../protocol/src/index.js';
import type { SchemaIssue, SchemaResult, StandardSchema } from '../../../../server/src/index.js';
import { classJsonSchema } from './class-json-schema.js';

// class-transformer takes time in the square of an object's keys.
const MAX_KEYS = 1000;

const OPTIONS = { whitelist: true, forbidNonWhitelisted: true };

/** A class with class-validator's decorators, as a Standard Schema whose output is an instance. */
export function classSchema(type: Type<object>): StandardSchema {
  return {
    '~standard': { validate: (value) => check(type, value), jsonSchema: { input: () => classJsonSchema(type) } },
  };
}

async function check(type: Type<object>, value: unknown): Promise<SchemaResult> {
  if (!isRecord(value)) return refused('must be an object, in a data part');
  if (hasTooManyKeys(value)) return refused(`holds an object of more than ${MAX_KEYS} keys`);
  let instance: object;
  try {
    instance = plainToInstance(type, value);
  } catch {
    // A `@Transform` meets values that nothing has checked yet.
    return refused('holds a value of a type that cannot be converted');
  }
  const issues = issuesOf(await validate(instance, OPTIONS), value, []);
  return issues.length > 0 ? { issues } : { value: instance };
}

const refused = (message: string): SchemaResult => ({ issues: [{ message }] });

function hasTooManyKeys(value: unknown): boolean {
  if (!isRecord(value)) return Array.isArray(value) && value.some(hasTooManyKeys);
  const values = Object.values(value);
  return values.length > MAX_KEYS || values.some(hasTooManyKeys);
}

function issuesOf(errors: readonly ValidationError[], sent: unknown, parent: readonly string[]): SchemaIssue[] {
  return errors.flatMap(({ property, constraints = {}, children = [] }) => {
    const value = (sent as Record<string, unknown> | null | undefined)?.[property];
    // The caller did not send this field. The class declares it without rules, so it is not reported as unknown.
    if (value === undefined && ValidationTypes.WHITELIST in constraints) return [];
    const path = property === undefined ? parent : [...parent, property];
    return [...Object.values(constraints).map((message) => ({ path, message })), ...issuesOf(children, value, path)];
  });
}
