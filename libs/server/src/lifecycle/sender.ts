import type { Message, Task } from '@a2a-js/sdk';
import { isSettledState, stateOf, type TaskEvent } from '../storage/task-events.js';
import { TaskRecord, viewOf } from '../storage/task-record.js';
import type { TaskWatcher } from '../storage/task-repository.js';

/**
 * Whoever sent a turn's message. It is told of the task only once the agent can no longer answer with a bare message.
 */
export interface Sender extends TaskWatcher {
  /** True for a sender that hears nothing before the turn ends. */
  readonly blocks: boolean;
  readonly knowsTask: boolean;
  /** Tells the sender of the task, unless it blocks. */
  announce(): void;
  /** Gives the sender this bare message in place of the task, once the turn's last event is stored. */
  answerWith(message: Message): void;
  /** Registers what to do once the sender needs no more events. */
  onDone(release: () => void): void;
}

/** True for the event that stores the bare message. A cancel may have ended the task before that event. */
export function carries({ payload }: TaskEvent, message: Message | undefined): message is Message {
  return (
    !!message && payload.$case === 'statusUpdate' && payload.value.status?.message?.messageId === message.messageId
  );
}

/** The one answer to a SendMessage. */
export class UnarySender implements Sender {
  readonly answer: Promise<Message | Task>;
  knowsTask = false;
  private resolve!: (answer: Message | Task) => void;
  private record: TaskRecord | undefined;
  private bareMessage: Message | undefined;
  private release: (() => void) | undefined;

  constructor(
    readonly blocks: boolean,
    private readonly historyLength: number | undefined,
  ) {
    this.answer = new Promise((resolve) => (this.resolve = resolve));
  }

  start(task: Task): void {
    if (isSettledState(task.status?.state)) this.settle(viewOf(task, { historyLength: this.historyLength }));
    else this.record = new TaskRecord(task);
  }

  event(event: TaskEvent): void {
    if (carries(event, this.bareMessage)) return this.settle(this.bareMessage);
    this.announce();
    this.record?.apply(event);
    if (isSettledState(stateOf(event))) this.settle(this.snapshot());
  }

  lost(): void {
    this.settle(this.snapshot());
  }

  announce(): void {
    if (!this.blocks) this.settle(this.snapshot());
  }

  answerWith(message: Message): void {
    this.bareMessage = message;
  }

  onDone(release: () => void): void {
    if (this.knowsTask) release();
    else this.release = release;
  }

  private snapshot(): Task | undefined {
    return this.record?.snapshot({ historyLength: this.historyLength });
  }

  private settle(answer: Message | Task | undefined): void {
    if (!answer || this.knowsTask) return;
    this.knowsTask = true;
    this.record = undefined;
    this.resolve(answer);
    this.release?.();
  }
}
