const origins = new WeakMap<object, string>();

/**
 * Notes where cards were fetched, which decides whether their token URLs are trusted. The origin is empty for a third
 * party such as the registry, and undefined for what the program itself gave.
 */
export function cameFrom<Cards extends readonly object[]>(origin: string | undefined, cards: Cards): Cards {
  if (origin !== undefined) for (const card of cards) origins.set(card, origin);
  return cards;
}

export const originOf = (card: unknown): string | undefined => origins.get(card as object);
