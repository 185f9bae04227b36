import { createHash } from 'node:crypto';
import { agentCardJson } from '../../../protocol/src/index.js';
import type { Endpoint } from './endpoint.js';
import type { HttpExchange } from './http-exchange.js';
import { dualCardJson } from './legacy-card.js';
import { namedVersion } from './service-parameters.js';

const MAX_AGE_SECONDS = 300;

export interface CardResponseOptions {
  readonly legacyCardEnabled: boolean;
  /** False where the card depends on the request's host or on its credentials. */
  readonly isShareable: boolean;
  readonly lastModified: string;
}

export async function sendCard(
  endpoint: Endpoint,
  exchange: HttpExchange,
  options: CardResponseOptions,
): Promise<void> {
  const { request, response, route } = exchange;
  const card = endpoint.publish(endpoint.card, exchange.origin());
  const version = namedVersion(request.headers, route.query);
  const withLegacy = version === '0.3' || (version === '' && options.legacyCardEnabled);
  const text = JSON.stringify(
    await endpoint.sign(withLegacy ? await dualCardJson(card) : agentCardJson(card), exchange.origin()),
  );
  const etag = `"${createHash('sha256').update(text).digest('base64url').slice(0, 22)}"`;
  const headers = {
    etag,
    'last-modified': options.lastModified,
    'cache-control': `${options.isShareable ? 'public' : 'private'}, max-age=${MAX_AGE_SECONDS}`,
    vary: [response.getHeader('vary') ?? [], 'A2A-Version'].flat().join(', '),
  };
  if (request.headers['if-none-match']?.includes(etag)) response.writeHead(304, headers);
  else
    response.writeHead(200, {
      ...headers,
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(text),
    });
  response.end(response.statusCode === 200 && request.method !== 'HEAD' ? text : undefined);
}
