import { isRecord } from './json.js';

const origins = new WeakMap<object, string>();

/** The origin goes with the schemes, which hold the token URLs, so that `{ ...card, name }` keeps it. */
const keyOf = (card: unknown) =>
  (isRecord(card) && isRecord(card.securitySchemes) ? card.securitySchemes : card) as object;

/**
 * Notes where cards were fetched, which decides whether their token URLs are trusted. The origin is empty for a third
 * party such as the registry, and undefined for what the program itself gave.
 */
export function cameFrom<Cards extends readonly object[]>(origin: string | undefined, cards: Cards): Cards {
  if (origin !== undefined) for (const card of cards) origins.set(keyOf(card), origin);
  return cards;
}

export const originOf = (card: unknown): string | undefined => origins.get(keyOf(card));

/** A copy that is trusted no more than the card. */
export const copyOfCard = <Card extends object>(card: Card): Card =>
  cameFrom(originOf(card), [structuredClone(card)])[0]!;
