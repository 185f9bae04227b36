import type { StreamResponse, TaskPushNotificationConfig } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { callContext, callerOf } from '../call-context.js';
import type { TaskRepository } from '../storage/task-repository.js';

/** The webhook of an A2A 0.3 caller. It is sent whole tasks, which are read from the store in that caller's name. */
interface LegacyWebhook extends TaskPushNotificationConfig {
  readonly legacyCaller: { readonly id: string; readonly tenant: string | undefined };
}

export const asLegacyWebhook = (config: TaskPushNotificationConfig, context: ServerCallContext): LegacyWebhook => ({
  ...config,
  // A 0.3 caller that names no id gets and replaces its webhook by the task's id.
  id: config.id || config.taskId,
  legacyCaller: { id: callerOf(context).id, tenant: context.tenant },
});

export const isLegacyWebhook = (config: TaskPushNotificationConfig): config is LegacyWebhook =>
  'legacyCaller' in config;

/**
 * The current task in the form of 0.3. An artifact update sends nothing, since each would repeat all the chunks before
 * it.
 */
export async function legacyNotification(
  { taskId, legacyCaller: { id, tenant } }: LegacyWebhook,
  { payload }: StreamResponse,
  repository: TaskRepository,
): Promise<string | undefined> {
  if (payload?.$case === 'artifactUpdate') return undefined;
  const value = await repository.get(callContext({ caller: { id, claims: {} }, tenant }), taskId);
  const { V03PushNotificationSerializer } = await import('@a2a-js/sdk/compat/v0_3/server');
  return value && new V03PushNotificationSerializer().serialize({ payload: { $case: 'task', value } }).body;
}
