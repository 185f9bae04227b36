import type { CanActivate, Type } from '@nestjs/common';
import type { ExternalContextCreator } from '@nestjs/core';
import type { Caller } from '../../../../protocol/src/index.js';
import { guardRunner } from '../../internals/guards.js';
import type { CallerRequests } from '../caller-requests.js';
import { isHttpException, refusalOfException } from '../http-exceptions.js';
import type { AppResponse } from '../app-http.js';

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
  const runGuards = guardRunner(contexts, { className: type.name, method, metadata, guard });
  return async (caller) => {
    const { request, response } = requests.of(caller);
    try {
      await runGuards(request, writable(response));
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
