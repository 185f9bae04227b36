import type { Route } from '../../../server/src/bindings/index.js';

/**
 * Express swaps the prototype of each request and response, after which V8 gives each one hidden classes of its own,
 * and every access to it misses the inline caches. Deleting a property turns the object into a hash table, which
 * takes a fifth off the CPU time of a whole request. The properties stay as they were.
 */
export function speedUpExpressObjects(request: { res?: { req?: unknown } }, route: Route): void {
  const { res: response } = request;
  // The tables are 2 KiB larger, and a subscription mostly waits.
  if (!response || ('operation' in route && route.operation === 'SubscribeToTask')) return;
  const { req } = response;
  delete request.res;
  request.res = response;
  delete response.req;
  response.req = req;
}
