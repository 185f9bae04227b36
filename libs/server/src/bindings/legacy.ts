import {
  TaskState,
  type AgentCard,
  type GetTaskPushNotificationConfigRequest,
  type SendMessageRequest,
  type StreamResponse,
  type TaskPushNotificationConfig,
} from '@a2a-js/sdk';
import { A2AError, fromRestErrorBody, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import type { A2atLogger } from '../../../platform/src/index.js';
import { isRecord, isTerminalState, messageOf } from '../../../protocol/src/index.js';
import { asLegacyWebhook } from '../push/legacy-webhook.js';
import { isSettledState } from '../storage/task-events.js';
import { asLegacyCard } from './legacy-card.js';
import type { Call, Events } from './operations.js';
import { Refusal, refusalOf } from './refusals.js';

/**
 * One A2A 0.3 request, with a handler that behaves as the servers of that version do. The SDK's compatibility layer
 * would show callers the text of any error, and never stops reading a stream, so the handler hides such texts and ends
 * the streams.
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
    const send = (request: SendMessageRequest): SendMessageRequest => {
      const { configuration } = request;
      if (!configuration?.taskPushNotificationConfig) return request;
      const taskPushNotificationConfig = asLegacyWebhook(configuration.taskPushNotificationConfig, context);
      return { ...request, configuration: { ...configuration, taskPushNotificationConfig } };
    };
    this.handler = {
      getAgentCard: () => card(handler.getAgentCard()),
      getAuthenticatedExtendedAgentCard: (request) => card(handler.getAuthenticatedExtendedAgentCard(request, context)),
      sendMessage: (request) => safe(handler.sendMessage(send(request), context)),
      sendMessageStream: (request) => this.follow(handler.sendMessageStream(send(request), context)),
      resubscribe: (request) => this.resubscribe(request),
      getTask: (request) => safe(handler.getTask(request, context)),
      listTasks: (request) => safe(handler.listTasks(request, context)),
      cancelTask: (request) => safe(handler.cancelTask(request, context)),
      createTaskPushNotificationConfig: (request) =>
        safe(handler.createTaskPushNotificationConfig(asLegacyWebhook(request, context), context)),
      getTaskPushNotificationConfig: (request) => safe(this.webhook(request)),
      listTaskPushNotificationConfigs: (request) => safe(handler.listTaskPushNotificationConfigs(request, context)),
      deleteTaskPushNotificationConfig: (request) => safe(handler.deleteTaskPushNotificationConfig(request, context)),
    };
  }

  /**
   * Throws the server's own refusal, if there was one, in place of the error that the compatibility layer was given.
   */
  rethrow(error: unknown): never {
    throw this.refusal ?? error;
  }

  /** Ends the call's stream, if it has one. */
  release(): void {
    void this.events?.return().catch(() => undefined);
  }

  /** A request that names no webhook means the task's only one. */
  private async webhook(request: GetTaskPushNotificationConfigRequest): Promise<TaskPushNotificationConfig> {
    const { handler, context } = this.call;
    if (request.id) return handler.getTaskPushNotificationConfig(request, context);
    const { configs } = await handler.listTaskPushNotificationConfigs(
      { ...request, pageSize: 0, pageToken: '' },
      context,
    );
    const id = (configs.length === 1 && configs[0]?.id) || request.taskId;
    return handler.getTaskPushNotificationConfig({ ...request, id }, context);
  }

  /** As in 0.3, a task that has ended or waits for an answer is sent as it is, and the stream ends there. */
  private async *resubscribe(request: { tenant: string; id: string }): Events {
    const { handler, context } = this.call;
    try {
      for await (const event of this.follow(handler.resubscribe(request, context))) {
        yield event;
        const task = event.payload?.$case === 'task' ? event.payload.value : undefined;
        if (task?.status?.state === TaskState.TASK_STATE_INPUT_REQUIRED) return;
      }
    } catch (error) {
      const value = error instanceof UnsupportedOperationError && (await this.handler.getTask(request, context));
      if (!value || !isTerminalState(value.status?.state)) throw error;
      this.refusal = undefined;
      yield { payload: { $case: 'task', value } };
    }
  }

  private follow(events: Events): Events {
    this.events = events;
    return this.paced(events);
  }

  private async *paced(events: Events): Events<StreamResponse> {
    try {
      for await (const event of events) {
        yield event;
        if (event.payload?.$case === 'statusUpdate' && isSettledState(event.payload.value.status?.state)) return;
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
  method: string,
  given: unknown,
): Promise<{ result: unknown } | Events<{ result?: unknown }>> {
  const { LegacyJsonRpcTransportHandler } = await import('@a2a-js/sdk/compat/v0_3/server');
  const params = withoutNulls(given);
  // Without `blocking`, the 0.3 SDKs wait for the result, while the compatibility layer would not.
  if (isRecord(params) && isRecord(params.configuration)) params.configuration.blocking ??= true;
  const transport = new LegacyJsonRpcTransportHandler(legacy.handler);
  const answer = await transport.handle({ jsonrpc: '2.0', method, params }, legacy.call.context);
  if (Symbol.asyncIterator in answer) return answer;
  const { result, error } = answer as { result?: unknown; error?: unknown };
  if (!isRecord(error)) return { result };
  if (error.code === -32601) throw new Refusal('METHOD_NOT_FOUND', 'Method not found');
  if (error.code === -32004) throw legacy.refusal ?? new Refusal('UNSUPPORTED_OPERATION', messageOf(error));
  const message = error.code === -32603 ? 'A parameter is missing or of the wrong type' : messageOf(error);
  throw legacy.refusal ?? new Refusal('INVALID_PARAMS', message);
}

/** The compatibility layer marks only a task's end as `final`, though a question ends a stream too. */
export function legacyJsonRpcEvent({ result }: { result?: unknown }): unknown {
  if (!isRecord(result) || result.kind !== 'status-update') return result;
  const { state } = result.status as { state: string };
  return state === 'input-required' || state === 'auth-required' ? { ...result, final: true } : result;
}

/** Many serialisers write null for a field that is not set. Inside `data` and `metadata`, a null is the caller's own. */
function withoutNulls(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(withoutNulls);
  if (!isRecord(json)) return json;
  const fields = Object.entries(json).filter(([, value]) => value !== null);
  return Object.fromEntries(
    fields.map(([name, value]) => [name, name === 'data' || name === 'metadata' ? value : withoutNulls(value)]),
  );
}
