import type { AgentCard } from '@a2a-js/sdk';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import type { A2atLogger } from '../../../platform/src/index.js';

/** The agent that a binding serves. */
export interface Endpoint {
  readonly handler: A2ARequestHandler;
  readonly card: AgentCard;
  /** The card with the addresses that hold for a caller who reached the app at `origin`. */
  publish(card: AgentCard, origin: string): AgentCard;
  /** A published card's JSON, in any form, with the signatures of `server.signing` if that is set. */
  sign(document: Record<string, unknown>, origin: string): Promise<Record<string, unknown>>;
  readonly logger: A2atLogger;
}
