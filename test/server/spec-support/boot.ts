import 'reflect-metadata';
import { request as httpRequest } from 'node:http';
import { Module, UnauthorizedException, Injectable } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { A2atModule } from '../../../libs/nest/src/a2at.module.js';
import { ServedAgents } from '../../../libs/nest/src/server/index.js';

export const PLATFORMS = ['express', 'fastify'];

/** The module, reading nothing ambient. */
export const a2at = (server = {}) =>
  A2atModule.forRoot({ configFile: false, ignoreEnv: true, server: { shutdownGraceSeconds: 0, ...server } });

/** Boots an app on a loopback port. `setUp` gets the app before it initialises, and `override` the module's builder. */
export async function boot({ platform = 'express', server, module, setUp, override, fastify, ...metadata }) {
  @Module({ ...metadata, imports: [a2at(server), ...(metadata.imports ?? [])] })
  class AppModule {}

  const builder = Test.createTestingModule({ imports: [module ?? AppModule] });
  override?.(builder);
  const lines = [];
  const keep = (line) => lines.push(String(line));
  const logger = { log: () => undefined, warn: keep, error: keep };
  const compiled = await builder.compile();
  const app =
    platform === 'fastify'
      ? compiled.createNestApplication(new FastifyAdapter(fastify), { logger })
      : compiled.createNestApplication({ logger });
  await setUp?.(app);
  await app.listen(0, '127.0.0.1');
  const origin = await app.getUrl();
  const grpcPort = app.get(ServedAgents).agents[0]?.grpcPort;
  return { app, origin, base: `${origin}/a2a/json`, grpcPort, lines, close: () => app.close() };
}

/** A `boot` whose apps close after each test. */
export function bootEach(defaults = {}) {
  const hosts = [];
  afterEach(() => Promise.all(hosts.splice(0).map((host) => host.close())));
  return async (options = {}) => {
    const host = await boot({ ...defaults, ...options });
    hosts.push(host);
    return host;
  };
}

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

export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}

/** The HTTP status and the `ErrorInfo` reason of a refusal, on either binding. */
export const refusal = ({ status, json }) => [status, (json?.error?.details ?? json?.error?.data)?.[0]?.reason];
