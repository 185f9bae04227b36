import { setTimeout as delay } from 'node:timers/promises';

type Falsy = false | undefined;

/** Asks until there is an answer, and throws if `what` has not happened in time. */
export async function until<T>(
  what: string,
  ask: () => T | Falsy | Promise<T | Falsy>,
  { withinMs = 60_000, everyMs = 25 } = {},
): Promise<T> {
  for (const deadline = performance.now() + withinMs; ; await delay(everyMs)) {
    const answer = await ask();
    if (answer) return answer;
    if (performance.now() > deadline) throw new Error(`Waited ${withinMs / 1000} s for ${what}`);
  }
}
