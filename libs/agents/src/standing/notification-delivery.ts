import { MessageContent, type JsonValue, type ReceivedMessage } from '../../../protocol/src/index.js';
import type { StoredEvent } from './backlog.js';

/**
 * One event of a subscription, as an `@OnNotification` method gets it. Unless they bring artifacts, the acknowledgement
 * and a bare change of state are not given, and a failed or cancelled state is only logged.
 */
export interface NotificationDelivery extends ReceivedMessage {
  /** An id that this package makes. It is the same each time that the event is given. */
  readonly id: string;
  /** The name on the agent's card. */
  readonly agent: string;
  /** When the event came, in milliseconds since the epoch. */
  readonly receivedAt: number;
  /** How often the event has been given, counting from 1. */
  readonly attempt: number;
  /** The text parts of the message and the artifacts, one a line. */
  readonly text: string;
  /** The data parts of the message and the artifacts. */
  readonly data: readonly JsonValue[];
  /** Aborts at the method's deadline, or when this replica gives the subscription up. */
  readonly signal: AbortSignal;
}

export function deliveryOf(event: StoredEvent, agent: string, signal: AbortSignal): NotificationDelivery {
  const { id, receivedAt, attempts: attempt } = event;
  const { message, taskMetadata, artifacts } = JSON.parse(event.json) as ReceivedMessage;
  const parts = [...(message?.parts ?? []), ...artifacts.flatMap((artifact) => artifact.parts)];
  return {
    id,
    agent,
    receivedAt,
    attempt,
    signal,
    taskMetadata,
    artifacts,
    message: message && MessageContent.of(message),
    text: parts.flatMap(({ text }) => text ?? []).join('\n'),
    data: parts.flatMap(({ data }) => (data === undefined ? [] : [data])),
  };
}

/**
 * Whether an event is worth delivering. An acknowledgement without artifacts is not, and neither is a bare change of
 * state.
 */
export function isNews({ message, taskMetadata, artifacts }: ReceivedMessage, isAcknowledgement: boolean): boolean {
  return artifacts.length > 0 || (!isAcknowledgement && (message !== null || Object.keys(taskMetadata).length > 0));
}
