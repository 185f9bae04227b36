import { redactText, redactValue } from '../../platform/src/index.js';
import type { ContentPart, JsonObject, JsonValue, MessageContent } from '../../protocol/src/index.js';
import type { WorkflowEvent } from '../../workflow/src/index.js';
import { isProgress, timeOf, type EventOf, type TryTrace } from './run-trace.js';
import type { Message } from './views.js';

/** @limit What is shown of one message. */
const MAX_BODY_CHARS = 1_000_000;
const SUMMARY_CHARS = 160;

type Description = [kind: Message['kind'], title: string, ...values: (JsonValue | undefined)[]];

/** What was sent and received in a try, in order and redacted. */
export function messagesOf({ events }: TryTrace): Message[] {
  const messages: Message[] = [];
  for (const { id, event } of events) {
    const [kind, title, ...values] = describe(event);
    const message = {
      id,
      kind,
      title: redactText(title),
      body: cut(textOf(values), MAX_BODY_CHARS),
      at: timeOf(event),
    };
    const joined = messages.length > 0 && join(messages.at(-1)!, message);
    if (joined) messages.pop();
    messages.push(joined || message);
  }
  return messages;
}

export function summaryOf({ response, events }: TryTrace): string {
  if (response && !response.success) return cut(redactText(response.error), SUMMARY_CHARS);
  const first = events[0] && describe(events[0].event)[2];
  return cut(textOf([first]).replace(/\s+/g, ' '), SUMMARY_CHARS);
}

/**
 * Names who is responsible for a try's outcome. A callback's failure is the app's, even though the subtask names an
 * agent.
 */
export function culpritOf({ agent, callback }: EventOf<'task_response'>['data'], isLocal = false): string {
  if (callback) return `This app's ${callback}`;
  return isLocal || !agent ? 'This app' : agent;
}

function describe(event: WorkflowEvent): Description {
  const { type, data } = event;
  switch (type) {
    case 'agent_request':
      return ['sent', `Sent to ${data.agent}`, ...contentValues(data.content)];
    case 'agent_status_update': {
      const state = data.state.replace('TASK_STATE_', '').replace('_', ' ').toLowerCase();
      return [isProgress(event) ? 'progress' : 'received', `${data.agent}: ${state}`, data.text];
    }
    case 'agent_message_event':
      return ['received', `Message from ${data.agent}`, data.text];
    case 'negotiation_request':
      return [
        'negotiation',
        `Negotiation ${data.exchange}: ${data.agent} proposes`,
        ...contentValues(data.request.message),
      ];
    case 'negotiation_resolved':
      return ['negotiation', `Negotiation ${data.exchange}: answered`];
    case 'negotiation_failed':
      return ['error', 'Negotiation failed', data.error];
    case 'task_suspended':
      return ['waiting', `Waiting for ${data.key}`, data.prompt];
    case 'task_response':
      if (data.success) return ['done', `${culpritOf(data)} succeeded`, ...data.outputs];
      return ['error', `${culpritOf(data)} ${data.status}: ${data.errorCode}`, data.error, data.errorDetails];
    default:
      return ['received', type];
  }
}

/** Joins two consecutive messages into one, where the engine reports one thing in two events. */
function join(earlier: Message, later: Message): Message | undefined {
  const isVerdict = later.kind === 'negotiation' || later.kind === 'done' || later.kind === 'error';
  const isRepeated = earlier.kind === 'received' && isVerdict && later.body.includes(earlier.body);
  if (isRepeated || (later.title === earlier.title && earlier.body === '')) return later;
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

// A file is shown only by name, since its URL may be signed and its bytes are of no use here.
function partValue({ text, data, filename, mediaType }: ContentPart): JsonValue {
  return text ?? data ?? `[file ${filename ?? mediaType ?? ''}]`;
}

function textOf(values: (JsonValue | undefined)[]): string {
  return values
    .filter((value) => value != null && value !== '' && (typeof value !== 'object' || Object.keys(value).length > 0))
    .map((value) => redactValue(value))
    .map((value) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2)))
    .join('\n\n');
}

const cut = (text: string, chars: number) => (text.length > chars ? `${text.slice(0, chars)}…` : text);

/** An event as JSON, without secrets, and with each file's name in place of its address or bytes. */
export function eventText(event: WorkflowEvent): string {
  const withoutFile = (part: ContentPart) => (part?.url || part?.raw ? { text: partValue(part) } : part);
  const replacer = (key: string, value: unknown) =>
    key === 'parts' && Array.isArray(value) ? value.map(withoutFile) : value;
  return JSON.stringify(redactValue(JSON.parse(JSON.stringify(event, replacer))));
}
