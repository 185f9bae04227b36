import type { Dispatcher } from 'undici';
import { networkErrorOf, withAuthQuery, type ProtocolLog } from '../../../net/src/index.js';
import { onAbort } from '../../../platform/src/index.js';
import { A2atError, abortErrorOf } from '../../../protocol/src/index.js';
import { isStreaming, LINGER_MS, type WireRequest } from './binding.js';
import { HttpAnswer } from './http-answer.js';

export type HttpBindingName = 'HTTP+JSON' | 'JSONRPC';

export interface Route {
  readonly method: 'GET' | 'POST';
  /** What follows the path of the interface's URL, with its query. */
  readonly path: string;
  readonly body?: string;
}

// The SDK's own HTTP transports hide SSE comments, drop unknown error reasons and have no slash routes.
export function httpBinding(name: HttpBindingName, dispatcher: Dispatcher, protocolLog: ProtocolLog) {
  let lastId = 0;
  const rpcRoute = ({ operation: method, params }: WireRequest): Route => ({
    method: 'POST',
    path: '',
    body: JSON.stringify({ jsonrpc: '2.0', id: ++lastId, method, params }),
  });
  const routeOf = name === 'JSONRPC' ? rpcRoute : restRoute;
  return (request: WireRequest, { method, path: below, body } = routeOf(request)): Promise<void> => {
    const { operation, auth, fields } = request;
    const url = withAuthQuery(request.url, auth);
    const base = below ? url.pathname.replace(/\/+$/, '') : url.pathname;
    const path = base + below + (below.includes('?') ? url.search.replace('?', '&') : url.search);
    const asksForStream = isStreaming(operation);
    const headers = {
      accept: asksForStream ? 'text/event-stream' : 'application/a2a+json, application/json',
      ...(body && { 'content-type': 'application/json' }),
      ...request.headers,
      ...auth.headers,
    };
    const options = { origin: url.origin, method, path, headers, body };
    return exchange(
      protocolLog.observe(dispatcher, { auth, fields, asksForStream }),
      options,
      request,
      name === 'JSONRPC',
    );
  };
}

function restRoute({ operation, params, actionStyle }: WireRequest): Route {
  const { tenant, id, ...rest } = params as Record<string, string | undefined>;
  const base = tenant ? `/${encodeURIComponent(tenant)}` : '';
  const action = actionStyle === 'slash' ? '/' : ':';
  const task = `/tasks/${encodeURIComponent(id ?? '')}`;
  const post = (path: string): Route => ({ method: 'POST', path: base + path, body: JSON.stringify(rest) });
  const get = (path: string): Route => {
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries(rest)) if (value !== undefined) query.set(key, value);
    return { method: 'GET', path: base + path + (query.size > 0 ? `?${query.toString()}` : '') };
  };
  switch (operation) {
    case 'SendMessage':
      return post(`/message${action}send`);
    case 'SendStreamingMessage':
      return post(`/message${action}stream`);
    case 'SubscribeToTask':
      return post(`${task}${action}subscribe`);
    case 'CancelTask':
      return post(`${task}${action}cancel`);
    case 'GetTask':
      return get(task);
    case 'ListTasks':
      return get('/tasks');
    case 'GetExtendedAgentCard':
      return get('/extendedAgentCard');
  }
}

function exchange(
  dispatcher: Dispatcher,
  options: Dispatcher.DispatchOptions,
  request: WireRequest,
  isRpc: boolean,
): Promise<void> {
  const { agent, signal } = request;
  return new Promise((resolve, reject) => {
    let connection: Dispatcher.DispatchController | undefined;
    let answer: HttpAnswer | undefined;
    let linger: NodeJS.Timeout | undefined;
    let failure: Error | undefined;
    let settled = false;
    const settle = (error?: unknown) => {
      if (settled) return;
      settled = true;
      stopWatching();
      if (error === undefined) return resolve();
      failure = error as Error;
      reject(failure);
      connection?.abort(failure);
    };
    const guarded = (action: () => void) => {
      try {
        if (!settled) action();
      } catch (error) {
        settle(error);
      }
    };
    if (signal.aborted) return reject(abortErrorOf(signal));
    const stopWatching = onAbort(signal, () => settle(abortErrorOf(signal)));

    dispatcher.dispatch(options, {
      onRequestStart(controller) {
        connection = controller;
        if (failure) controller.abort(failure);
        guarded(() => request.beforeWrite?.());
      },
      onResponseStart(_controller, status, headers) {
        answer = new HttpAnswer(request, { status, headers, isRpc });
      },
      onResponseData: (controller, chunk) =>
        guarded(() => {
          request.onActivity?.();
          if (!answer?.read(chunk)) return;
          settle();
          const hangUp = () => controller.abort(new A2atError('net.closed', 'The rest of the answer is not needed'));
          linger = setTimeout(hangUp, LINGER_MS).unref();
        }),
      onResponseEnd() {
        clearTimeout(linger);
        connection = undefined;
        guarded(() => answer?.end());
        settle();
      },
      onResponseError(_controller, error) {
        clearTimeout(linger);
        connection = undefined;
        const peer = `agent ${JSON.stringify(agent)} at ${String(options.origin)}`;
        if (!settled) settle(answer?.refusal() ?? networkErrorOf(error, peer));
      },
    });
  });
}
