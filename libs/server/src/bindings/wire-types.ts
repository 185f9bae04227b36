import { isRecord } from '../../../protocol/src/index.js';
import { Refusal } from './refusals.js';

interface WireType {
  readonly expected: string;
  readonly holds: (value: unknown) => boolean;
  /** True where the value, or each of its items, has fields of the protocol's own. */
  readonly hasFields?: true;
}

const isText = (value: unknown) => typeof value === 'string' || typeof value === 'number';
const listOf = (holds: WireType['holds']) => (value: unknown) => Array.isArray(value) && value.every(holds);
const isBase64 = (value: unknown) => typeof value === 'string' && !/[^\w\s+/=-]/.test(value);

/** The types by field name. A name has the same type in every request. */
const TYPES: readonly (readonly [names: string, type: WireType])[] = [
  [
    'tenant id taskId contextId messageId text url filename mediaType pageToken token scheme credentials',
    { expected: 'a string', holds: isText },
  ],
  ['raw', { expected: 'a base64 string', holds: isBase64 }],
  [
    'returnImmediately blocking includeArtifacts',
    { expected: 'true or false', holds: (value) => typeof value === 'boolean' },
  ],
  [
    'historyLength pageSize',
    { expected: 'a whole number', holds: (value) => isText(value) && Number(value) % 1 === 0 },
  ],
  ['extensions referenceTaskIds acceptedOutputModes', { expected: 'a list of strings', holds: listOf(isText) }],
  ['metadata', { expected: 'an object', holds: isRecord }],
  [
    'message configuration taskPushNotificationConfig authentication',
    { expected: 'an object', holds: isRecord, hasFields: true },
  ],
  // `content` is the parts of A2A 0.3 over HTTP+JSON.
  ['parts content', { expected: 'a list of objects', holds: listOf(isRecord), hasFields: true }],
];

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const TYPE_BY_FIELD = new Map(
  TYPES.flatMap(([names, type]) =>
    names.split(' ').flatMap((name) => [[name, type] as const, [snakeCase(name), type] as const]),
  ),
);

const PAYLOADS = ['text', 'raw', 'url', 'data'];

/**
 * Refuses what the SDK's codecs would silently change. They read an object as the text "[object Object]" and "false" as
 * true, and they drop a list that is not an array and a part's second payload.
 */
export function checkWireTypes(json: unknown, at = ''): void {
  if (!isRecord(json)) return;
  for (const name in json) {
    const type = TYPE_BY_FIELD.get(name);
    const value = json[name];
    if (!type || value === null) continue;
    if (!type.holds(value)) throw invalidField(at + name, `must be ${type.expected}`);
    if (!type.hasFields) continue;
    if (isRecord(value)) checkWireTypes(value, `${at}${name}.`);
    else (value as Record<string, unknown>[]).forEach((part, index) => checkPart(part, `${at}${name}[${index}]`));
  }
}

function checkPart(part: Record<string, unknown>, field: string): void {
  checkWireTypes(part, `${field}.`);
  if (PAYLOADS.filter((name) => part[name] != null).length > 1) {
    throw invalidField(field, 'may hold only one of text, data, url and raw');
  }
}

export const invalidField = (field: string, problem: string) =>
  new Refusal('INVALID_PARAMS', `${field} ${problem}`, { metadata: { field } });
