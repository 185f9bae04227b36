import type { Dispatcher } from 'undici';
import type { A2atLogger } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import { ProtocolExchange, type ObservedCall } from './protocol-exchange.js';

export interface ProtocolLogOptions {
  /** Off by default. */
  readonly enabled?: boolean;
  /** On by default. */
  readonly includeBody?: boolean;
  /** The bound of one body or SSE frame: bytes collected, and characters written. 100,000 by default. */
  readonly maxBodyChars?: number;
}

// A peer may repeat a token of an earlier request, such as in a task that is polled after a new login.
const MAX_REMEMBERED_SECRETS = 64;

/** What crosses the wire, as `PROTOCOL …` lines at debug level. Redaction has no switch. */
export class ProtocolLog {
  readonly enabled: boolean;
  private readonly includeBody: boolean;
  private readonly maxBodyChars: number;
  readonly #secrets = new Set<string>();

  constructor(
    private readonly logger: A2atLogger,
    { enabled = false, includeBody = true, maxBodyChars = 100_000 }: ProtocolLogOptions = {},
  ) {
    if (!Number.isInteger(maxBodyChars) || maxBodyChars < 1) {
      throw new A2atError('config.invalid', "The PROTOCOL log's maxBodyChars must be a whole number from 1");
    }
    this.enabled = enabled;
    this.includeBody = includeBody;
    this.maxBodyChars = maxBodyChars;
  }

  /** The dispatcher for one request, by `fetch` or `request`. When the log is off, it is the given one. */
  observe(dispatcher: Dispatcher, call: ObservedCall): Dispatcher {
    if (!this.enabled) return dispatcher;
    return dispatcher.compose((dispatch) => (options, handler) => {
      const exchange = this.begin(call);
      exchange.request(options.method, `${String(options.origin)}${options.path}`, headerMapOf(options.headers));
      return dispatch({ ...options, body: observedBody(options.body, exchange) }, observedHandler(handler, exchange));
    });
  }

  /** For a transport that is not undici. Undefined when the log is off. */
  exchange(call: ObservedCall): ProtocolExchange | undefined {
    return this.enabled ? this.begin(call) : undefined;
  }

  private begin(call: ObservedCall): ProtocolExchange {
    const own = call.auth?.secrets ?? [];
    const secrets = [...new Set([...this.#secrets, ...own])].sort((a, b) => b.length - a.length);
    for (const secret of own) {
      this.#secrets.delete(secret);
      this.#secrets.add(secret);
    }
    for (const oldest of [...this.#secrets].slice(0, -MAX_REMEMBERED_SECRETS)) this.#secrets.delete(oldest);
    const { logger, includeBody, maxBodyChars } = this;
    return new ProtocolExchange({ logger, includeBody, maxBodyChars, secrets }, call);
  }
}

type Body = Dispatcher.DispatchOptions['body'];

function headerMapOf(headers: Dispatcher.DispatchOptions['headers']): Record<string, unknown> {
  if (!headers || !(Symbol.iterator in headers)) return headers ?? {};
  const flat = [...(headers as Iterable<unknown>)].flat();
  return Object.fromEntries(flat.flatMap((name, index) => (index % 2 ? [] : [[String(name), flat[index + 1]]])));
}

function observedBody(body: Body, exchange: ProtocolExchange): Body {
  if (typeof body === 'string' || body instanceof Uint8Array) {
    exchange.bytes('request', body);
    exchange.endOfBody('request');
  } else if (body && Symbol.asyncIterator in body) {
    // `fetch` hands over its body as an async iterable, which undici takes although its types leave it out.
    return observedChunks(body, exchange) as unknown as Body;
  }
  return body;
}

async function* observedChunks(body: AsyncIterable<Uint8Array | string>, exchange: ProtocolExchange) {
  for await (const chunk of body) {
    exchange.bytes('request', chunk);
    yield chunk;
  }
  exchange.endOfBody('request');
}

function observedHandler(handler: Dispatcher.DispatchHandler, exchange: ProtocolExchange): Dispatcher.DispatchHandler {
  return {
    onRequestStart: (...args) => handler.onRequestStart?.(...args),
    onRequestUpgrade: (...args) => handler.onRequestUpgrade?.(...args),
    onResponseStart(controller, status, headers, statusMessage) {
      exchange.response(status, headers);
      handler.onResponseStart?.(controller, status, headers, statusMessage);
    },
    onResponseData(controller, chunk) {
      exchange.bytes('response', chunk);
      handler.onResponseData?.(controller, chunk);
    },
    onResponseEnd(controller, trailers) {
      exchange.end();
      handler.onResponseEnd?.(controller, trailers);
    },
    onResponseError(controller, error) {
      exchange.end(error);
      handler.onResponseError?.(controller, error);
    },
  };
}
