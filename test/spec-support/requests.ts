import { request as httpRequest } from 'node:http';
import { Injectable, UnauthorizedException } from '@nestjs/common';

/** `Bearer ann` is ann, and `Bearer ann@north` is ann of the tenant north. */
export function userOf(authorization) {
  const [, sub, tenant] = /^Bearer (\w+)(?:@(\w+))?$/.exec(authorization ?? '') ?? [];
  return sub && { sub, tenant };
}

@Injectable()
export class BearerGuard {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    request.user = userOf(request.headers.authorization);
    if (!request.user) throw new UnauthorizedException('No token');
    return request.user.sub !== 'banned';
  }
}

export const as = (name) => ({ authorization: `Bearer ${name}` });

export const message = (text, fields = {}) => ({
  message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...fields },
});

export const rpc = (method, params) => ({ jsonrpc: '2.0', id: 7, method, params });

/** Sends exactly the given path and headers, and resolves at the response's headers. */
export function open(url, { method, body, headers } = {}) {
  const { origin } = new URL(url);
  const payload = body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const all = {
    'a2a-version': '1.0',
    ...(payload !== undefined && { 'content-type': 'application/json' }),
    ...headers,
  };
  return new Promise((resolve, reject) => {
    const options = {
      path: url.slice(origin.length) || '/',
      method: method ?? (payload === undefined ? 'GET' : 'POST'),
      headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    };
    httpRequest(origin, options, resolve).on('error', reject).end(payload);
  });
}

/** A whole response. `events` holds the JSON of each SSE event. */
export async function call(url, options) {
  const response = await open(url, options);
  const text = Buffer.concat(await response.toArray()).toString();
  const isJson = /json/.test(response.headers['content-type'] ?? '') && text !== '';
  const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
  return {
    status: response.statusCode,
    headers: response.headers,
    text,
    json: isJson ? JSON.parse(text) : undefined,
    events,
  };
}

/** The blocks of an SSE response as they arrive: an event's JSON, or a comment's text. */
export async function* blocksOf(response) {
  let pending = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const blocks = (pending + chunk).split('\n\n');
    pending = blocks.pop();
    for (const block of blocks) yield block.startsWith('data: ') ? JSON.parse(block.slice(6)) : block;
  }
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** The HTTP status and the `ErrorInfo` reason of a refusal, on either binding. */
export const refusal = ({ status, json }) => [status, (json?.error?.details ?? json?.error?.data)?.[0]?.reason];
