import { TaskState, type Task } from '@a2a-js/sdk';
import {
  AbortCode,
  CENTER_EVENT_KEY,
  centerEventMetadata,
  contentOfMessage,
  failureEvents,
} from '../../../protocol/src/index.js';
import { isSettledState, stateOf, statusEvent, type TaskEvent, type TaskIds } from '../storage/task-events.js';
import { TaskRecord } from '../storage/task-record.js';
import { EventStream } from './event-stream.js';
import { wholeTask } from './whole-tasks.js';

const FAILURES: Partial<Record<TaskState, string>> = {
  [TaskState.TASK_STATE_FAILED]: 'agent.failed',
  [TaskState.TASK_STATE_REJECTED]: 'agent.rejected',
  [TaskState.TASK_STATE_CANCELED]: AbortCode.cancelled,
  // The center answers no question of its host.
  [TaskState.TASK_STATE_INPUT_REQUIRED]: 'agent.unsupported_interaction',
  [TaskState.TASK_STATE_AUTH_REQUIRED]: 'agent.unsupported_interaction',
};

/**
 * The stream of a message to a workflow host. The orchestration center reads no task state, so this sends it an event
 * for each failure that the run did not report: a handler that throws, a deadline, a cancel or a shutdown.
 */
export class HostStream extends EventStream {
  /** Set for the center's own message, or else by the first center event that passes through. */
  isForCenter = false;
  private lastCenterEvent = '';
  private task: TaskIds | undefined;

  override start(task: Task): void {
    this.task = { id: task.id, contextId: task.contextId };
    super.start(task);
  }

  override event(event: TaskEvent): void {
    if (event.payload.$case === 'statusUpdate') {
      const { status, metadata } = event.payload.value;
      const centerEvent: unknown = metadata?.[CENTER_EVENT_KEY];
      if (typeof centerEvent === 'string') [this.isForCenter, this.lastCenterEvent] = [true, centerEvent];
      const code = status && FAILURES[status.state];
      const said = code && status.message ? contentOfMessage(status.message) : undefined;
      if (code)
        this.reportFailure(
          said?.text || `The task ended as ${TaskState[status.state]}`,
          said?.metadata.errorCode ?? code,
        );
    }
    this.pass(event);
  }

  override lost(): void {
    if (!this.lastWas('complete'))
      this.reportFailure('The host stopped following the run, which another replica may finish', AbortCode.handover);
    super.lost();
  }

  protected pass(event: TaskEvent): void {
    super.event(event);
  }

  private reportFailure(error: string, code: unknown): void {
    if (!this.isForCenter || !this.task || this.lastWas('error') || this.lastWas('cancelled')) return;
    for (const event of failureEvents({ error, error_code: code })) {
      this.pass(statusEvent(this.task, TaskState.TASK_STATE_WORKING, undefined, centerEventMetadata(event)));
    }
  }

  private lastWas(type: string): boolean {
    return this.lastCenterEvent.startsWith(`{"type":"${type}"`);
  }
}

/**
 * The stream for a caller that reads only whole tasks, and joins the text of all that it gets. So only the last event
 * is the whole task.
 */
export class WholeTaskStream extends HostStream {
  private record: TaskRecord | undefined;

  /** Always true, since such a caller cannot read a bare message. */
  override get knowsTask(): boolean {
    return true;
  }

  override start(task: Task): void {
    if (isSettledState(task.status?.state)) return super.start(wholeTask(task));
    this.record = new TaskRecord(task);
    super.start({ ...task, artifacts: [], metadata: undefined });
  }

  protected override pass(event: TaskEvent): void {
    const { record } = this;
    if (!record) return;
    record.apply(event);
    const isSubscription = this.kind === 'notifications';
    if (isSettledState(stateOf(event))) {
      // A subscriber has already been sent the last artifact, so it is left out.
      return super.start(wholeTask(record.snapshot({ includeArtifacts: !isSubscription })));
    }
    if (!isSubscription || event.payload.$case !== 'artifactUpdate') return super.pass(event);
    this.announce();
    this.push({ payload: { $case: 'task', value: record.snapshot({ historyLength: 0 }) }, bytes: event.bytes });
  }
}
