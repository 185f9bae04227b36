import type { ExecutionContext } from '@nestjs/common';
import { operationOf } from '../../../server/src/bindings/index.js';
import type { AppRequest } from './app-http.js';
import { inboundOf } from './inbound.js';

/** An operation of A2A 1.0, by the name that JSON-RPC and gRPC give it. */
export type A2aOperation =
  | 'SendMessage'
  | 'SendStreamingMessage'
  | 'GetTask'
  | 'ListTasks'
  | 'CancelTask'
  | 'SubscribeToTask'
  | 'CreateTaskPushNotificationConfig'
  | 'GetTaskPushNotificationConfig'
  | 'ListTaskPushNotificationConfigs'
  | 'DeleteTaskPushNotificationConfig'
  | 'GetExtendedAgentCard';

/**
 * Tells a guard which operation a request asks of an agent, on any binding and version. It is undefined for the app's
 * own routes.
 */
export function a2aOperationOf(context: ExecutionContext): A2aOperation | undefined {
  const inbound = context.getType() === 'http' ? inboundOf(context.switchToHttp().getRequest<AppRequest>()) : undefined;
  return inbound && operationOf(inbound.route, inbound.body.json);
}
