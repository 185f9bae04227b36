const FILLER = new Set('a an and are at be by for from in is it of on or please the this to with'.split(' '));

/** Words, and for Chinese, which has no spaces, every pair of neighbouring characters. */
function termsOf(text: string): Set<string> {
  const runs =
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/\p{Script=Han}+|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu) ?? [];
  const terms = runs.flatMap((run) => {
    if (!/^\p{Script=Han}/u.test(run)) return FILLER.has(run) ? [] : run.replace(/(?<=\p{L}{3})(ing|is|e?s|ed?)$/u, '');
    const characters = [...run];
    return characters.length === 1 ? run : characters.slice(1).map((character, index) => characters[index] + character);
  });
  return new Set(terms);
}

/**
 * The items that share terms with the query, best first, in place of a real center's language model. The score, above
 * 0 and at most 1, is the share of the query's terms that an item has; a term that few items have counts for more.
 */
export function rankByWords<T>(
  query: string,
  items: readonly T[],
  textOf: (item: T) => string,
): { item: T; score: number }[] {
  const documents = items.map((item) => ({ item, terms: termsOf(textOf(item)) }));
  const weights = [...termsOf(query)].map((term) => ({
    term,
    weight: 1 / Math.max(1, documents.filter(({ terms }) => terms.has(term)).length),
  }));
  const sum = (some: typeof weights) => some.reduce((total, { weight }) => total + weight, 0);
  return documents
    .map(({ item, terms }) => ({ item, score: sum(weights.filter(({ term }) => terms.has(term))) / sum(weights) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
}
