import type { Express, Request, Response } from 'express';
import { Refusal } from '../../../server/src/bindings/index.js';
import { useFirst } from '../internals/express.js';
import type { AppRequest, AppResponse } from './app-http.js';
import type { Inbound, InboundRouter } from './inbound.js';
import type { Mount } from './mounts.js';

export interface Gates {
  readonly router: InboundRouter;
  readonly mounts: readonly Mount[];
  /** Answers with the body's refusal, for a request that the framework could not bring to the guards. */
  readonly refuseNow: (request: AppRequest, response: AppResponse, inbound: Inbound) => void;
}

const isOversized = (inbound: Inbound): boolean =>
  ['PAYLOAD_TOO_LARGE', 'RESOURCE_EXHAUSTED'].includes(inbound.body.refusal?.reason ?? '');

/** Express decodes a route's wildcard before any guard or filter of the route has a say. */
function pathRefusal({ url = '' }: { url?: string }): Refusal | undefined {
  try {
    if (url.includes('%')) decodeURIComponent(url.replace(/\?.*/, ''));
    return undefined;
  } catch (cause) {
    return new Refusal('INVALID_PARAMS', 'The path is not correctly percent-encoded', { cause });
  }
}

/** @internal Its declaration would need Express's types, which a Fastify app does not have. */
export function gateExpress(app: Express, { router, mounts, refuseNow }: Gates): void {
  // It runs ahead of the app's parsers, which skip a body that has been read and keep their limit for all others.
  useFirst(app, function a2aBodyReader(request, response, next) {
    router.claim(request, response, (inbound) => {
      if (!inbound) return next();
      const refusal = isOversized(inbound) ? inbound.body.refusal : pathRefusal(request);
      if (refusal) refuseNow(request, response, { ...inbound, body: { refusal } });
      else next();
    });
  });
  for (const { wildcard, agent, publicCardPaths } of mounts) {
    const isForController = (inbound: Inbound | undefined) =>
      inbound?.agent === agent && (inbound.route.kind !== 'card' || publicCardPaths.length === 0);
    app.param(wildcard, (request: Request, response: Response, next) => {
      router.claim(request, response, (inbound) => next(isForController(inbound) ? undefined : 'route'));
    });
  }
}

type FastifyHook = (request: AppRequest, reply: AppResponse & { callNotFound(): void }, done: () => void) => void;

interface FastifyRoute {
  readonly url: string;
  readonly method: string | string[];
  onRequest?: FastifyHook | FastifyHook[];
  preValidation?: FastifyHook | FastifyHook[];
}

export interface FastifyApp {
  addHook(name: 'onRoute', hook: (route: FastifyRoute) => void): void;
}

// Laid over a request's headers while Fastify looks for a body to parse. Node's own headers stay as they are.
const AS_BODILESS = {
  'content-type': undefined,
  'content-length': undefined,
  'content-encoding': undefined,
  'transfer-encoding': undefined,
};

const OWN_OVERLAY = Symbol('overlay');

function hideBody(request: AppRequest): void {
  const own = request.headers === request.raw?.headers ? undefined : request.headers;
  Object.assign(request, { [OWN_OVERLAY]: own, headers: { ...own, ...AS_BODILESS } });
}

const restoreHeaders: FastifyHook = (request, _reply, done) => {
  if (OWN_OVERLAY in request) Object.assign(request, { headers: request[OWN_OVERLAY] });
  done();
};

export function gateFastify(app: FastifyApp, { router, mounts, refuseNow }: Gates): void {
  app.addHook('onRoute', (route) => {
    const mount = mounts.find(
      ({ base, stems }) =>
        (route.url === base && route.method === 'POST') || stems.some((stem) => route.url === `${stem}*`),
    );
    if (!mount) return;
    const gate: FastifyHook = (request, reply, done) => {
      router.claim(request, reply, (inbound) => {
        if (inbound?.agent !== mount.agent) return reply.callNotFound();
        if (isOversized(inbound)) return refuseNow(request, reply, inbound);
        if (request.raw?.method !== 'GET') hideBody(request);
        done();
      });
    };
    route.onRequest = [route.onRequest ?? [], gate].flat();
    route.preValidation = [restoreHeaders, route.preValidation ?? []].flat();
  });
}
