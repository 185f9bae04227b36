import { randomUUID } from 'node:crypto';
import { TaskState, type Message, type SendMessageRequest, type Task } from '@a2a-js/sdk';
import { RequestMalformedError, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { atMost, type Shares } from '../../../platform/src/index.js';
import {
  A2atError,
  A2atExtension,
  AbortCode,
  readResolution,
  standardExtensionName,
  withStandardKeys,
  withStandardNames,
} from '../../../protocol/src/index.js';
import type { AgentDriver, TurnRequest } from '../agent/agent-driver.js';
import { holderOf } from '../call-context.js';
import { sharesOf } from '../caller-shares.js';
import type { PushNotifications } from '../push/push-notifications.js';
import { bytesOf } from '../storage/task-events.js';
import {
  busyError,
  shareError,
  type Admission,
  type ResumedTurn,
  type TaskHost,
  type TaskRepository,
} from '../storage/task-repository.js';
import { EventStream } from './event-stream.js';
import { checkedMessage, checkFollowUp, messageKey, type CardRules } from './request-checks.js';
import { asFollowUp } from './resolutions.js';
import type { Sender } from './sender.js';
import { TurnMemory } from './turn-memory.js';
import { Turn, type TurnOptions } from './turn.js';

/** How long the endings of a shutdown may take to be stored. */
const LAST_WRITES_MS = 5000;

export interface TurnRunnerParts {
  readonly host: TaskHost;
  readonly repository: TaskRepository;
  readonly driver: AgentDriver;
  readonly rules: CardRules;
  readonly push: PushNotifications;
  /** False for an SDK executor, which gets each message as it came. */
  readonly translatesResolutions: boolean;
}

/** Lets messages in, and runs the agent for each until the server closes. */
export class TurnRunner {
  phase: 'open' | 'draining' | 'closed' = 'open';
  private readonly turns = new Set<Turn>();
  private readonly subscriptions = new Set<Turn>();
  private readonly senders = new Set<Sender>();
  private readonly shares: Shares;
  private admitting = 0;
  private repeats = 0;
  private onIdle: (() => void) | undefined;

  constructor(private readonly parts: TurnRunnerParts) {
    this.shares = sharesOf(parts.host.settings, 'maxLiveTasks');
  }

  get capacity(): number {
    return this.phase === 'open' ? this.parts.host.settings.maxLiveTasks - this.turns.size - this.admitting : 0;
  }

  /** Resolves once the sender is attached to the message's task. */
  async send(params: SendMessageRequest, context: ServerCallContext, sender: Sender): Promise<void> {
    if (this.phase !== 'open') throw closingError();
    const { host, repository, driver, rules, push } = this.parts;
    const given = checkedMessage(params);
    rules.checkFiles(given[0]);
    rules.activateExtensions(given[0], context);
    const resolution = this.parts.translatesResolutions && readResolution(given[1].text, given[1].metadata);
    const hasRoom = this.capacity > 0;
    const holder = holderOf(context);
    const hasShare = this.shares.allows(holder, 1, this.capacity);
    const memory = new TurnMemory(holder);
    let hasTurn = false;
    this.admitting++;
    this.shares.add(holder, 1);
    try {
      const [sent, content] = (resolution && (await asFollowUp(given[0], resolution, repository, context))) || given;
      const asker = sent.taskId ? undefined : driver.findAsker?.(sent, context);
      const followedId = asker ? await asker : sent.taskId;
      const unrouted = addressed(sent, followedId, context);
      const routing = driver.route?.(unrouted, content, context, Boolean(followedId));
      const routed = routing && (await routing);
      const message = routed?.message ?? unrouted;
      const webhook = params.configuration?.taskPushNotificationConfig;
      const admission: Admission = {
        context,
        key: host.settings.deduplicateMessages ? messageKey(...given, context) : undefined,
        message,
        isFollowUp: Boolean(followedId),
        initialState: driver.initialState,
        pushConfig: webhook && (await push.checkedConfig({ ...webhook, taskId: message.taskId })),
        check: (task) => {
          if (routed?.refusal) throw routed.refusal;
          this.check(message, task, sender, hasRoom);
          if (!hasShare) throw shareError('live tasks');
          memory.admit(message, task);
        },
      };
      const { unwatch, turn: started } = await repository.admit(admission, sender);
      if (!started) return this.attachRepeat(sender, unwatch);

      if (webhook && !followedId) push.announce(started.task);
      if (sent.taskId) sender.announce();
      const isSubscription = driver.isSubscription(message, started.task);
      const { taskTimeoutSeconds } = host.settings;
      const turn = this.newTurn({
        started,
        memory,
        context,
        sender: sent.taskId ? undefined : sender,
        deadlineAt: isSubscription || !taskTimeoutSeconds ? undefined : Date.now() + taskTimeoutSeconds * 1000,
        keepsTask: webhook !== undefined,
        isResumed: false,
      });
      hasTurn = true;
      if (isSubscription) this.subscriptions.add(turn);
      this.attach(sender, () => {
        unwatch();
        // The abort is deferred, since this may run inside the delivery of an event.
        if (isSubscription) queueMicrotask(() => turn.abort(subscriberLeft(), TaskState.TASK_STATE_CANCELED));
      });
      this.run(turn, { params, content, previousStatus: started.previousStatus, call: routed?.call });
    } finally {
      if (!hasTurn) memory.release();
      this.shares.add(holder, -1);
      this.admitting--;
      this.noteIdle();
    }
  }

  resume({ context, deadlineAt, ...started }: ResumedTurn): void {
    const named = started.task.history.at(-1)?.extensions ?? [];
    for (const uri of named) if (this.parts.rules.declares(uri)) context.addActivatedExtension(uri);
    const memory = new TurnMemory(holderOf(context));
    this.run(
      this.newTurn({ started, context, memory, sender: undefined, deadlineAt, keepsTask: true, isResumed: true }),
    );
  }

  /** Stops taking messages, gives live turns the grace period to finish, and then ends or hands over the rest. */
  async close(): Promise<void> {
    this.phase = 'draining';
    for (const turn of this.subscriptions) stop(turn);
    await this.idle(this.parts.host.settings.shutdownGraceSeconds * 1000);
    this.phase = 'closed';
    for (const turn of this.turns) stop(turn);
    await this.idle(LAST_WRITES_MS);
    for (const sender of this.senders) sender.lost();
  }

  private check(message: Message, task: Task | undefined, sender: Sender, hasRoom: boolean): void {
    const { driver, host } = this.parts;
    const { maxLiveTasks, maxTaskBytes } = host.settings;
    if (task) {
      checkFollowUp(message, task);
      driver.checkFollowUp?.(message, task);
      if (task.history.reduce((bytes, earlier) => bytes + bytesOf(earlier), bytesOf(message)) > maxTaskBytes) {
        throw new RequestMalformedError(`The message would take the task past ${maxTaskBytes} bytes`);
      }
    }
    if (driver.isSubscription(message, task)) {
      if (!(sender instanceof EventStream)) {
        throw new UnsupportedOperationError('A Notification-T subscription is opened with a streaming message');
      }
      sender.kind = 'notifications';
    }
    if (!hasRoom) throw busyError('live tasks', maxLiveTasks);
  }

  // A repeated message starts no turn, so `max-live-tasks` does not bound how many repeats wait. `max-streams` does,
  // here.
  private attachRepeat(sender: Sender, unwatch: () => void): void {
    this.repeats++;
    this.attach(sender, () => {
      this.repeats--;
      unwatch();
    });
    sender.announce();
    if (sender.blocks && this.repeats > this.parts.host.settings.maxStreams) sender.lost();
  }

  private attach(sender: Sender, release: () => void): void {
    this.senders.add(sender);
    sender.onDone(() => {
      this.senders.delete(sender);
      release();
    });
  }

  private newTurn(options: Omit<TurnOptions, 'host' | 'onStored'>): Turn {
    const turn = new Turn({ host: this.parts.host, onStored: this.forget, ...options });
    this.turns.add(turn);
    this.shares.add(turn.memory.holder, 1);
    return turn;
  }

  private run(turn: Turn, request?: TurnRequest): void {
    turn.begin();
    const isLate = this.phase === 'closed' || (this.phase === 'draining' && this.subscriptions.has(turn));
    if (isLate) stop(turn);
    if (!turn.isEnded) void this.parts.driver.run(turn, request);
  }

  private readonly forget = (turn: Turn): void => {
    this.turns.delete(turn);
    this.shares.add(turn.memory.holder, -1);
    turn.memory.release();
    this.subscriptions.delete(turn);
    this.noteIdle();
  };

  private noteIdle(): void {
    if (this.turns.size + this.admitting === 0) this.onIdle?.();
  }

  private async idle(withinMs: number): Promise<void> {
    const isIdle = new Promise<void>((resolve) => (this.onIdle = resolve));
    this.noteIdle();
    await atMost(withinMs, isIdle);
  }
}

export function closingError(): A2atError {
  return new A2atError('server.unavailable', 'The agent is shutting down');
}

function stop(turn: Turn): void {
  if (!turn.handOver()) turn.abort(new A2atError(AbortCode.shutdown, 'The agent shut down before the task ended'));
}

function subscriberLeft(): A2atError {
  return new A2atError(AbortCode.cancelled, 'The subscriber left');
}

/**
 * These extensions choose the agent's method, so the header alone does not select them: the message must have their
 * content. Some OpenAN callers name all of a card's extensions in the header of every request.
 */
const NEEDING_CONTENT: readonly string[] = [A2atExtension.authorization, A2atExtension.notification];

/** The message as its task keeps it: with the task's ids, and with the extensions that only its request named. */
function addressed(sent: Message, followedId: string | undefined, { activatedExtensions }: ServerCallContext): Message {
  const metadata = withStandardKeys(sent.metadata);
  const named = activatedExtensions?.filter((uri) => {
    const name = standardExtensionName(uri);
    return !NEEDING_CONTENT.includes(name) || metadata[name] != null;
  });
  return {
    ...sent,
    taskId: followedId || randomUUID(),
    contextId: sent.contextId || (followedId ? '' : randomUUID()),
    extensions: withStandardNames([...sent.extensions, ...(named ?? [])]),
  };
}
