import { StreamResponse, Task, ListTasksResponse } from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { A2AService as LegacyService } from 'a2a-sdk-0.3/server/grpc';

// A stand-in's side of each binding and version, for tasks whose artifacts hold text. Frames are in 1.0's JSON.

const KINDS = { task: 'task', statusUpdate: 'status-update', artifactUpdate: 'artifact-update' };

function legacyJson(frame) {
  const [[key, event]] = Object.entries(frame);
  const revive = (name, value) => {
    if (name === 'state') return value.replace('TASK_STATE_', '').toLowerCase();
    return name === 'parts' ? value.map((part) => ({ kind: 'text', ...part })) : value;
  };
  return { kind: KINDS[key], ...JSON.parse(JSON.stringify(event), revive) };
}

/** Both versions' codecs name a task's fields alike, save for a part's. */
const legacyProtobuf = (decoded) =>
  JSON.parse(JSON.stringify(decoded), (name, value) => {
    if (name === 'parts') return value.map(({ content }) => ({ part: content }));
    return value?.$case === 'statusUpdate' ? { ...value, value: { ...value.value, final: true } } : value;
  });

function httpCall(request, bytes, isLegacy) {
  const body = JSON.parse(bytes.toString() || '{}');
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  const id = /tasks\/(\d+)/.exec(pathname)?.[1];
  const { message, ...params } = body.params ?? { ...body, id, contextId: searchParams.get('contextId') };
  const json = (result) => JSON.stringify(body.method ? { jsonrpc: '2.0', id: body.id, result } : result);
  const hasKinds = isLegacy && body.method;
  return {
    ...params,
    sent: message && { contextId: message.contextId, text: (message.parts ?? message.content)[0].text },
    subscribes: /subscribe/i.test(body.method ?? pathname),
    event: (frame) => Buffer.from(`data: ${json(hasKinds ? legacyJson(frame) : frame)}\n\n`),
    answer: (value) => json(hasKinds ? legacyJson({ task: value }) : value),
    streamHeaders: { 'content-type': 'text/event-stream' },
  };
}

function grpcCall(request, bytes, isLegacy) {
  const method = Object.values(isLegacy ? LegacyService : A2AService).find(({ path }) => path === request.url);
  const {
    name,
    request: legacyMessage,
    message = legacyMessage,
    ...params
  } = method.requestDeserialize(bytes.subarray(5));
  const framed = (decoded) => {
    const body = method.responseSerialize(isLegacy ? legacyProtobuf(decoded) : decoded);
    const head = Buffer.alloc(5);
    head.writeUInt32BE(body.length, 1);
    return Buffer.concat([head, body]);
  };
  return {
    id: name?.replace('tasks/', ''),
    ...params,
    sent: message && {
      contextId: message.contextId,
      text: (message.parts?.[0].content ?? message.content[0].part).value,
    },
    subscribes: /subscri/i.test(request.url),
    event: (frame) => framed(StreamResponse.fromJSON(frame)),
    answer: (value) => framed((value.tasks ? ListTasksResponse : Task).fromJSON(value)),
    streamHeaders: {},
  };
}

/** What a request asks, and how to write its answer or the events of its stream. */
export async function callOf(request, response) {
  const bytes = Buffer.concat(await request.toArray());
  const isLegacy = request.headers['a2a-version'] === '0.3';
  if (request.httpVersionMajor === 1) return httpCall(request, bytes, isLegacy);
  response.setHeader('content-type', 'application/grpc');
  response.addTrailers({ 'grpc-status': '0' });
  return grpcCall(request, bytes, isLegacy);
}
