import {
  A2atMessages,
  failureEvents,
  type CenterEvent,
  type JsonValue,
  type MessageContent,
  type ReceivedMessage,
} from '../../../protocol/src/index.js';
import type { HistoryEntry, WorkflowEvent } from '../../../workflow/src/index.js';

/**
 * Past this many characters, an event keeps only its plain fields.
 * @limit An event that a host streams to the orchestration center. A larger one is marked `truncated`.
 */
const MAX_EVENT_LENGTH = 1024 * 1024;
/** @limit Each plain field of such a truncated event. */
const MAX_FIELD_LENGTH = 16 * 1024;

/** Translates one event of a run into the events that OpenAN's orchestration center shows on its page. */
export function centerEventsOf(event: WorkflowEvent): CenterEvent[] {
  const { type, timestamp } = event;
  // The center records a run as failed on any `error`. It sees a handled failure in the subtasks' states.
  if (type === 'close' || (event.type === 'error' && event.data.handled)) return [];
  const data = bounded(snakeCased({ ...event.data, ...centerPageFields(event) }));
  if (event.type === 'error' && event.data.step === undefined) return failureEvents(data, timestamp);
  if (event.type !== 'task_request') return [{ type, data, timestamp }];
  const running = { ...data, task: undefined, status: 'running', state: 'running' };
  return [
    { type, data, timestamp },
    { type: 'task_status_changed', data: running, timestamp },
  ];
}

/** The fields that the center's page reads, in place of whole messages. */
function centerPageFields({ type, data }: WorkflowEvent): object | undefined {
  switch (type) {
    case 'agent_request':
      return { content: undefined, request: data.content.text, metadata: data.content.metadata };
    case 'agent_response':
      return { receivedMessages: undefined, metadata: data.receivedMessages.at(-1)?.taskMetadata };
    case 'negotiation_request':
      return { request: undefined, round: data.exchange, concern: negotiatedText(data.request) };
    case 'negotiation_resolved': {
      const clarification = data.reply.kind === 'send' ? negotiatedText(data.reply.content) : data.reply.reason;
      return { reply: undefined, round: data.exchange, clarification };
    }
    case 'negotiation_failed':
      return { reason: data.error };
    case 'task_response':
      return { output: textOf(data.outputs) };
    case 'complete':
    case 'error':
      return {
        history: data.history?.map(centerEntry),
        undo: data.undo && { done: data.undo.done.map(centerEntry), failed: data.undo.failed.map(centerEntry) },
      };
    default:
      return undefined;
  }
}

const centerEntry = (entry: HistoryEntry) => snakeCased({ ...entry, receivedMessages: undefined });

const negotiatedText = (message: ReceivedMessage | MessageContent) => A2atMessages.negotiationOf(message)?.text;

const textOf = (outputs: readonly JsonValue[]) =>
  outputs.map((output) => (typeof output === 'string' ? output : JSON.stringify(output))).join('\n');

/** Renames only the top-level keys, since the keys below belong to users and agents. */
function snakeCased(fields: object): CenterEvent['data'] {
  const rename = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [rename(key), value]));
}

function bounded(data: CenterEvent['data']): CenterEvent['data'] {
  if (JSON.stringify(data).length <= MAX_EVENT_LENGTH) return data;
  const plain = Object.entries(data).filter(([, value]) => typeof value !== 'object');
  // The center could not store half of a surrogate pair.
  const clip = (text: string) => text.slice(0, MAX_FIELD_LENGTH).replace(/\p{Surrogate}$/u, '');
  const clipped = plain.map(([key, value]) => [key, typeof value === 'string' ? clip(value) : value] as const);
  return { ...Object.fromEntries(clipped), truncated: true };
}
