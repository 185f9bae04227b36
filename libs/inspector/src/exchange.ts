import type { IncomingMessage, ServerResponse } from 'node:http';
import { A2atError, type Caller } from '../../protocol/src/index.js';

/** One request that the guards have let in. */
export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly query: URLSearchParams;
  /** Absent on loopback, where no guard identifies anybody. */
  readonly viewer: Caller | undefined;
  /** What the framework's parser made of the body, if it has one. */
  readonly body: unknown;
}

export interface Route {
  readonly method: 'GET' | 'POST';
  /** Below the inspector's path. */
  readonly path: string;
  readonly answer: (exchange: Exchange) => Promise<void> | void;
}

export const SAFE_HEADERS = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
};

export const badRequest = (message: string) => new A2atError('inspector.invalid_request', message);

/**
 * Refuses an action that another site made, with which a browser would send cookies and Basic credentials. A browser
 * makes a preflight request before it sends JSON across sites, but the app's CORS settings may allow that, so the
 * request's own headers are checked too.
 */
export function checkSameOrigin({ headers }: IncomingMessage): void {
  const { origin, host = headers[':authority'], 'sec-fetch-site': site } = headers;
  const isOurs = site ? site === 'same-origin' : !origin || origin.replace(/^https?:\/\//, '') === host;
  if (!isOurs) throw new A2atError('inspector.cross_site', 'Another site cannot act on runs');
  if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '')) {
    throw badRequest('Send an action as application/json');
  }
}
