import { isRecord, type JsonObject } from '../../protocol/src/index.js';

/** One entry of the registry center's feed. */
export interface RegistryChange {
  /** The center's id of the event. */
  readonly id: string;
  /** Such as `AGENT_REGISTERED`, `AGENT_UPDATED` or `AGENT_HEALTH_CHANGED`. */
  readonly type: string;
  /** Grows with each change at the center. */
  readonly version: number;
  /** When it happened, in ISO 8601. */
  readonly timestamp: string;
  /** As the center sent it, with the agent's `name` and `organization`. */
  readonly data: JsonObject;
}

/** One page of the registry center's feed. */
export interface RegistryChanges {
  /** The changes, oldest first. */
  readonly changes: readonly RegistryChange[];
  /** True if the center has later changes. */
  readonly hasMore: boolean;
  /** The `since` of the next call. */
  readonly nextSince: number;
}

/**
 * Undefined unless every change on the page can be read, since the next page would begin after one that was left out.
 */
export function changesOf(answer: unknown): RegistryChanges | undefined {
  if (!isRecord(answer) || !Array.isArray(answer.changes) || typeof answer.next_since !== 'number') return undefined;
  const changes = answer.changes.map(changeOf);
  if (!changes.every((change) => change !== undefined)) return undefined;
  return { changes, hasMore: answer.has_more === true, nextSince: answer.next_since };
}

function changeOf(entry: unknown): RegistryChange | undefined {
  const { event_id: id, event_type: type, registry_version: version, timestamp, data } = isRecord(entry) ? entry : {};
  if (typeof id !== 'string' || typeof type !== 'string' || typeof version !== 'number') return undefined;
  if (typeof timestamp !== 'string' || !isRecord(data)) return undefined;
  return { id, type, version, timestamp, data: data as JsonObject };
}
