import { setImmediate as nextLoop } from 'node:timers/promises';
import { TaskState, type Artifact, type Message, type Task } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { log, logError, noteTask, type LogFields } from '../../../platform/src/index.js';
import { A2atError, AbortCode, ERROR_CODES, hasCode, isTerminalState } from '../../../protocol/src/index.js';
import {
  artifactEvent,
  endingEvent,
  statusEvent,
  type ArtifactChange,
  type TaskEvent,
} from '../storage/task-events.js';
import {
  HEAP_SETTING,
  supersededError,
  type StartedTurn,
  type TaskHost,
  type TurnWriter,
} from '../storage/task-repository.js';
import type { Sender } from './sender.js';
import type { TurnMemory } from './turn-memory.js';

// A turn yields to the event loop after this many events, or an agent that never waits for I/O would block every
// socket.
const EVENTS_PER_LOOP = 256;

export interface TurnOptions {
  readonly host: TaskHost;
  readonly started: StartedTurn;
  readonly context: ServerCallContext;
  readonly memory: TurnMemory;
  /** Absent where the caller already knows the task, or where the turn is resumed and has no caller. */
  readonly sender: Sender | undefined;
  readonly deadlineAt: number | undefined;
  /** True where a webhook has heard of the task, so that a bare reply must leave it in place. */
  readonly keepsTask: boolean;
  readonly isResumed: boolean;
  /** Called once the turn's last event is stored. */
  readonly onStored: (turn: Turn) => void;
}

/** One call of an agent: what it may write to its task, and the one way in which it ends. */
export class Turn {
  readonly task: Task;
  readonly context: ServerCallContext;
  readonly memory: TurnMemory;
  isEnded = false;
  /** True where a bare reply must leave the task in place. */
  keepsTask: boolean;
  /** Why the server ended the turn before the agent did, if it did. */
  abortReason: A2atError | undefined;
  private readonly writer: TurnWriter;
  private readonly endListeners: (() => void)[] = [];
  private controller: AbortController | undefined;
  private deadlineTimer: NodeJS.Timeout | undefined;
  private announceTimer: NodeJS.Timeout | undefined;
  private heldChunk: ArtifactChange | undefined;
  private chunkTimer: NodeJS.Immediate | undefined;
  private eventCount = 0;
  private isResumable: boolean;

  constructor(private readonly options: TurnOptions) {
    this.task = options.started.task;
    this.writer = options.started.writer;
    this.context = options.context;
    this.memory = options.memory;
    this.memory.begin(this.task);
    this.keepsTask = options.keepsTask;
    this.isResumable = options.isResumed;
    noteTask(this.task.id, this.task.contextId, this.context.activatedExtensions);
  }

  get deadlineAt(): number | undefined {
    return this.options.deadlineAt;
  }

  /** Arms the deadline. The turn may have ended by the time that this returns. */
  begin(): void {
    const { deadlineAt } = this.options;
    if (deadlineAt !== undefined) {
      const expire = () => this.abort(new A2atError(AbortCode.timeout, 'The task ran past its deadline'));
      this.deadlineTimer = setTimeout(expire, Math.max(0, deadlineAt - Date.now()));
    }
    this.writer.onRevoked((reason) => this.end(() => this.writer.finish(undefined), reason));
  }

  // The signal is made on first use, since most quick agents never look at it.
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.abortReason) this.controller.abort(this.abortReason);
    return this.controller.signal;
  }

  onEnd(listener: () => void): void {
    if (this.isEnded) listener();
    else this.endListeners.push(listener);
  }

  /** Tells the sender of the task: at once, or after `afterMs` if the agent has sent nothing by then. */
  announce(afterMs?: number): void {
    const { sender } = this.options;
    if (!sender || sender.blocks || this.isEnded) return;
    if (afterMs === undefined) sender.announce();
    else this.announceTimer = setTimeout(() => sender.announce(), afterMs);
  }

  status(state: TaskState, message?: Message, metadata?: Task['metadata']): Promise<void> | undefined {
    void this.releaseChunk();
    return this.write(statusEvent(this.task, state, message, metadata));
  }

  artifact(change: ArtifactChange): Promise<void> | undefined {
    void this.releaseChunk();
    return this.write(artifactEvent(this.task, change));
  }

  /** Holds a chunk back until the next pass of the event loop, so that the last chunk can be marked `lastChunk`. */
  chunk(artifact: Artifact, append: boolean): Promise<void> | undefined {
    const wait = this.releaseChunk();
    if (this.isEnded) return undefined;
    this.heldChunk = { artifact, append, lastChunk: false, metadata: undefined };
    this.chunkTimer ??= setImmediate(() => {
      this.chunkTimer = undefined;
      void this.releaseChunk();
    });
    return wait;
  }

  /** Ends the turn in a terminal or an interrupted state. */
  settle(state: TaskState, message?: Message, metadata?: Task['metadata']): void {
    void this.releaseChunk(state === TaskState.TASK_STATE_COMPLETED);
    const event = statusEvent(this.task, state, message, metadata);
    if (this.fits(event)) this.end(() => this.writer.finish(event));
  }

  /** Like `settle`, but a sender that has not heard of the task gets the bare message. */
  reply(state: TaskState, message: Message): void {
    const { sender } = this.options;
    if (!sender || sender.knowsTask || this.eventCount > 0 || this.heldChunk) return this.settle(state, message);
    const event = statusEvent(this.task, state, message);
    if (this.isEnded || !this.fits(event)) return;
    sender.answerWith({ ...message, taskId: '' });
    this.end(() => this.writer.finish(event, isTerminalState(state) && !this.keepsTask));
  }

  /** Ends the turn, and leaves the task in the interrupted state that it is in. */
  release(): void {
    this.end(() => this.writer.finish(undefined));
  }

  /** Fails the task with a code and a text that the caller may see. */
  fail(error: { code: string; message: string }, state?: TaskState): void {
    void this.releaseChunk();
    this.end(() => this.writer.finish(endingEvent(this.task, error, state)));
  }

  /** Ends the task without waiting for the agent, and aborts the agent's signal. */
  abort(reason: A2atError, state?: TaskState): void {
    void this.releaseChunk();
    this.end(() => this.writer.finish(endingEvent(this.task, reason, state)), reason);
  }

  /** Fails the task for what its agent threw, of which the caller learns only what the catalogue of errors allows. */
  crash(error: unknown): void {
    if (this.abortReason) return this.log('debug', 'AGENT_STOPPED', { reason: this.abortReason.code });
    if (hasCode(error, AbortCode.handover) && this.handOver()) return;
    this.logError('AGENT_FAILED', error);
    this.fail(failureToTell(error));
  }

  async markResumable(): Promise<number | undefined> {
    const { resumption } = this.writer;
    if (!resumption) return undefined;
    if (!this.isResumable) await resumption.markResumable(this.context, this.options.deadlineAt);
    this.isResumable = true;
    return resumption.turn?.();
  }

  /** Leaves the task to another replica, at once or when its parked run wakes. False where none could go on with it. */
  handOver(parkedRun?: string): boolean {
    const parking =
      parkedRun === undefined ? undefined : { executionId: parkedRun, deadlineAt: this.options.deadlineAt };
    const resumption = this.isResumable ? this.writer.resumption : undefined;
    if (resumption) this.end(() => resumption.handOver(parking), supersededError());
    return resumption !== undefined;
  }

  log(level: 'debug' | 'warn', tag: string, fields: LogFields): void {
    const { logger, name } = this.options.host;
    log(logger, level, tag, { agent: name, taskId: this.task.id, ...fields });
  }

  logError(tag: string, error: unknown): void {
    const { logger, name } = this.options.host;
    logError(logger, tag, error, { agent: name, taskId: this.task.id });
  }

  private releaseChunk(lastChunk = false): Promise<void> | undefined {
    const held = this.heldChunk;
    this.heldChunk = undefined;
    return held && this.artifact({ ...held, lastChunk });
  }

  private write(event: TaskEvent): Promise<void> | undefined {
    if (this.isEnded || !this.fits(event)) return undefined;
    this.eventCount++;
    return this.writer.append(event) ?? (this.eventCount % EVENTS_PER_LOOP === 0 ? nextLoop() : undefined);
  }

  /** Whether the task has room for the event. If it has none, this ends the turn. */
  fits(event: Partial<TaskEvent> & { readonly bytes: number }): boolean {
    if (this.isEnded) return true;
    const { maxTaskBytes } = this.options.host.settings;
    const bytes = this.writer.bytes + event.bytes;
    if (bytes > maxTaskBytes) {
      this.log('warn', 'TASK_TOO_LARGE', { limit: maxTaskBytes, setting: 'server.max-task-bytes' });
      this.abort(new A2atError('server.task_too_large', `The task grew past ${maxTaskBytes} bytes`));
    } else if (this.memory.fits(event, bytes)) return true;
    else {
      this.log('warn', 'TASK_TOO_LARGE', { setting: HEAP_SETTING });
      this.abort(new A2atError('server.task_too_large', 'The task grew past the memory that the agent had for it'));
    }
    return false;
  }

  private end(store: () => Promise<void> | undefined, abortReason?: A2atError): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.abortReason = abortReason;
    clearTimeout(this.deadlineTimer);
    clearTimeout(this.announceTimer);
    clearImmediate(this.chunkTimer);
    const stored = this.memory.releaseWith(store);
    if (abortReason) this.controller?.abort(abortReason);
    for (const listener of this.endListeners.splice(0)) listener();
    if (stored) void stored.then(() => this.options.onStored(this));
    else this.options.onStored(this);
  }
}

function failureToTell(error: unknown): { code: string; message: string } {
  const code = A2atError.is(error) ? error.code : '';
  const message = ERROR_CODES.get(code)?.toldAs;
  return message ? { code, message } : { code: 'agent.failed', message: 'The agent failed' };
}
