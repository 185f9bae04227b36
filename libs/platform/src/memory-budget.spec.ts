import fc from 'fast-check';
import { Holding, MemoryBudget, Shares } from './memory-budget.js';

const MB = 1_000_000;

describe('the memory budget', () => {
  let budget;
  const holding = (holder?) => new Holding(holder, budget);
  const fill = (holder?, bytes = MB) => {
    let count = 0;
    while (count < 10_000 && holding(holder).admit(bytes)) count++;
    return count;
  };
  beforeEach(() => void (budget = new MemoryBudget(100 * MB)));

  it('keeps room for small work, for work under way and for small requests, in that order', () => {
    const running = holding();
    running.admit(MB);
    expect(fill()).toBe(74);
    expect(fill(undefined, 50_000)).toBe(250);
    expect(running.grow(13 * MB)).toBe(true);
    expect(running.grow(14 * MB)).toBe(false);
    expect(holding().carry(1000)).toBe(true);
  });

  it('leaves each identified caller a part of what the others left', () => {
    expect(['a', 'b', 'c'].map((caller) => fill(caller))).toEqual([56, 14, 3]);
  });

  it('evicts the oldest that has ended, large before small, and nothing for a refusal', () => {
    const evicted = [];
    holding().retire(1000, () => evicted.push('small'));
    for (const name of ['a', 'b', 'c']) holding().retire(30 * MB, () => evicted.push(name));
    expect(holding().admit(80 * MB)).toBe(false);
    expect(evicted).toEqual([]);
    expect(holding().admit(50 * MB)).toBe(true);
    expect(evicted).toEqual(['a', 'b']);
  });

  it('stays within its limit, and is empty once all is released', () => {
    const step = fc.tuple(fc.nat(5), fc.constantFrom('admit', 'grow', 'carry', 'release'), fc.nat(40 * MB));
    const property = fc.property(fc.array(step, { maxLength: 50 }), (steps) => {
      budget = new MemoryBudget(100 * MB);
      const holdings = [undefined, undefined, 'a', 'a', 'b', 'c'].map(holding);
      for (const [index, method, bytes] of steps) {
        holding().retire(bytes >> 4, () => undefined);
        holdings[index][method](bytes);
        expect(budget.liveBytes).toBe(holdings.reduce((sum, { bytes }) => sum + bytes, 0));
        expect(budget.liveBytes).toBeLessThanOrEqual(budget.limit);
      }
      for (const one of holdings) one.release();
      expect(budget.liveBytes).toBe(0);
      expect(fill('a')).toBe(56);
      expect(budget.usedBytes).toBeLessThanOrEqual(budget.limit);
    });
    fc.assert(property, { seed: 1 });
  });
});

it.each([
  [1, 1],
  [3, 3],
  [4, 3],
  [10, 8],
  [10_000, 7500],
])('of a limit of %i, one caller gets %i', (limit, share) => {
  const shares = new Shares();
  let taken = 0;
  for (; taken < limit && shares.allows('a', 1, limit - taken); taken++) shares.add('a', 1);
  expect(taken).toBe(share);
});
