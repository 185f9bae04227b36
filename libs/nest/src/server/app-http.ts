import type { IncomingMessage, ServerResponse } from 'node:http';
import type { CallerRequest } from '../../../config/src/sections/http.js';

/** Express's request, or Fastify's with Node's under `raw`. */
export interface AppRequest extends CallerRequest {
  readonly raw?: IncomingMessage;
  readonly protocol?: string;
  readonly host?: string;
  body?: unknown;
  rawBody?: Buffer;
}

/** Express's response, or Fastify's reply. */
export interface AppResponse {
  readonly raw?: ServerResponse;
  getHeaders(): Record<string, string | number | string[] | undefined>;
  hijack?(): void;
}
