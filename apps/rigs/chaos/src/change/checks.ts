import type { ExecutionResult } from '../../../../../libs/engine/src/public.js';
import { VENDORS, type RadioNetwork } from '../../../../examples/change-demo/src/radio-network.js';

/** The step's `concurrency`, and each vendor's `max-concurrent-calls`. */
export const CAPS = { all: 5, vendor: 3 };

/** The broken promises, by kind. Every list is empty after a good change. */
export function findChangeViolations(
  { cells, mostAtOnce, plans }: Pick<RadioNetwork, 'cells' | 'mostAtOnce' | 'plans'>,
  { error, history, undo }: ExecutionResult,
): Record<string, string[]> {
  const caps = [['all', CAPS.all] as const, ...VENDORS.map((vendor) => [vendor, CAPS.vendor] as const)];
  const failures = history.filter(({ status }) => status !== 'success');
  const isPlanned = (text: string) => /is locked|Dropped calls/.test(text);
  return {
    'items not applied exactly once': cells.flatMap(({ id, lowered }) =>
      lowered === 1 ? [] : `${id}: ${lowered} times`,
    ),
    'items not undone as often as applied': cells.flatMap(({ id, lowered, restored }) =>
      restored === lowered ? [] : `${id}: applied ${lowered} times, undone ${restored}`,
    ),
    'caps exceeded': caps.flatMap(([key, cap]) =>
      mostAtOnce.get(key)! > cap ? `${key}: ${mostAtOnce.get(key)} at once` : [],
    ),
    'wrong results': [
      ...(plans === 1 ? [] : [`one alarm started ${plans} runs`]),
      ...(undo?.done.length === cells.length ? [] : [`the result has ${undo?.done.length} undone, after: ${error}`]),
      ...failures.flatMap((entry) =>
        isPlanned(entry.error) ? [] : `${entry.step}[${entry.itemIndex}]: ${entry.error}`,
      ),
    ],
  };
}
