import { until as poll } from '../../apps/rigs/local-servers/src/until.js';

/** Resolves with the condition's first truthy value. */
export const until = (condition, withinMs = 40_000) => poll(String(condition), condition, { withinMs, everyMs: 10 });

/** Runs the assertions until they pass, and resolves with what they return. In the end it throws their last error. */
export async function eventually(assertions) {
  let result, failure;
  const passes = async () => {
    try {
      result = await assertions();
      return true;
    } catch (error) {
      failure = error;
    }
  };
  await until(passes).catch(() => Promise.reject(failure));
  return result;
}

/** A promise that the test resolves, by calling `open`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
