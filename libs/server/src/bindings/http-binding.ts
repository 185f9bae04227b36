import type { ServerResponse } from 'node:http';
import { StreamResponse } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { httpSection } from '../../../config/src/sections/http.js';
import type { ValuesOf } from '../../../config/src/setting.js';
import { observe, type Observation } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { sendCard } from './card-response.js';
import type { Endpoint } from './endpoint.js';
import { decodeSegment, isLegacyMethod, jsonRpcRequestOf, restParamsOf, type Dialect } from './http-dialects.js';
import { dialectFor, echoExtensions, sendJson, sendRefusal, SSE_HEADERS, type HttpExchange } from './http-exchange.js';
import { callLegacyJsonRpc, LegacyCall, serveLegacyRest } from './legacy.js';
import { drained, flush, isFull, OpenResponses } from './open-responses.js';
import { decodeRequest, isOperationName, OPERATIONS, type Call, type Events, type Operation } from './operations.js';
import { Refusal, refusalOf } from './refusals.js';
import { checkVersion, contextOf, namedVersion } from './service-parameters.js';
import { checkWireTypes } from './wire-types.js';

export type HttpBindingOptions = ValuesOf<typeof httpSection>;

interface Stream<T> {
  readonly events: Events<T>;
  readonly context: ServerCallContext;
  readonly toJSON: (event: T) => unknown;
  readonly release: () => void;
}

const eventJson = (event: StreamResponse) => StreamResponse.toJSON(event);
const frame = (json: unknown) => `data: ${JSON.stringify(json)}\n\n`;

/** Serves one agent over HTTP+JSON and JSON-RPC, on Node's own request and response. */
export class HttpBinding {
  private readonly responses: OpenResponses;
  private readonly startedAt = new Date().toUTCString();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: HttpBindingOptions,
  ) {
    this.responses = new OpenResponses(options.heartbeatIntervalSeconds * 1000);
  }

  /** Answers a request that the guards let in. Resolves once the answer, or its first event, is written; never rejects. */
  serve(exchange: HttpExchange, caller: Caller): Promise<void> {
    if (exchange.route.kind === 'card') return this.serveCard(exchange);
    if (exchange.request.socket.destroyed) return Promise.resolve();
    this.responses.add(exchange.response);
    return this.observed(exchange, (observation) =>
      this.dispatch(exchange, caller).catch((error: unknown) => this.fail(exchange, error, observation)),
    );
  }

  /** Answers a request that the guards turned away. */
  refuse(exchange: HttpExchange, error: unknown): void {
    void this.observed(exchange, (observation) => Promise.resolve(this.fail(exchange, error, observation)));
  }

  serveCard(exchange: HttpExchange): Promise<void> {
    const { legacyCardEnabled, publicUrl, cardGuarded } = this.options;
    const options = { legacyCardEnabled, isShareable: !!publicUrl && !cardGuarded, lastModified: this.startedAt };
    return sendCard(this.endpoint, exchange, options).catch((error: unknown) => this.refuse(exchange, error));
  }

  /** Call it once the agent's server has ended its streams. Afterwards no response of ours holds a connection. */
  close(): Promise<void> {
    return this.responses.close();
  }

  private observed(exchange: HttpExchange, work: (observation: Observation) => Promise<void>): Promise<void> {
    const { route, body, request } = exchange;
    const method = 'operation' in route ? route.operation : (body.json as { method?: unknown } | undefined)?.method;
    const labels = {
      'a2at.agent': this.endpoint.card.name,
      'a2at.binding': route.kind === 'jsonrpc' ? 'JSONRPC' : 'HTTP+JSON',
      'a2at.operation': typeof method === 'string' && isOperationName(method) ? method : 'other',
    };
    return observe('request', { labels, incomingHeaders: request.headers }, work);
  }

  private fail(exchange: HttpExchange, error: unknown, observation: Observation): void {
    const refusal = refusalOf(error, this.endpoint.logger);
    observation.fail(refusal.code);
    if (refusal.httpStatus === 401) this.challenge(exchange.response);
    sendRefusal(exchange, refusal);
  }

  /** Names the card's HTTP authentication schemes, unless a guard has. */
  private challenge(response: ServerResponse): void {
    if (response.headersSent || response.hasHeader('www-authenticate')) return;
    const names = Object.values(this.endpoint.card.securitySchemes).flatMap(({ scheme }) => {
      if (scheme?.$case === 'httpAuthSecurityScheme') return scheme.value.scheme.match(/^[\w-]+$/) ?? [];
      return scheme?.$case === 'oauth2SecurityScheme' || scheme?.$case === 'openIdConnectSecurityScheme'
        ? 'Bearer'
        : [];
    });
    if (names.length > 0)
      response.setHeader(
        'www-authenticate',
        [...new Set(names)].map((name) => `${name} realm="a2a"`),
      );
  }

  private async dispatch(exchange: HttpExchange, caller: Caller): Promise<void> {
    const { route, body, request } = exchange;
    if (body.refusal) throw body.refusal;
    const version = namedVersion(request.headers, route.query);
    if ('operation' in route) {
      checkVersion(version, route.kind === 'rest' ? '1.0' : '0.3');
      if (route.kind === 'legacy-rest') return this.legacyRest(exchange, route, caller);
      return this.perform(
        exchange,
        caller,
        OPERATIONS[route.operation],
        restParamsOf(route, request.method, body.json),
      );
    }
    const { method, params } = jsonRpcRequestOf(body.json);
    if (isLegacyMethod(method) && version !== '1.0') {
      checkVersion(version, '0.3');
      checkWireTypes(params);
      return this.legacyJsonRpc(exchange, caller);
    }
    checkVersion(version, '1.0');
    if (!isOperationName(method)) throw new Refusal('METHOD_NOT_FOUND', 'Method not found');
    return this.perform(exchange, caller, OPERATIONS[method], params);
  }

  private async perform(exchange: HttpExchange, caller: Caller, operation: Operation, params: unknown): Promise<void> {
    const request = decodeRequest(operation, params);
    const { tenant } = exchange.route;
    const context = contextOf(caller, exchange.request.headers, '1.0', [
      tenant && decodeSegment(tenant),
      request.tenant,
    ]);
    const call = this.callOf(exchange, context);
    if (operation.stream) return this.openStream(exchange, streamOf(operation.stream(request, call), context));
    this.answer(exchange, context, operation.toJSON(await operation.call(request, call), request));
  }

  private callOf(exchange: HttpExchange, context: ServerCallContext): Call {
    const { endpoint } = this;
    return { handler: endpoint.handler, context, publish: (card) => endpoint.publish(card, exchange.origin()) };
  }

  private answer(exchange: HttpExchange, context: ServerCallContext, json: unknown): void {
    const dialect = dialectFor(exchange);
    echoExtensions(exchange, context);
    sendJson(exchange.response, 200, dialect.contentType, dialect.result(json));
  }

  private async openStream<T>(exchange: HttpExchange, stream: Stream<T>): Promise<void> {
    const { response } = exchange;
    // A refusal comes with the first event, while a plain error response is still possible.
    const pending = stream.events.next();
    response.on('close', stream.release);
    const first = await pending;
    if (!this.responses.has(response)) return stream.release();
    const dialect = dialectFor(exchange);
    const text = first.done ? '' : frame(dialect.result(stream.toJSON(first.value)));
    echoExtensions(exchange, stream.context);
    response.writeHead(200, SSE_HEADERS);
    response.write(text);
    this.responses.keepAlive(response);
    void this.pump(response, dialect, stream);
  }

  private async pump<T>(response: ServerResponse, dialect: Dialect, { events, toJSON }: Stream<T>): Promise<void> {
    try {
      for (;;) {
        if (isFull(response)) await this.drained(response);
        const next = await events.next();
        if (next.done || !this.responses.has(response)) break;
        response.write(frame(dialect.result(toJSON(next.value))));
      }
    } catch (error) {
      response.write(`event: error\n${frame(dialect.refusal(refusalOf(error, this.endpoint.logger)).json)}`);
    }
    response.end();
  }

  private drained(response: ServerResponse): Promise<void> {
    return drained(response, this.options.stalledStreamTimeoutSeconds * 1000, () => response.destroy());
  }

  private legacyCall(exchange: HttpExchange, caller: Caller): LegacyCall {
    const { tenant } = exchange.route;
    const context = contextOf(caller, exchange.request.headers, '0.3', [tenant && decodeSegment(tenant)]);
    return new LegacyCall(this.callOf(exchange, context), this.endpoint.logger);
  }

  private async legacyJsonRpc(exchange: HttpExchange, caller: Caller): Promise<void> {
    const legacy = this.legacyCall(exchange, caller);
    const { context } = legacy.call;
    const answer = await callLegacyJsonRpc(legacy, exchange.body.json);
    if ('result' in answer) return this.answer(exchange, context, answer.result);
    const stream: Stream<{ result?: unknown }> = {
      events: answer,
      context,
      toJSON: ({ result }) => result,
      release: () => legacy.release(),
    };
    await this.openStream(exchange, stream).catch((error: unknown) => {
      throw legacy.refusal ?? error;
    });
  }

  private legacyRest(exchange: HttpExchange, route: Parameters<typeof serveLegacyRest>[1], caller: Caller) {
    const { request, response, body } = exchange;
    checkWireTypes(body.json);
    const legacy = this.legacyCall(exchange, caller);
    legacy.beforeEvent = () => {
      if (!this.responses.has(response)) return void legacy.release();
      flush(response);
      this.responses.keepAlive(response);
      return isFull(response) ? this.drained(response) : undefined;
    };
    response.on('close', () => legacy.release());
    return serveLegacyRest(legacy, route, { request, response, json: body.json });
  }
}

// Apart from its caller, so that an idle stream keeps no request in memory.
function streamOf(events: Events, context: ServerCallContext): Stream<StreamResponse> {
  return { events, context, toJSON: eventJson, release: () => void events.return().catch(() => undefined) };
}
