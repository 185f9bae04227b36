import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../../../protocol/src/index.js';
import type { NegotiationType } from './types.js';

/** Whether a stateful negotiation goes on, or how it ended. */
export const NegotiationStatus = { IN_PROGRESS: 'in-progress', AGREED: 'agreed', REJECTED: 'rejected' } as const;
export type NegotiationStatus = (typeof NegotiationStatus)[keyof typeof NegotiationStatus];

/** A side of a stateful negotiation. */
export type NegotiationRole = 'client' | 'server';

/** Where a stateful negotiation stands. Plain JSON, and the same as the context on the wire. */
export type NegotiationState = {
  readonly negotiationType: NegotiationType;
  readonly negotiationId: string;
  /** The side that started it. */
  readonly role: NegotiationRole;
  readonly round: number;
  readonly status: NegotiationStatus;
  readonly extra: JsonObject;
};

/** Where stateful negotiations are kept. Replicas need one that they share. */
export interface NegotiationStateStore {
  /**
   * Stores and returns what `change` makes of an id's state, with no other update of that id in between.
   * `change` has no side effects, so it may be run again. If it throws, nothing is stored and the error passes on.
   */
  update(id: string, change: (current: NegotiationState | undefined) => NegotiationState): Promise<NegotiationState>;
}

/** The bounds of an `InMemoryNegotiationStore`. */
export interface InMemoryNegotiationStoreOptions {
  /** Past it, the negotiation that has been idle longest is forgotten. Default 10,000. */
  readonly maxEntries?: number;
  /** How long a negotiation is kept after its last message. Default one day. */
  readonly ttlSeconds?: number;
}

/** The default store of stateful negotiations, which serves one process. */
export class InMemoryNegotiationStore implements NegotiationStateStore {
  private readonly states: LRUCache<string, NegotiationState>;

  constructor({ maxEntries = 10_000, ttlSeconds = 86_400 }: InMemoryNegotiationStoreOptions = {}) {
    // Counted by size, since `max` would allocate every entry up front.
    const ttl = Math.ceil(ttlSeconds * 1000);
    this.states = new LRUCache({ maxSize: maxEntries, sizeCalculation: () => 1, ttl, ttlResolution: 0 });
  }

  update(id: string, change: (current: NegotiationState | undefined) => NegotiationState): Promise<NegotiationState> {
    return new Promise((resolve) => {
      const state = change(this.states.get(id));
      this.states.set(id, state);
      resolve(state);
    });
  }
}
