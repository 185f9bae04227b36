import { setTimeout as sleep } from 'node:timers/promises';

/** The condition's first truthy value. */
export async function until(condition, timeoutMs = 40_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(10)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Still false after ${timeoutMs} ms: ${condition}`);
}

/** A promise that the test resolves. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

export function recordingLogger() {
  const lines = [];
  const write = (line) => void lines.push(line);
  return { lines, debug: write, info: write, warn: write, error: write };
}
