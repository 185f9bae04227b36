import type { IncomingHttpHeaders } from 'node:http';
import { Extensions } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { Caller } from '../../../protocol/src/index.js';
import { callContext } from '../call-context.js';
import { checkId } from '../lifecycle/request-checks.js';
import { Refusal } from './refusals.js';

export type Version = '1.0' | '0.3';

/** The major and minor version that a request names, or '' for none. */
export function namedVersion(headers: IncomingHttpHeaders, query?: URLSearchParams): string {
  const named = String(headers['a2a-version'] ?? query?.get('A2A-Version') ?? '').trim();
  return named.length > 3 ? named.replace(/^(\d+\.\d+)\.\d+$/, '$1') : named;
}

/**
 * Refuses a request whose header names another version than `spoken`, the one that its route or method belongs to. A
 * missing header is accepted, since OpenAN's Java engine leaves it out of its 1.0 requests.
 */
export function checkVersion(named: string, spoken: Version): void {
  if (named === '' || named === spoken) return;
  const message =
    named === '1.0' || named === '0.3'
      ? `This request has the form of A2A ${spoken}, but its A2A-Version is ${named}`
      : `A2A-Version ${JSON.stringify(named.slice(0, 20))} is not supported; use 1.0`;
  throw new Refusal('VERSION_NOT_SUPPORTED', message);
}

/**
 * Builds a request's context. `tenants` are those that its path and its parameters name, and must agree with the
 * caller's.
 */
export function contextOf(
  caller: Caller,
  headers: IncomingHttpHeaders,
  requestedVersion: Version,
  tenants: readonly (string | undefined)[] = [],
): ServerCallContext {
  const tenant = caller.tenant || tenants.find(Boolean);
  if (tenants.some((named) => named && named !== tenant)) {
    throw caller.tenant
      ? new Refusal('PERMISSION_DENIED', "The request names a tenant that is not the caller's")
      : new Refusal('INVALID_PARAMS', 'The path and the parameters name different tenants');
  }
  if (tenant && !caller.tenant) checkId('tenant', tenant);
  const { 'a2a-extensions': current, 'x-a2a-extensions': older } = headers;
  const requestedExtensions =
    (current ?? older) ? Extensions.parseServiceParameter(String([current, older])) : undefined;
  return callContext({ caller, tenant, requestedExtensions, requestedVersion });
}

/** The value of the response's `A2A-Extensions`, or '' for none. */
export function activatedExtensions({ activatedExtensions: uris }: ServerCallContext): string {
  // A URI may have come from a message, and so hold characters that a header cannot carry.
  return uris?.filter((uri) => /^[!-~]+$/.test(uri)).join(',') ?? '';
}
