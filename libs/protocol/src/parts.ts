import { isDeepStrictEqual } from 'node:util';
import { Part } from '@a2a-js/sdk';
import { A2atError } from './errors.js';
import { isRecord, type JsonObject, type JsonValue } from './json.js';
import { decodeJson } from './null-data.js';
import { snapshot } from './snapshot.js';

/** A part as A2A writes it in JSON: exactly one of `text`, `data`, `url` and `raw` (base64). */
export interface ContentPart {
  /** The text of a text part. */
  readonly text?: string;
  /** The JSON value of a data part. */
  readonly data?: JsonValue;
  /** Where the file of a file part is. */
  readonly url?: string;
  /** The bytes of a file part, in base64. */
  readonly raw?: string;
  /** The name of a file. */
  readonly filename?: string;
  /** Such as `application/pdf`. */
  readonly mediaType?: string;
  /** The part's own metadata. */
  readonly metadata?: JsonObject;
}

/** A part in JSON form, with any serialisable `data`, or in the form that `@a2a-js/sdk` uses. */
export type PartInput = (Omit<ContentPart, 'data' | 'metadata'> & { data?: unknown; metadata?: object }) | Part;

const PAYLOAD_KEYS = ['text', 'data', 'url', 'raw'] as const;

export function contentPart(input: PartInput): ContentPart {
  const part = snapshot(isRecord(input) && 'content' in input ? Part.toJSON(input as Part) : input, 'A message part');
  const [key, ...others] = isRecord(part) ? PAYLOAD_KEYS.filter((name) => part[name] != null) : [];
  if (!key && isRecord(part) && part.data === null) return part;
  if (!key || others.length > 0) {
    throw new A2atError('content.invalid_part', 'A message part needs exactly one of text, data, url and raw');
  }
  if (key !== 'data' && typeof (part as JsonObject)[key] !== 'string') {
    throw new A2atError('content.invalid_part', `The ${key} of a message part must be a string`);
  }
  return part as ContentPart;
}

/** Converts a peer's parts, and leaves out any that has no payload of a kind that we know. */
export function fromSdkParts(parts: readonly Part[]): ContentPart[] {
  return parts.filter((part) => part.content?.value !== undefined).map(contentPart);
}

export function toSdkParts(parts: readonly ContentPart[]): Part[] {
  return parts.map((part) => decodeJson(Part, part));
}

/** The text parts, one per line. */
export function textOf(parts: readonly ContentPart[]): string {
  return parts.flatMap((part) => part.text ?? []).join('\n');
}

/** One value per text or data part, in order; file parts give none. */
export function valuesOf(parts: readonly ContentPart[]): JsonValue[] {
  return parts.map((part) => part.text ?? part.data).filter((value) => value !== undefined);
}

/**
 * Appends a chunk's parts to an artifact's, in time that does not grow with the artifact. Text is joined to the last
 * part, unless it has another media type, file name or metadata. The last part is then replaced and not changed in
 * place, since snapshots share it.
 */
export function appendParts(parts: Part[], chunk: readonly Part[]): Part[] {
  for (const part of chunk) {
    const last = parts.at(-1);
    if (last?.content?.$case === 'text' && part.content?.$case === 'text' && addsNoDescription(part, last)) {
      const { mediaType, filename, metadata } = last;
      const value = last.content.value + part.content.value;
      parts[parts.length - 1] = { content: { $case: 'text', value }, mediaType, filename, metadata };
    } else parts.push(part);
  }
  return parts;
}

function addsNoDescription({ mediaType, filename, metadata }: Part, earlier: Part): boolean {
  return (
    (!mediaType || mediaType === (earlier.mediaType || 'text/plain')) &&
    (!filename || filename === earlier.filename) &&
    (metadata === earlier.metadata || isDeepStrictEqual({ ...metadata }, { ...earlier.metadata }))
  );
}

/** The text of one artifact: adjacent text parts have nothing between them, and any other part breaks the line. */
export function artifactText(parts: readonly { readonly text?: string }[]): string | undefined {
  let whole: string | undefined;
  let gap = '';
  for (const { text } of parts) {
    if (text !== undefined) whole = whole === undefined ? text : whole + gap + text;
    gap = text === undefined ? '\n' : '';
  }
  return whole;
}
