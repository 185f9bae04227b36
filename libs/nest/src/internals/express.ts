import type { Express, Request, RequestHandler } from 'express';
import { assume } from './assumptions.js';

// The exports are marked internal to keep Express's types out of our declarations, since a Fastify app has none.

/** @internal Mounts a middleware ahead of all that the app has so far. */
export function useFirst(app: Express, handler: RequestHandler): void {
  assume('express-router-stack', () => Array.isArray(app.router.stack));
  const { stack } = app.router;
  const { length } = stack;
  app.use(handler);
  // The layer is known by its place, because tracing libraries replace its handler.
  assume('express-router-stack', () => stack.length === length + 1);
  stack.unshift(...stack.splice(length));
}

/**
 * @internal
 * Express swaps the prototype of each request and response, after which V8 gives each one hidden classes of its own,
 * and every access to it misses the inline caches. Deleting a property turns the object into a hash table, which
 * takes a fifth off the CPU time of a whole request. The properties stay as they were.
 */
export function turnIntoHashTables(request: Request): void {
  const { res } = request;
  if (!res) return;
  const { req } = res;
  delete request.res;
  request.res = res;
  delete (res as Partial<typeof res>).req;
  res.req = req;
}
