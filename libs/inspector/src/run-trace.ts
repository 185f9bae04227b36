import { weigh } from '../../platform/src/index.js';
import type { WorkflowEvent } from '../../workflow/src/index.js';
import type { Timed, TryName } from './views.js';

/** @limit The progress messages of one try. The latest are kept. */
const MAX_PROGRESS_PER_TRY = 50;
/** @limit The messages of one run, of which progress may fill a quarter. Outcomes are always kept. */
const MAX_BYTES = 64 * 1024 * 1024;
const TRY_BYTES = 400;

export type EventOf<Type> = Extract<WorkflowEvent, { type: Type }>;

export interface TryTrace extends TryName, Timed {
  readonly subtaskIndex: number;
  remoteTaskId?: string;
  wakesAt?: number;
  response?: EventOf<'task_response'>['data'];
  /** The try's events, unredacted. They are redacted when somebody reads them. */
  readonly events: { readonly id: number; readonly event: WorkflowEvent; readonly bytes: number }[];
  dropped: number;
}

export interface StepTrace extends Timed {
  readonly tries: TryTrace[];
  readonly decisions: Map<string, { readonly allowed: boolean; readonly reason: string }>;
  itemCount?: number;
  failure?: EventOf<'error'>['data'];
}

const SHOWN_EVENTS = new Set<WorkflowEvent['type']>([
  ...(['agent_request', 'agent_status_update', 'agent_message_event', 'task_suspended', 'task_response'] as const),
  ...(['negotiation_request', 'negotiation_resolved', 'negotiation_failed'] as const),
]);

export const isProgress = ({ type, data }: WorkflowEvent) =>
  type === 'agent_status_update' && /WORKING|SUBMITTED/.test(data.state);

export const timeOf = ({ timestamp }: WorkflowEvent) => Math.round(timestamp * 1000);

/** A run's events, sorted into its steps and their tries. */
export class RunTrace {
  readonly steps = new Map<string, StepTrace>();
  readonly tries = new Map<string, TryTrace>();
  hasFirstEvent = false;
  endedAt: number | undefined;
  /** The first failure that no edge handled, since the run began or was last retried. */
  failedStep: string | undefined;
  bytes = 0;
  private count = 0;
  private readonly weighedKeys = new Set<string>();

  add(event: WorkflowEvent): void {
    const { type, data } = event;
    if (type === 'start') {
      this.hasFirstEvent ||= !data.retry;
      this.endedAt = this.failedStep = undefined;
    }
    if (type === 'close') this.endedAt = timeOf(event);
    if (type === 'error' && !data.handled) this.failedStep ??= data.step;
    if ('step' in data && data.step !== undefined) this.addToStep(data.step, event);
  }

  private addToStep(name: string, event: WorkflowEvent): void {
    const { type, data } = event;
    const at = timeOf(event);
    const step: StepTrace = this.steps.get(name) ?? {
      state: 'running',
      startedAt: at,
      tries: [],
      decisions: new Map(),
    };
    this.steps.set(name, step);
    if (type === 'step_start') Object.assign(step, { state: 'running', endedAt: undefined, failure: undefined });
    if (type === 'step_complete') Object.assign(step, { state: 'succeeded', endedAt: at });
    if (type === 'error') Object.assign(step, { state: 'failed', endedAt: step.endedAt ?? at, failure: data });
    if (type === 'route_decision') {
      step.decisions.set(data.next, data);
      // A retry asks again for a decision that failed, without starting its step again.
      if (step.failure?.next !== undefined) Object.assign(step, { state: 'succeeded', failure: undefined });
    }
    if (type === 'task_request') step.itemCount ??= data.itemCount;
    if (!('taskId' in data)) return;
    let trace = this.tries.get(data.taskId);
    if (!trace) {
      const { taskId, subtaskIndex, agent, itemIndex, attempt, undo } = data;
      const task = 'task' in data ? data.task : '';
      trace = {
        taskId,
        subtaskIndex,
        task,
        agent,
        itemIndex,
        attempt,
        undo,
        state: 'running',
        startedAt: at,
        events: [],
        dropped: 0,
      };
      this.tries.set(taskId, trace);
      step.tries.push(trace);
      this.bytes += TRY_BYTES;
    }
    this.addToTry(trace, event);
  }

  private addToTry(trace: TryTrace, event: WorkflowEvent): void {
    const { type, data } = event;
    if ('remoteTaskId' in data) trace.remoteTaskId ??= data.remoteTaskId;
    if (type === 'task_suspended') Object.assign(trace, { state: 'waiting', wakesAt: data.expiresAt });
    if (type === 'task_status_changed' && data.wakesAt)
      Object.assign(trace, { state: 'sleeping', wakesAt: data.wakesAt });
    if (type === 'task_response') {
      const state = data.success ? 'succeeded' : data.status === 'cancelled' ? 'cancelled' : 'failed';
      Object.assign(trace, { state, endedAt: timeOf(event), wakesAt: undefined, response: data });
    }
    if (SHOWN_EVENTS.has(type)) this.keep(trace, event);
  }

  private keep(trace: TryTrace, event: WorkflowEvent): void {
    const bytes = weigh(event.data, this.weighedKeys);
    const room = event.type === 'task_response' ? Infinity : isProgress(event) ? MAX_BYTES / 4 : MAX_BYTES;
    if (this.bytes + bytes > room) return void trace.dropped++;
    this.bytes += bytes;
    trace.events.push({ id: this.count++, event, bytes });
    if (trace.events.length <= MAX_PROGRESS_PER_TRY) return;
    const progress = trace.events.filter((kept) => isProgress(kept.event));
    if (progress.length <= MAX_PROGRESS_PER_TRY) return;
    trace.events.splice(trace.events.indexOf(progress[0]!), 1);
    this.bytes -= progress[0]!.bytes;
    trace.dropped++;
  }
}
