import { isDeepStrictEqual } from 'node:util';
import { isRecord, type JsonObject } from '../../protocol/src/index.js';
import type { CenterAnswer, CenterRequestRecord } from './scripted-center.js';

type Fields = Record<string, unknown>;
type Rule = (value: unknown) => boolean;
type Shape = Readonly<Record<string, Rule>>;

const matching =
  (pattern: RegExp): Rule =>
  (value) =>
    typeof value === 'string' && pattern.test(value);
const textUpTo =
  (max: number): Rule =>
  (value) =>
    typeof value === 'string' && value !== '' && [...value].length <= max;
const optional =
  (rule: Rule): Rule =>
  (value) =>
    value === undefined || rule(value);
const exactly =
  (shape: Shape): Rule =>
  (value) =>
    isRecord(value) &&
    Object.keys(value).every((key) => Object.hasOwn(shape, key)) &&
    Object.entries(shape).every(([key, rule]) => rule(value[key]));

const uuid = matching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
const outcome = matching(/^(succeeded|failed|cancelled)$/);
const notes: Shape = {
  summary: optional(textUpTo(2048)),
  error: optional(exactly({ code: textUpTo(1024), message: textUpTo(1024) })),
  result: optional(exactly({ summary: optional(textUpTo(2048)), outputs: optional(isRecord) })),
};
const step: Shape = { ...notes, step_ref: matching(/^s\d+$/) };
const task: Shape = {
  ...step,
  task_ref: matching(/^s\d+\/t\d+$/),
  task_id: uuid,
  attempt: (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= 65_535,
};
const interaction = (kind: RegExp, phase: RegExp) =>
  exactly({ kind: matching(kind), phase: matching(phase), interaction_id: optional(textUpTo(128)) });
const negotiation = interaction(/^negotiation$/, /^(requested|resolved|failed)$/);
const agentCall = interaction(/^agent_call$/, /^(sent|received|failed)$/);

const DATA_BY_KIND: Readonly<Record<string, Shape>> = {
  'execution.started': {
    psop_id: textUpTo(1024),
    psop_revision: matching(/^[\da-f]{64}$/),
    business_ref: optional(textUpTo(128)),
  },
  'step.started': step,
  'step.finished': { ...step, outcome: (value) => outcome(value) || value === 'skipped' },
  'task.started': task,
  'task.progressed': {
    ...task,
    input_summary: optional(textUpTo(2048)),
    interaction: optional((value) => negotiation(value) || agentCall(value)),
  },
  'task.finished': { ...task, outcome },
  'execution.finished': { ...notes, outcome, capture_status: optional(matching(/^degraded$/)) },
  'execution.gap.declared': { reason_code: matching(/^(permanent_rejection|spool_loss)$/) },
};

const isEnvelope = exactly({
  specversion: matching(/^1\.0$/),
  id: uuid,
  source: textUpTo(1024),
  subject: matching(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/),
  type: matching(/^dev\.openan\.workflow\..+\.v1$/),
  seq: matching(/^[1-9]\d*$/),
  time: matching(/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/),
  data: isRecord,
  datacontenttype: optional(matching(/^application\/json$/)),
  dataschema: optional(textUpTo(1024)),
  traceparent: optional(textUpTo(1024)),
  tracestate: optional(textUpTo(1024)),
});

const kindOf = (event: Fields) => String(event.type).slice('dev.openan.workflow.'.length, -'.v1'.length);

function isEvent(event: unknown): event is Fields {
  if (!isRecord(event) || !isEnvelope(event)) return false;
  const shape = DATA_BY_KIND[kindOf(event)];
  return !!shape && exactly(shape)(event.data) && (event.seq === '1') === (kindOf(event) === 'execution.started');
}

export function problem(status: number, code: string, eventIndex?: number): CenterAnswer {
  const body = { type: 'about:blank', title: code, status, code, event_index: eventIndex };
  return { status, body, headers: { 'content-type': 'application/problem+json' } };
}

/** Takes execution reports by the center's rules: strict shapes, all or nothing, and harmless resends. */
export class ExecutionLedger {
  private readonly executions = new Map<unknown, Map<number, Fields>>();

  constructor(
    private readonly source: string,
    private readonly psops: readonly { readonly id: string; readonly revision: string }[],
  ) {}

  eventsOf(executionId: string): JsonObject[] {
    return [...(this.executions.get(executionId) ?? [])]
      .sort(([a], [b]) => a - b)
      .map(([, event]) => event as JsonObject);
  }

  accept({ headers, body }: CenterRequestRecord, callerSource = this.source): CenterAnswer {
    if (!/^application\/cloudevents(-batch)?\+json/.test(headers['content-type'] ?? '')) {
      return problem(415, 'UNSUPPORTED_MEDIA_TYPE');
    }
    const events: unknown[] = [body].flat();
    if (events.length === 0 || events.length > 100) return problem(400, 'INVALID_BATCH');
    if (Buffer.byteLength(JSON.stringify(events)) > 1024 * 1024) return problem(413, 'BATCH_TOO_LARGE');
    if (!events.every(isEvent))
      return problem(
        422,
        'INVALID_EVENT',
        events.findIndex((event) => !isEvent(event)),
      );
    const executionId = events[0]?.subject;
    if (events.some(({ subject }) => subject !== executionId)) return problem(400, 'MIXED_EXECUTIONS');
    if (events.some(({ source }) => source !== callerSource)) return problem(403, 'SOURCE_MISMATCH');

    const earlier = this.executions.get(executionId) ?? new Map<number, Fields>();
    const stored = new Map(earlier);
    for (const [index, event] of events.entries()) {
      const refusal = this.refusalOf(event, stored);
      if (refusal) return problem(...refusal, index);
      stored.set(Number(event.seq), event);
    }
    this.executions.set(executionId, stored);
    const accepted = stored.size - earlier.size;
    return {
      status: 200,
      body: { execution_id: executionId, accepted, duplicates: events.length - accepted, ...progressOf(stored) },
    };
  }

  private refusalOf(event: Fields, stored: ReadonlyMap<number, Fields>): [status: number, code: string] | undefined {
    const seq = Number(event.seq);
    if (stored.has(seq))
      return isDeepStrictEqual(stored.get(seq), event) ? undefined : [409, 'SEQUENCE_OR_EVENT_ID_CONFLICT'];
    if (seq === 1) {
      const { psop_id: id, psop_revision: revision } = event.data as Fields;
      return this.psops.some((psop) => psop.id === id && psop.revision === revision)
        ? undefined
        : [422, 'REVISION_NOT_FOUND'];
    }
    if (!stored.has(1)) return [409, 'START_REQUIRED'];
    for (const [other, known] of stored) {
      if (known.id === event.id) return [409, 'EVENT_ID_CONFLICT'];
      if (kindOf(other < seq ? known : event) === 'execution.finished') return [409, 'TERMINAL_SEQUENCE_CONFLICT'];
    }
    return undefined;
  }
}

function progressOf(stored: ReadonlyMap<number, Fields>): Fields {
  const numbers = [...stored.keys()].sort((a, b) => a - b);
  const missing = numbers.flatMap((seq, index) => {
    const expected = (numbers[index - 1] ?? 0) + 1;
    return seq === expected ? [] : [[String(expected), String(seq - 1)]];
  });
  return {
    contiguous_through: String(numbers.findLast((seq, index) => seq === index + 1)),
    observed_through: String(numbers.at(-1)),
    missing_ranges: missing,
    missing_ranges_truncated: false,
  };
}
