import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { Caller } from '../../../protocol/src/index.js';
import { MASK, redactValue } from '../../../platform/src/index.js';
import { callContext, callerOf } from '../../../server/src/index.js';

const JWT = /\beyJ[\w-]+\.[\w-]+\.[\w-]*/g;
/** Beyond the names that logs mask. */
const CREDENTIAL_NAME = /credential|session|jwt|bearer|passphrase|private[-_]?key|^(auth|key|sid)$/i;

interface Resumption {
  readonly caller: Caller;
  readonly tenant?: string;
  readonly deadlineAt?: number;
}

/** What another replica needs to call the agent again. Credentials among the claims are masked. */
export function encodeResumption(context: ServerCallContext, deadlineAt: number | undefined): string {
  const { id, tenant, claims } = callerOf(context);
  const caller = { id, tenant, claims: storableClaims(claims) };
  return JSON.stringify({ caller, tenant: context.tenant, deadlineAt } satisfies Resumption);
}

export function decodeResumption(text: string): { context: ServerCallContext; deadlineAt: number | undefined } {
  const { caller, tenant, deadlineAt } = JSON.parse(text) as Resumption;
  return { context: callContext({ caller, tenant }), deadlineAt };
}

function storableClaims(claims: Caller['claims']): Caller['claims'] {
  try {
    const text = JSON.stringify(claims, (name, value: unknown) => (CREDENTIAL_NAME.test(name) ? MASK : value));
    return redactValue(JSON.parse(text.replace(JWT, MASK)) as Caller['claims']);
  } catch {
    // A guard may leave anything on the request, such as an entity that refers to itself.
    return {};
  }
}
