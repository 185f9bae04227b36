const closers = [];

// Programs that tests start import this too, and have no Jest around them.
globalThis.afterEach?.(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** Calls the function after the test. What was registered last is closed first. */
export const closeAfterTest = (close) => void closers.push(close);

/** Returns the thing, or the promise of it, and calls its `close` after the test. */
export function closing(thing) {
  if (thing.then) return thing.then(closing);
  closeAfterTest(() => thing.close());
  return thing;
}
