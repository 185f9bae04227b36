import type { AuthHeaders } from '../../../net/src/index.js';
import type { LogFields } from '../../../platform/src/index.js';

export type Operation =
  | 'SendMessage'
  | 'SendStreamingMessage'
  | 'SubscribeToTask'
  | 'GetTask'
  | 'ListTasks'
  | 'CancelTask'
  | 'GetExtendedAgentCard';

/** A request in A2A's protobuf JSON. */
export type Params = Readonly<Record<string, unknown>>;

export const isStreaming = (operation: Operation) =>
  operation === 'SendStreamingMessage' || operation === 'SubscribeToTask';

/** How long an answer that is no longer needed may take to end, so that its connection can be used again. */
export const LINGER_MS = 1_000;

export interface WireHooks {
  /** Runs once there is a connection and before the first byte. A throw stops the request. */
  readonly beforeWrite?: () => void;
  /** Runs for anything that arrives, SSE comments too. */
  readonly onActivity?: () => void;
}

export interface WireRequest extends WireHooks {
  readonly agent: string;
  /** The URL of the card's interface. */
  readonly url: string;
  readonly operation: Operation;
  readonly params: Params;
  readonly actionStyle: 'colon' | 'slash';
  /** A2A's service parameters and the trace context. */
  readonly headers: Readonly<Record<string, string>>;
  readonly auth: AuthHeaders;
  readonly fields: () => LogFields;
  readonly maxBytes: number;
  readonly signal: AbortSignal;
  /** Gets the answer, or each event of a stream, with its size. True means that nothing more is needed. */
  readonly onPayload: (payload: unknown, bytes: number) => boolean;
}

/** Resolves when the answer has ended or nothing more is needed. It never repeats a request. */
export type Binding = (request: WireRequest) => Promise<void>;
