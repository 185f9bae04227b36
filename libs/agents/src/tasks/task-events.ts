import { roleToJSON, taskStateToJSON, type Artifact, type Message, type Part, type TaskStatus } from '@a2a-js/sdk';
import { logError } from '../../../platform/src/index.js';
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

/** Tells a call's listener what happens. Without a listener nothing is built, and one that throws changes nothing. */
export class TaskEvents {
  constructor(
    private readonly link: AgentLink,
    private listener: ((event: AgentEvent) => unknown) | undefined,
  ) {}

  emit(body: Body): void {
    const { agent, ids, network, fields } = this.link;
    const report = (error: unknown) => logError(network.logger, 'LISTENER_FAILED', error, fields());
    try {
      const returned = this.listener?.({ agent, ...body, ...(ids.remoteTaskId && { remoteTaskId: ids.remoteTaskId }) });
      if (returned instanceof Promise) returned.catch(report);
    } catch (error) {
      report(error);
    }
  }

  status({ state, message }: TaskStatus, metadata: object | undefined): void {
    if (!this.listener) return;
    const facts = { state: taskStateToJSON(state), isFinal: isTerminalState(state), metadata: frozen(metadata) };
    this.emit({ type: 'agent_status_update', ...facts, ...textField(message?.parts ?? []) });
  }

  artifact({ artifactId, name, parts, metadata }: Artifact, append: boolean, lastChunk: boolean): void {
    if (!this.listener) return;
    const facts = { artifactId, artifactName: name, append, lastChunk, metadata: frozen(metadata) };
    const text = artifactText(parts.map(({ content }) => (content?.$case === 'text' ? { text: content.value } : {})));
    this.emit({ type: 'agent_artifact_update', ...facts, ...(text !== undefined && { text }), ...valuesField(parts) });
  }

  message({ role, parts, metadata }: Message): void {
    if (!this.listener) return;
    const facts = { role: roleToJSON(role), text: '', metadata: frozen(metadata) };
    this.emit({ type: 'agent_message_event', ...facts, ...textField(parts) });
  }

  /** The call has ended for its caller, whatever its cleanup still hears. */
  mute(): void {
    this.listener = undefined;
  }
}

const frozen = (metadata: object | undefined) => snapshot<JsonObject>(metadata ?? {}, 'Event metadata');

function textField(parts: readonly Part[]): { text?: string } {
  const texts = parts.flatMap(({ content }) => (content?.$case === 'text' ? content.value : []));
  return texts.length > 0 ? { text: texts.join('\n') } : {};
}

function valuesField(parts: readonly Part[]): { values?: readonly JsonValue[] } {
  const values = parts.flatMap(({ content }): unknown[] => (content?.$case === 'data' ? [content.value] : []));
  return values.length > 0 ? { values: snapshot<JsonValue[]>(values, 'Event data') } : {};
}
