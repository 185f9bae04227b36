import { getHeapStatistics } from 'node:v8';
import { A2atError } from './errors.js';
import { MAX_JSON_DEPTH } from './json.js';

export const HEAP_BYTES = getHeapStatistics().heap_size_limit;
/** @limit The values in one document. They may also fill no more than a tenth of the heap. */
export const MAX_VALUES = 2_000_000;
/**
 * Objects and arrays take several times the memory of other values.
 * @limit The objects and arrays in one document.
 */
export const MAX_CONTAINERS = 500_000;
/** @limit The further levels that an agent's answer may have, for its envelope. */
const ENVELOPE_DEPTH = 28;
const MAX_WIRE_DEPTH = MAX_JSON_DEPTH + ENVELOPE_DEPTH;
/** One document may take only this much of the heap, since it is copied a few times after it is parsed. */
const MAX_STRUCTURE_BYTES = HEAP_BYTES / 10;

export const VALUE_BYTES = 16;
export const CONTAINER_BYTES = 64;

export const TOO_LARGE = 'document.too_large';
export const TOO_DEEP = 'document.too_deep';

export const documentTooLarge = (source: string, problem: string) => new A2atError(TOO_LARGE, `${source} ${problem}`);

/** Counts a document's values as they are met, and throws `document.too_large` at the first one too many. */
export class ValueCount {
  /** An estimate of the memory that the values will take once parsed, not counting their text. */
  bytes = 0;
  private values = 0;
  private containers = 0;

  constructor(private readonly source: string) {}

  value(): void {
    if (++this.values > MAX_VALUES) throw documentTooLarge(this.source, `holds more than ${MAX_VALUES} values`);
    this.take(VALUE_BYTES);
  }

  key(): void {
    this.take(VALUE_BYTES);
  }

  container(): void {
    if (++this.containers > MAX_CONTAINERS) {
      throw documentTooLarge(this.source, `holds more than ${MAX_CONTAINERS} objects and arrays`);
    }
    this.take(CONTAINER_BYTES);
  }

  private take(bytes: number): void {
    if ((this.bytes += bytes) <= MAX_STRUCTURE_BYTES) return;
    throw documentTooLarge(this.source, 'holds more values than the heap of its reader has room for');
  }
}

const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Checks JSON text against the limits without parsing it, and returns the memory that its values will take. */
export function measureJson(text: string, source: string): number {
  const count = new ValueCount(source);
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === COMMA) count.value();
    else if (code === COLON) count.key();
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (++depth > MAX_WIRE_DEPTH) throw tooDeep(source);
      count.container();
    }
  }
  return count.bytes;
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

/** `JSON.parse` within the limits. Undefined for text that is not JSON: the parser's own error would quote it. */
export function jsonOf(text: string, source = 'The answer'): unknown {
  // Other text, such as a page of HTML, is not held to JSON's limits.
  if (/^\s*[[{]/.test(text)) measureJson(text, source);
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const [VARINT, FIXED_64, DELIMITED, FIXED_32] = [0, 1, 2, 5];
const [ENTRY_FIELD, STRUCT_FIELD, LIST_FIELD] = [1, 5, 6];
/** A level of JSON is three of protobuf: the Struct, its entry and the Value. */
const MAX_PROTOBUF_DEPTH = 3 * MAX_WIRE_DEPTH;

/**
 * Like `measureJson`, for a protobuf message. It needs no schema: every length-delimited field is read as a nested
 * message until its bytes are not valid protobuf, which in a string happens soon.
 */
export function measureProtobuf(bytes: Uint8Array, source: string): number {
  const count = new ValueCount(source);
  const ends = [bytes.length];
  let at = 0;
  const varint = (end: number) => {
    let value = 0;
    for (let scale = 1; at < end; scale *= 128) {
      const byte = bytes[at++]!;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    return value;
  };
  for (let end = ends.at(-1); end !== undefined; end = ends.at(-1)) {
    if (at >= end) {
      at = ends.pop()!;
      continue;
    }
    const tag = varint(end);
    const [field, type] = [tag >>> 3, tag & 7];
    if (type === VARINT) varint(end);
    else if (type === FIXED_64) at += 8;
    else if (type === FIXED_32) at += 4;
    else if (type > FIXED_32) at = end;
    else if (type === DELIMITED) {
      const length = varint(end);
      if (!(at + length <= end)) at = end;
      else if (ends.push(at + length) > MAX_PROTOBUF_DEPTH) throw tooDeep(source);
      else if (field === STRUCT_FIELD || field === LIST_FIELD) count.container();
      else if (field === ENTRY_FIELD) count.value();
      else if (field < STRUCT_FIELD) count.key();
    }
  }
  return count.bytes;
}

const tooDeep = (source: string) => new A2atError(TOO_DEEP, `${source} is nested deeper than ${MAX_JSON_DEPTH} levels`);

export function malformed(source: string, problem: string, line?: number, column?: number): A2atError {
  if (line === undefined || column === undefined) return new A2atError('document.malformed', `${source} ${problem}`);
  return new A2atError('document.malformed', `${source} ${problem} at line ${line}, column ${column}`, {
    details: { line, column },
  });
}
