// Estimates of the heap that a value takes, in whole bytes. They err on the high side.
import type { Artifact, Message, Task } from '@a2a-js/sdk';
import { CONTAINER_BYTES, VALUE_BYTES } from '../../protocol/src/index.js';

/** One character past Latin-1 makes every character of its string take two bytes. */
const CHAR_BYTES = 2;
/** V8 gives objects with the same keys one hidden class, and each new key costs another. */
const NEW_KEY_BYTES = 160;
const PART_BYTES = 160;
const CONTENT_BYTES = 400;

export function weigh(value: unknown, keys?: Set<string>): number {
  if (typeof value === 'string') return VALUE_BYTES + CHAR_BYTES * value.length;
  if (typeof value !== 'object' || value === null) return value === undefined ? 0 : VALUE_BYTES;
  // Binary data counts twice, since it is also kept as base64.
  if (ArrayBuffer.isView(value)) return CONTAINER_BYTES + CHAR_BYTES * value.byteLength;
  keys ??= new Set();
  let bytes = CONTAINER_BYTES;
  if (Array.isArray(value)) {
    for (const item of value) bytes += weigh(item, keys);
    return bytes;
  }
  for (const key of Object.keys(value)) {
    if (keys.size < keys.add(key).size) bytes += NEW_KEY_BYTES + CHAR_BYTES * key.length;
    bytes += weigh((value as Record<string, unknown>)[key], keys);
  }
  return bytes;
}

/** Weighs only the parts and metadata, which is what a chunk adds to its artifact. */
function weighParts({ parts, metadata }: Message | Artifact): number {
  let bytes = weigh(metadata);
  for (const { content, filename, mediaType, metadata } of parts) {
    bytes += PART_BYTES + weigh(content?.value) + weigh(filename) + weigh(mediaType) + weigh(metadata);
  }
  return bytes;
}

export function weighContent(content: Message | Artifact | undefined): number {
  if (!content) return 0;
  const lists = 'messageId' in content ? content.referenceTaskIds : [content.name, content.description];
  let bytes = CONTENT_BYTES + weighParts(content);
  for (const text of lists ?? []) bytes += weigh(text);
  for (const text of content.extensions ?? []) bytes += weigh(text);
  return bytes;
}

export function weighTask({ history, artifacts, status, metadata }: Task): number {
  let bytes = CONTENT_BYTES + weigh(metadata);
  if (status?.message !== history.at(-1)) bytes += weighContent(status?.message);
  for (const message of history) bytes += weighContent(message);
  for (const artifact of artifacts) bytes += weighContent(artifact);
  return bytes;
}

/** Keeps the total weight of a task's artifacts while chunks extend or replace them. */
export class ArtifactWeights {
  bytes = 0;
  private readonly byId = new Map<string, number>();

  add(artifact: Artifact, append: boolean): void {
    const before = this.byId.get(artifact.artifactId) ?? 0;
    const after = append && before ? before + weighParts(artifact) : weighContent(artifact);
    this.byId.set(artifact.artifactId, after);
    this.bytes += after - before;
  }
}
