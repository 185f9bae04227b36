import type { Dispatcher } from 'undici';
import { abortable, withAbortScope } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import { networkErrorOf } from './network-error.js';

export interface TextRequest {
  /** Who is called, for error messages: "the registry center". */
  readonly peer: string;
  readonly url: URL;
  readonly method: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal?: AbortSignal;
  /** Covers connecting, waiting and reading the whole body. */
  readonly timeoutMs: number;
  readonly maxBytes: number;
}

export interface TextResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly text: string;
}

/**
 * Sends one request and reads its whole response. It resolves for any status, a redirect included, and rejects with a
 * `net.*` error or the reason of an abort.
 */
export function requestText(dispatcher: Dispatcher, request: TextRequest): Promise<TextResponse> {
  const { url, timeoutMs } = request;
  const peer = `${request.peer} at ${url.origin}`;
  const timeoutError = () => new A2atError('net.timeout', `No answer from ${peer} within ${timeoutMs} ms`);
  return withAbortScope({ parents: [request.signal], timeoutMs, timeoutError }, async (signal) => {
    try {
      signal.throwIfAborted();
      // undici looks at the signal only once it has a connection.
      return await abortable(exchange(dispatcher, { ...request, peer, signal }), signal);
    } catch (error) {
      throw networkErrorOf(error, peer);
    }
  });
}

async function exchange(dispatcher: Dispatcher, request: TextRequest): Promise<TextResponse> {
  const { peer, url, method, headers, body, signal, maxBytes } = request;
  const path = url.pathname + url.search;
  const response = await dispatcher.request({ origin: url.origin, path, method, headers, body, signal });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response.body as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw new A2atError('net.too_large', `The answer of ${peer} is over ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  return { status: response.statusCode, headers: response.headers, text };
}

/** An http or https URL without user info, or undefined. */
export function httpUrlOf(text: unknown): URL | undefined {
  const url = typeof text === 'string' && URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

export const isLoopback = (url: URL) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
