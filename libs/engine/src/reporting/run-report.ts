import type { ExecutionEventKind, ReportEntry } from '../../../centers/src/reporting/index.js';
import { redactBody } from '../../../net/src/index.js';
import { redactText } from '../../../platform/src/index.js';
import { isCancelCode, type JsonObject, type JsonValue } from '../../../protocol/src/index.js';
import { subtaskIdOf, type TryMarks, type WorkflowEvent } from '../../../workflow/src/index.js';
import type { RunInfo } from '../run/run-facts.js';

type Untimed = readonly [ExecutionEventKind, JsonObject];

const INTERACTIONS = {
  agent_request: { kind: 'agent_call', phase: 'sent' },
  agent_response: { kind: 'agent_call', phase: 'received' },
  negotiation_request: { kind: 'negotiation', phase: 'requested' },
  negotiation_resolved: { kind: 'negotiation', phase: 'resolved' },
  negotiation_failed: { kind: 'negotiation', phase: 'failed' },
} as const;

type SubtaskEvent = TryMarks & { readonly step: string; readonly subtaskIndex: number; readonly taskId: string };

/**
 * The center's highest `attempt`.
 * @limit The items, tries and undos of one subtask that are reported to the orchestration center, each as a further
 * `attempt`. Past it the report is marked `degraded`.
 */
const MAX_ATTEMPT = 65_535;

/**
 * Turns one run's events into the center's terms: states and errors, and outputs only as `summaries`. It reads no clock,
 * so a replica that takes the run over makes the same entries again.
 */
export class RunReport {
  private readonly stepRefs: ReadonlyMap<string, string>;
  private readonly steps = new Map<string, 'open' | 'failing' | 'finished'>();
  /**
   * The attempts so far, by `task_ref`. The center knows a subtask by one id, so each item, try and undo is a further
   * attempt.
   */
  private readonly attemptCounts = new Map<string, number>();
  /** The attempt number of each try in progress, by the engine's id for the try. */
  private readonly attempts = new Map<string, number>();
  private isDegraded = false;
  private hasEnded = false;

  constructor(
    private readonly run: RunInfo,
    private readonly summaries = false,
  ) {
    this.stepRefs = new Map(run.workflow.steps.map(({ name }, index) => [name, `s${index}`]));
  }

  entriesOf(event: WorkflowEvent): ReportEntry[] {
    // The center takes nothing after a run's end, so it does not hear of a retry.
    if (this.hasEnded) return [];
    const time = new Date(Math.round(event.timestamp * 1000)).toISOString();
    return this.translate(event).map(([kind, data]) => ({ kind, time, data }));
  }

  private translate({ type, data }: WorkflowEvent): Untimed[] {
    switch (type) {
      case 'start': {
        const { workflow, taskId, runId } = this.run;
        const started = { psop_id: workflow.id, psop_revision: workflow.revision ?? '' };
        const reference = clipped(taskId ?? runId, 128);
        return [['execution.started', { ...started, ...(reference && { business_ref: reference }) }]];
      }
      case 'step_start':
        this.steps.set(data.step, 'open');
        return [['step.started', this.stepOf(data.step)]];
      case 'task_request':
        return this.startSubtask(data);
      case 'agent_request':
      case 'agent_response':
      case 'negotiation_request':
      case 'negotiation_resolved':
      case 'negotiation_failed':
        return this.ofSubtask('task.progressed', data, { interaction: INTERACTIONS[type] });
      case 'task_response': {
        const outcome = data.success ? 'succeeded' : data.status === 'cancelled' ? 'cancelled' : 'failed';
        if (outcome === 'failed' && !data.undo && data.retryInMs === undefined) this.steps.set(data.step, 'failing');
        const notes = data.success ? this.summaries && resultOf(data.outputs) : errorOf(data);
        const entries = this.ofSubtask('task.finished', data, { outcome, ...notes });
        this.attempts.delete(data.taskId);
        return entries;
      }
      case 'step_complete':
        return [this.finishStep(data.step, 'succeeded')];
      case 'error':
        if (data.history)
          return this.ending(isCancelCode(data.errorCode) ? 'cancelled' : 'failed', {
            ...errorOf(data),
            ...(data.undo && { summary: `${data.undo.done.length} undone, ${data.undo.failed.length} not undone` }),
          });
        return data.step !== undefined && data.results ? [this.finishStep(data.step, 'failed')] : [];
      case 'complete':
        return this.ending('succeeded', {});
      default:
        return [];
    }
  }

  /**
   * The entries that end the report. They close the steps that were skipped or cut short, for which the run has no
   * events.
   */
  private ending(outcome: string, notes: JsonObject): Untimed[] {
    this.hasEnded = true;
    const outcomes = { open: 'cancelled', failing: 'failed', unreached: 'skipped' };
    const unfinished = [...this.stepRefs.keys()].flatMap((step) => {
      const state = this.steps.get(step) ?? 'unreached';
      return state === 'finished' ? [] : [this.finishStep(step, outcomes[state])];
    });
    return [
      ...unfinished,
      ['execution.finished', { outcome, ...notes, ...(this.isDegraded && { capture_status: 'degraded' }) }],
    ];
  }

  private finishStep(step: string, outcome: string): Untimed {
    this.steps.set(step, 'finished');
    return ['step.finished', { ...this.stepOf(step), outcome }];
  }

  private stepOf(step: string) {
    return { step_ref: this.stepRefs.get(step) ?? '' };
  }

  private startSubtask(subtask: SubtaskEvent): Untimed[] {
    const ref = this.taskRefOf(subtask);
    const attempt = (this.attemptCounts.get(ref) ?? 0) + 1;
    this.attemptCounts.set(ref, attempt);
    if (attempt <= MAX_ATTEMPT) this.attempts.set(subtask.taskId, attempt);
    else this.isDegraded = true;
    return this.ofSubtask('task.started', subtask, {});
  }

  private ofSubtask(kind: ExecutionEventKind, subtask: SubtaskEvent, fields: JsonObject): Untimed[] {
    const attempt = this.attempts.get(subtask.taskId);
    if (attempt === undefined) return [];
    const task_id = subtaskIdOf(this.run.executionId, subtask.step, subtask.subtaskIndex);
    const ids = { ...this.stepOf(subtask.step), task_ref: this.taskRefOf(subtask), task_id, attempt };
    return [[kind, { ...ids, ...summaryOf(subtask), ...fields }]];
  }

  private taskRefOf({ step, subtaskIndex }: SubtaskEvent): string {
    return `${this.stepOf(step).step_ref}/t${subtaskIndex}`;
  }
}

function summaryOf({ itemIndex, attempt, undo }: TryMarks): JsonObject {
  const words = [undo && 'undo', itemIndex !== undefined && `item ${itemIndex}`, `try ${attempt}`];
  return attempt === undefined ? {} : { summary: words.filter(Boolean).join(', ') };
}

function errorOf({ error, errorCode }: { readonly error: string; readonly errorCode: string }): JsonObject {
  const code = clipped(errorCode, 1024) || 'unknown';
  return { error: { code, message: clipped(redactText(error), 1024) || code } };
}

function resultOf(outputs: readonly JsonValue[]): JsonObject {
  const texts = outputs.map((output) => redactBody(typeof output === 'string' ? output : JSON.stringify(output), []));
  const summary = clipped(texts.join(' '), 2048);
  return summary ? { result: { summary } } : {};
}

/** The center counts code points, and its canonical JSON cannot hold half of one. */
function clipped(text: string, max: number): string {
  return [...text.slice(0, 2 * max)]
    .slice(0, max)
    .join('')
    .replace(/[\p{Cc}\p{Surrogate}]/gu, ' ')
    .trim();
}
