import type { Caller } from '../../../protocol/src/index.js';
import {
  boolean,
  callback,
  integer,
  object,
  path,
  pattern,
  seconds,
  secret,
  text,
  url,
  type Conflict,
  type ValuesOf,
} from '../setting.js';

export const PATH_PREFIX = {
  pattern: /^(?!.*\/\/)(?!(.*\/)?\.\.?(\/|$))[\w.~/-]*$/,
  expected: 'a path such as /a2a/json, of letters, digits and . _ ~ -',
};

/**
 * Who a request comes from; a string is the id alone. With no id, a guarded agent answers 401, and an open one takes
 * the request as anonymous.
 */
export type ResolvedCaller = string | (Pick<Caller, 'id'> & Partial<Caller>) | null | undefined;

/** What Express's and Fastify's requests have in common. */
export interface CallerRequest {
  /** The request's headers, by lower-case name. For gRPC they are the call's metadata. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** What a guard or a middleware has set. */
  readonly user?: unknown;
}

// As a method, so that an app may declare the parameter as its own request type.
/**
 * The type of `server.resolveCaller`. It runs after the guards, and may declare its parameter as the app's own request
 * type.
 */
export type CallerResolver = { resolve(request: CallerRequest): ResolvedCaller | Promise<ResolvedCaller> }['resolve'];

export const grpcSection = {
  enabled: boolean('Also serve gRPC, on a port of its own.').or(false),
  host: text('The address that the gRPC port is bound to.').or('0.0.0.0'),
  port: integer("The main agent's gRPC port. 0 takes a free one.", 0, 65_535).or(50_051),
  publicAddress: text("The `host:port` that the card advertises for gRPC. By default the app's host and this port."),
  certPath: path('The PEM certificate chain of the gRPC port. Without it the port is plaintext.'),
  keyPath: path('The PEM key of that certificate.'),
  keyPassword: secret('The password of an encrypted key.'),
  clientCaPath: path('PEM certificates of the CAs of callers. With it, gRPC requires a client certificate.'),
};

/** The `server` keys for routes, bindings and the card. */
export const httpSection = {
  enabled: boolean("Serve the app's `@A2aAgent` providers. Off, the server has no route, port or timer.").or(true),
  pathPrefix: pattern('Where the A2A routes are, as the app receives them.', PATH_PREFIX).or('/a2a/json'),
  slashActionAliasesEnabled: boolean(
    'Also serve each route that has a colon with a slash in its place, for gateways that refuse a colon.',
  ).or(false),
  agentCard: path(
    "The main agent's card, in JSON or YAML, whole or partial. It wins over the decorator's, field by field.",
  ),
  publicUrl: url('The address at which callers reach the app, which the card advertises.'),
  cardAtRoot: boolean('Also serve the card at `GET /`.').or(false),
  cardGuarded: boolean('Put the card behind the guards too.').or(false),
  legacyCardEnabled: boolean(
    'Add the fields that A2A 0.3 clients read to a card fetched with no version. By default on, save for an agent that declares an A2A-T extension.',
  ),
  nonAuthenticatingGuards: object<readonly object[]>(
    'Guard classes or instances, in code, that identify nobody, so that a request which passes only them needs no caller id. Those of nestjs-cls and the throttler are known, but not their subclasses.',
  ),
  resolveCaller: callback<CallerResolver>('Tells who a request comes from. By default from `request.user`.'),
  maxBodyBytes: integer(
    'The largest request body, also once unzipped, and the largest gRPC message. A larger one gets 413 at once, before the guards.',
  ).or(4 * 1024 * 1024),
  heartbeatIntervalSeconds: seconds(
    'The time between the SSE comments that keep a silent stream open. 0 sends none.',
    0,
  ).or(15),
  stalledStreamTimeoutSeconds: seconds(
    'How long a caller may leave a full stream or a large answer unread before its connection is cut. Its task goes on.',
  ).or(60),
  grpc: grpcSection,
};

export function httpConflicts({ grpc }: ValuesOf<typeof httpSection>): (Conflict | false)[] {
  return [
    !!grpc.certPath && !grpc.keyPath && { key: 'grpc.certPath', fix: 'also set key-path' },
    !!grpc.keyPath && !grpc.certPath && { key: 'grpc.keyPath', fix: 'also set cert-path' },
  ];
}
