/** Returns `describe` where a need is met. Elsewhere the suite is skipped, and its title names the need. */
export const describeIf = (isMet, need) => (title, body) =>
  isMet ? describe(title, body) : describe.skip(`${title} (needs ${need})`, () => it('runs', body));
