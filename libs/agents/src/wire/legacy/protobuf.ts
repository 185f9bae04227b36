import { taskStateToJSON } from '@a2a-js/sdk';
import { isRecord, type Fields } from '../../../../protocol/src/index.js';

// 0.3's HTTP+JSON and gRPC carry its protobuf messages. The SDK's conversion of them is not exported, and it loses an
// update's `append`, which would leave only the last chunk of a streamed text.

/** An answer, as protobuf JSON or as the SDK's gRPC codec gives it, in the JSON of A2A 1.0. */
export function fromProtobuf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fromProtobuf);
  if (!isRecord(value)) return value;
  const entries = Object.entries(chosen(value, 'payload')).map(([key, item]) => {
    if (key === 'metadata') return [key, item];
    if ((key === 'content' || key === 'parts') && Array.isArray(item)) return ['parts', item.map(partOf)];
    // Both versions number their states alike.
    if (key === 'state' && typeof item === 'number') return [key, taskStateToJSON(item)];
    return [key === 'update' ? 'message' : key, fromProtobuf(item)];
  });
  return Object.fromEntries(entries);
}

/** Replaces the SDK's `{ $case, value }` form of a oneof by a field with the member's own name, as JSON has it. */
function chosen(fields: Fields, oneof: string): Fields {
  const { [oneof]: choice, ...others } = fields;
  return isRecord(choice) && typeof choice.$case === 'string' ? { ...others, [choice.$case]: choice.value } : fields;
}

function partOf(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const { file, data, ...part } = chosen(value, 'part');
  if (isRecord(data)) return { ...part, data: data.data ?? {} };
  if (!isRecord(file)) return part;
  const { fileWithUri: url, fileWithBytes: bytes, mimeType: mediaType, name: filename } = chosen(file, 'file');
  const raw = ArrayBuffer.isView(bytes) ? Buffer.from(bytes as Uint8Array).toString('base64') : bytes;
  return { ...part, url, raw, mediaType, filename };
}

interface LegacyPart {
  readonly text?: string;
  readonly data?: object;
  readonly file?: { readonly uri?: string; readonly bytes?: string; readonly mimeType?: string };
}

/** The `params` of a JSON-RPC request of 0.3. */
export interface LegacyParams {
  readonly id?: string;
  readonly message?: { readonly parts: readonly LegacyPart[] };
  readonly configuration?: { readonly pushNotificationConfig?: { readonly authentication?: object } };
}

const ROLE_USER = 1;

/** A request for the SDK's gRPC codec, which needs every field to be set. */
export function toProtobuf({ id, message, configuration, ...others }: LegacyParams = {}): Fields {
  if (!message) return { name: `tasks/${id}`, historyLength: 0, ...others };
  const request = { contextId: '', taskId: '', extensions: [], ...message, role: ROLE_USER };
  const push = configuration?.pushNotificationConfig;
  const authentication = push?.authentication && { credentials: '', ...push.authentication };
  const pushNotification = push && { id: '', token: '', ...push, authentication };
  return {
    ...others,
    request: { ...request, content: message.parts.map((part) => ({ part: oneofOf(part) })) },
    configuration: configuration && { historyLength: 0, ...configuration, pushNotification },
  };
}

function oneofOf({ text, data, file }: LegacyPart): Fields {
  if (data) return { $case: 'data', value: { data } };
  if (!file) return { $case: 'text', value: text };
  const source =
    file.bytes === undefined
      ? { $case: 'fileWithUri', value: file.uri }
      : { $case: 'fileWithBytes', value: Buffer.from(file.bytes, 'base64') };
  return { $case: 'file', value: { file: source, mimeType: file.mimeType ?? '' } };
}
