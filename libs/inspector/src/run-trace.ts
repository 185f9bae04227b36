import { redactText } from '../../platform/src/index.js';
import { AbortCode, type Caller } from '../../protocol/src/index.js';
import type { Workflow, WorkflowEvent } from '../../workflow/src/index.js';
import { cut, joinedEntry, stepEntryOf, type StepEntry } from './step-entries.js';

const MAX_ENTRIES_PER_STEP = 100;
const MAX_CHARS_PER_RUN = 500_000;

export type State = 'pending' | 'running' | 'waiting' | 'succeeded' | 'failed' | 'cancelled' | 'skipped' | 'moved';

/** Times are in seconds since the epoch. */
export interface Timed {
  state: State;
  startedAt?: number;
  endedAt?: number;
}

export interface StepTrace extends Timed {
  readonly entries: StepEntry[];
  droppedEntries: number;
  /** By target: true for an edge that was taken, false for one that was denied. */
  readonly edges: Map<string, boolean>;
}

export interface TracedRun {
  readonly executionId: string;
  readonly workflow: Workflow;
  readonly caller: Pick<Caller, 'id' | 'tenant'>;
}

/** What the inspector shows of one run, kept up from its events. */
export class RunTrace implements Timed {
  state: State = 'running';
  startedAt: number | undefined;
  endedAt: number | undefined;
  error = '';
  private readonly steps = new Map<string, StepTrace>();
  private chars = 0;

  constructor(readonly run: TracedRun) {}

  step(name: string): Readonly<StepTrace> {
    return this.steps.get(name) ?? newStep(this.endedAt === undefined ? 'pending' : 'skipped');
  }

  add(event: WorkflowEvent): void {
    const { type, data, timestamp } = event;
    this.startedAt ??= timestamp;
    if ('step' in data && data.step !== undefined) this.addToStep(data.step, event);
    if (type === 'complete') this.end('succeeded', timestamp);
    if (type === 'error' && data.history) {
      this.error = cut(redactText(`${data.errorCode}: ${data.error}`));
      this.end(END_STATES.get(data.errorCode) ?? 'failed', timestamp);
    }
    if (type === 'close' && this.endedAt === undefined) this.end('moved', timestamp);
  }

  private addToStep(name: string, event: WorkflowEvent): void {
    const { type, data, timestamp } = event;
    const step = this.steps.get(name) ?? { ...newStep('running'), startedAt: timestamp };
    this.steps.set(name, step);
    if (type === 'task_suspended') step.state = 'waiting';
    if (type === 'task_response' && step.state === 'waiting') step.state = 'running';
    if (type === 'step_complete') Object.assign(step, { state: 'succeeded', endedAt: timestamp });
    if (type === 'error') Object.assign(step, { state: 'failed', endedAt: step.endedAt ?? timestamp });
    if (type === 'route_decision') step.edges.set(data.next, data.allowed);
    const entry = stepEntryOf(event);
    if (entry) this.keep(step, entry);
  }

  private keep(step: StepTrace, entry: StepEntry): void {
    const isFull = step.entries.length >= MAX_ENTRIES_PER_STEP || this.chars >= MAX_CHARS_PER_RUN;
    // Why a step failed is what people come for, so its first error is kept whatever came before.
    const isFirstError = entry.kind === 'error' && !step.entries.some(({ kind }) => kind === 'error');
    if (isFull && !isFirstError) {
      step.droppedEntries += 1;
      return;
    }
    const earlier = step.entries.findLast(({ subtaskIndex }) => subtaskIndex === entry.subtaskIndex);
    const joined = earlier && joinedEntry(earlier, entry);
    if (joined) step.entries.splice(step.entries.indexOf(earlier), 1);
    step.entries.push(joined ?? entry);
    this.chars += entry.title.length + entry.body.length;
  }

  private end(state: State, timestamp: number): void {
    this.state = state;
    this.endedAt = timestamp;
    for (const step of this.steps.values()) {
      if (step.endedAt === undefined)
        Object.assign(step, { state: state === 'moved' ? state : 'cancelled', endedAt: timestamp });
    }
  }
}

const END_STATES = new Map<string, State>([
  [AbortCode.cancelled, 'cancelled'],
  [AbortCode.shutdown, 'cancelled'],
  [AbortCode.handover, 'moved'],
]);

function newStep(state: State): StepTrace {
  return { state, entries: [], droppedEntries: 0, edges: new Map() };
}
