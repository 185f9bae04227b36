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

/** Who a request comes from; a string is the id alone. */
export type ResolvedCaller = string | (Pick<Caller, 'id'> & Partial<Caller>) | null | undefined;

/** What Express's and Fastify's requests have in common. */
export interface CallerRequest {
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly user?: unknown;
}

// As a method, so that an app may declare the parameter as its own request type.
export type CallerResolver = { resolve(request: CallerRequest): ResolvedCaller | Promise<ResolvedCaller> }['resolve'];

export const grpcSection = {
  enabled: boolean('Also serve gRPC, on a port of its own.').or(false),
  host: text('The address that the gRPC port is bound to.').or('0.0.0.0'),
  port: integer('The gRPC port. 0 takes a free one.', 0, 65_535).or(50_051),
  publicAddress: text('The `host:port` that the card advertises for gRPC.'),
  certPath: path('The PEM certificate chain of the gRPC port. Without it the port is plaintext.'),
  keyPath: path('The PEM key of that certificate.'),
  keyPassword: secret('The password of an encrypted key.'),
  clientCaPath: path('PEM certificates of the CAs of callers. With it, gRPC requires a client certificate.'),
};

/** The `server` keys for routes, bindings and the card. */
export const httpSection = {
  enabled: boolean("Serve the app's `@A2aAgent` providers.").or(true),
  pathPrefix: pattern('Where the A2A routes are, as the app receives them.', PATH_PREFIX).or('/a2a/json'),
  slashActionAliasesEnabled: boolean('Also serve `/message/send` and its kin, for gateways that refuse a colon.').or(
    false,
  ),
  agentCard: path("The agent's card, in JSON or YAML, whole or partial."),
  publicUrl: url('The address at which callers reach the app, which the card advertises.'),
  cardAtRoot: boolean('Also serve the card at `GET /`.').or(false),
  cardGuarded: boolean('Put the card behind the guards too.').or(false),
  legacyCardEnabled: boolean(
    'Add the fields that A2A 0.3 clients read to a card fetched with no version. By default on, save for an agent that declares an A2A-T extension.',
  ),
  nonAuthenticatingGuards: object<readonly object[]>(
    'Guard classes or instances, in code, that leave an open agent open. Those of nestjs-cls and the throttler are known.',
  ),
  resolveCaller: callback<CallerResolver>('Tells who a request comes from. By default from `request.user`.'),
  maxBodyBytes: integer('The largest request body.').or(4 * 1024 * 1024),
  heartbeatIntervalSeconds: seconds('The time between SSE comments. 0 sends none.', 0).or(15),
  stalledStreamTimeoutSeconds: seconds('How long a caller may leave a full stream unread before it is cut.').or(60),
  grpc: grpcSection,
};

export function httpConflicts({ grpc }: ValuesOf<typeof httpSection>): (Conflict | false)[] {
  return [
    !!grpc.certPath && !grpc.keyPath && { key: 'grpc.certPath', fix: 'also set key-path' },
    !!grpc.keyPath && !grpc.certPath && { key: 'grpc.keyPath', fix: 'also set cert-path' },
  ];
}
