import {
  authHeadersOf,
  ClientTls,
  longestFirst,
  requestText,
  TlsDispatcher,
  type HttpAuthProvider,
} from '../../net/src/index.js';
import { callHost, defaultLogger, redactError, withAbortScope } from '../../platform/src/index.js';
import { A2atError, jsonOf } from '../../protocol/src/index.js';
import { refusalOf } from './center-errors.js';
import { baseUrlOf, policyOf, type CenterAddress } from './center-options.js';

/** @limit A center's answer. */
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;

export interface CenterRequest {
  /** Completes "Cannot …" in an error. */
  readonly action: string;
  readonly method: string;
  /** Below the center's URL, already encoded. */
  readonly path: string;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /**
   * After a 401, `notify` tells the provider. `retry` also sends the request once more if the provider asks for that.
   */
  readonly onUnauthorized?: 'notify' | 'retry';
}

/** Authenticated JSON requests to one center. */
export class CenterConnection {
  readonly baseUrl: string;
  readonly tls: ClientTls;
  readonly dispatcher: TlsDispatcher;

  constructor(
    private readonly center: string,
    address: CenterAddress,
  ) {
    this.baseUrl = baseUrlOf(address.url, center);
    this.tls = new ClientTls(policyOf(address), address.logger ?? defaultLogger, center, address.proxy);
    this.dispatcher = new TlsDispatcher(this.tls);
  }

  /**
   * Resolves with the JSON of a 2xx response, or undefined if its body is not JSON. One deadline covers the login, the
   * request and its retry.
   */
  request(auth: HttpAuthProvider, request: CenterRequest): Promise<unknown> {
    const { action, timeoutMs, onUnauthorized } = request;
    const url = new URL(this.baseUrl + request.path);
    const timeoutError = () =>
      new A2atError('net.timeout', `Cannot ${action}: no answer from ${this.center} within ${timeoutMs} ms`);

    return withAbortScope({ parents: [request.signal], timeoutMs, timeoutError }, async (signal) => {
      const secrets = [...(auth.loginSecrets?.() ?? [])];
      for (let mayRetry = onUnauthorized === 'retry'; ; mayRetry = false) {
        const given = await this.askProvider(() => auth.headers(new URL(url), { signal }), signal);
        const checked = authHeadersOf(given ?? {}, 'The HttpAuthProvider');
        secrets.push(...checked.secrets);
        const response = await this.send(url, request, checked.headers, signal);
        if (response.status >= 200 && response.status < 300) return jsonOf(response.text);
        const tellsProvider = response.status === 401 && onUnauthorized !== undefined;
        const wantsRetry =
          tellsProvider && (await this.askProvider(() => auth.onUnauthorized?.(new URL(url), given), signal));
        if (!wantsRetry || !mayRetry) throw refusalOf(this.center, action, response, longestFirst(secrets));
      }
    });
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private send(url: URL, request: CenterRequest, auth: Readonly<Record<string, string>>, signal: AbortSignal) {
    const { method, body, contentType = 'application/json' } = request;
    return requestText(this.dispatcher, {
      peer: this.center,
      url,
      method,
      headers: { accept: 'application/json', ...(body !== undefined && { 'content-type': contentType }), ...auth },
      body: JSON.stringify(body),
      signal,
      timeoutMs: request.timeoutMs,
      maxBytes: MAX_ANSWER_BYTES,
    });
  }

  private askProvider<T>(callback: () => T | Promise<T>, signal: AbortSignal): Promise<T> {
    signal.throwIfAborted();
    const message = `The HttpAuthProvider of ${this.center} failed`;
    const wrap = (cause: unknown) => new A2atError('auth.provider_failed', message, { cause: redactError(cause) });
    return callHost(callback, signal, wrap);
  }
}
