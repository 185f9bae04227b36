import type { IncomingMessage, ServerResponse } from 'node:http';
import { Refused, type FrameSink, type Params, type ScriptedRefusal } from './scripted-agent-tasks.js';

/** A request as the agent received it. */
export interface ScriptedRequest {
  /** A2A's name for it, such as `SendStreamingMessage` or `CancelTask`; else `Login`, `GetAgentCard` or `Unknown`. */
  readonly operation: string;
  /** The binding that it came over. */
  readonly binding: 'HTTP+JSON' | 'JSONRPC' | 'GRPC';
  /** The HTTP method. */
  readonly method: string;
  /** The request's path. */
  readonly path: string;
  /** The headers, with names in lower case. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  /** The body, the query and the task id of the path, together. */
  readonly params: Params;
}

/** Answers a request through the sink, or rejects with Refused. */
export type Serve = (request: ScriptedRequest, sink: FrameSink) => Promise<void>;

export interface HttpRoutes {
  readonly pathPrefix: string;
  readonly actionSeparator: ':' | '/';
  readonly loginPath: string | undefined;
}

const RPC_CODES: Record<string, number> = {
  TASK_NOT_FOUND: -32001,
  TASK_NOT_CANCELABLE: -32002,
  UNSUPPORTED_OPERATION: -32004,
  INVALID_PARAMS: -32602,
};

const STATUS_NAMES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  501: 'UNIMPLEMENTED',
  503: 'UNAVAILABLE',
};

export const statusNameOf = (status: number) => STATUS_NAMES[status] ?? 'INTERNAL';
export const isStreaming = (operation: string) => ['SendStreamingMessage', 'SubscribeToTask'].includes(operation);

export function refusalOf(error: unknown): ScriptedRefusal & { message: string } {
  return error instanceof Refused
    ? { ...error.refusal, message: error.message }
    : { status: 500, message: String(error) };
}

export async function serveHttp(
  incoming: IncomingMessage,
  response: ServerResponse,
  routes: HttpRoutes,
  serve: Serve,
): Promise<void> {
  let rpc: object | undefined;
  try {
    const body = await bodyOf(incoming);
    const request = requestOf(incoming, body, routes);
    if (request.binding === 'JSONRPC') rpc = { jsonrpc: '2.0', id: body.id };
    await serve(request, (frame, last) => {
      const payload = rpc ? { ...rpc, result: frame } : frame;
      if (!isStreaming(request.operation)) return writeJson(response, 200, payload);
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      response[last ? 'end' : 'write'](`data: ${JSON.stringify(payload)}\n\n`);
    });
  } catch (error) {
    refuse(response, refusalOf(error), rpc);
  }
}

async function bodyOf(incoming: IncomingMessage): Promise<Params> {
  let text = '';
  for await (const chunk of incoming.setEncoding('utf8')) text += chunk as string;
  if (incoming.headers['content-type']?.includes('urlencoded')) return Object.fromEntries(new URLSearchParams(text));
  return text ? (JSON.parse(text) as Params) : {};
}

function requestOf(
  { method = '', url = '', headers }: IncomingMessage,
  body: Params,
  routes: HttpRoutes,
): ScriptedRequest {
  const { pathname, searchParams } = new URL(url, 'http://agent');
  const request = { binding: 'HTTP+JSON', method, path: url, headers, params: body } as const;
  if (pathname === routes.loginPath) return { ...request, operation: 'Login' };
  if (pathname === '/.well-known/agent-card.json') return { ...request, operation: 'GetAgentCard' };
  if (!pathname.startsWith(routes.pathPrefix)) return { ...request, operation: 'Unknown' };

  const route = `${method} ${pathname.slice(routes.pathPrefix.length)}`;
  if (route === 'POST ' || route === 'POST /') {
    return { ...request, binding: 'JSONRPC', operation: String(body.method), params: (body.params ?? {}) as Params };
  }
  const action = routes.actionSeparator;
  const patterns = {
    SendMessage: `POST /message${action}send`,
    SendStreamingMessage: `POST /message${action}stream`,
    CancelTask: `POST /tasks/([^/:]+)${action}cancel`,
    SubscribeToTask: `(?:GET|POST) /tasks/([^/:]+)${action}subscribe`,
    GetTask: 'GET /tasks/([^/:]+)',
    ListTasks: 'GET /tasks',
  };
  for (const [operation, pattern] of Object.entries(patterns)) {
    const [matched, id] = new RegExp(`^${pattern}$`).exec(route) ?? [];
    if (!matched) continue;
    const params = { ...body, ...Object.fromEntries(searchParams), ...(id && { id: decodeURIComponent(id) }) };
    return { ...request, operation, params };
  }
  return { ...request, operation: 'Unknown' };
}

function refuse(response: ServerResponse, refusal: ScriptedRefusal, rpc: object | undefined): void {
  const { status, reason, message, metadata, retryAfter } = refusal;
  const info = { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason, domain: 'a2a-protocol.org', metadata };
  const details = reason ? [info] : [];
  const code = RPC_CODES[reason ?? ''];
  if (retryAfter) response.setHeader('retry-after', retryAfter);
  if (rpc && code) return writeJson(response, 200, { ...rpc, error: { code, message, data: details } });
  writeJson(response, status, { error: { code: status, status: statusNameOf(status), message, details } });
}

function writeJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
