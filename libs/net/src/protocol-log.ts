import { LRUCache } from 'lru-cache';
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

/** Logs what crosses the wire, as `PROTOCOL …` lines at debug level. Redaction cannot be turned off. */
export class ProtocolLog {
  readonly enabled: boolean;
  private readonly includeBody: boolean;
  private readonly maxBodyChars: number;
  readonly #secrets = new LRUCache<string, true>({ max: MAX_REMEMBERED_SECRETS });

  constructor(
    private readonly logger: A2atLogger,
    { enabled = false, includeBody = true, maxBodyChars = 100_000 }: ProtocolLogOptions = {},
  ) {
    this.enabled = enabled;
    this.includeBody = includeBody;
    this.maxBodyChars = maxBodyChars;
  }

  /**
   * Wraps the dispatcher so that it logs one request, whose headers must be an object and whose body must be text.
   * While the log is off, the dispatcher is returned as it is.
   */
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

  /** Begins the log of an exchange that does not go through undici. Undefined while the log is off. */
  exchange(call: ObservedCall): ProtocolExchange | undefined {
    return this.enabled ? this.begin(call) : undefined;
  }

  private begin(call: ObservedCall): ProtocolExchange {
    const own = call.auth?.secrets ?? [];
    const secrets = [...new Set([...this.#secrets.keys(), ...own])].sort((a, b) => b.length - a.length);
    for (const secret of own) this.#secrets.set(secret, true);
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
