import { redactValue } from '../../platform/src/index.js';
import type { ContentPart, JsonObject, JsonValue, MessageContent } from '../../protocol/src/index.js';
import type { WorkflowEvent } from '../../workflow/src/index.js';

const MAX_BODY_CHARS = 4_000;

/** One line of a step's story. */
export interface StepEntry {
  readonly kind: 'sent' | 'received' | 'negotiation' | 'route' | 'waiting' | 'done' | 'error';
  readonly title: string;
  /** Redacted and cut. */
  readonly body: string;
  readonly at: number;
  /** Absent for an edge. */
  readonly subtaskIndex?: number;
}

/** What an event tells of its step, or undefined where it adds nothing. */
export function stepEntryOf(event: WorkflowEvent): StepEntry | undefined {
  const entry = (kind: StepEntry['kind'], title: string, ...values: (JsonValue | undefined)[]): StepEntry => ({
    kind,
    title: cut(redactValue(title)),
    body: cut(values.flatMap((value) => (isEmpty(value) ? [] : shown(value))).join('\n\n')),
    at: event.timestamp,
    subtaskIndex: 'subtaskIndex' in event.data ? event.data.subtaskIndex : undefined,
  });
  const { type, data } = event;
  switch (type) {
    case 'agent_request':
      return entry('sent', `Sent to ${data.agent}`, ...contentValues(data.content));
    case 'agent_status_update':
      return entry(
        'received',
        `${data.agent}: ${data.state.replace('TASK_STATE_', '').replace('_', ' ').toLowerCase()}`,
        data.text,
      );
    case 'agent_message_event':
      return entry('received', `Message from ${data.agent}`, data.text);
    case 'negotiation_request':
      return entry(
        'negotiation',
        `Negotiation ${data.exchange}: ${data.agent} proposes`,
        ...contentValues(data.request.message),
      );
    case 'negotiation_resolved':
      return entry('negotiation', `Negotiation ${data.exchange}: answered`);
    case 'negotiation_failed':
      return entry('error', 'Negotiation failed', data.error);
    case 'task_suspended':
      return entry('waiting', `Waiting for ${data.key}`, data.prompt);
    case 'task_response':
      if (data.success) return entry('done', `${data.agent || 'Subtask'} succeeded`, ...data.outputs);
      return entry(
        'error',
        `${data.agent || 'Subtask'} ${data.status}: ${data.errorCode}`,
        data.error,
        data.errorDetails,
      );
    case 'route_decision':
      if (!data.conditional) return undefined;
      return entry('route', `Edge to ${data.next} ${data.allowed ? 'taken' : 'denied'}`, data.condition, data.reason);
    case 'error':
      return data.next === undefined
        ? undefined
        : entry('error', `Edge to ${data.next}: ${data.errorCode}`, data.error);
    default:
      return undefined;
  }
}

/** One entry for two that follow each other in a subtask, where the engine tells of one message in two events. */
export function joinedEntry(earlier: StepEntry, later: StepEntry): StepEntry | undefined {
  const isVerdict = later.kind === 'negotiation' || later.kind === 'done' || later.kind === 'error';
  const saysMore = isVerdict || (later.title === earlier.title && earlier.body === '');
  if (earlier.kind === 'received' && saysMore && later.body.includes(earlier.body)) return later;
  if (earlier.kind === 'negotiation' && later.kind === 'sent') return { ...earlier, body: later.body };
  return undefined;
}

function contentValues(content: MessageContent | null): JsonValue[] {
  if (!content) return [];
  const parts = content.parts.map(partValue);
  // A2A-T content usually stands both as a part and in the metadata.
  const metadata: JsonObject = Object.fromEntries(
    Object.entries(content.metadata).filter(([, value]) => !parts.includes(value)),
  );
  return [...parts, metadata];
}

// A file's address may be signed, and its bytes are of no use here.
function partValue({ text, data, filename, mediaType }: ContentPart): JsonValue {
  return text ?? data ?? `[file ${filename ?? mediaType ?? ''}]`;
}

function isEmpty(value: JsonValue | undefined): boolean {
  return value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}

function shown(value: JsonValue | undefined): string {
  const redacted = redactValue(value);
  return typeof redacted === 'string' ? redacted : JSON.stringify(redacted, null, 2);
}

export function cut(text: string): string {
  // Copied, since a slice would keep the whole of a large text alive.
  return text.length > MAX_BODY_CHARS ? `${Buffer.from(text.slice(0, MAX_BODY_CHARS)).toString()}… (cut)` : text;
}
