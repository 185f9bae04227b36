import { randomUUID } from 'node:crypto';
import type {
  ListTaskPushNotificationConfigsRequest,
  ListTaskPushNotificationConfigsResponse,
  Task,
  TaskPushNotificationConfig,
} from '@a2a-js/sdk';
import { PushNotificationNotSupportedError, RequestMalformedError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { abortable, log, withAbortScope } from '../../../platform/src/index.js';
import { messageOf } from '../../../protocol/src/index.js';
import { checkId, isStorableId } from '../lifecycle/request-checks.js';
import type { TaskEvent } from '../storage/task-events.js';
import { taskNotFound, type TaskHost, type TaskRepository } from '../storage/task-repository.js';
import { PushQueue } from './push-queue.js';
import type { ProxyOptions } from '../../../platform/src/index.js';
import { WebhookClient } from './webhook-client.js';
import { WebhookTargets, type AddressLookup } from './webhook-targets.js';

/** @limit A webhook's URL. */
const MAX_URL_LENGTH = 2048;
/** @limit A webhook's token, and its credentials. */
const MAX_HEADER_LENGTH = 8192;
const HEADER_VALUE = new RegExp(`^[ -~]{0,${MAX_HEADER_LENGTH}}$`);
const BARE = { historyLength: 0, includeArtifacts: false };

type ConfigName = { readonly taskId: string; readonly id: string };

/** The push notification operations. While the feature is off, each is refused and nothing is set up. */
export class PushNotifications {
  private readonly enabled: { targets: WebhookTargets; queue: PushQueue } | undefined;

  constructor(
    private readonly repository: TaskRepository,
    private readonly host: TaskHost,
    lookup: AddressLookup | undefined,
    proxy?: ProxyOptions,
  ) {
    const settings = host.settings.pushNotifications;
    if (!settings.enabled) return;
    const targets = new WebhookTargets(settings.allowedTargets, lookup);
    this.enabled = {
      targets,
      queue: new PushQueue(new WebhookClient(targets, settings, host.logger, proxy), repository, host),
    };
  }

  /** Sends a new task to the webhook that came with its message. */
  announce(task: Task): void {
    this.enabled?.queue.add(task.id, { payload: { $case: 'task', value: task }, bytes: 0 });
  }

  publish(taskId: string, event: TaskEvent): void {
    if (event.payload.$case !== 'message') this.enabled?.queue.add(taskId, event);
  }

  async create(given: TaskPushNotificationConfig, context: ServerCallContext): Promise<TaskPushNotificationConfig> {
    await this.checkTask(given.taskId, context);
    const config = await this.checkedConfig(given);
    await this.repository.putPushConfig(config);
    return config;
  }

  async get({ taskId, id }: ConfigName, context: ServerCallContext): Promise<TaskPushNotificationConfig> {
    await this.checkTask(taskId, context);
    const config = (await this.repository.pushConfigs(taskId)).find((stored) => stored.id === id);
    if (!config) throw new TaskNotFoundError(`Task ${taskId} has no such push notification config`);
    return config;
  }

  async list(
    { taskId, pageSize, pageToken }: ListTaskPushNotificationConfigsRequest,
    context: ServerCallContext,
  ): Promise<ListTaskPushNotificationConfigsResponse> {
    await this.checkTask(taskId, context);
    const after = Buffer.from(pageToken ?? '', 'base64url').toString();
    const rest = (await this.repository.pushConfigs(taskId)).filter(({ id }) => id > after);
    const configs = pageSize > 0 ? rest.slice(0, pageSize) : rest;
    const last = configs.length < rest.length ? configs.at(-1) : undefined;
    return { configs, nextPageToken: Buffer.from(last?.id ?? '').toString('base64url') };
  }

  async delete({ taskId, id }: ConfigName, context: ServerCallContext): Promise<void> {
    await this.checkTask(taskId, context);
    if (isStorableId(id)) await this.repository.deletePushConfig(taskId, id);
  }

  /** Returns the config as it will be stored. It rejects one to which nothing could be delivered. */
  async checkedConfig(config: TaskPushNotificationConfig): Promise<TaskPushNotificationConfig> {
    const { targets } = this.requireEnabled();
    const { id, token = '', authentication } = config;
    checkId('The id of a push notification config', id ?? '');
    if (![token, authentication?.scheme ?? '', authentication?.credentials ?? ''].every((v) => HEADER_VALUE.test(v))) {
      throw new RequestMalformedError("A webhook's token and credentials must be printable ASCII, 8192 at most");
    }
    const url = config.url?.length <= MAX_URL_LENGTH && URL.canParse(config.url) ? new URL(config.url) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw new RequestMalformedError("A webhook's url must be an http or https URL with no user name or password");
    }
    try {
      const timeoutMs = this.host.settings.pushNotifications.timeoutSeconds * 1000;
      await withAbortScope({ timeoutMs }, (signal) => abortable(targets.addressesOf(url.hostname), signal));
    } catch (cause) {
      // All causes get the same answer, so that a caller cannot learn which names resolve here.
      log(this.host.logger, 'warn', 'PUSH_REFUSED', { agent: this.host.name, error: messageOf(cause) });
      throw new RequestMalformedError({ message: 'This agent does not send push notifications to that host', cause });
    }
    return { ...config, id: id || randomUUID() };
  }

  async close(): Promise<void> {
    await this.enabled?.queue.close();
  }

  private async checkTask(taskId: string, context: ServerCallContext): Promise<void> {
    this.requireEnabled();
    if (!taskId) throw new RequestMalformedError('taskId is required');
    if (!isStorableId(taskId) || !(await this.repository.get(context, taskId, BARE))) throw taskNotFound(taskId);
  }

  private requireEnabled(): NonNullable<PushNotifications['enabled']> {
    if (!this.enabled) throw new PushNotificationNotSupportedError();
    return this.enabled;
  }
}
