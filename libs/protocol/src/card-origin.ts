import { isRecord } from './json.js';

const origins = new WeakMap<object, string>();

/**
 * An origin is keyed by the card's security schemes, which hold the token URLs, so that a shallow copy such as `{
 * ...card, name }` keeps it.
 */
const keyOf = (card: unknown) =>
  (isRecord(card) && isRecord(card.securitySchemes) ? card.securitySchemes : card) as object;

/**
 * Records the origin from which cards were fetched, which decides whether their token URLs are trusted. The origin is
 * empty for a third party such as the registry, and undefined for a card that the program itself gave.
 */
export function cameFrom<Cards extends readonly object[]>(origin: string | undefined, cards: Cards): Cards {
  if (origin !== undefined) for (const card of cards) origins.set(keyOf(card), origin);
  return cards;
}

export const originOf = (card: unknown): string | undefined => origins.get(keyOf(card));

/** A deep copy that keeps the card's origin, and so is trusted no more than the card. */
export const copyOfCard = <Card extends object>(card: Card): Card =>
  cameFrom(originOf(card), [structuredClone(card)])[0]!;
