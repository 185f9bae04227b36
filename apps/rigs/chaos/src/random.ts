import { hash } from 'node:crypto';

/** Numbers that depend only on the seed, so that one stream's use does not shift another's. */
export class Random {
  private count = 0;

  constructor(private readonly seed: string) {}

  /** From 0 to `limit - 1`. */
  below(limit: number): number {
    return hash('sha256', `${this.seed}/${this.count++}`, 'buffer').readUInt32BE() % limit;
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }
}
