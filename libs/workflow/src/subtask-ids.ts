import { hash } from 'node:crypto';

/**
 * A name-based UUID of `<executionId>:<step>:<index>`: version 3 with no namespace, as Java's `nameUUIDFromBytes`
 * makes it. Stored runs derive their remote ids from it, so it must never change.
 */
export function subtaskIdOf(executionId: string, step: string, index: number): string {
  return uuidOf(`${executionId}:${step}:${index}`);
}

/** The id of a try for an item, of a second or later try, or of an undo. It must never change either. */
export function laterTryIdOf(executionId: string, ref: string): string {
  return uuidOf(`${executionId}/${ref}`);
}

function uuidOf(name: string): string {
  const hex = hash('md5', name);
  const variant = '89ab'[parseInt(hex[16]!, 16) & 3]!;
  // `join` makes one flat string. A template would leave a tree of pieces for as long as the run's results live.
  return [hex.slice(0, 8), hex.slice(8, 12), `3${hex.slice(13, 16)}`, variant + hex.slice(17, 20), hex.slice(20)].join(
    '-',
  );
}
