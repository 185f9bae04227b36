import {
  All,
  Controller,
  Get,
  Inject,
  Injectable,
  NotFoundException,
  Post,
  Req,
  Res,
  SetMetadata,
  UseFilters,
  UseGuards,
  VERSION_NEUTRAL,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import { log } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { Refusal, type Route } from '../../../server/src/bindings/index.js';
import { agentMetadata, methodsWithUnseenMetadata, unappliedDecorators } from './agent-guards.js';
import type { Callers } from './callers.js';
import { isHttpException, refusalOfException } from './http-exceptions.js';
import { inboundOf, markInbound, rawRequestOf, takeExchange, type AppRequest, type AppResponse } from './inbound.js';
import type { Mount } from './mounts.js';
import type { ServedAgent } from './served-agent.js';

type RouteHandler = (request: AppRequest, response: AppResponse) => void | Promise<void>;

/** One app's routes. Paths are known only once settings are, and two apps may share the controller's class. */
@Injectable()
export class DeclaredRoutes {
  readonly prototype = Object.create(A2aController.prototype) as object;

  declare(mount: Mount, index: number, options: { callers: Callers; namesWildcards: boolean }): void {
    const { agent, base, stems, guardedCardPaths } = mount;
    const { isGuarded } = agent.options;
    if (isGuarded) warnOfUnseenMetadata(agent);
    warnOfUnappliedDecorators(agent);
    const serve = routeHandler(agent, (request) => options.callers.of(request, isGuarded));
    const wildcards = stems.map((stem) => `${stem}*${options.namesWildcards ? mount.wildcard : ''}`);
    this.add(`jsonRpc${index}`, Post(base), agent, serve);
    this.add(`httpJson${index}`, All(wildcards), agent, serve);
    if (guardedCardPaths.length > 0) this.add(`card${index}`, Get([...guardedCardPaths]), agent, cardHandler(agent));
  }

  private add(name: string, route: MethodDecorator, agent: ServedAgent, handler: RouteHandler): void {
    // Decorators write on the function, so each route needs its own.
    const value: RouteHandler = (request, response) => handler(request, response);
    // The throttler counts by the handler's name, and a caller's allowance is the same on every binding.
    const descriptor = {
      value: Object.defineProperty(value, 'name', { value: `a2a${agent.options.prefix}` }),
      configurable: true,
    };
    Object.defineProperty(this.prototype, name, descriptor);
    const { guard, types } = agent.options;
    for (const [key, metadata] of agentMetadata(types)) Reflect.defineMetadata(key, metadata, value);
    const decorators = [route, UseFilters(refusalFilter(agent)), ...(guard ? [UseGuards(guard)] : [])];
    for (const decorate of decorators) decorate(this.prototype, name, descriptor);
    Req()(this.prototype, name, 0);
    Res()(this.prototype, name, 1);
  }
}

/** The controller of all agents. An instance takes its methods from its own app's DeclaredRoutes. */
@Controller({ version: VERSION_NEUTRAL })
// As @ApiExcludeController() does: the routes are wildcards, and the card describes them.
@SetMetadata('swagger/apiExcludeController', [true])
export class A2aController {
  constructor(@Inject(DeclaredRoutes) routes: DeclaredRoutes) {
    Object.setPrototypeOf(this, routes.prototype);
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
