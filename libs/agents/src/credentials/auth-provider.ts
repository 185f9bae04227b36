import type { AgentCard } from '@a2a-js/sdk';
import type { Caller, JsonValue } from '../../../protocol/src/index.js';

export interface AuthRequest {
  /** The name on the agent's card. */
  readonly agent: string;
  readonly card: AgentCard;
  /** Empty at first. What is set here is sent. */
  readonly headers: Record<string, string>;
  /** For whom the call is made, where a run or a call names one. */
  readonly caller?: Caller;
  /** The host's own JSON, as given to the run or the call. */
  readonly context?: JsonValue;
  readonly signal: AbortSignal;
}

/** Authenticates calls to agents in the host's own way. Any object with `applyAuth` will do. */
export abstract class AuthProvider {
  /** Runs before every request, polls and cancels too. A throw stops the request. */
  abstract applyAuth(request: AuthRequest): void | Promise<void>;
}
