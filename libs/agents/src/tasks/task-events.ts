import { roleToJSON, taskStateToJSON, type Artifact, type Message, type Part, type TaskStatus } from '@a2a-js/sdk';
import { callSafely } from '../../../platform/src/index.js';
import {
  artifactText,
  isTerminalState,
  snapshot,
  type AgentEvent,
  type JsonObject,
  type JsonValue,
} from '../../../protocol/src/index.js';
import type { AgentLink } from '../agent-link.js';

type Body<E = AgentEvent> = E extends AgentEvent ? Omit<E, 'agent' | 'remoteTaskId'> : never;
type Writable<T> = { -readonly [K in keyof T]: T[K] };
type Chunk = Writable<Extract<AgentEvent, { type: 'agent_artifact_update' }>>;

const NO_METADATA: JsonObject = Object.freeze({});

/** Tells a call's listener what happens. Without a listener nothing is built, and one that throws changes nothing. */
export class TaskEvents {
  constructor(
    private readonly link: AgentLink,
    private listener: ((event: AgentEvent) => unknown) | undefined,
  ) {}

  emit(body: Body): void {
    const { agent, ids } = this.link;
    if (this.listener) this.tell({ agent, ...body, ...(ids.remoteTaskId && { remoteTaskId: ids.remoteTaskId }) });
  }

  status({ state, message }: TaskStatus, metadata: object | undefined): void {
    if (!this.listener) return;
    const facts = { state: taskStateToJSON(state), isFinal: isTerminalState(state), metadata: frozen(metadata) };
    this.emit({ type: 'agent_status_update', ...facts, ...textField(message?.parts ?? []) });
  }

  /** The event is built without spreads, which would cost more than parsing the chunk did. */
  artifact({ artifactId, name, parts, metadata }: Artifact, append: boolean, lastChunk: boolean): void {
    if (!this.listener) return;
    const event: Chunk = {
      agent: this.link.agent,
      type: 'agent_artifact_update',
      artifactId,
      artifactName: name,
      append,
      lastChunk,
      metadata: frozen(metadata),
    };
    const only = parts.length === 1 ? parts[0]?.content : undefined;
    if (only?.$case === 'text') event.text = only.value;
    else Object.assign(event, wholeTextField(parts), valuesField(parts));
    event.remoteTaskId = this.link.ids.remoteTaskId;
    this.tell(event);
  }

  message({ role, parts, metadata }: Message): void {
    if (!this.listener) return;
    const facts = { role: roleToJSON(role), text: '', metadata: frozen(metadata) };
    this.emit({ type: 'agent_message_event', ...facts, ...textField(parts) });
  }

  /** Stops the events. The call has ended for its caller, even if its cleanup still hears from the agent. */
  mute(): void {
    this.listener = undefined;
  }

  private tell(event: AgentEvent): void {
    if (this.listener) callSafely(this.link.network.logger, 'LISTENER_FAILED', this.listener, event, this.link.fields);
  }
}

const frozen = (metadata: object | undefined) =>
  metadata ? snapshot<JsonObject>(metadata, 'Event metadata') : NO_METADATA;

function textField(parts: readonly Part[]): { text?: string } {
  const texts = parts.flatMap(({ content }) => (content?.$case === 'text' ? content.value : []));
  return texts.length > 0 ? { text: texts.join('\n') } : {};
}

function wholeTextField(parts: readonly Part[]): { text?: string } {
  const text = artifactText(parts.map(({ content }) => (content?.$case === 'text' ? { text: content.value } : {})));
  return text === undefined ? {} : { text };
}

function valuesField(parts: readonly Part[]): { values?: readonly JsonValue[] } {
  const values = parts.flatMap(({ content }): unknown[] => (content?.$case === 'data' ? [content.value] : []));
  return values.length > 0 ? { values: snapshot<JsonValue[]>(values, 'Event data') } : {};
}
