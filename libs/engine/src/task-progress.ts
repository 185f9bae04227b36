import { callSafely, type A2atLogger } from '../../platform/src/index.js';
import {
  A2atError,
  centerEventMetadata,
  failureEvents,
  MessageContent,
  type CenterEvent,
} from '../../protocol/src/index.js';
import type { WorkflowEvent } from '../../workflow/src/index.js';
import { centerEventsOf } from './dispatch/center-events.js';
import type { BoundTask } from './task-binding.js';

/**
 * Reports a run's events as the progress of its task. An ordinary caller hears only of steps and their states, so
 * nothing that a peer said is passed on. The orchestration center hears of everything, outputs included.
 */
export class TaskProgress {
  private isForCenter = false;

  constructor(
    private readonly task: BoundTask,
    private readonly logger: A2atLogger,
  ) {}

  /** Call it before the run's first event. */
  sendCenterEvents(): void {
    this.isForCenter = true;
  }

  report(event: WorkflowEvent): void {
    callSafely(this.logger, 'LISTENER_FAILED', this.send, event);
  }

  /** The center reads no task state, so it needs events even for a run that never began. */
  reportNotStarted(error: unknown): void {
    if (!this.isForCenter || !A2atError.is(error)) return;
    for (const event of failureEvents({ error: error.message, error_code: error.code })) {
      callSafely(this.logger, 'LISTENER_FAILED', (value) => this.sendToCenter(value), event);
    }
  }

  private readonly send = (event: WorkflowEvent): unknown => {
    const content = stepProgressOf(event);
    if (!this.isForCenter) return content && this.task.progress(content);
    return Promise.all(centerEventsOf(event).map((centerEvent) => this.sendToCenter(centerEvent, content)));
  };

  private sendToCenter(event: CenterEvent, content = MessageContent.text(event.type)): unknown {
    return this.task.progress(content, { metadata: centerEventMetadata(event) });
  }
}

function stepProgressOf(event: WorkflowEvent): MessageContent | undefined {
  const state = stepStateOf(event);
  if (!state) return undefined;
  const { step } = event.data as { step: string };
  return MessageContent.of({ parts: [{ text: `${step}: ${state}` }], metadata: { step, state } });
}

function stepStateOf({ type, data }: WorkflowEvent): string | undefined {
  if (type === 'step_start') return 'running';
  if (type === 'task_suspended' || (type === 'task_status_changed' && data.status === 'pending')) return 'waiting';
  if (type === 'step_complete') return 'success';
  return type === 'error' && data.results ? 'failed' : undefined;
}
