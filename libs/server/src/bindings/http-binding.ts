import type { ServerResponse } from 'node:http';
import { StreamResponse } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { httpSection } from '../../../config/src/sections/http.js';
import type { ValuesOf } from '../../../config/src/setting.js';
import { observe, type Holding, type Observation } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import { holderOf } from '../call-context.js';
import { sendCard } from './card-response.js';
import { callOf, type Endpoint } from './endpoint.js';
import {
  decodeSegment,
  isLegacyMethod,
  jsonRpcRequestOf,
  operationOf,
  restParamsOf,
  type Dialect,
} from './http-dialects.js';
import {
  dialectFor,
  echoExtensions,
  errorFrame,
  frame,
  sendRefusal,
  sendText,
  SSE_HEADERS,
  type HttpExchange,
} from './http-exchange.js';
import { dualCardJson, hasStrictReaders } from './legacy-card.js';
import { LEGACY_REST_ANSWERS, legacyRestCard, legacyRestEvent, paramsFromLegacyRest } from './legacy-rest.js';
import { callLegacyJsonRpc, LegacyCall, legacyJsonRpcEvent } from './legacy.js';
import { drained, isFull, OpenResponses } from './open-responses.js';
import {
  decodeRequest,
  extendedCardJson,
  isOperationName,
  OPERATIONS,
  type Call,
  type Events,
  type Operation,
  type OperationName,
} from './operations.js';
import { Refusal, refusalOf } from './refusals.js';
import { checkVersion, contextOf, namedVersion } from './service-parameters.js';
import { holdAnswer, isReadOperation, MIN_HELD_BYTES, onceOver, releaseOnceRead } from './unread-answers.js';
import { assignBody, noMemory } from './uploads.js';
import { checkWireTypes } from './wire-types.js';

export type HttpBindingOptions = ValuesOf<typeof httpSection>;

interface Stream<T> {
  readonly events: Events<T>;
  readonly context: ServerCallContext;
  readonly toJSON: (event: T) => unknown;
  readonly release: () => void;
}

const eventJson = (event: StreamResponse) => StreamResponse.toJSON(event);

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
    const { legacyCardEnabled = !hasStrictReaders(this.endpoint.card), publicUrl, cardGuarded } = this.options;
    const options = { legacyCardEnabled, isShareable: !!publicUrl && !cardGuarded, lastModified: this.startedAt };
    return sendCard(this.endpoint, exchange, options).catch((error: unknown) => this.refuse(exchange, error));
  }

  /** Call it once the agent's server has ended its streams. Afterwards no response of ours holds a connection. */
  close(): Promise<void> {
    return this.responses.close();
  }

  private observed(exchange: HttpExchange, work: (observation: Observation) => Promise<void>): Promise<void> {
    const { route, body, request } = exchange;
    const labels = {
      'a2at.agent': this.endpoint.card.name,
      'a2at.binding': route.kind === 'jsonrpc' ? 'JSONRPC' : 'HTTP+JSON',
      'a2at.operation': operationOf(route, body.json) ?? 'other',
    };
    return observe('request', { labels, incomingHeaders: request.headers }, work);
  }

  private fail(exchange: HttpExchange, error: unknown, observation: Observation): void {
    const refusal = refusalOf(error, this.endpoint.logger);
    observation.fail(refusal.code);
    if (refusal.httpStatus === 401) this.challenge(exchange.response);
    sendRefusal(exchange, refusal);
  }

  /** Sets `WWW-Authenticate` from the card's HTTP authentication schemes, unless a guard has set it. */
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
      const params = restParamsOf(route, request.method, body.json);
      if (route.kind === 'legacy-rest') return this.legacyRest(exchange, caller, route.operation, params);
      return this.perform(exchange, caller, OPERATIONS[route.operation], params);
    }
    const { method, params } = jsonRpcRequestOf(body.json);
    if (isLegacyMethod(method) && version !== '1.0') {
      checkVersion(version, '0.3');
      return this.legacyJsonRpc(exchange, caller, method, params);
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
    assignBody(exchange.body.holding, holderOf(context));
    return callOf(this.endpoint, context, () => exchange.origin());
  }

  private answer(exchange: HttpExchange, context: ServerCallContext, json: unknown, status = 200): void {
    const dialect = dialectFor(exchange);
    echoExtensions(exchange, context);
    const { request, response } = exchange;
    if (status === 204) return void response.writeHead(status).end();
    const text = JSON.stringify(dialect.result(json));
    if (text.length > MIN_HELD_BYTES) {
      const holding = holdAnswer(text.length, holderOf(context), isReading(exchange));
      if (!holding) throw noMemory();
      onceOver(request, response, () => holding.release());
      response.setTimeout(this.options.stalledStreamTimeoutSeconds * 1000, () => response.destroy());
    }
    sendText(response, status, dialect.contentType, text);
  }

  private async openStream<T>(exchange: HttpExchange, stream: Stream<T>): Promise<void> {
    const { response } = exchange;
    // The headers wait for the first event, since a refusal is thrown there and must still become a plain error
    // response.
    const pending = stream.events.next();
    onceOver(exchange.request, response, stream.release);
    const first = await pending;
    if (!this.responses.has(response) || exchange.request.socket.destroyed) return stream.release();
    const dialect = dialectFor(exchange);
    const text = first.done ? '' : frame(dialect.result(stream.toJSON(first.value)));
    const holder = holderOf(stream.context);
    const holding = text.length > MIN_HELD_BYTES && holdAnswer(text.length, holder, isReading(exchange));
    if (holding === undefined) throw noMemory();
    echoExtensions(exchange, stream.context);
    response.writeHead(200, SSE_HEADERS);
    writeHeld(response, text, holding);
    this.responses.keepAlive(response);
    void this.pump(response, dialect, stream);
  }

  private async pump<T>(response: ServerResponse, dialect: Dialect, stream: Stream<T>): Promise<void> {
    const { events, toJSON, context } = stream;
    try {
      for (;;) {
        if (isFull(response)) await this.drained(response);
        const next = await events.next();
        if (next.done || !this.responses.has(response)) break;
        // Without memory for an event the stream ends, as it does when its reader falls behind. The caller can
        // subscribe again.
        if (!writeEvent(response, frame(dialect.result(toJSON(next.value))), context)) break;
      }
    } catch (error) {
      response.write(errorFrame(dialect.refusal(refusalOf(error, this.endpoint.logger)).json));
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

  private async legacyJsonRpc(exchange: HttpExchange, caller: Caller, method: string, params: unknown): Promise<void> {
    checkWireTypes(params);
    const legacy = this.legacyCall(exchange, caller);
    const { call } = legacy;
    const { context } = call;
    if (method === 'agent/getAuthenticatedExtendedCard') {
      return this.answer(exchange, context, await extendedCardJson(call, dualCardJson));
    }
    const answer = await callLegacyJsonRpc(legacy, method, params);
    if ('result' in answer) return this.answer(exchange, context, answer.result);
    return this.legacyStream(exchange, legacy, answer, legacyJsonRpcEvent);
  }

  private async legacyRest(
    exchange: HttpExchange,
    caller: Caller,
    name: OperationName,
    params: unknown,
  ): Promise<void> {
    const operation: Operation = OPERATIONS[name];
    const request = decodeRequest(operation, paramsFromLegacyRest(name, params));
    const legacy = this.legacyCall(exchange, caller);
    const call = { ...legacy.call, handler: legacy.handler };
    if (name === 'GetExtendedAgentCard') {
      return this.answer(exchange, call.context, await extendedCardJson(legacy.call, legacyRestCard));
    }
    if (operation.stream) return this.legacyStream(exchange, legacy, operation.stream(request, call), legacyRestEvent);
    const response = await operation.call(request, call).catch((error: unknown) => legacy.rethrow(error));
    const answer = LEGACY_REST_ANSWERS[name];
    this.answer(exchange, call.context, answer?.toJSON(response as never), answer?.status);
  }

  private legacyStream<T>(
    exchange: HttpExchange,
    legacy: LegacyCall,
    events: Events<T>,
    toJSON: Stream<T>['toJSON'],
  ): Promise<void> {
    const stream = { events, context: legacy.call.context, toJSON, release: () => legacy.release() };
    return this.openStream(exchange, stream).catch((error: unknown) => legacy.rethrow(error));
  }
}

const isReading = ({ route, body }: HttpExchange) => isReadOperation(operationOf(route, body.json));

function writeEvent(response: ServerResponse, text: string, context: ServerCallContext): boolean {
  const holding = text.length > MIN_HELD_BYTES && holdAnswer(text.length, holderOf(context), true);
  if (holding !== undefined) writeHeld(response, text, holding);
  return holding !== undefined;
}

function writeHeld(response: ServerResponse, text: string, holding: Holding | false): void {
  response.write(text);
  if (holding) releaseOnceRead(holding, response);
}

// This is a function of its own so that its closures do not capture the request, which an idle stream would keep in
// memory.
function streamOf(events: Events, context: ServerCallContext): Stream<StreamResponse> {
  return { events, context, toJSON: eventJson, release: () => void events.return().catch(() => undefined) };
}
