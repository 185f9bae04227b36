import { AgentCard, canonicalizeAgentCard } from '@a2a-js/sdk';
import { isRecord } from './json.js';

// The texts that a card's signature may cover. Peers disagree on them, so a card may carry one signature for each.

type Fields = Readonly<Record<string, unknown>>;

/** The specification signs these fields even when they are empty, while protobuf's JSON leaves empty fields out. */
const REQUIRED = ['description', 'version', 'skills', 'defaultInputModes', 'defaultOutputModes'];

/** The whole document but its signatures, as RFC 8785 writes it. */
export const wholePayload = (document: Fields): string => canonical({ ...document, signatures: undefined }, RFC_8785);

/** The payload that the specification defines: the A2A 1.0 fields, without those that have their default value. */
export function protobufPayload(document: Fields): string {
  const required = Object.fromEntries(REQUIRED.map((name) => [name, document[name]]));
  return wholePayload({ ...required, ...knownFields(document) });
}

/** The payload that the JS SDK signs when given a card's JSON: the A2A 1.0 fields, without any empty value. */
export const sdkPayload = (document: Fields): string => canonicalizeAgentCard(document as unknown as AgentCard);

/**
 * The payload that the JS SDK signs when given a parsed card, as its own clients and servers do. It lacks the security
 * schemes.
 */
export const parsedSdkPayload = (document: Fields): string => canonicalizeAgentCard(AgentCard.fromJSON(document));

/**
 * Marks our signature on `parsedSdkPayload`, in its protected header. That signature would also fit a card whose
 * security schemes were removed, so our own verifier ignores it.
 */
export const PARTIAL_SIGNATURE = { omits: 'securitySchemes' } as const;

/** `sdkPayload` as the Python SDK, and so OpenAN's registry, writes it: every character outside ASCII is escaped. */
export const pythonPayload = (document: Fields): string => canonical(JSON.parse(sdkPayload(document)), PYTHON);

/** What a protobuf reader of A2A 1.0 keeps of a document. */
export const knownFields = (document: Fields) => AgentCard.toJSON(AgentCard.fromJSON(document)) as Fields;

/** Maps each card of the registry to the document that it was read from, which is what its signature covers. */
export const receivedDocuments = new WeakMap<object, Fields>();

interface Spelling {
  readonly order?: (first: string, second: string) => number;
  readonly scalar: (value: unknown) => string;
}

const RFC_8785: Spelling = { scalar: (value) => JSON.stringify(value) };

const PYTHON: Spelling = {
  order: (first, second) => Buffer.compare(Buffer.from(first), Buffer.from(second)),
  scalar: (value) =>
    typeof value === 'number'
      ? pythonNumber(value)
      : JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
};

/** Numbers occur only in an extension's `params`, where protobuf makes each a float. */
function pythonNumber(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return value.toExponential().replace(/e-(\d)$/, 'e-0$1');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function canonical(value: unknown, spelling: Spelling): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, spelling)).join()}]`;
  if (!isRecord(value)) return spelling.scalar(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort(spelling.order).map((key) => `${spelling.scalar(key)}:${canonical(value[key], spelling)}`);
  return `{${members.join()}}`;
}
