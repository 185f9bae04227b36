import type { AgentCard } from '@a2a-js/sdk';
import type { Caller, JsonValue } from '../../../protocol/src/index.js';

/** The request that an `AuthProvider` is asked to authenticate. */
export interface AuthRequest {
  /** The name on the agent's card. */
  readonly agent: string;
  /** The agent's card. For the request that fetches a `card-url`, it holds little but the name. */
  readonly card: AgentCard;
  /**
   * Empty at first. What is set here is sent. Cookies add to those of the credentials file, and any other header with
   * two values is an error. Each value must be one line of ASCII. The transport's own headers are refused: `Host`,
   * `Content-Type`, `Content-Length`, `Content-Encoding`, `Transfer-Encoding`, `Connection`, `Keep-Alive`, `Upgrade`,
   * `Expect`, `TE`, `Trailer`, `A2A-Version` and `A2A-Extensions`.
   */
  readonly headers: Record<string, string>;
  /** For whom the call is made, where a run or a call names one. */
  readonly caller?: Caller;
  /** The host's own JSON, as given to the run or the call. */
  readonly context?: JsonValue;
  /** Aborts when the request is given up. */
  readonly signal: AbortSignal;
}

/** Authenticates calls to agents in the host's own way. Any object with `applyAuth` will do. */
export abstract class AuthProvider {
  /**
   * Runs before every request, polls and cancels too, whatever the card requires. A throw stops the request with
   * `auth.provider_failed`, whose cause has only the redacted message and stack. An `A2atError` passes as it is.
   */
  abstract applyAuth(request: AuthRequest): void | Promise<void>;
}
