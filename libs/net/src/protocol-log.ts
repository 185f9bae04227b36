import type { Dispatcher } from 'undici';
import type { A2atLogger } from '../../platform/src/index.js';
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
/** @limit The secrets of earlier requests that the PROTOCOL log still masks. */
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
    this.enabled = enabled;
    this.includeBody = includeBody;
    this.maxBodyChars = maxBodyChars;
  }

  /** The dispatcher for one request, whose headers are an object and whose body is text. When the log is off, it is the given one. */
  observe(dispatcher: Dispatcher, call: ObservedCall): Dispatcher {
    if (!this.enabled) return dispatcher;
    return dispatcher.compose((dispatch) => (options, handler) => {
      const exchange = this.begin(call);
      const { method, origin, path, headers, body } = options;
      exchange.request(method, `${String(origin)}${path}`, { ...(headers as Record<string, string>) });
      if (typeof body === 'string') exchange.bytes('request', Buffer.from(body));
      exchange.endOfBody('request');
      return dispatch(options, observedHandler(handler, exchange));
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

function observedHandler(handler: Dispatcher.DispatchHandler, exchange: ProtocolExchange): Dispatcher.DispatchHandler {
  return {
    onRequestStart: (...args) => handler.onRequestStart?.(...args),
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
