import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { Caller, JsonObject } from '../../../protocol/src/index.js';
import { MASK, redactValue } from '../../../platform/src/index.js';
import {
  callContext,
  callerOf,
  keepRequestExtras,
  requestExtrasOf,
  type RequestExtras,
} from '../../../server/src/index.js';

const JWT = /\beyJ[\w-]+\.[\w-]+\.[\w-]*/g;
/** Names of credentials, in addition to those that the logs mask. */
const CREDENTIAL_NAME = /credential|session|jwt|bearer|passphrase|private[-_]?key|^(auth|key|sid)$/i;

interface Resumption {
  readonly caller: Caller;
  readonly tenant?: string;
  readonly deadlineAt?: number;
  readonly extras?: RequestExtras;
}

/** What another replica needs to call the agent again. Credentials among the claims and the request's metadata are masked. */
export function encodeResumption(context: ServerCallContext, deadlineAt: number | undefined): string {
  const { id, tenant, claims } = callerOf(context);
  const caller = { id, tenant, claims: storable(claims) };
  const { metadata, acceptedOutputModes } = requestExtrasOf(undefined, context);
  const extras = { metadata: storable(metadata), acceptedOutputModes };
  return JSON.stringify({ caller, tenant: context.tenant, deadlineAt, extras } satisfies Resumption);
}

export function decodeResumption(text: string): { context: ServerCallContext; deadlineAt: number | undefined } {
  const { caller, tenant, deadlineAt, extras } = JSON.parse(text) as Resumption;
  const context = callContext({ caller, tenant });
  if (extras) keepRequestExtras(context, extras);
  return { context, deadlineAt };
}

function storable(fields: object): JsonObject {
  try {
    const text = JSON.stringify(fields, (name, value: unknown) => (CREDENTIAL_NAME.test(name) ? MASK : value));
    return redactValue(JSON.parse(text.replace(JWT, MASK)) as JsonObject);
  } catch {
    // A guard may leave anything on the request, such as an entity that refers to itself.
    return {};
  }
}
