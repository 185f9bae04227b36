import { inspect } from 'node:util';

/** What a function throws. */
export function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown');
}

/** What a promise rejects with. */
export const rejectionOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Nothing was thrown. It resolved with ${inspect(value)}`)),
    (error) => error,
  );
