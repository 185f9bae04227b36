import { StreamResponse } from '@a2a-js/sdk';
import {
  A2A_LEGACY_PROTOCOL_VERSION,
  LEGACY_HTTP_EXTENSION_HEADER,
  legacyPushNotificationToV1StreamResponse,
  v1MethodToLegacyGrpc,
} from '@a2a-js/sdk/compat/v0_3';
import { LegacyJsonRpcTransport, LegacyRestTransport } from '@a2a-js/sdk/compat/v0_3/client';
import type { MethodDefinition } from '@grpc/grpc-js';
import { redactText } from '../../../../platform/src/index.js';
import { isRecord, messageOf } from '../../../../protocol/src/index.js';
import { invalidResponse, RemoteA2AError } from '../../remote-error.js';
import type { Binding, WireRequest } from '../binding.js';
import type { GrpcBinding } from '../grpc-binding.js';
import type { HttpBindingName, Route } from '../http-binding.js';
import { fromProtobuf, toProtobuf, type LegacyParams } from './protobuf.js';
import { encodedBy } from './requests.js';

const EVENT_KINDS: readonly unknown[] = ['task', 'message', 'status-update', 'artifact-update'];

/**
 * These refusals must be recognised by their messages. The SDKs' 0.3 servers give them no reason over gRPC, and
 * Python's calls them internal errors on JSON-RPC.
 */
const REASONS_IN_WORDS = Object.entries({
  TASK_NOT_FOUND: /\btask ?not ?found/i,
  TASK_NOT_CANCELABLE: /\btask ?(not ?cancell?able|cannot be cancell?ed)/i,
});

export function legacyHttpBinding(
  name: HttpBindingName,
  send: (request: WireRequest, route: Route) => Promise<void>,
): Binding {
  return inLegacyTerms(async (request) => {
    const isRpc = name === 'JSONRPC';
    const route = await encodedBy(isRpc ? LegacyJsonRpcTransport : LegacyRestTransport, request);
    const path = request.actionStyle === 'slash' ? route.path.replace(':', '/') : route.path;
    const decode = isRpc ? (payload: unknown) => fromJsonRpc(payload, request) : answerOf(request);
    const onPayload = (payload: unknown, bytes: number) => request.onPayload(decode(payload), bytes);
    return send({ ...request, onPayload }, { ...route, path });
  });
}

export async function legacyGrpcBinding(grpc: GrpcBinding): Promise<Binding> {
  const { LegacyA2AService } = await import('@a2a-js/sdk/compat/v0_3/server/grpc');
  const methods = Object.values(LegacyA2AService) as MethodDefinition<unknown, unknown>[];
  return inLegacyTerms(async (request) => {
    const name = `/${v1MethodToLegacyGrpc(request.operation)}`;
    const method = methods.find(({ path }) => path.endsWith(name))!;
    const { body = '' } = await encodedBy(LegacyJsonRpcTransport, request);
    const { params } = JSON.parse(body) as { params?: LegacyParams };
    return grpc.request(request, { method, message: toProtobuf(params), shown: params, jsonOf: answerOf(request) });
  });
}

/** Gives a request the headers of 0.3, and its refusal the reason that 1.0 would. */
function inLegacyTerms(binding: Binding): Binding {
  return async (request) => {
    const { agent, operation } = request;
    if (operation === 'ListTasks') {
      const message = `${JSON.stringify(agent)} speaks A2A 0.3, which cannot list tasks`;
      throw new RemoteA2AError({ agent, error: { message, details: { reason: 'UNSUPPORTED_OPERATION' } } });
    }
    const { 'a2a-extensions': extensions, ...others } = request.headers;
    const headers = {
      ...others,
      'a2a-version': A2A_LEGACY_PROTOCOL_VERSION,
      ...(extensions && { [LEGACY_HTTP_EXTENSION_HEADER.toLowerCase()]: extensions }),
    };
    try {
      await binding({ ...request, headers });
    } catch (error) {
      throw error instanceof RemoteA2AError ? withReason(error) : error;
    }
  };
}

function withReason(refusal: RemoteA2AError): RemoteA2AError {
  const { agent, message, httpStatus, equivalentStatus, headers } = refusal;
  const reason = REASONS_IN_WORDS.find(([, words]) => words.test(message))?.[0];
  if (!reason || (refusal.reason ?? 'INTERNAL_ERROR') !== 'INTERNAL_ERROR') return refusal;
  const error = { ...refusal.details, message, details: { reason } };
  return new RemoteA2AError({ agent, error, httpStatus, equivalentStatus, headers });
}

/** The decoder of a response. A card needs none, since `parseAgentCard` reads every version. */
const answerOf = ({ operation }: WireRequest) =>
  operation === 'GetExtendedAgentCard' ? (card: unknown) => card : fromProtobuf;

/**
 * Decodes an event as the body of a push notification. Both have the same form, and the SDK exports no other decoder of
 * events.
 */
function fromJsonRpc(result: unknown, { agent, auth }: WireRequest): unknown {
  if (!isRecord(result) || !EVENT_KINDS.includes(result.kind)) return result;
  try {
    return StreamResponse.toJSON(legacyPushNotificationToV1StreamResponse(result));
  } catch (error) {
    const cause = redactText(messageOf(error), auth.secrets).slice(0, 200);
    throw invalidResponse(agent, `sent a ${result.kind as string} that A2A 0.3 does not allow: ${cause}`);
  }
}
