import { Holding, memoryBudget, SMALL_BYTES } from '../../../platform/src/index.js';
import { hasCode, messageOf, TOO_DEEP, TOO_LARGE } from '../../../protocol/src/index.js';
import { NO_MEMORY } from '../storage/task-repository.js';
import { Refusal } from './refusals.js';

/**
 * No caller is identified before its body has arrived, so all unfinished uploads count as one caller with one share.
 */
const UPLOADERS = 'uploads';
/** @limit An unfinished upload, before it gives way to a new one that finds no room. */
const PATIENCE_MS = 10_000;
/** A body is held as bytes, and again as what they parse to. */
const BODY_COPIES = 2;

/** The uploads in progress, oldest first. */
const unfinished = new Set<Upload>();

/** A request's body, on any binding, while it arrives. */
export class Upload {
  private readonly holding = new Holding(UPLOADERS);
  private readonly beganAt = performance.now();

  constructor(private readonly refuse: (refusal: Refusal) => void) {}

  /** Makes room for a body of this size so far, or refuses the upload. */
  reach(size: number): void {
    const bytes = BODY_COPIES * size;
    const isSmall = bytes <= SMALL_BYTES;
    unfinished.add(this);
    for (const oldest of unfinished) {
      if (this.holding.admit(bytes)) return;
      if (oldest === this || !(isSmall || performance.now() - oldest.beganAt > PATIENCE_MS)) break;
      oldest.cut();
    }
    if (!isSmall || !this.holding.carry(bytes)) this.cut();
  }

  end(): void {
    unfinished.delete(this);
    this.holding.release();
  }

  private cut(): void {
    this.end();
    this.refuse(noMemory());
  }
}

/**
 * Reserves memory for a whole body before it is parsed. `measure` checks it against the limits, and weighs its values.
 */
export function holdBody(holding: Holding, size: number, measure: () => number): void {
  let bytes = BODY_COPIES * size;
  try {
    bytes += measure();
  } catch (error) {
    if (!hasCode(error, TOO_DEEP, TOO_LARGE)) throw error;
    throw new Refusal(hasCode(error, TOO_DEEP) ? 'INVALID_PARAMS' : 'PAYLOAD_TOO_LARGE', messageOf(error));
  }
  // The task that the request makes will hold as much again.
  if (2 * bytes > memoryBudget.largest) {
    throw new Refusal('PAYLOAD_TOO_LARGE', "The request is too large for the agent's memory");
  }
  if (!holding.carry(bytes)) throw noMemory();
}

/** Counts a large body against its caller's share. */
export function assignBody(holding: Holding | undefined, holder: string | undefined): void {
  if (holding && holding.bytes > SMALL_BYTES && !holding.moveTo(holder)) throw noMemory();
}

export const noMemory = () => new Refusal('RESOURCE_EXHAUSTED', NO_MEMORY, { retryAfterSeconds: 1 });
