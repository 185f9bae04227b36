import {
  AgentCard,
  CancelTaskRequest,
  DeleteTaskPushNotificationConfigRequest,
  GetExtendedAgentCardRequest,
  GetTaskPushNotificationConfigRequest,
  GetTaskRequest,
  ListTaskPushNotificationConfigsRequest,
  ListTaskPushNotificationConfigsResponse,
  ListTasksRequest,
  SendMessageRequest,
  SendMessageResponse,
  SubscribeToTaskRequest,
  Task,
  TaskPushNotificationConfig,
  type ListTasksResponse,
  type StreamResponse,
} from '@a2a-js/sdk';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { agentCardJson, decodeJson, isRecord, MAX_JSON_DEPTH } from '../../../protocol/src/index.js';
import { Refusal } from './refusals.js';
import { checkWireTypes } from './wire-types.js';

type Fields = Record<string, unknown>;

export interface WireRequest {
  readonly tenant: string;
}

export type Events<T = StreamResponse> = AsyncGenerator<T, void, undefined>;

interface RequestCodec<Request> {
  fromJSON(json: unknown): Request;
  toJSON(request: Request): unknown;
}

/** One request as the operations see it. */
export interface Call {
  readonly handler: A2ARequestHandler;
  readonly context: ServerCallContext;
  /** Gives a card the addresses at which this caller reaches the agent. */
  publish(card: AgentCard): AgentCard;
  sign(document: Fields): Promise<Fields>;
}

interface UnaryOperation<Request = WireRequest, Response = unknown> {
  readonly request: RequestCodec<Request>;
  readonly stream?: undefined;
  call(request: Request, call: Call): Promise<Response>;
  toJSON(response: Response, request: Request): unknown;
}

interface StreamingOperation<Request = WireRequest> {
  readonly request: RequestCodec<Request>;
  stream(request: Request, call: Call): Events;
}

export type Operation = UnaryOperation | StreamingOperation;

const unary = <Request extends WireRequest, Response>(
  request: RequestCodec<Request>,
  call: (request: Request, call: Call) => Promise<Response>,
  toJSON: (response: Response, request: Request) => unknown,
): Operation => ({ request, call, toJSON });

const streaming = <Request extends WireRequest>(
  request: RequestCodec<Request>,
  stream: (request: Request, call: Call) => Events,
): Operation => ({ request, stream });

/** The operations of A2A 1.0, by the name that JSON-RPC and gRPC give them. */
export const OPERATIONS = {
  SendMessage: unary(
    SendMessageRequest,
    async (request, { handler, context }): Promise<SendMessageResponse> => {
      const value = await handler.sendMessage(request, context);
      return { payload: 'messageId' in value ? { $case: 'message', value } : { $case: 'task', value } };
    },
    (response) => SendMessageResponse.toJSON(response),
  ),
  SendStreamingMessage: streaming(SendMessageRequest, (request, { handler, context }) =>
    handler.sendMessageStream(request, context),
  ),
  GetTask: unary(
    GetTaskRequest,
    (request, { handler, context }) => handler.getTask(request, context),
    (task) => Task.toJSON(task),
  ),
  ListTasks: unary(ListTasksRequest, (request, { handler, context }) => handler.listTasks(request, context), pageJson),
  CancelTask: unary(
    CancelTaskRequest,
    (request, { handler, context }) => handler.cancelTask(request, context),
    (task) => Task.toJSON(task),
  ),
  SubscribeToTask: streaming(SubscribeToTaskRequest, (request, { handler, context }) =>
    handler.resubscribe(request, context),
  ),
  CreateTaskPushNotificationConfig: unary(
    TaskPushNotificationConfig,
    (request, { handler, context }) => handler.createTaskPushNotificationConfig(request, context),
    (config) => TaskPushNotificationConfig.toJSON(config),
  ),
  GetTaskPushNotificationConfig: unary(
    GetTaskPushNotificationConfigRequest,
    (request, { handler, context }) => handler.getTaskPushNotificationConfig(request, context),
    (config) => TaskPushNotificationConfig.toJSON(config),
  ),
  ListTaskPushNotificationConfigs: unary(
    ListTaskPushNotificationConfigsRequest,
    (request, { handler, context }) => handler.listTaskPushNotificationConfigs(request, context),
    (page) => ({ configs: [], ...(ListTaskPushNotificationConfigsResponse.toJSON(page) as object) }),
  ),
  DeleteTaskPushNotificationConfig: unary(
    DeleteTaskPushNotificationConfigRequest,
    (request, { handler, context }) => handler.deleteTaskPushNotificationConfig(request, context).then(() => ({})),
    (empty) => empty,
  ),
  GetExtendedAgentCard: unary(
    GetExtendedAgentCardRequest,
    async (_request, call) => AgentCard.fromJSON(await extendedCardJson(call, agentCardJson)),
    (card) => AgentCard.toJSON(card),
  ),
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

export const isOperationName = (name: string): name is OperationName => Object.hasOwn(OPERATIONS, name);

/** The caller's extended card, signed in the form in which it is sent. */
export async function extendedCardJson(
  call: Call,
  toJSON: (card: AgentCard) => Fields | Promise<Fields>,
): Promise<Fields> {
  const { handler, context } = call;
  const card = await handler.getAuthenticatedExtendedAgentCard({ tenant: context.tenant ?? '' }, context);
  return call.sign(await toJSON(call.publish(card)));
}

// Protobuf JSON leaves out empty fields, but the specification requires these.
function pageJson(page: ListTasksResponse, { includeArtifacts }: ListTasksRequest): object {
  const filled = includeArtifacts ? { artifacts: [] } : undefined;
  const { nextPageToken, pageSize, totalSize } = page;
  const tasks = page.tasks.map((task) => ({ ...filled, ...(Task.toJSON(task) as object) }));
  return { tasks, nextPageToken, pageSize, totalSize };
}

/** An operation's request from its JSON form. */
export function decodeRequest(operation: Operation, json: unknown): WireRequest {
  if (!isRecord(json)) throw new Refusal('INVALID_PARAMS', 'The parameters must be a JSON object');
  checkWireTypes(json);
  try {
    return decodeJson(operation.request, json);
  } catch (cause) {
    throw new Refusal('INVALID_PARAMS', 'A parameter is null or of the wrong type', { cause });
  }
}

/** Refuses a value so deeply nested that it could be stored but never serialised again. */
export function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return;
  if (depth >= MAX_JSON_DEPTH) {
    throw new Refusal('INVALID_PARAMS', `The request is nested deeper than ${MAX_JSON_DEPTH} levels`);
  }
  for (const item of Array.isArray(value) ? value : Object.values(value)) checkDepth(item, depth + 1);
}
