import { StreamResponse, type TaskPushNotificationConfig } from '@a2a-js/sdk';
import {
  AbortScope,
  atMost,
  Holding,
  log,
  memoryBudget,
  sleep,
  SMALL_BYTES,
  weigh,
} from '../../../platform/src/index.js';
import { A2atError, AbortCode, causesOf, hasCode, messageOf } from '../../../protocol/src/index.js';
import type { TaskHost } from '../storage/task-repository.js';
import { isLegacyWebhook, legacyNotification } from './legacy-webhook.js';
import type { DuePushes, PushOutbox, PushRepository } from './push-outbox.js';
import type { WebhookClient } from './webhook-client.js';

const CLOSE_TIMEOUT_MS = 5000;
const STORE_RETRY_MS = 1000;
const ROOM_RETRY_MS = 100;
/** All backlogs count as one caller with one share of memory, so that slow webhooks leave room for tasks. */
const WEBHOOKS = 'webhooks';

export interface Update extends StreamResponse {
  readonly bytes: number;
  /** The update's number in the outbox, if it came from there. */
  readonly seq?: number;
}

interface Backlog {
  readonly updates: (Update & { readonly weight: number })[];
  bytes: number;
  /** The memory of the updates that wait, and of the one that is being sent. */
  readonly memory: Holding;
  /** True where the outbox may have more updates. */
  isStale?: boolean;
  drained?: Promise<void>;
}

/**
 * Sends each task's updates to its webhooks, in order, and never holds the task up. Where the store has an outbox, the
 * updates wait there and not in memory.
 */
export class PushQueue {
  private readonly backlogs = new Map<string, Backlog>();
  private readonly scope = new AbortScope();

  constructor(
    private readonly client: WebhookClient,
    private readonly repository: PushRepository,
    private readonly host: TaskHost,
  ) {
    repository.outbox?.onDue((taskId) => this.add(taskId));
  }

  add(taskId: string, update?: Update): void {
    if (this.scope.signal.aborted) return;
    const backlog = this.backlogs.get(taskId) ?? { updates: [], bytes: 0, memory: new Holding(WEBHOOKS) };
    if (!update || this.repository.outbox) backlog.isStale = true;
    else this.append(taskId, backlog, update);
    this.backlogs.set(taskId, backlog);
    backlog.drained ??= this.drain(taskId, backlog);
  }

  async close(): Promise<void> {
    const drains = [...this.backlogs.values()].flatMap(({ drained }) => drained ?? []);
    await atMost(CLOSE_TIMEOUT_MS, Promise.allSettled(drains));
    this.scope.abort(new A2atError(AbortCode.shutdown, 'The agent shut down'));
    await this.client.close();
  }

  // The newest updates are kept, since the last of them says how the task ended.
  private append(taskId: string, backlog: Backlog, update: Update): void {
    const { memory, updates } = backlog;
    const weight = weigh(update.payload);
    if (backlog.bytes > this.host.settings.maxStreamBacklogBytes || !memory.carry(memory.bytes + weight)) {
      const dropped = discard(backlog, updates.length);
      release(backlog, dropped);
      const isKept = weight <= SMALL_BYTES ? memory.set(memory.bytes + weight) : memory.carry(memory.bytes + weight);
      const count = dropped.length + Number(!isKept);
      if (count > 0) this.warnOfDropped(taskId, count);
      if (!isKept) return;
    }
    updates.push({ ...update, weight });
    backlog.bytes += update.bytes;
  }

  private async drain(taskId: string, backlog: Backlog): Promise<void> {
    const { outbox } = this.repository;
    while ((backlog.updates.length > 0 || backlog.isStale) && !this.scope.signal.aborted) {
      if (backlog.updates.length > 0) await this.sendNext(taskId, backlog);
      else await this.refill(taskId, backlog, outbox!);
    }
    backlog.memory.release();
    this.backlogs.delete(taskId);
  }

  private async refill(taskId: string, backlog: Backlog, outbox: PushOutbox): Promise<void> {
    backlog.isStale = false;
    const due = await this.fromStore(taskId, () => this.load(taskId, backlog.memory, outbox));
    if (due?.dropped) this.warnOfDropped(taskId, due.dropped);
    for (const update of due?.updates ?? []) backlog.updates.push({ ...update, bytes: 0, weight: 0 });
    backlog.isStale ||= backlog.updates.length > 0;
  }

  /** Loads the due updates. It waits for memory instead of dropping any, since the outbox keeps them meanwhile. */
  private async load(taskId: string, memory: Holding, outbox: PushOutbox): Promise<DuePushes | undefined> {
    memory.release();
    for (let room = SMALL_BYTES; ;) {
      const due = await outbox.due(taskId, this.host.settings.maxStreamBacklogBytes, room);
      // The weight is capped, so that even the largest backlog finds room in the end.
      const weight = Math.min(2 * due.bytes, Math.floor(memoryBudget.largest / 2));
      if (due.bytes <= room) return memory.set(weight) && due;
      room = 2 * due.bytes;
      memory.release();
      while (!memory.carry(weight)) {
        await sleep(ROOM_RETRY_MS, this.scope.signal).catch(() => undefined);
        if (this.scope.signal.aborted) return undefined;
      }
    }
  }

  private async sendNext(taskId: string, backlog: Backlog): Promise<void> {
    const { repository, scope } = this;
    const waiting = backlog.updates.length;
    const configs = (await this.fromStore(taskId, () => repository.pushConfigs(taskId))) ?? [];
    const taken = discard(backlog, configs.length === 0 ? waiting : 1);
    const update = taken.at(-1);
    if (update && configs.length > 0 && update.payload?.$case !== 'message') {
      const body = JSON.stringify(StreamResponse.toJSON({ payload: update.payload }));
      await Promise.all(configs.map((config) => this.deliver(config, update, body)));
    }
    release(backlog, taken);
    const seq = update?.seq;
    // A delivery that the shutdown cut off is still due.
    if (seq === undefined || scope.signal.aborted) return;
    const hasMore = await this.fromStore(taskId, () => repository.outbox!.sent(taskId, seq));
    if (!hasMore) discard(backlog, backlog.updates.length);
    // If the store refused to note the delivery, reading the outbox again would send the same update in a tight loop.
    if (hasMore === undefined) backlog.isStale = false;
  }

  /** Calls the store, and waits out an outage. Resolves with undefined where the store refuses, or the agent closes. */
  private async fromStore<T>(taskId: string, ask: () => Promise<T>): Promise<T | undefined> {
    while (!this.scope.signal.aborted) {
      try {
        return await ask();
      } catch (error) {
        if (!hasCode(error, 'server.unavailable')) return void this.warn(taskId, { error: messageOf(error) });
      }
      await sleep(STORE_RETRY_MS, this.scope.signal).catch(() => undefined);
    }
    return undefined;
  }

  private async deliver(config: TaskPushNotificationConfig, update: Update, body: string): Promise<void> {
    const isWanted = async () => (await this.repository.pushConfigs(config.taskId)).some(({ id }) => id === config.id);
    try {
      const text = isLegacyWebhook(config) ? await legacyNotification(config, update, this.repository) : body;
      if (text) await this.client.deliver(config, text, this.scope.signal, isWanted);
    } catch (error) {
      if (update.seq !== undefined && this.scope.signal.aborted) return;
      // Only the origin is logged, since a webhook's path and query often hold its secret.
      const origin = new URL(config.url).origin;
      this.warn(config.taskId, { origin, error: causesOf(error).map(messageOf).join(': ') });
    }
  }

  private warnOfDropped(taskId: string, count: number): void {
    this.warn(taskId, { error: `${count} updates were dropped, as the webhook fell behind` });
  }

  private warn(taskId: string, fields: { origin?: string; error: string }): void {
    log(this.host.logger, 'warn', 'PUSH_FAILED', { agent: this.host.name, taskId, ...fields });
  }
}

function release({ memory }: Backlog, updates: Backlog['updates']): void {
  memory.set(updates.reduce((bytes, { weight }) => bytes - weight, memory.bytes));
}

function discard(backlog: Backlog, count: number): Backlog['updates'] {
  const taken = backlog.updates.splice(0, count);
  for (const { bytes } of taken) backlog.bytes -= bytes;
  return taken;
}
