// What OpenAN's orchestration center and the agent that hosts its workflows say to each other.
import { AbortCode } from './errors.js';

/** The keys in the metadata of the center's message. */
export const DispatchKey = {
  snapshot: '__orch_psop__',
  id: '__orch_psop_id__',
  revision: '__orch_psop_revision__',
  proof: '__orch_center_dispatch__',
} as const;

/** The key in a status update's own metadata. It holds a CenterEvent as a JSON string. */
export const CENTER_EVENT_KEY = '__sdk_event__';

export interface CenterEvent {
  readonly type: string;
  readonly data: Readonly<Record<string, unknown>>;
  /** In seconds since the epoch. */
  readonly timestamp: number;
}

export const isDispatch = (metadata: object = {}) => Object.values(DispatchKey).some((key) => key in metadata);

export const centerEventMetadata = (event: CenterEvent) => ({ [CENTER_EVENT_KEY]: JSON.stringify(event) });

/**
 * The last events of a run that failed. A cancelled run also sends `error`, because without one the center of August
 * 2026 records it as a success.
 */
export function failureEvents(data: CenterEvent['data'], timestamp = Date.now() / 1000): CenterEvent[] {
  const types = data.error_code === AbortCode.cancelled ? ['error', 'cancelled'] : ['error'];
  return types.map((type) => ({ type, data, timestamp }));
}
