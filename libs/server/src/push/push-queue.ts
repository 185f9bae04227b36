import { StreamResponse, type TaskPushNotificationConfig } from '@a2a-js/sdk';
import { abortable, AbortScope, log, sleep, withAbortScope } from '../../../platform/src/index.js';
import { A2atError, AbortCode, causesOf, hasCode, messageOf } from '../../../protocol/src/index.js';
import type { TaskHost, TaskRepository } from '../storage/task-repository.js';
import { isLegacyWebhook, legacyNotification } from './legacy-webhook.js';
import type { WebhookClient } from './webhook-client.js';

const CLOSE_TIMEOUT_MS = 5000;
const STORE_RETRY_MS = 1000;

const nothing = () => undefined;

export interface Update extends StreamResponse {
  readonly bytes: number;
}

interface Backlog {
  readonly updates: Update[];
  bytes: number;
  drained?: Promise<void>;
}

/** Sends each task's updates to its webhooks, in order, and never holds the task up. */
export class PushQueue {
  private readonly backlogs = new Map<string, Backlog>();
  private readonly scope = new AbortScope();

  constructor(
    private readonly client: WebhookClient,
    private readonly repository: TaskRepository,
    private readonly host: TaskHost,
  ) {}

  add(taskId: string, update: Update): void {
    if (this.scope.signal.aborted) return;
    const backlog = this.backlogs.get(taskId) ?? { updates: [], bytes: 0 };
    if (backlog.bytes > this.host.settings.maxStreamBacklogBytes) {
      // The newest updates are kept, since the last of them says how the task ended.
      this.warn(taskId, { error: `${backlog.updates.length} updates were dropped, as the webhook fell behind` });
      discard(backlog, backlog.updates.length);
    }
    backlog.updates.push(update);
    backlog.bytes += update.bytes;
    this.backlogs.set(taskId, backlog);
    backlog.drained ??= this.drain(taskId, backlog);
  }

  async close(): Promise<void> {
    const drained = Promise.all([...this.backlogs.values()].map((backlog) => backlog.drained ?? Promise.resolve()));
    await withAbortScope({ timeoutMs: CLOSE_TIMEOUT_MS }, (signal) => abortable(drained, signal)).catch(() => []);
    this.scope.abort(new A2atError(AbortCode.shutdown, 'The agent shut down'));
    await this.client.close();
  }

  private async drain(taskId: string, backlog: Backlog): Promise<void> {
    while (backlog.updates.length > 0 && !this.scope.signal.aborted) {
      const waiting = backlog.updates.length;
      const configs = await this.configsOf(taskId);
      if (!configs) continue;
      const [update] = discard(backlog, configs.length === 0 ? waiting : 1);
      if (!update || configs.length === 0) continue;
      const body = JSON.stringify(StreamResponse.toJSON({ payload: update.payload }));
      await Promise.all(configs.map((config) => this.deliver(config, update, body)));
    }
    this.backlogs.delete(taskId);
  }

  /** Nothing, after a pause, while the store is away: the updates wait for it. */
  private async configsOf(taskId: string): Promise<TaskPushNotificationConfig[] | undefined> {
    try {
      return await this.repository.pushConfigs(taskId);
    } catch (error) {
      const isOutage = hasCode(error, 'server.unavailable');
      if (isOutage) return sleep(STORE_RETRY_MS, this.scope.signal).then(nothing, nothing);
      this.warn(taskId, { error: messageOf(error) });
      return [];
    }
  }

  private async deliver(config: TaskPushNotificationConfig, update: Update, body: string): Promise<void> {
    const isWanted = async () => (await this.repository.pushConfigs(config.taskId)).some(({ id }) => id === config.id);
    try {
      const text = isLegacyWebhook(config) ? await legacyNotification(config, update, this.repository) : body;
      if (text) await this.client.deliver(config, text, this.scope.signal, isWanted);
    } catch (error) {
      // A webhook's path and query often hold its secret.
      const origin = new URL(config.url).origin;
      this.warn(config.taskId, { origin, error: causesOf(error).map(messageOf).join(': ') });
    }
  }

  private warn(taskId: string, fields: { origin?: string; error: string }): void {
    log(this.host.logger, 'warn', 'PUSH_FAILED', { agent: this.host.name, taskId, ...fields });
  }
}

function discard(backlog: Backlog, count: number): Update[] {
  const taken = backlog.updates.splice(0, count);
  for (const { bytes } of taken) backlog.bytes -= bytes;
  return taken;
}
