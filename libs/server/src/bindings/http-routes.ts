import type { IncomingHttpHeaders } from 'node:http';
import type { OperationName } from './operations.js';
import { namedVersion } from './service-parameters.js';

type Fields = Readonly<Record<string, string | undefined>>;

/** What a request to an agent's prefix asks for. Fields and tenant are still percent-encoded. */
export type Route = { readonly tenant?: string; readonly query?: URLSearchParams } & (
  | { readonly kind: 'card' | 'jsonrpc' }
  | { readonly kind: 'rest' | 'legacy-rest'; readonly operation: OperationName; readonly fields?: Fields }
);

/** Where the card is served. Clients from before A2A 0.3 know only the second path. */
export const CARD_PATHS = ['/.well-known/agent-card.json', '/.well-known/agent.json'];

const CONFIGS = '/tasks/{taskId}/pushNotificationConfigs';

/** The first match wins, so actions come before the bare task. */
export const REST_ROUTES: readonly (readonly [method: string, template: string, operation: OperationName])[] = [
  ['POST', '/message:send', 'SendMessage'],
  ['POST', '/message:stream', 'SendStreamingMessage'],
  ['POST', '/tasks/{id}:cancel', 'CancelTask'],
  ['POST', '/tasks/{id}:subscribe', 'SubscribeToTask'],
  ['GET', '/tasks/{id}:subscribe', 'SubscribeToTask'],
  ['GET', '/tasks/{id}', 'GetTask'],
  ['GET', '/tasks', 'ListTasks'],
  ['POST', CONFIGS, 'CreateTaskPushNotificationConfig'],
  ['GET', CONFIGS, 'ListTaskPushNotificationConfigs'],
  ['GET', `${CONFIGS}/{id}`, 'GetTaskPushNotificationConfig'],
  ['DELETE', `${CONFIGS}/{id}`, 'DeleteTaskPushNotificationConfig'],
  ['GET', '/extendedAgentCard', 'GetExtendedAgentCard'],
];

/** The standard HTTP+JSON method and path of an operation, below the prefix. */
export function restRouteOf(operation: OperationName, fields: Fields = {}): { method: string; path: string } {
  const [method, template] = REST_ROUTES.find((route) => route[2] === operation) as (typeof REST_ROUTES)[number];
  return { method, path: template.replace(/{(\w+)}/g, (_, name: string) => fields[name] || '-') };
}

/** Gives a prefix one leading slash and no trailing one, as in '/a2a/json'. The root becomes ''. */
export const normalisePrefix = (prefix: string): string => `/${prefix}`.replace(/^\/+/, '/').replace(/\/$/, '');

export interface RouteOptions {
  readonly prefix: string;
  readonly aliases: boolean;
  /** The tenants that the card's interfaces name. */
  readonly declaredTenants: readonly string[];
}

/** Tells an agent's requests from all others, the same way under every HTTP framework. */
export class HttpRoutes {
  private readonly patterns;

  constructor(private readonly options: RouteOptions) {
    const colon = options.aliases ? '(?::|%3[Aa]|/)' : '(?::|%3[Aa])';
    this.patterns = REST_ROUTES.map(([method, template, operation]) => {
      const source = template.replace(':', colon).replace(/{(\w+)}/g, '(?<$1>[^/]+)');
      return { method, operation, pattern: new RegExp(`^${source}$`) };
    });
  }

  match(method: string, url: string, headers: IncomingHttpHeaders): Route | undefined {
    const { prefix, declaredTenants } = this.options;
    if (!url.startsWith(prefix)) return undefined;
    const queryStart = url.indexOf('?');
    const written = url.slice(prefix.length, queryStart < 0 ? undefined : queryStart);
    const path = written.endsWith('/') ? written.slice(0, -1) : written;
    if (path !== '' && path[0] !== '/') return undefined;
    const query = queryStart < 0 ? undefined : new URLSearchParams(url.slice(queryStart));

    if (path === '') return method === 'POST' ? { kind: 'jsonrpc', query } : undefined;
    if (CARD_PATHS.includes(path)) return method === 'GET' || method === 'HEAD' ? { kind: 'card', query } : undefined;
    const direct = this.operationAt(method, path);
    if (direct) return { kind: 'rest', query, ...direct };

    const [, tenant = '', below = ''] = /^\/([^/]+)(.*)$/.exec(path) ?? [];
    const isDeclared = declaredTenants.some((declared) => encodeURIComponent(declared) === tenant);
    // The Java SDK appends the tenant to the JSON-RPC URL too.
    if (below === '') return isDeclared && method === 'POST' ? { kind: 'jsonrpc', query, tenant } : undefined;
    const isLegacy = tenant === 'v1' && !isDeclared && namedVersion(headers, query) !== '1.0';
    const nested = this.operationAt(method, isLegacy && below === '/card' ? '/extendedAgentCard' : below);
    if (!nested) return undefined;
    // Without a prefix, the app's own routes, such as /api/tasks and /v1/tasks/7, would be taken for an agent's.
    if (prefix === '' && !isDeclared && !(isLegacy && namedVersion(headers, query) === '0.3')) return undefined;
    if (isLegacy) return nested.operation === 'ListTasks' ? undefined : { kind: 'legacy-rest', query, ...nested };
    return { kind: 'rest', query, tenant, ...nested };
  }

  private operationAt(method: string, path: string): { operation: OperationName; fields?: Fields } | undefined {
    for (const route of this.patterns) {
      const found = route.method === method && route.pattern.exec(path);
      if (found) return { operation: route.operation, fields: found.groups };
    }
    return undefined;
  }
}
