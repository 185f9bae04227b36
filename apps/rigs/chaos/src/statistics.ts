/** By nearest rank. NaN for no values. */
export function percentile(values: readonly number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? NaN;
}

export const median = (values: readonly number[]) => percentile(values, 50);
