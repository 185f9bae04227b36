import type { Part } from '@a2a-js/sdk';
import { isRecord } from './json.js';

/** Like `codec.fromJSON`, but keeps a data part whose value is `null`, which the SDK would decode as an empty part. */
export function decodeJson<T>(codec: { fromJSON(json: unknown): T }, json: unknown): T {
  const decoded = codec.fromJSON(json);
  restoreNulls(decoded, json);
  return decoded;
}

function restoreNulls(decoded: unknown, json: unknown): void {
  if (Array.isArray(decoded) && Array.isArray(json)) return decoded.forEach((item, at) => restoreNulls(item, json[at]));
  if (!isRecord(decoded) || !isRecord(json)) return;
  if ('content' in decoded) {
    if (json.data === null) decoded.content ??= { $case: 'data', value: null } satisfies Part['content'];
  } else if (isRecord(decoded.payload)) restoreNulls(decoded.payload.value, json[decoded.payload.$case as string]);
  else {
    // The fields are written out, since a loop over their names slows every chunk of a stream.
    if (decoded.message) restoreNulls(decoded.message, json.message);
    if (decoded.status) restoreNulls(decoded.status, json.status);
    if (decoded.artifact) restoreNulls(decoded.artifact, json.artifact);
    if (decoded.artifacts) restoreNulls(decoded.artifacts, json.artifacts);
    if (decoded.history) restoreNulls(decoded.history, json.history);
    if (decoded.parts) restoreNulls(decoded.parts, json.parts);
  }
}
