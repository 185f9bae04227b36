import { inboundOf, type AppRequest, type AppResponse, type Inbound, type InboundRouter } from './inbound.js';
import type { Mount } from './mounts.js';

type Next = (signal?: 'route') => void;
type Handler = (request: AppRequest, response: AppResponse, next: Next) => void;

export interface Gates {
  readonly router: InboundRouter;
  readonly mounts: readonly Mount[];
  /** Answers an oversized request, whose body the app's parser would otherwise go on reading. */
  readonly refuseNow: (request: AppRequest, response: AppResponse, inbound: Inbound) => void;
}

const isOversized = (inbound: Inbound | undefined): inbound is Inbound =>
  inbound?.body.refusal?.reason === 'PAYLOAD_TOO_LARGE';

export interface ExpressApp {
  use(handler: Handler): void;
  param(name: string, handler: Handler): void;
  readonly router: { readonly stack: unknown[] };
}

export function gateExpress(app: ExpressApp, { router, mounts, refuseNow }: Gates): void {
  app.use(function a2aBodyReader(request, response, next) {
    router.claim(request, (inbound) => (isOversized(inbound) ? refuseNow(request, response, inbound) : next()));
  });
  // Ahead of the app's parsers, which skip a body that has been read and keep their limit for all others.
  app.router.stack.unshift(app.router.stack.pop());
  for (const { wildcard, agent, publicCardPaths } of mounts) {
    const isForController = (inbound: Inbound | undefined) =>
      inbound?.agent === agent && (inbound.route.kind !== 'card' || publicCardPaths.length === 0);
    app.param(wildcard, (request, _response, next) => {
      router.claim(request, (inbound) => next(isForController(inbound) ? undefined : 'route'));
    });
  }
}

type FastifyRequest = AppRequest & { headers: AppRequest['headers'] | undefined };
type FastifyHook = (request: FastifyRequest, reply: AppResponse & { callNotFound(): void }, done: () => void) => void;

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

export function gateFastify(app: FastifyApp, { router, mounts, refuseNow }: Gates): void {
  const setHeaderOverlay = (request: object, headers: object | undefined) => Object.assign(request, { headers });
  const restore: FastifyHook = (request, _reply, done) => {
    if (request.raw?.method !== 'GET' && inboundOf(request)) setHeaderOverlay(request, undefined);
    done();
  };
  app.addHook('onRoute', (route) => {
    const mount = mounts.find(
      ({ base, stems }) =>
        (route.url === base && route.method === 'POST') || stems.some((stem) => route.url === `${stem}*`),
    );
    if (!mount) return;
    const gate: FastifyHook = (request, reply, done) => {
      router.claim(request, (inbound) => {
        if (inbound?.agent !== mount.agent) return reply.callNotFound();
        if (isOversized(inbound)) return refuseNow(request, reply, inbound);
        if (request.raw?.method !== 'GET') setHeaderOverlay(request, AS_BODILESS);
        done();
      });
    };
    route.onRequest = [route.onRequest ?? [], gate].flat();
    route.preValidation = [restore, route.preValidation ?? []].flat();
  });
}
