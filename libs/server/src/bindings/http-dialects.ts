import type { IncomingHttpHeaders } from 'node:http';
import { A2A_CONTENT_TYPE } from '@a2a-js/sdk';
import { isRecord } from '../../../protocol/src/index.js';
import type { Route } from './http-routes.js';
import { isOperationName, type OperationName } from './operations.js';
import { Refusal } from './refusals.js';

const JSON_CONTENT_TYPE = 'application/json';

/** How one binding wraps results and refusals. */
export interface Dialect {
  readonly contentType: string;
  /** True where clients can read nothing but a stream, so that a refusal must be sent as one. */
  readonly refusesInStream?: boolean;
  result(json: unknown): unknown;
  refusal(refusal: Refusal): { status: number; json: unknown };
}

const restDialect = (contentType: string): Dialect => ({
  contentType,
  result: (json) => json,
  refusal: (refusal) => ({ status: refusal.httpStatus, json: refusal.toStatus() }),
});

const REST = restDialect(A2A_CONTENT_TYPE);
const REST_AS_PLAIN_JSON = restDialect(JSON_CONTENT_TYPE);
const LEGACY_REST: Dialect = {
  ...REST_AS_PLAIN_JSON,
  refusal: (refusal) => ({
    status: refusal.reason === 'TASK_NOT_CANCELABLE' ? 409 : refusal.httpStatus,
    json: refusal.toJsonRpc({ legacy: true }),
  }),
};

class JsonRpcDialect implements Dialect {
  readonly contentType = JSON_CONTENT_TYPE;

  constructor(
    private readonly id: string | number | null,
    private readonly method: unknown,
  ) {}

  get refusesInStream(): boolean {
    return this.method === 'message/stream' || this.method === 'tasks/resubscribe';
  }

  result(result: unknown): unknown {
    return { jsonrpc: '2.0', id: this.id, result };
  }

  refusal(refusal: Refusal): { status: number; json: unknown } {
    const error = refusal.toJsonRpc({ legacy: isLegacyMethod(this.method) });
    return { status: refusal.jsonRpcHttpStatus, json: { jsonrpc: '2.0', id: this.id, error } };
  }
}

// The id is bounded, since every event of a stream repeats it.
/** @limit The `id` of a JSON-RPC request. */
const MAX_ID_LENGTH = 256;

const isId = (id: unknown): id is string | number =>
  (typeof id === 'string' && id.length <= MAX_ID_LENGTH) || typeof id === 'number';

/** The methods of A2A 0.3 have a slash, and those of 1.0 have none. */
export const isLegacyMethod = (method: unknown): boolean => typeof method === 'string' && method.includes('/');

const LEGACY_OPERATIONS = new Map<unknown, OperationName>([
  ['message/send', 'SendMessage'],
  ['message/stream', 'SendStreamingMessage'],
  ['tasks/get', 'GetTask'],
  ['tasks/cancel', 'CancelTask'],
  ['tasks/resubscribe', 'SubscribeToTask'],
  ['tasks/pushNotificationConfig/set', 'CreateTaskPushNotificationConfig'],
  ['tasks/pushNotificationConfig/get', 'GetTaskPushNotificationConfig'],
  ['tasks/pushNotificationConfig/list', 'ListTaskPushNotificationConfigs'],
  ['tasks/pushNotificationConfig/delete', 'DeleteTaskPushNotificationConfig'],
  ['agent/getAuthenticatedExtendedCard', 'GetExtendedAgentCard'],
]);

/** The operation that a request names, in either version. */
export function operationOf(route: Route, body: unknown): OperationName | undefined {
  if ('operation' in route) return route.operation;
  const method = route.kind === 'jsonrpc' && isRecord(body) ? body.method : undefined;
  return typeof method === 'string' && isOperationName(method) ? method : LEGACY_OPERATIONS.get(method);
}

export function dialectOf(route: Route, headers: IncomingHttpHeaders, body: unknown): Dialect {
  if (route.kind === 'legacy-rest') return LEGACY_REST;
  if (route.kind === 'jsonrpc') {
    const { id, method } = isRecord(body) ? body : {};
    return new JsonRpcDialect(isId(id) ? id : null, method);
  }
  // A caller whose headers name only plain JSON may not know that a2a+json is JSON too.
  const named = `${headers['content-type']} ${headers.accept}`;
  return named.includes(JSON_CONTENT_TYPE) && !named.includes(A2A_CONTENT_TYPE) ? REST_AS_PLAIN_JSON : REST;
}

export function jsonRpcRequestOf(body: unknown): { method: string; params: unknown } {
  if (body === undefined) throw new Refusal('JSON_PARSE', 'The body is empty');
  if (Array.isArray(body)) throw new Refusal('INVALID_REQUEST', 'JSON-RPC batches are not supported');
  const { jsonrpc, id, method, params } = isRecord(body) ? body : {};
  if (jsonrpc !== '2.0' || typeof method !== 'string' || !(id == null || isId(id))) {
    throw new Refusal(
      'INVALID_REQUEST',
      `A JSON-RPC request needs "jsonrpc": "2.0", a method and a plain id of at most ${MAX_ID_LENGTH} characters`,
    );
  }
  return { method, params: params ?? {} };
}

/** The parameters of an HTTP+JSON request: its body or its query, overridden by the fields in its path. */
export function restParamsOf(route: Route & { fields?: object }, method: string | undefined, body: unknown): unknown {
  const given = method === 'POST' ? (body ?? {}) : queryParams(route.query);
  if (!route.fields || !isRecord(given)) return given;
  const fields = Object.entries(route.fields).map(([name, value]) => [name, decodeSegment(String(value))]);
  return { ...given, ...Object.fromEntries(fields) };
}

function queryParams(query: URLSearchParams | undefined): Record<string, unknown> {
  const entries = [...(query ?? [])].flatMap(([name, value]): [string, unknown][] => {
    if (value === '') return [];
    if (name === 'status' && /^\d+$/.test(value)) return [[name, Number(value)]];
    if (name !== 'includeArtifacts' && name !== 'include_artifacts') return [[name, value]];
    if (/^(true|false)$/i.test(value)) return [[name, value.toLowerCase() === 'true']];
    throw new Refusal('INVALID_PARAMS', `${name} must be true or false`, { metadata: { field: name } });
  });
  return Object.fromEntries(entries);
}

export function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch (cause) {
    throw new Refusal('INVALID_PARAMS', 'The path is not correctly percent-encoded', { cause });
  }
}
