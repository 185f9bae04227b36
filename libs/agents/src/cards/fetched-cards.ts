import type { AgentCard } from '@a2a-js/sdk';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { messageOf } from '../../../protocol/src/index.js';
import type { CardVerifier } from './card-verifier.js';

export interface RefreshOptions {
  /** The longest that a card counts as fresh. */
  readonly refreshMs: number;
  readonly verifier?: CardVerifier;
  readonly logger: A2atLogger;
  /** Aborts when the client closes. */
  readonly signal: AbortSignal;
}

export interface CardAnswer {
  readonly cards: readonly AgentCard[];
  /** How long the cards stay fresh, where their server says. */
  readonly freshMs?: number;
}

/**
 * A server that forbids caching is still not asked once for every call.
 * @limit The least time for which a fetched card is kept, whatever its cache headers say.
 */
const MIN_FRESH_MS = 1_000;

/** Cards that are fetched when first needed, and again in the background once they are old. */
export class FetchedCards {
  cards: readonly AgentCard[] = [];
  private freshMs = Infinity;
  private fetchedAt = 0;
  private pending: Promise<void> | undefined;

  constructor(
    private readonly fetch: () => Promise<CardAnswer>,
    private readonly options: RefreshOptions,
  ) {}

  /** Concurrent callers share one request. A failure keeps the cards that were there. */
  load(): Promise<void> {
    return (this.pending ??= this.fetch()
      .then(({ cards, freshMs = Infinity }) => {
        this.cards = cards;
        this.freshMs = Math.max(freshMs, MIN_FRESH_MS);
      })
      .finally(() => {
        this.fetchedAt = performance.now();
        this.pending = undefined;
      }));
  }

  find(name: string): AgentCard | undefined {
    const { refreshMs, verifier, logger, signal } = this.options;
    const card = this.cards.find((known) => known.name === name);
    if (card && verifier?.isRevoked(card)) {
      this.cards = [];
      return undefined;
    }
    if (card && !this.pending && performance.now() - this.fetchedAt > Math.min(this.freshMs, refreshMs)) {
      this.load().catch((error) => {
        if (!signal.aborted) log(logger, 'warn', 'CARD_REFRESH_FAILED', { agent: name, error: messageOf(error) });
      });
    }
    return card;
  }
}
