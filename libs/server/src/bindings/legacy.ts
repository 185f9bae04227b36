import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AgentCard, StreamResponse } from '@a2a-js/sdk';
import { A2AError, fromRestErrorBody } from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import { loadOptionalPeer, type A2atLogger } from '../../../platform/src/index.js';
import { isRecord, messageOf } from '../../../protocol/src/index.js';
import { restRouteOf, type Route } from './http-routes.js';
import type { Call, Events } from './operations.js';
import { Refusal, refusalOf } from './refusals.js';

/** A card whose interfaces say 0.3, as the SDK's compatibility layer wants to see it. */
export const asLegacyCard = (card: AgentCard): AgentCard => ({
  ...card,
  supportedInterfaces: card.supportedInterfaces.map((entry) => ({ ...entry, protocolVersion: '0.3' })),
});

/**
 * One A2A 0.3 request, on its way through the SDK's compatibility layer. That layer shows callers the text of any
 * error and never leaves a stream, so it is given a handler that does both for it.
 */
export class LegacyCall {
  /** Why the agent's server refused, if it did. */
  refusal: Refusal | undefined;
  /** Awaited before each event is taken. */
  beforeEvent: (() => Promise<void> | undefined) | undefined;
  readonly handler: A2ARequestHandler;
  private events: Events | undefined;

  constructor(
    readonly call: Call,
    private readonly logger: A2atLogger,
  ) {
    const { handler, context } = call;
    const safe = <T>(result: Promise<T>) => result.catch((error: unknown) => this.fail(error));
    const card = async (result: Promise<AgentCard>) => asLegacyCard(call.publish(await safe(result)));
    this.handler = {
      getAgentCard: () => card(handler.getAgentCard()),
      getAuthenticatedExtendedAgentCard: (request) => card(handler.getAuthenticatedExtendedAgentCard(request, context)),
      sendMessage: (request) => safe(handler.sendMessage(request, context)),
      sendMessageStream: (request) => this.follow(handler.sendMessageStream(request, context)),
      resubscribe: (request) => this.follow(handler.resubscribe(request, context)),
      getTask: (request) => safe(handler.getTask(request, context)),
      listTasks: (request) => safe(handler.listTasks(request, context)),
      cancelTask: (request) => safe(handler.cancelTask(request, context)),
      createTaskPushNotificationConfig: (request) => safe(handler.createTaskPushNotificationConfig(request, context)),
      getTaskPushNotificationConfig: (request) => safe(handler.getTaskPushNotificationConfig(request, context)),
      listTaskPushNotificationConfigs: (request) => safe(handler.listTaskPushNotificationConfigs(request, context)),
      deleteTaskPushNotificationConfig: (request) => safe(handler.deleteTaskPushNotificationConfig(request, context)),
    };
  }

  /** Ends the call's stream, if it has one. */
  release(): void {
    void this.events?.return().catch(() => undefined);
  }

  private follow(events: Events): Events {
    this.events = events;
    return this.paced(events);
  }

  private async *paced(events: Events): Events<StreamResponse> {
    try {
      for await (const event of events) {
        yield event;
        await this.beforeEvent?.();
      }
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): never {
    const { message, httpStatus, reason } = (this.refusal = refusalOf(error, this.logger));
    if (error instanceof A2AError && reason !== 'INTERNAL_ERROR') throw error;
    throw fromRestErrorBody({ message }, { statusCode: httpStatus });
  }
}

/** The `result` of a 0.3 JSON-RPC request, or a stream of them. */
export async function callLegacyJsonRpc(
  legacy: LegacyCall,
  body: unknown,
): Promise<{ result: unknown } | Events<{ result?: unknown }>> {
  const { LegacyJsonRpcTransportHandler } = await import('@a2a-js/sdk/compat/v0_3/server');
  const transport = new LegacyJsonRpcTransportHandler(legacy.handler);
  const answer = await transport.handle(body as Record<string, unknown>, legacy.call.context);
  if (Symbol.asyncIterator in answer) return answer;
  const { result, error } = answer as { result?: unknown; error?: unknown };
  if (!isRecord(error)) return { result };
  if (error.code === -32601) throw new Refusal('METHOD_NOT_FOUND', 'Method not found');
  if (error.code === -32004) throw legacy.refusal ?? new Refusal('UNSUPPORTED_OPERATION', messageOf(error));
  const message = error.code === -32603 ? 'A parameter is missing or of the wrong type' : messageOf(error);
  throw legacy.refusal ?? new Refusal('INVALID_PARAMS', message);
}

/** Answers a 0.3 HTTP+JSON request. The SDK translates those only inside an Express router. */
export async function serveLegacyRest(
  legacy: LegacyCall,
  route: Extract<Route, { operation: string }>,
  { request, response, json }: { request: IncomingMessage; response: ServerResponse; json: unknown },
): Promise<void> {
  const [{ default: express }, { legacyRestRouter }] = await loadOptionalPeer('A2A 0.3 over HTTP+JSON', 'express', () =>
    Promise.all([import('express'), import('@a2a-js/sdk/compat/v0_3/server/express')]),
  ).catch((cause: unknown) => {
    throw new Refusal('VERSION_NOT_SUPPORTED', 'This agent does not serve A2A 0.3 over HTTP+JSON', { cause });
  });
  const { context } = legacy.call;
  const router = legacyRestRouter({
    requestHandler: legacy.handler,
    userBuilder: () => Promise.resolve({ isAuthenticated: false, userName: '' }),
    contextBuilder: () => context,
  });
  const path = route.operation === 'GetExtendedAgentCard' ? '/card' : restRouteOf(route.operation, route.fields).path;
  Object.assign(request, { url: `/v1${path}?${route.query?.toString() ?? ''}`, body: json });
  express().disable('x-powered-by').set('env', 'production').use(router)(request, response);
}

/** The card in the form of A2A 0.3. */
export async function legacyCardJson(card: AgentCard): Promise<object> {
  const { LegacyRestTransportHandler } = await import('@a2a-js/sdk/compat/v0_3/server');
  // Its extended-card call is the only translation of a card that the SDK exports without Express.
  const source = { getAuthenticatedExtendedAgentCard: () => Promise.resolve(asLegacyCard(card)) };
  const transport = new LegacyRestTransportHandler(source as unknown as A2ARequestHandler);
  return transport.getAuthenticatedExtendedAgentCard({} as Call['context']);
}
