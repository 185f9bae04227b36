import { UseGuards, type CanActivate, type Type } from '@nestjs/common';
import { ContextIdFactory, type ExternalContextCreator } from '@nestjs/core';
import type { Caller } from '../../../../protocol/src/index.js';
import type { CallerRequests } from '../caller-requests.js';
import { isHttpException, refusalOfException } from '../http-exceptions.js';
import type { AppResponse } from '../inbound.js';

const GUARDS_ONLY = { guards: true, interceptors: false, filters: false };

export interface SkillGuarding {
  readonly contexts: ExternalContextCreator;
  readonly requests: CallerRequests;
  readonly type: Type<object>;
  readonly guard: CanActivate | undefined;
}

/**
 * The route's guards run before a message's skill is known. This runs them again, global ones too, and shows them
 * the skill's metadata, such as `@Roles()`.
 */
export function skillAdmission(
  { contexts, requests, type, guard }: SkillGuarding,
  method: string,
  metadata: ReadonlyMap<unknown, unknown>,
): (caller: Caller) => Promise<void> {
  // Stand-ins with the agent's names, since Nest would run the guards of the real ones once more.
  const host = new (Object.defineProperty(class {}, 'name', { value: type.name }))();
  const handler = Object.defineProperty(() => undefined, 'name', { value: method });
  for (const [key, value] of metadata) Reflect.defineMetadata(key, value, handler);
  if (guard) UseGuards(guard)(host, method, { value: handler });
  return async (caller) => {
    const { request, response } = requests.of(caller);
    const id = ContextIdFactory.getByRequest(request);
    const guarded = contexts.create(host, handler, method, undefined, undefined, id, undefined, GUARDS_ONLY, 'http');
    try {
      await guarded(request, writable(response));
    } catch (error) {
      throw isHttpException(error) ? refusalOfException(error) : error;
    }
  };
}

/** The HTTP twin of a gRPC call is answered by now, and a guard may still set a header on it. */
function writable(response: AppResponse | undefined): unknown {
  const isAnswered = (response as { headersSent?: boolean } | undefined)?.headersSent;
  return isAnswered ? Object.create(response as object, { setHeader: { value: () => response } }) : response;
}
