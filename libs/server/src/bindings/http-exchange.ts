import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { dialectOf, type Dialect } from './http-dialects.js';
import type { Route } from './http-routes.js';
import type { Refusal } from './refusals.js';
import type { Body } from './request-body.js';
import { activatedExtensions } from './service-parameters.js';

/** One HTTP request to an agent, with its body read. */
export interface HttpExchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly route: Route;
  readonly body: Body;
  /** The scheme and host that the caller used, as far as the app trusts its proxy to tell. */
  origin(): string;
}

export const dialectFor = ({ route, request, body }: HttpExchange): Dialect =>
  dialectOf(route, request.headers, body.json);

export const frame = (json: unknown): string => `data: ${JSON.stringify(json)}\n\n`;
export const errorFrame = (json: unknown): string => `event: error\n${frame(json)}`;

export function sendText(response: ServerResponse, status: number, contentType: string, text: string): void {
  response.writeHead(status, { 'content-type': contentType, 'content-length': Buffer.byteLength(text) });
  response.end(text);
}

export function sendRefusal(exchange: HttpExchange, refusal: Refusal): void {
  const { response } = exchange;
  if (response.headersSent) return void response.end();
  if (refusal.retryAfterSeconds !== undefined) response.setHeader('retry-after', refusal.retryAfterSeconds);
  const dialect = dialectFor(exchange);
  const { status, json } = dialect.refusal(refusal);
  if (status === 200 && dialect.refusesInStream) response.writeHead(status, SSE_HEADERS).end(errorFrame(json));
  else sendText(response, status, dialect.contentType, JSON.stringify(json));
}

export function echoExtensions({ request, response }: HttpExchange, context: ServerCallContext): void {
  const uris = activatedExtensions(context);
  if (!uris) return;
  response.setHeader('A2A-Extensions', uris);
  if (request.headers['x-a2a-extensions']) response.setHeader('X-A2A-Extensions', uris);
}

export const SSE_HEADERS: OutgoingHttpHeaders = {
  'content-type': 'text/event-stream',
  // `no-transform` keeps compressing middleware and proxies from holding events back. nginx heeds `x-accel-buffering`
  // instead.
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};
