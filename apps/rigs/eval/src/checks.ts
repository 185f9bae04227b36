import { A2ATError, type ContentFailure } from '../../../../libs/content/src/index.js';

/** Each entry says how an answer differs from its label. None means that the case passed. */
export type Mismatches = string[];

const SERVICE_FAILURE = /llm_|slot_extraction_error|negotiation_content_extract_failed/;
// Only these are a verdict on the content. A missing template, say, must not pass for one.
const REFUSALS = [
  'scenario_not_matched',
  'processed_prompt_parse_error',
  'slot_validation_error',
  'validation_semantic_rejected',
  'param_extraction_failed',
];

/** True where the model gave no usable answer, which says nothing of its judgement. */
export const isServiceFailure = (code: string) => SERVICE_FAILURE.test(code);

const comparable = (value: unknown) =>
  (typeof value === 'string' ? value : JSON.stringify(value ?? '')).normalize('NFKC').toLowerCase().replace(/\s+/g, '');

export const holds = (actual: unknown, expected: unknown) => comparable(actual).includes(comparable(expected));

/** A value must hold its label, apart from letter case and spaces. A label of null wants no value. */
export function compareValues(
  actual: Readonly<Record<string, unknown>>,
  expected: Readonly<Record<string, unknown>>,
): Mismatches {
  return Object.entries(expected)
    .filter(([name, label]) => (label === null ? actual[name] != null : !holds(actual[name], label)))
    .map(([name, label]) => `${name}: expected ${JSON.stringify(label)}, got ${JSON.stringify(actual[name] ?? null)}`);
}

export function expectSame(what: string, actual: unknown, expected: unknown): Mismatches {
  const [got, wanted] = [JSON.stringify(actual), JSON.stringify(expected)];
  return got === wanted ? [] : [`${what}: expected ${wanted}, got ${got}`];
}

/** A reported failure that is no refusal is thrown, like those of the methods that throw. */
export function judged<T extends { failure?: ContentFailure }>(result: T): T {
  if (result.failure && !REFUSALS.includes(result.failure.code))
    throw new A2ATError(result.failure.code, result.failure.message);
  return result;
}

/** The result, or the error where the content was refused. */
export async function orRefusal<T>(work: Promise<T>): Promise<T | A2ATError> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof A2ATError && REFUSALS.includes(error.code)) return error;
    throw error;
  }
}
