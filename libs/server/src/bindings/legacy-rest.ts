// A2A 0.3 over HTTP+JSON is the protobuf JSON of that version. The SDK translates it only inside an Express router.
import {
  Role,
  TaskState,
  type AgentCard,
  type Artifact,
  type ListTaskPushNotificationConfigsResponse,
  type Message,
  type Part,
  type StreamResponse,
  type Task,
  type TaskPushNotificationConfig,
  type TaskStatus,
} from '@a2a-js/sdk';
import { isRecord, respell } from '../../../protocol/src/index.js';
import { isSettledState } from '../storage/task-events.js';
import { dualCardJson } from './legacy-card.js';
import type { OperationName } from './operations.js';
import { checkWireTypes, invalidField } from './wire-types.js';

type Fields = Record<string, unknown>;

/** The parameters of a 0.3 request, as 1.0 has them. */
export function paramsFromLegacyRest(operation: OperationName, params: unknown): unknown {
  if (!isRecord(params)) return params;
  checkWireTypes(params);
  if (operation === 'CreateTaskPushNotificationConfig') {
    // The SDK's client sends the bare config, and its server reads it from `config`.
    const { config = params, configId } = respell(params, ['config', 'configId']);
    const { pushNotificationConfig } = respell(config, ['pushNotificationConfig']);
    return given({ id: configId, ...webhookFrom(pushNotificationConfig), taskId: params.taskId });
  }
  if (operation !== 'SendMessage' && operation !== 'SendStreamingMessage') return params;
  const { request, message = request, configuration, metadata } = params;
  return given({
    message: isRecord(message) ? { ...message, parts: ((message.content ?? []) as Fields[]).map(partFrom) } : undefined,
    configuration: isRecord(configuration) ? configurationFrom(configuration) : undefined,
    metadata,
  });
}

function partFrom({ text, file, data, metadata }: Fields, index: number): Fields {
  if (data != null && !isRecord(data)) throw invalidField(`message.content[${index}].data`, 'must be an object');
  const fields = respell(file, ['fileWithBytes', 'fileWithUri', 'mimeType']);
  const { fileWithBytes: raw, fileWithUri: url, mimeType: mediaType, name: filename } = fields;
  return given({ text, raw, url, data: data && (data.data ?? {}), mediaType, filename, metadata });
}

// Protobuf JSON leaves out false and 0, so here a configuration without `blocking` does not wait.
function configurationFrom(configuration: Fields): Fields {
  const fields = respell(configuration, ['acceptedOutputModes', 'pushNotification', 'historyLength']);
  return given({
    acceptedOutputModes: fields.acceptedOutputModes,
    taskPushNotificationConfig: fields.pushNotification && webhookFrom(fields.pushNotification),
    historyLength: Number(fields.historyLength) || undefined,
    returnImmediately: !fields.blocking,
  });
}

function webhookFrom(config: unknown): Fields {
  const { id, url, token, authentication } = respell(config, []);
  const { schemes, credentials } = respell(authentication, []);
  const scheme: unknown = [schemes].flat()[0];
  return given({ id, url, token, authentication: authentication && given({ scheme, credentials }) });
}

const given = (fields: Fields): Fields => Object.fromEntries(Object.entries(fields).filter(([, item]) => item != null));

interface Answer {
  readonly status: number;
  readonly toJSON: (response: never) => unknown;
}

/** The status and the JSON of the answer to each operation on tasks that does not stream. */
export const LEGACY_REST_ANSWERS: Partial<Record<OperationName, Answer>> = {
  SendMessage: { status: 201, toJSON: legacyRestEvent },
  GetTask: { status: 200, toJSON: taskJson },
  CancelTask: { status: 202, toJSON: taskJson },
  CreateTaskPushNotificationConfig: { status: 201, toJSON: webhookJson },
  GetTaskPushNotificationConfig: { status: 200, toJSON: webhookJson },
  ListTaskPushNotificationConfigs: {
    status: 200,
    toJSON: ({ configs }: ListTaskPushNotificationConfigsResponse) => ({ configs: filled(configs.map(webhookJson)) }),
  },
  DeleteTaskPushNotificationConfig: { status: 204, toJSON: () => undefined },
};

export function legacyRestEvent({ payload }: StreamResponse): unknown {
  if (payload?.$case === 'task') return { task: taskJson(payload.value) };
  if (payload?.$case === 'message') return { message: messageJson(payload.value) };
  if (payload?.$case === 'statusUpdate') {
    const { status } = payload.value;
    const final = isSettledState(status?.state) || undefined;
    return { statusUpdate: { ...payload.value, status: statusJson(status), final } };
  }
  const { artifact, append, lastChunk, ...rest } = payload?.value ?? {};
  const flags = { append: append || undefined, lastChunk: lastChunk || undefined };
  return { artifactUpdate: { ...rest, artifact: artifact && artifactJson(artifact), ...flags } };
}

/** Protobuf JSON leaves out what is empty. */
const filled = <T extends { length: number }>(value: T | undefined) => (value?.length ? value : undefined);

function taskJson({ id, contextId, status, artifacts, history, metadata }: Task): Fields {
  const lists = { artifacts: filled(artifacts)?.map(artifactJson), history: filled(history)?.map(messageJson) };
  return { id, contextId, status: statusJson(status), ...lists, metadata };
}

function statusJson(status: TaskStatus | undefined): Fields | undefined {
  if (!status) return undefined;
  const state = status.state === TaskState.TASK_STATE_CANCELED ? 'TASK_STATE_CANCELLED' : TaskState[status.state];
  return { state, message: status.message && messageJson(status.message), timestamp: status.timestamp };
}

function messageJson({ messageId, contextId, taskId, role, parts, metadata, extensions }: Message): Fields {
  const ids = { messageId, contextId: filled(contextId), taskId: filled(taskId) };
  return { ...ids, role: Role[role], content: parts.map(partJson), metadata, extensions: filled(extensions) };
}

function artifactJson({ artifactId, name, description, parts, metadata, extensions }: Artifact): Fields {
  const labels = { name: filled(name), description: filled(description) };
  return { artifactId, ...labels, parts: parts.map(partJson), metadata, extensions: filled(extensions) };
}

function partJson({ content, mediaType }: Part): Fields {
  const mimeType = filled(mediaType);
  if (content?.$case === 'text') return { text: content.value };
  if (content?.$case === 'url') return { file: { fileWithUri: content.value, mimeType } };
  if (content?.$case === 'raw')
    return { file: { fileWithBytes: Buffer.from(content.value).toString('base64'), mimeType } };
  const value: unknown = content?.value;
  // In 0.3, data is always an object.
  return { data: { data: isRecord(value) ? value : { value } } };
}

function webhookJson({ taskId, id, url, token, authentication }: TaskPushNotificationConfig): Fields {
  const { scheme, credentials } = authentication ?? {};
  return {
    name: `tasks/${taskId}/pushNotificationConfigs/${id}`,
    pushNotificationConfig: {
      id,
      url,
      token: filled(token),
      authentication: authentication && { schemes: scheme ? [scheme] : undefined, credentials: filled(credentials) },
    },
  };
}

/** The card for 0.3 over HTTP+JSON, whose `security` has the form that 1.0 calls `securityRequirements`. */
export async function legacyRestCard(card: AgentCard): Promise<Fields> {
  const withSecurity = (fields: Fields) => ({ ...fields, security: fields.securityRequirements });
  const json = await dualCardJson(card);
  return { ...withSecurity(json), skills: (json.skills as Fields[]).map(withSecurity) };
}
