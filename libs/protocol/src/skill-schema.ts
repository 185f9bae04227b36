import type { AgentSkill } from '@a2a-js/sdk';
import { isRecord, type JsonObject } from './json.js';
import { snapshot } from './snapshot.js';

/** The key of a message's metadata that names the skill which it is for. */
export const SKILL_ID_KEY = 'skillId';

// A skill has no field for a schema. An extension cannot hold it either, since OpenAN's registry allows 512 characters
// for an extension and 4,096 for a skill. So the schema goes into an input mode, as a data URI in the `schema`
// parameter that JSON Schema defines for media types.
const SCHEMA_MODE_START = 'application/json; schema="data:application/schema+json;base64,';

/** The entry of a skill's `inputModes` that publishes the JSON Schema of its input. */
export function schemaInputMode(schema: object): string {
  return `${SCHEMA_MODE_START}${Buffer.from(JSON.stringify(schema)).toString('base64')}"`;
}

export const isSchemaInputMode = (mode: string) => mode.startsWith(SCHEMA_MODE_START);

/** The JSON Schema of the data part that a skill takes, or undefined where the card has none that can be read. */
export function inputSchemaOf({ inputModes }: Pick<AgentSkill, 'inputModes'>): JsonObject | undefined {
  const encoded = inputModes.find(isSchemaInputMode)?.slice(SCHEMA_MODE_START.length, -1);
  if (!encoded) return undefined;
  try {
    const schema: unknown = JSON.parse(Buffer.from(encoded, 'base64').toString());
    return isRecord(schema) ? snapshot<JsonObject>(schema, 'A schema') : undefined;
  } catch {
    return undefined;
  }
}
