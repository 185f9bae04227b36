import type { Message, StreamResponse, Task, TaskState } from '@a2a-js/sdk';
import { context as telemetry, trace, type Context } from '@opentelemetry/api';
import { Holding, weigh, weighContent, weighTask } from '../../../platform/src/index.js';
import { isTerminalState } from '../../../protocol/src/index.js';
import { isSettledState, stateOf, type TaskEvent } from '../storage/task-events.js';
import { viewOf } from '../storage/task-record.js';
import { HEAP_SETTING } from '../storage/task-repository.js';
import { carries, type Sender } from './sender.js';

type Item = { readonly payload: StreamResponse['payload']; readonly bytes: number };
type Queued = Item & { readonly weight: number };
type Next = IteratorResult<StreamResponse, void>;

const DONE: Next = Object.freeze({ done: true, value: undefined });

/** What all the streams of a server share. */
export interface StreamPool {
  readonly maxBacklogBytes: number;
  /** Throws when there is no room for another stream. */
  enter(stream: EventStream): void;
  leave(stream: EventStream): void;
  overflowed(taskId: string, setting: string): void;
}

/**
 * A `send` stream ends when the agent's turn does. A `notifications` stream is a send whose first event says whether
 * the agent accepted the subscription. A `subscribe` stream ends with the task.
 */
export type StreamKind = 'send' | 'notifications' | 'subscribe';

/**
 * A task's events for one reader. Nothing happens before the first `next()`, which is where a refusal is thrown.
 * It is no generator function, because `return()` has to take effect while a `next()` is pending.
 */
export class EventStream implements AsyncGenerator<StreamResponse, void, undefined>, Sender {
  readonly blocks = false;
  private createdIn: Context | undefined = telemetry.active();
  private taskId = '';
  private unannounced: Task | undefined;
  private bareMessage: Message | undefined;
  // The queue is two stacks, which avoids the cost of `shift` on a long array.
  private incoming: Queued[] = [];
  private outgoing: Queued[] = [];
  private backlogBytes = 0;
  private memory: Holding | undefined;
  private readers: ((next: Next) => void)[] = [];
  private release: (() => void) | undefined;
  private isFinished = false;

  constructor(
    public kind: StreamKind,
    private readonly pool: StreamPool,
    readonly holder: string | undefined,
    private open: ((stream: EventStream) => Promise<void>) | undefined,
    private readonly historyLength?: number,
  ) {}

  get knowsTask(): boolean {
    return this.unannounced === undefined;
  }

  start(task: Task): void {
    this.taskId = task.id;
    this.unannounced = viewOf(task, { historyLength: this.historyLength });
    if (this.kind === 'subscribe' || isSettledState(task.status?.state)) this.announce();
    if (this.endsAt(task.status?.state)) this.finish();
  }

  event(event: TaskEvent): void {
    const { payload } = event;
    if (payload.$case === 'message') return;
    const isLast = this.endsAt(stateOf(event));
    if (carries(event, this.bareMessage)) {
      this.unannounced = undefined;
      this.push({ payload: { $case: 'message', value: this.bareMessage }, bytes: 0 });
    } else if (isLast && this.unannounced && this.kind === 'notifications' && payload.$case === 'statusUpdate') {
      this.unannounced = { ...this.unannounced, status: payload.value.status };
      this.announce();
    } else {
      this.announce();
      // Chunks do not count against the backlog, since the task holds them anyway, within its own limit.
      const isChunk = payload.$case === 'artifactUpdate' && payload.value.append;
      this.push(isChunk ? { payload, bytes: 0 } : event, isLast);
    }
    if (isLast) this.finish();
  }

  lost(): void {
    this.announce();
    this.finish();
  }

  announce(): void {
    const task = this.unannounced;
    this.unannounced = undefined;
    if (task) this.push({ payload: { $case: 'task', value: task }, bytes: 0 }, this.endsAt(task.status?.state));
  }

  answerWith(message: Message): void {
    this.bareMessage = message;
  }

  onDone(release: () => void): void {
    if (this.isFinished) release();
    else this.release = release;
  }

  next(): Promise<Next> {
    const { open, createdIn } = this;
    if (!open || !createdIn) return this.read();
    this.open = this.createdIn = undefined;
    const request = trace.getActiveSpan() ? telemetry.active() : createdIn;
    return telemetry.with(request, () => this.begin(open));
  }

  return(): Promise<Next> {
    this.open = undefined;
    this.drop();
    return Promise.resolve(DONE);
  }

  async throw(error: unknown): Promise<Next> {
    await this.return();
    throw error;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }

  private async begin(open: (stream: EventStream) => Promise<void>): Promise<Next> {
    try {
      this.pool.enter(this);
      const first = this.read();
      await open(this);
      return await first;
    } catch (error) {
      this.drop();
      throw error;
    }
  }

  private read(): Promise<Next> {
    if (this.outgoing.length === 0 && this.incoming.length > 0) {
      [this.outgoing, this.incoming] = [this.incoming.reverse(), this.outgoing];
    }
    const item = this.outgoing.pop();
    if (!item) return this.isFinished ? Promise.resolve(DONE) : new Promise((reader) => this.readers.push(reader));
    this.backlogBytes -= item.bytes;
    this.memory?.set(this.memory.bytes - item.weight);
    if (this.isFinished && this.isDrained) this.pool.leave(this);
    return Promise.resolve({ done: false, value: { payload: item.payload } });
  }

  protected push(item: Item, isLast = false): void {
    if (this.isFinished) return;
    const reader = this.readers.shift();
    if (reader) return reader({ done: false, value: { payload: item.payload } });
    // The last event is always let in, since it may follow one artifact that alone is past the limit.
    if (this.backlogBytes > this.pool.maxBacklogBytes && !isLast)
      return this.overflow('server.max-stream-backlog-bytes');
    const memory = (this.memory ??= new Holding(this.holder));
    const weight = weightOf(item);
    if (!memory.carry(memory.bytes + weight)) return this.overflow(HEAP_SETTING);
    this.backlogBytes += item.bytes;
    this.incoming.push({ payload: item.payload, bytes: item.bytes, weight });
  }

  private overflow(setting: string): void {
    this.pool.overflowed(this.taskId, setting);
    this.drop();
  }

  private get isDrained(): boolean {
    return this.incoming.length + this.outgoing.length === 0;
  }

  private endsAt(state: TaskState | undefined): boolean {
    return this.kind === 'subscribe' ? isTerminalState(state) : isSettledState(state);
  }

  private drop(): void {
    this.incoming = [];
    this.outgoing = [];
    this.memory?.release();
    this.finish();
  }

  private finish(): void {
    const { release } = this;
    this.isFinished = true;
    this.release = undefined;
    release?.();
    for (const reader of this.readers.splice(0)) reader(DONE);
    if (this.isDrained) this.pool.leave(this);
  }
}

/**
 * Content that the task holds too counts for a quarter. The stream adds to memory only once the task is gone, and even
 * then it shares that content with other readers.
 */
function weightOf({ payload }: Item): number {
  if (payload?.$case === 'statusUpdate') {
    return weighContent(payload.value.status?.message) + weigh(payload.value.metadata);
  }
  if (payload?.$case === 'artifactUpdate') return Math.ceil(weighContent(payload.value.artifact) / 4);
  return payload?.$case === 'task' ? Math.ceil(weighTask(payload.value) / 4) : weighContent(payload?.value);
}
