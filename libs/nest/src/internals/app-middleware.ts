import type { IncomingMessage } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { assume } from './assumptions.js';

type Middleware = (request: IncomingMessage, response: unknown, next: () => void) => unknown;
type Mounter = (path: string, middleware: Middleware) => unknown;

/** The method of a route that `forRoutes()` was given as a plain path. */
const PLAIN_PATH = -1;

/**
 * Nest puts the global prefix before a middleware's path, and agents are outside that prefix. So each path is mounted
 * without it too, for the agents' requests alone: `forRoutes('/')` and `forRoutes('a2a')` cover them as they would in
 * an app with no prefix.
 */
export function extendMiddlewareToAgents(
  adapter: AbstractHttpAdapter,
  globalPrefix: string,
  isForAgent: (request: IncomingMessage) => boolean,
): void {
  assume('middleware-factory', () => typeof adapter.createMiddlewareFactory === 'function');
  const create = adapter.createMiddlewareFactory.bind(adapter);
  // Fastify reads '/' as the root alone.
  const everyPath = adapter.getType() === 'fastify' ? '/{*path}' : '/';
  adapter.createMiddlewareFactory = async (method) => {
    const mount = (await create(method)) as Mounter;
    assume('middleware-factory', () => typeof mount === 'function');
    // Nest asks for a mounter for each middleware and route, and several of its paths may match one request.
    const seen = new WeakSet<object>();
    return (path, callback) => {
      const once =
        (coversOthers: boolean): Middleware =>
        (request, response, next) => {
          if (!isForAgent(request)) return coversOthers ? (callback as Middleware)(request, response, next) : next();
          if (seen.has(request)) return next();
          seen.add(request);
          return (callback as Middleware)(request, response, next);
        };
      mount(path, once(true));
      if (!`${path}/`.startsWith(`${globalPrefix}/`)) return;
      const bare = path.slice(globalPrefix.length) || '/';
      const ours = bare === '/' && (method as number) === PLAIN_PATH ? everyPath : bare;
      if (ours !== path) mount(ours, once(false));
    };
  };
}
