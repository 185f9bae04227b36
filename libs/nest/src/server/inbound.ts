import { AsyncResource } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIPv6 } from 'node:net';
import type { Request } from 'express';
import type { Caller } from '../../../protocol/src/index.js';
import { readBody, type Body, type HttpExchange, type Route } from '../../../server/src/bindings/index.js';
import { turnIntoHashTables } from '../internals/express.js';
import type { AppRequest, AppResponse } from './app-http.js';
import type { ServedAgent } from './served-agent.js';

/** A gRPC call that passes through the app only to learn its caller. */
export interface Admission {
  admitted(caller: Caller): void;
  refused(error: unknown): void;
}

/** A request that belongs to an agent, on its way through the app's middleware and guards. */
export interface Inbound {
  readonly agent: ServedAgent;
  readonly route: Route;
  body: Body;
  readonly admission?: Admission;
  /** From here on the response is ours, whatever an interceptor throws. */
  isTaken: boolean;
}

const INBOUND = Symbol('inbound');
const NO_BODY: Body = {};

type Marked = IncomingMessage & { [INBOUND]?: Inbound };

export const rawRequestOf = (request: AppRequest): Marked => request.raw ?? (request as unknown as IncomingMessage);

export const inboundOf = (request: AppRequest): Inbound | undefined => rawRequestOf(request)[INBOUND];

export function markInbound(request: Marked, inbound: Inbound): void {
  request[INBOUND] = inbound;
}

/** Decides which agent, if any, a request is for. */
export class InboundRouter {
  private readonly agents: readonly ServedAgent[];

  constructor(
    agents: readonly ServedAgent[],
    private readonly maxBodyBytes: number,
  ) {
    // Longer prefixes come first, or the agent at /a would take a request for /a/b and read b as a tenant.
    this.agents = agents.toSorted((a, b) => b.options.prefix.length - a.options.prefix.length);
  }

  /** Marks an agent's request and reads its body, for guards and middleware to see. Others pass untouched. */
  claim(request: AppRequest, reply: AppResponse, done: (inbound: Inbound | undefined) => void): void {
    const raw = rawRequestOf(request);
    const known = raw[INBOUND];
    if (known) {
      if (known.admission) request.body = known.body.json;
      return done(known);
    }
    const inbound = this.match(raw);
    if (!inbound) return done(undefined);
    // The tables are 2 KiB larger, and a subscription mostly waits.
    if (!request.raw && !isSubscription(inbound.route)) turnIntoHashTables(request as Request);
    raw[INBOUND] = inbound;
    if (raw.method !== 'POST' && !hasBody(raw)) return done(inbound);
    // The request's events do not run in the AsyncLocalStorage context that a middleware may have entered.
    const scope = new AsyncResource('a2at.body');
    readBody(raw, reply.raw ?? (reply as ServerResponse), this.maxBodyBytes, (body) => {
      inbound.body = body;
      request.body = body.json;
      request.rawBody = body.bytes;
      scope.runInAsyncScope(done, undefined, inbound);
    });
  }

  /** Middleware may see a request before it is claimed, and with its own path cut from the URL. */
  owns(request: Marked & { originalUrl?: string }): boolean {
    const { method, originalUrl: url = request.url, headers } = request;
    return (request[INBOUND] ?? this.match({ method, url, headers })) !== undefined;
  }

  private match({
    method = '',
    url = '',
    headers,
  }: Pick<IncomingMessage, 'method' | 'url' | 'headers'>): Inbound | undefined {
    for (const agent of this.agents) {
      const route = agent.routes.match(method, url, headers);
      if (route) return { agent, route, body: NO_BODY, isTaken: false };
    }
    return undefined;
  }
}

const isSubscription = (route: Route) => 'operation' in route && route.operation === 'SubscribeToTask';

const hasBody = ({ headers }: IncomingMessage) => !!(headers['content-length'] ?? headers['transfer-encoding']);

/** Takes the response out of the framework's hands, with the headers that hooks and guards have set on it. */
export function takeExchange(request: AppRequest, reply: AppResponse, route: Route, body = NO_BODY): HttpExchange {
  const response = reply.raw ?? (reply as ServerResponse);
  if (reply.raw && !response.headersSent) {
    reply.hijack?.();
    for (const [name, value] of Object.entries(reply.getHeaders()))
      if (value !== undefined) response.setHeader(name, value);
  }
  return { request: rawRequestOf(request), response, route, body, origin: () => originOf(request) };
}

// Both frameworks heed X-Forwarded-Proto and -Host only where the app trusts its proxy.
function originOf(request: AppRequest): string {
  const scheme = request.protocol === 'https' ? 'https' : 'http';
  if (request.host && URL.canParse(`${scheme}://${request.host}`)) return new URL(`${scheme}://${request.host}`).origin;
  const { localAddress = 'localhost', localPort } = rawRequestOf(request).socket;
  return `${scheme}://${isIPv6(localAddress) ? `[${localAddress}]` : localAddress}:${localPort}`;
}
