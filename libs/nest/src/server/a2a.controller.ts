import {
  All,
  Controller,
  Get,
  Inject,
  Injectable,
  NotFoundException,
  Post,
  SetMetadata,
  UseFilters,
  UseGuards,
  VERSION_NEUTRAL,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import { log } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { Refusal, type Callers, type Route } from '../../../server/src/bindings/index.js';
import { LateRoutes } from '../internals/late-routes.js';
import { HiddenFromSwagger } from '../internals/metadata.js';
import { agentMetadata, methodsWithUnseenMetadata, unappliedDecorators } from './agent-guards.js';
import { isHttpException, refusalOfException } from './http-exceptions.js';
import type { AppRequest, AppResponse } from './app-http.js';
import { inboundOf, markInbound, rawRequestOf, takeExchange } from './inbound.js';
import type { Mount } from './mounts.js';
import type { ServedAgent } from './served-agent.js';

type RouteHandler = (request: AppRequest, response: AppResponse) => void | Promise<void>;

/** The routes of one app's agents. */
@Injectable()
export class DeclaredRoutes extends LateRoutes {
  constructor() {
    super(A2aController);
  }

  declare(mount: Mount, index: number, options: { callers: Callers; namesWildcards: boolean }): void {
    const { agent, base, stems, guardedCardPaths } = mount;
    const { isGuarded } = agent.options;
    if (isGuarded) warnOfUnseenMetadata(agent);
    warnOfUnappliedDecorators(agent);
    const serve = routeHandler(agent, (request) => options.callers.of(request, isGuarded));
    const wildcards = stems.map((stem) => `${stem}*${options.namesWildcards ? mount.wildcard : ''}`);
    this.addRoute(`jsonRpc${index}`, Post(base), agent, serve);
    this.addRoute(`httpJson${index}`, All(wildcards), agent, serve);
    if (guardedCardPaths.length > 0)
      this.addRoute(`card${index}`, Get([...guardedCardPaths]), agent, cardHandler(agent));
  }

  private addRoute(name: string, route: MethodDecorator, agent: ServedAgent, handler: RouteHandler): void {
    const { guard, types, prefix } = agent.options;
    const metadata = [...agentMetadata(types)].map(([key, value]) => SetMetadata(key, value));
    const decorators = [...metadata, route, UseFilters(refusalFilter(agent)), ...(guard ? [UseGuards(guard)] : [])];
    // The throttler counts by the handler's name, and a caller's allowance is the same on every binding.
    this.add(name, `a2a${prefix}`, handler, decorators);
  }
}

/** The controller of all agents. An instance takes its methods from its own app's DeclaredRoutes. */
@Controller({ version: VERSION_NEUTRAL })
// The routes are wildcards, and the card describes them.
@HiddenFromSwagger()
export class A2aController {
  constructor(@Inject(DeclaredRoutes) routes: DeclaredRoutes) {
    routes.giveTo(this);
  }
}

function warnOfUnseenMetadata({ logger, card, options }: ServedAgent): void {
  for (const method of methodsWithUnseenMetadata(options.types)) {
    log(logger, 'warn', 'AGENT_MISUSE', {
      agent: card.name,
      problem: `Guards do not see the decorators on ${method}`,
      fix: 'Put those for guards on the class, or check task.caller in the method',
    });
  }
}

function warnOfUnappliedDecorators({ logger, card, options }: ServedAgent): void {
  for (const name of unappliedDecorators(options.types, ['handle', ...options.skills.map(({ method }) => method)])) {
    log(logger, 'warn', 'AGENT_MISUSE', {
      agent: card.name,
      problem: `${name} does nothing on an agent`,
      fix: 'Do its work in the method',
    });
  }
}

const CARD: Route = { kind: 'card' };

/** It does not wait for the answer, so that an interceptor's deadline cannot cut a task or a stream short. */
function routeHandler(agent: ServedAgent, callerOf: (request: AppRequest) => Caller | Promise<Caller>): RouteHandler {
  const proceed = (request: AppRequest, response: AppResponse, resolved: Caller) => {
    const inbound = inboundOf(request);
    if (inbound?.agent !== agent) throw new NotFoundException();
    const caller = agent.options.requests?.callerFor(resolved, request, response) ?? resolved;
    const exchange = takeExchange(request, response, inbound.route, inbound.body);
    inbound.isTaken = true;
    if (!inbound.admission) return void agent.http.serve(exchange, caller);
    inbound.admission.admitted(caller);
    exchange.response.writeHead(200).end();
  };
  const serveCard = cardHandler(agent);
  return (request, response) => {
    if (inboundOf(request)?.route.kind === 'card') return serveCard(request, response);
    const caller = callerOf(request);
    if (!('then' in caller)) return proceed(request, response, caller);
    return caller.then((resolved) => proceed(request, response, resolved));
  };
}

export function cardHandler(agent: ServedAgent): RouteHandler {
  return (request, response) => {
    const route = inboundOf(request)?.route ?? CARD;
    markInbound(rawRequestOf(request), { agent, route, body: {}, isTaken: true });
    void agent.http.serveCard(takeExchange(request, response, route));
  };
}

/** Bound to the route, so it comes before the app's filters, which keep all other routes. */
function refusalFilter(agent: ServedAgent): ExceptionFilter {
  return {
    catch(exception: unknown, host: ArgumentsHost) {
      const [request, response] = host.getArgs<[AppRequest, AppResponse]>();
      const inbound = inboundOf(request);
      if (inbound?.isTaken) return;
      const error = isHttpException(exception) ? refusalOfException(exception) : exception;
      const exchange = takeExchange(request, response, inbound?.route ?? CARD, inbound?.body);
      if (!inbound?.admission) return agent.http.refuse(exchange, error);
      inbound.admission.refused(error);
      if (!exchange.response.headersSent)
        exchange.response.writeHead(error instanceof Refusal ? error.httpStatus : 500);
      exchange.response.end();
    },
  };
}
