import { STEP_TYPES } from './model.js';
import {
  EDGE_KEYS,
  FOR_EACH_KEYS,
  POLICY_KEYS,
  RETRY_KEYS,
  STEP_KEYS,
  SUBTASK_KEYS,
  WORKFLOW_KEYS,
  type Key,
  type KeyTable,
  type NumberKey,
} from './psop-keys.js';
import { MAX_STEPS } from './read-definition.js';

type Schema = Record<string, unknown>;

const TEXT = { type: ['string', 'null'] };
const NAME = { type: 'string', minLength: 1 };
const ref = (name: string) => ({ $ref: `#/definitions/${name}` });
const listOf = (items: Schema) => ({ anyOf: [{ type: ['array', 'null'], items }, items] });
const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/**
 * The schema of one key table. A key that `shapes` leaves out is a number where the table says so, and otherwise text.
 */
function objectOf<K extends Record<string, Key>>(
  { keys, inert }: KeyTable<K>,
  shapes: { [Name in keyof K]?: Schema },
  required: (keyof K)[] = [],
): Schema {
  const own = Object.entries<Key | NumberKey>(keys).map(([name, key]) => {
    const plain = 'min' in key ? { type: key.type, minimum: key.min, maximum: key.max, default: key.default } : TEXT;
    return [name, { description: key.about, ...(shapes[name] ?? plain) }] as const;
  });
  // The camel-case spellings and the inert keys are patterns, so that an editor accepts them and does not suggest them.
  const others = [
    ...own.flatMap(([name, schema]) => (name.includes('_') ? [[camelCase(name), schema] as const] : [])),
    ...(inert.length > 0 ? [[inert.join('|').replace('$', '\\$'), {}] as const] : []),
  ];
  return {
    type: 'object',
    properties: Object.fromEntries(own),
    patternProperties: Object.fromEntries(others.map(([names, schema]) => [`^(${names})$`, schema])),
    additionalProperties: false,
    required,
  };
}

/** The content of config/psop.schema.json. A schema cannot check how steps connect; `validateWorkflow` does that. */
export function psopSchema(): Schema {
  const shouted = STEP_TYPES.map((type) => type.replace(/\B[A-Z]/g, '_$&').toUpperCase());
  const type = { enum: [...STEP_TYPES, ...shouted, null] };
  const input = { type: 'object', properties: { text: NAME, data: {} }, additionalProperties: false };
  const steps = { type: 'array', items: ref('step'), minItems: 1, maxItems: MAX_STEPS };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A PSOP workflow for nestjs-a2at',
    ...objectOf(WORKFLOW_KEYS, { steps }, ['steps']),
    definitions: {
      step: objectOf(
        STEP_KEYS,
        {
          ...{ name: NAME, type, step_type: type, subtasks: listOf(ref('subtask')), context_from: listOf(NAME) },
          next: listOf({ anyOf: [NAME, ref('edge')] }),
          policy: { anyOf: [ref('policy'), { type: 'null' }] },
        },
        ['name'],
      ),
      subtask: objectOf(SUBTASK_KEYS, { input: { anyOf: [TEXT, { ...input, minProperties: 1, maxProperties: 1 }] } }),
      edge: objectOf(EDGE_KEYS, { step: NAME, on: { enum: ['failure', 'success', null] } }, ['step']),
      policy: objectOf(POLICY_KEYS, {
        for_each: objectOf(FOR_EACH_KEYS, {}),
        retry: objectOf(RETRY_KEYS, { on: listOf(NAME) }),
        undo: { type: 'boolean' },
      }),
    },
  };
}
