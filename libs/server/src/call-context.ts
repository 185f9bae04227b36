import { hash } from 'node:crypto';
import type { SendMessageRequest } from '@a2a-js/sdk';
import { ServerCallContext } from '@a2a-js/sdk/server';
import { ANONYMOUS_CALLER, type Caller, type JsonObject } from '../../protocol/src/index.js';

export interface CallContextOptions {
  readonly caller?: Caller;
  /** The tenant that the request names. The binding has already refused one that differs from the caller's. */
  readonly tenant?: string;
  readonly requestedExtensions?: readonly string[];
  readonly requestedVersion?: string;
}

class CallerContext extends ServerCallContext {
  constructor(
    readonly caller: Caller,
    { tenant, requestedExtensions, requestedVersion }: CallContextOptions,
  ) {
    super({
      user: { isAuthenticated: caller.id !== '', userName: caller.id },
      tenant: caller.tenant || tenant || undefined,
      requestedExtensions: requestedExtensions && [...requestedExtensions],
      requestedVersion,
    });
  }
}

/** The context of one request. After a send, its `activatedExtensions` are those to echo. */
export function callContext(options: CallContextOptions = {}): ServerCallContext {
  return new CallerContext(options.caller ?? ANONYMOUS_CALLER, options);
}

/** The caller of a context, which one of the SDK's own transports may have made. */
export function callerOf(context: ServerCallContext): Caller {
  if (context instanceof CallerContext) return context.caller;
  return context.user?.userName ? { id: context.user.userName, claims: {} } : ANONYMOUS_CALLER;
}

/** A request's scope. Two requests may see the same tasks exactly when their scopes are equal. */
export function scopeOf(context: ServerCallContext): string {
  return JSON.stringify([context.tenant ?? '', context.user?.userName ?? '']);
}

/** The scope and the agent as one stored key. Stored tasks are found by it, so it must never change. */
export function scopeKeyOf(context: ServerCallContext, agent: string): string {
  return hash('sha256', scopeOf(context) + agent, 'base64url');
}

/**
 * The caller whose share of the limits a request uses; undefined for an anonymous one. It ignores the tenant that the
 * request names, so that a request cannot choose its share.
 */
export function holderOf(context: ServerCallContext): string | undefined {
  const { id, tenant = '' } = callerOf(context);
  return id ? JSON.stringify([tenant, id]) : undefined;
}

/**
 * The parts of a request outside its message. The task does not store them, so they reach another replica with the
 * context.
 */
export interface RequestExtras {
  readonly metadata: JsonObject;
  readonly acceptedOutputModes: readonly string[];
}

const keptExtras = new WeakMap<ServerCallContext, RequestExtras>();

export function keepRequestExtras(context: ServerCallContext, extras: RequestExtras): void {
  keptExtras.set(context, extras);
}

/** The extras of a request. For a resumed turn, which has no request, they are the ones kept with the context. */
export function requestExtrasOf(request: SendMessageRequest | undefined, context: ServerCallContext): RequestExtras {
  const kept = request ? undefined : keptExtras.get(context);
  return (
    kept ?? {
      metadata: request?.metadata ?? {},
      acceptedOutputModes: request?.configuration?.acceptedOutputModes ?? [],
    }
  );
}
