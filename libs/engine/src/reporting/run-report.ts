import type { ExecutionEventKind, ReportEntry } from '../../../centers/src/reporting/index.js';
import { redactBody } from '../../../net/src/index.js';
import { redactText } from '../../../platform/src/index.js';
import { AbortCode, type JsonObject, type JsonValue } from '../../../protocol/src/index.js';
import type { WorkflowEvent } from '../../../workflow/src/index.js';
import type { RunInfo } from '../run/run-facts.js';

type Untimed = readonly [ExecutionEventKind, JsonObject];

const INTERACTIONS = {
  agent_request: { kind: 'agent_call', phase: 'sent' },
  agent_response: { kind: 'agent_call', phase: 'received' },
  negotiation_request: { kind: 'negotiation', phase: 'requested' },
  negotiation_resolved: { kind: 'negotiation', phase: 'resolved' },
  negotiation_failed: { kind: 'negotiation', phase: 'failed' },
} as const;

const CANCELLING_CODES: readonly string[] = [AbortCode.cancelled, AbortCode.shutdown];

/**
 * Turns one run's events into the center's terms: states and errors, and outputs only as `summaries`. It reads no clock,
 * so a replica that takes the run over makes the same entries again.
 */
export class RunReport {
  private readonly stepRefs: ReadonlyMap<string, string>;
  private readonly steps = new Map<string, 'open' | 'failing' | 'finished'>();

  constructor(
    private readonly run: RunInfo,
    private readonly summaries = false,
  ) {
    this.stepRefs = new Map(run.workflow.steps.map(({ name }, index) => [name, `s${index}`]));
  }

  entriesOf(event: WorkflowEvent): ReportEntry[] {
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
        return [['task.started', this.taskOf(data)]];
      case 'agent_request':
      case 'agent_response':
      case 'negotiation_request':
      case 'negotiation_resolved':
      case 'negotiation_failed':
        return [['task.progressed', { ...this.taskOf(data), interaction: INTERACTIONS[type] }]];
      case 'task_response': {
        const outcome = data.success ? 'succeeded' : data.status === 'cancelled' ? 'cancelled' : 'failed';
        if (outcome === 'failed') this.steps.set(data.step, 'failing');
        const notes = data.success ? this.summaries && resultOf(data.outputs) : errorOf(data);
        return [['task.finished', { ...this.taskOf(data), outcome, ...notes }]];
      }
      case 'step_complete':
        return [this.finishStep(data.step, 'succeeded')];
      case 'error':
        if (data.history)
          return this.ending(CANCELLING_CODES.includes(data.errorCode) ? 'cancelled' : 'failed', errorOf(data));
        return data.step !== undefined && data.results ? [this.finishStep(data.step, 'failed')] : [];
      case 'complete':
        return this.ending('succeeded', {});
      default:
        return [];
    }
  }

  /** The run's own events say nothing of steps that were skipped or cut short. */
  private ending(outcome: string, error: JsonObject): Untimed[] {
    const outcomes = { open: 'cancelled', failing: 'failed', unreached: 'skipped' };
    const unfinished = [...this.stepRefs.keys()].flatMap((step) => {
      const state = this.steps.get(step) ?? 'unreached';
      return state === 'finished' ? [] : [this.finishStep(step, outcomes[state])];
    });
    return [...unfinished, ['execution.finished', { outcome, ...error }]];
  }

  private finishStep(step: string, outcome: string): Untimed {
    this.steps.set(step, 'finished');
    return ['step.finished', { ...this.stepOf(step), outcome }];
  }

  private stepOf(step: string) {
    return { step_ref: this.stepRefs.get(step) ?? '' };
  }

  private taskOf(task: { readonly step: string; readonly subtaskIndex: number; readonly taskId: string }): JsonObject {
    const { step_ref } = this.stepOf(task.step);
    return { step_ref, task_ref: `${step_ref}/t${task.subtaskIndex}`, task_id: task.taskId, attempt: 1 };
  }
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
